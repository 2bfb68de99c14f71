//! The project's chores: `cargo xtask --help`.

mod bench;
mod bootstrap;
mod checkout;
mod clients;
mod differential;
mod examples;
mod fuzz;
mod lint;
mod manual;
mod new_version;
mod package;
mod parity;
mod protobuf;
mod real_cluster;
mod real_server;
mod report;
mod schema;
mod tables;
mod tools;
mod types;
mod upstream;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Parser, Subcommand};
use shakedown_objects::{Features, Kubernetes};

/// The project's chores. Each installs the programs it needs into `$SHAKEDOWN_TOOLS` (`~/.cache/shakedown`).
#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    chore: Chore,
    /// The real server's version. Any other than the default is first built from source, which takes minutes
    #[arg(long, global = true, value_name = "VERSION", default_value_t = tools::PACKAGED)]
    kubernetes: Kubernetes,
}

#[derive(Subcommand)]
enum Chore {
    /// Run the same work on a release build and on a real server, and print the ratios. Linux only
    Bench {
        /// By default all
        #[arg(value_enum)]
        parts: Vec<bench::Part>,
        /// An earlier shakedown, for `timers` to compare with
        #[arg(long, value_name = "PROGRAM")]
        against: Option<PathBuf>,
    },

    /// The controller of `bench timers`
    #[command(hide = true)]
    Sleeper,

    /// Generate the roles and other objects of a new cluster, from a real server
    Bootstrap {
        /// Write nothing, and fail if the objects are stale
        #[arg(long)]
        check: bool,
    },

    /// Check the JSON and protobuf forms of every built-in kind against Go's, on generated objects
    Protobuf {
        #[arg(long, default_value_t = 1)]
        seed: u64,
        /// How many objects of each kind
        #[arg(long, default_value_t = 20)]
        objects: u32,
    },

    /// Generate the tables of built-in types and resources, from Kubernetes' Go types and a real server
    Types {
        /// Write nothing, and fail if the tables are stale
        #[arg(long)]
        check: bool,
    },

    /// Have kubectl, helm, client-go, fabric8 and the Python and Node clients work against `shakedown serve`
    Clients {
        /// Only the checks whose name contains this
        only: Option<String>,
        /// Use a real server instead, to check the checks
        #[arg(long)]
        real: bool,
        /// A `shakedown` that is built already
        #[arg(long, conflicts_with = "real")]
        program: Option<PathBuf>,
    },

    /// Check that `shakedown stress` exposes the Go example's flaky test, and a hunt the Java example's race
    Examples {
        /// Only the examples whose name contains this
        only: Option<String>,
        /// A `shakedown` that is built already
        #[arg(long)]
        program: Option<PathBuf>,
    },

    /// Fuzz the parsers, one target after another. Needs a C++ compiler
    Fuzz {
        /// By default all
        targets: Vec<String>,
        /// For each target
        #[arg(long, default_value_t = 600)]
        seconds: u32,
    },

    /// Run gofmt, go vet, ruff, mypy, javac, google-java-format, tsc, biome, actionlint and cargo-deny
    Lint,

    /// Run the commands that the README and the manual show
    Manual {
        /// Only the pages whose path contains this
        only: Option<String>,
        /// A `shakedown` that is built already, with the examples beside it. They stand in for cargo's builds
        #[arg(long)]
        program: Option<PathBuf>,
    },

    /// Generate the tables and record the parity cases of one version, and list where our server differs from it
    NewVersion,

    /// Install shakedown from a git URL and from its packages, and hunt with each. It takes what is committed
    Package,

    /// Test report.html in headless Chromium, which must be on the PATH. Screenshots go to target/screenshots
    Report {
        /// A `shakedown` that is built already, with the `packages` example beside it
        #[arg(long)]
        program: Option<PathBuf>,
    },

    /// Generate the JSON Schema of scenarios, and check it against good and bad ones
    Schema {
        /// Write nothing, and fail if the schema is stale
        #[arg(long)]
        check: bool,
    },

    /// Check that a real server still gives the parity cases' recorded answers
    Parity {
        /// Store its answers instead
        #[arg(long)]
        record: bool,
        /// Case files; by default all of parity/cases
        files: Vec<PathBuf>,
    },

    /// Send seeded random sequences of writes to our server and a real one, and compare the answers
    Differential {
        /// The seed of the first sequence. Each later one takes the next number
        #[arg(long, default_value_t = 0)]
        seed: u64,
        #[arg(long, default_value_t = 80)]
        sequences: u64,
    },

    /// Check `--cluster` against a real kube-apiserver and kube-controller-manager
    RealCluster {
        /// A `shakedown` that is built already, with the `packages` example beside it
        #[arg(long)]
        program: Option<PathBuf>,
    },

    /// Run a command with KUBECONFIG naming a fresh, real kube-apiserver
    RealServer {
        program: OsString,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

fn main() -> anyhow::Result<()> {
    let Arguments { chore, kubernetes } = Arguments::parse();
    Features::of(kubernetes).enter(|| run(chore))
}

fn run(chore: Chore) -> anyhow::Result<()> {
    match chore {
        Chore::Bench { parts, against } => bench::run(&parts, against.as_deref()),
        Chore::Sleeper => bench::sleeper::run(),
        Chore::Bootstrap { check } => bootstrap::generate(check),
        Chore::Protobuf { seed, objects } => protobuf::check(seed, objects),
        Chore::Types { check } => types::generate(check),
        Chore::Clients { only, real, program } => clients::run(&only.unwrap_or_default(), real, program),
        Chore::Examples { only, program } => examples::run(&only.unwrap_or_default(), program),
        Chore::Fuzz { targets, seconds } => fuzz::run(&targets, seconds),
        Chore::Lint => lint::run(),
        Chore::Manual { only, program } => manual::run(&only.unwrap_or_default(), program),
        Chore::NewVersion => new_version::run(),
        Chore::Package => package::run(),
        Chore::Report { program } => report::run(program),
        Chore::Schema { check } => schema::generate(check),
        Chore::Parity { record, files } => parity::run(files, record),
        Chore::Differential { seed, sequences } => differential::run(seed, sequences),
        Chore::RealCluster { program } => real_cluster::run(program),
        Chore::RealServer { program, arguments } => real_server::exec(&program, &arguments),
    }
}
