//! What only Linux offers: namespaces and their routes, `/proc`, ptrace, a fine timer and two calls on sockets. On other systems each
//! fails with a clear error or does without, and [`SHORTCOMING`] says what that costs.

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod native;
pub mod tracer;

pub use native::{FineTimer, Routing, SHORTCOMING, acknowledge_now, namespaces, tree, unsent_bytes};
