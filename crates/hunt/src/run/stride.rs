//! How far the clock leaps.
//!
//! It goes to the next timer, or on by a twelfth of the silence so far if that is more. So a Lease that is renewed
//! every two seconds costs 130 leaps a day, and a timer that was set at the last news is less than a tenth late.

use std::time::Duration;

pub(super) const FRACTION: u32 = 12;

#[derive(Clone, Copy, Default)]
pub(super) struct Outlook {
    pub silence: Duration,
    /// Until the first timer of the programs', and until the first of the cluster's that may be late too.
    pub of_programs: Option<Duration>,
    pub loose: Option<Duration>,
    /// It never goes further than this.
    pub limit: Duration,
    /// It goes no further than this past a timer.
    pub longest_stride: Duration,
    /// Something is looked at between leaps, at least so often at first.
    pub sampling: Option<Duration>,
}

impl Outlook {
    /// The length of the leap, and by how much it makes a timer of the programs' late.
    pub fn leap(self) -> (Duration, Duration) {
        let stride = self.silence / FRACTION;
        let next = [self.of_programs, self.loose, self.sampling.map(|first| first.max(stride))]
            .into_iter()
            .flatten()
            .min();
        let by = next.map_or(self.limit, |next| next.max(stride.min(self.longest_stride)).min(self.limit));
        (by, self.of_programs.map_or(Duration::ZERO, |left| by.saturating_sub(left)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn a_day_of_renewals_takes_few_leaps_and_no_timer_is_a_tenth_late() {
        let (mut silence, mut leaps) = (Duration::ZERO, 0);
        while silence < 86_400 * SECOND {
            let outlook = Outlook {
                silence,
                of_programs: Some(2 * SECOND),
                limit: Duration::MAX,
                longest_stride: Duration::MAX,
                ..Outlook::default()
            };
            let (by, past) = outlook.leap();
            assert!(past <= silence / 10);
            (silence, leaps) = (silence + by, leaps + 1);
        }
        assert!(leaps <= 130, "{leaps}");
    }

    #[test]
    fn a_limit_on_strides_never_stops_short_of_a_timer() {
        let leap = |left: u32| {
            let (silence, longest_stride) = (3600 * SECOND, 5 * SECOND);
            Outlook {
                silence,
                of_programs: Some(left * SECOND),
                limit: 600 * SECOND,
                longest_stride,
                ..Outlook::default()
            }
            .leap()
            .0
            .as_secs()
        };
        assert_eq!([2, 60, 900].map(leap), [5, 60, 600]);
    }
}
