//! The Common Expression Language as Kubernetes has it: its libraries, type checker and costs.
//!
//! ```
//! use shakedown_cel::{Environment, Inputs, Type};
//! use shakedown_objects::object;
//!
//! let environment = Environment::new().variable("self", Type::Dyn);
//! let program = environment.compile("self.replicas <= 3")?;
//! let spec = object! { "replicas" => 2 };
//! assert!(program.evaluate(&Inputs::new(&[("self", &spec)])).result?.is_true());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Source text passes through `syntax` (a tree, with macros expanded), `check` (a type for every node) and
//! `plan` (constants folded, names resolved), and `evaluate` runs the plan. `library` declares each function
//! once, with its signatures, its code and its cost.
//!
//! # Why not the `cel` crate
//!
//! The API server refuses a rule that is mistyped or too costly, stops one that overruns its budget, and
//! quotes the errors of its CEL runtime to clients. That crate has no type checker and no costs, and words its
//! errors differently. Its parser can also overflow a 2 MiB stack in a debug build. Here the height of a tree
//! and the size of a value are bounded, so that any input is safe on the caller's own thread.

mod check;
mod compile;
mod cost;
mod environment;
mod errors;
mod estimate;
mod evaluate;
mod library;
mod nodes;
mod paths;
mod plan;
mod program;
mod scalars;
mod schema;
mod syntax;
mod types;
mod value;

pub use environment::Environment;
pub use errors::{CompileError, Error, Issue};
pub use library::regex::compile_regex;
pub use paths::{FieldPath, PathRoot, field_paths};
pub use program::{COST_LIMIT, Evaluation, Functions, HostCall, Inputs, Program};
pub use scalars::url::{Url, check_request_uri, parse_url};
pub use schema::{is_reserved, max_cardinality};
pub use types::{TYPE_KEY, Type};
