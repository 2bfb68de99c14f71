//! What a run of the test measured.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use hdrhistogram::Histogram;
use serde::Serialize;

const SIGNIFICANT_DIGITS: u8 = 3;
const ERRORS_SHOWN: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sort {
    FilteredList,
    Get,
    Put,
    List,
    ListByLister,
}

impl Sort {
    fn name(self) -> &'static str {
        match self {
            Sort::FilteredList => "filtered list",
            Sort::Get => "get",
            Sort::Put => "put status",
            Sort::List => "list",
            Sort::ListByLister => "list by lister",
        }
    }
}

#[derive(Default)]
pub(crate) struct Tally {
    microseconds: BTreeMap<Sort, Histogram<u64>>,
    errors: Vec<String>,
}

fn histogram() -> Histogram<u64> {
    Histogram::new(SIGNIFICANT_DIGITS).expect("that precision is allowed")
}

impl Tally {
    pub fn record(&mut self, sort: Sort, latency: Duration) {
        *self.microseconds.entry(sort).or_insert_with(histogram) += latency.as_micros() as u64;
    }

    pub fn fail(&mut self, cause: String) {
        self.errors.push(cause);
    }

    pub fn report(&self, elapsed: Duration, work: Work, watchers: Vec<Watched>) -> Report {
        let latencies = |request, times: &Histogram<u64>| {
            let [p50, p90, p99, max] =
                [0.5, 0.9, 0.99, 1.0].map(|share| times.value_at_quantile(share) as f64 / 1e3);
            let (count, per_second) = (times.len(), times.len() as f64 / elapsed.as_secs_f64());
            Latencies { request, count, per_second, p50_ms: p50, p90_ms: p90, p99_ms: p99, max_ms: max }
        };
        let all = self.microseconds.values().fold(histogram(), |all, times| all + times);
        Report {
            seconds: elapsed.as_secs_f64(),
            requests: self.microseconds.iter().map(|(sort, times)| latencies(sort.name(), times)).collect(),
            all: latencies("all", &all),
            changes: work.changes,
            conflicts: work.conflicts,
            errors: self.errors.clone(),
            watchers,
        }
    }
}

/// Making the nodes, opening the watches and cleaning up are no part of it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    pub seconds: f64,
    pub requests: Vec<Latencies>,
    pub all: Latencies,
    /// The writes that made a new version.
    pub changes: usize,
    pub conflicts: usize,
    /// Failed requests and wrong answers. The test has passed if there is none.
    pub errors: Vec<String>,
    pub watchers: Vec<Watched>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Latencies {
    pub request: &'static str,
    pub count: u64,
    pub per_second: f64,
    pub p50_ms: f64,
    pub p90_ms: f64,
    pub p99_ms: f64,
    pub max_ms: f64,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Watched {
    pub events: usize,
    pub closed_early: bool,
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "request             count  per second    p50 ms    p90 ms    p99 ms    max ms")?;
        for Latencies { request, count, per_second, p50_ms, p90_ms, p99_ms, max_ms } in
            self.requests.iter().chain([&self.all])
        {
            write!(formatter, "{request:<15}{count:>10}{per_second:>12.1}")?;
            writeln!(formatter, "{p50_ms:>10.2}{p90_ms:>10.2}{p99_ms:>10.2}{max_ms:>10.2}")?;
        }
        let mut alike = BTreeMap::<_, usize>::new();
        self.watchers.iter().for_each(|watched| *alike.entry(watched).or_default() += 1);
        for (Watched { events, closed_early }, count) in alike.into_iter().rev() {
            let fate = if *closed_early { ", then closed by the server" } else { "" };
            writeln!(formatter, "watchers with {events} events{fate}: {count}")?;
        }
        self.errors.iter().take(ERRORS_SHOWN).try_for_each(|error| writeln!(formatter, "error: {error}"))?;
        let Report { seconds, changes, conflicts, errors, .. } = self;
        writeln!(
            formatter,
            "{seconds:.2} s; changes: {changes}, conflicts: {conflicts}, errors: {}",
            errors.len()
        )
    }
}

/// What the workers' writes came to.
#[derive(Clone, Copy, Default)]
pub(crate) struct Work {
    pub changes: usize,
    pub last_revision: u64,
    pub conflicts: usize,
}

impl Work {
    pub fn and(self, other: Work) -> Work {
        Work {
            changes: self.changes + other.changes,
            last_revision: self.last_revision.max(other.last_revision),
            conflicts: self.conflicts + other.conflicts,
        }
    }
}
