//! The end of what a process has printed, and when each part of it came by the clock of its run.

use std::collections::VecDeque;
use std::time::Duration;

/// Earlier output is forgotten, so a flood costs no memory. It is also the size of a pipe.
pub(crate) const KEPT_BYTES: usize = 64 << 10;

/// Many loggers colour their output even in a pipe.
pub(crate) fn text(printed: &[u8]) -> String {
    anstream::adapter::strip_str(&String::from_utf8_lossy(printed)).to_string()
}

#[derive(Clone, Default)]
pub struct Transcript {
    pub(crate) bytes: VecDeque<u8>,
    forgotten: usize,
    /// How many bytes there had been by each time, the forgotten ones included.
    arrivals: VecDeque<(usize, Duration)>,
}

impl Transcript {
    pub(crate) fn add(&mut self, chunk: &[u8], time: Duration) {
        self.bytes.extend(chunk);
        self.arrivals.extend((!chunk.is_empty()).then_some((self.forgotten + self.bytes.len(), time)));
        self.forgotten += self.bytes.drain(..self.bytes.len().saturating_sub(KEPT_BYTES)).len();
        self.arrivals.drain(..self.arrivals.partition_point(|(count, _)| *count <= self.forgotten));
    }

    pub fn is_whole(&self) -> bool {
        self.forgotten == 0
    }

    /// Each with the time when its end came. One whose start may be forgotten is left out.
    pub fn lines(&self) -> Vec<(Duration, String)> {
        let (bytes, mut count) = (Vec::from(self.bytes.clone()), self.forgotten);
        let timed = bytes.split_inclusive(|byte| *byte == b'\n').map(|line| {
            count += line.len();
            let (_, time) = self.arrivals[self.arrivals.partition_point(|(arrived, _)| *arrived < count)];
            (time, text(line.trim_ascii_end()))
        });
        timed.skip(usize::from(!self.is_whole())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_have_the_time_of_their_end_and_a_cut_one_is_dropped() {
        let (mut transcript, early) = (Transcript::default(), Duration::ZERO);
        let late = early + Duration::from_secs(1);
        transcript.add(b"one\r\ntw", early);
        transcript.add(b"o\nthree", late);
        assert_eq!(transcript.lines(), [(early, "one".into()), (late, "two".into()), (late, "three".into())]);

        transcript.add(&vec![b'e'; KEPT_BYTES], early);
        transcript.add(b"\nfour\n", late);
        assert_eq!((transcript.is_whole(), transcript.lines()), (false, vec![(late, "four".into())]));
    }
}
