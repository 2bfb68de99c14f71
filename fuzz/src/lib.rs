//! Fuzz targets. Each takes any bytes, and panics only if shakedown has a bug. Run them with `cargo xtask fuzz`.

mod cel;
mod documents;
mod files;
mod placeholders;
mod protobuf;
mod requests;
mod samples;
mod words;

pub struct Target {
    pub name: &'static str,
    pub run: fn(&[u8]),
    /// Sound inputs to start from, made of the repository's own cases and examples.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

pub const TARGETS: [Target; 7] = [
    Target { name: "documents", run: documents::run, seeds: documents::seeds },
    Target { name: "protobuf", run: protobuf::run, seeds: protobuf::seeds },
    Target { name: "cel", run: cel::run, seeds: cel::seeds },
    Target { name: "words", run: words::run, seeds: words::seeds },
    Target { name: "requests", run: requests::run, seeds: requests::seeds },
    Target { name: "files", run: files::run, seeds: files::seeds },
    Target { name: "placeholders", run: placeholders::run, seeds: placeholders::seeds },
];

/// Names the target that the `fuzz` program runs.
pub const VARIABLE: &str = "FUZZ_TARGET";
