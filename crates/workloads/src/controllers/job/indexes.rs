//! Sets of completion indexes, which a Job's status writes as `1,3-5`.

use std::fmt;
use std::ops::Range;

/// Sorted ranges with gaps between them.
#[derive(Default)]
pub(super) struct Indexes(Vec<Range<i64>>);

impl Indexes {
    /// Those of `text` and of `more` that are below `limit`.
    pub fn new(text: &str, more: impl IntoIterator<Item = i64>, limit: i64) -> Self {
        let written = text.split(',').filter_map(|part| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            first.parse().ok().zip(last.parse().ok())
        });
        let all = written.chain(more.into_iter().map(|index| (index, index)));
        let mut ranges: Vec<_> = all.map(|(first, last)| first..last.min(limit - 1) + 1).collect();
        ranges.retain(|range| !range.is_empty());
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        Indexes(ranges)
    }

    pub fn count(&self) -> i64 {
        self.0.iter().map(|range| range.end - range.start).sum()
    }

    pub fn contains(&self, index: i64) -> bool {
        self.0
            .get(self.0.partition_point(|range| range.end <= index))
            .is_some_and(|range| range.contains(&index))
    }

    pub fn count_shared(&self, other: &Indexes) -> i64 {
        let pairs = self.0.iter().flat_map(|ours| other.0.iter().map(move |theirs| (ours, theirs)));
        pairs.map(|(ours, theirs)| (ours.end.min(theirs.end) - ours.start.max(theirs.start)).max(0)).sum()
    }

    /// The indexes below `limit` that are not in the set, lowest first.
    pub fn missing(&self, limit: i64) -> impl Iterator<Item = i64> {
        let starts = [0].into_iter().chain(self.0.iter().map(|range| range.end));
        let ends = self.0.iter().map(|range| range.start).chain([limit]);
        starts.zip(ends).flat_map(|(start, end)| start..end)
    }
}

impl fmt::Display for Indexes {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let parts = self.0.iter().map(|&Range { start, end }| match end - start {
            1 => start.to_string(),
            2 => format!("{start},{}", end - 1),
            _ => format!("{start}-{}", end - 1),
        });
        formatter.write_str(&parts.collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indexes_merge_and_stop_at_the_limit() {
        let indexes = Indexes::new("1,3-5,9-20", [0, 6, 4, 30], 10);
        assert_eq!(indexes.to_string(), "0,1,3-6,9");
        assert_eq!(indexes.count(), 7);
        assert_eq!(indexes.missing(11).collect::<Vec<_>>(), [2, 7, 8, 10]);
        assert_eq!([2, 3, 6, 7].map(|index| indexes.contains(index)), [false, true, true, false]);
        assert_eq!(indexes.count_shared(&Indexes::new("1-4", [], 10)), 3);
    }
}
