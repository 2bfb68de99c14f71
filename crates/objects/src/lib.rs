//! Kubernetes objects as data. Nothing here does I/O or is async.

#[macro_use]
mod value;

mod duration;
mod handover;
mod meta;
mod path;
mod problems;
mod shared;

pub mod apply;
pub mod builtin;
pub mod json;
pub mod jsonpath;
pub mod metadata;
pub mod names;
pub mod nesting;
pub mod patch;
pub mod protobuf;
pub mod quantity;
pub mod route;
pub mod schema;
pub mod selector;
pub mod version;
pub mod wire;
pub mod yaml;

pub use duration::parse_duration;
pub use handover::{Handover, Sent};
pub use meta::{format_time, now, shown_type, split_api_version};
pub use path::Path;
pub use problems::{Problem, Problems, Reason, quoted, shown, shown_json};
pub use quantity::Quantity;
pub use schema::Schema;
pub use shared::Shared;
pub use value::{Map, Str, Value};
pub use version::{Feature, Features, Kubernetes, PerVersion, is_worded_as, reworded};
