//! A Kubernetes API server, as one `tower` service. It knows nothing of sockets, TLS, files or faults.
//!
//! A request goes down through `dispatch` (who is asking, and for what), `verbs` (options, bodies and
//! answers), `writes` (the steps that every kind takes) and `store`.

mod admission;
mod allocation;
mod archive;
mod auth;
mod bootstrap;
mod conversion;
mod definitions;
mod discovery;
mod dispatch;
mod error;
mod health;
mod http;
mod namespaces;
mod openapi;
mod registry;
mod resource;
mod routing;
mod server;
mod store;
#[cfg(test)]
mod testing;
mod verbs;
mod webhooks;
mod writes;

pub use self::http::Body;
pub use archive::{Archive, Contents, Write};
pub use auth::User;
pub use server::{ApiServer, Config};
pub use shakedown_kinds::platform::addresses::Cidr;
pub use store::Change;
pub use verbs::{Connection, Containers, Execution, LogLine, Logs};
pub use webhooks::{CallOutcome, Cause, Post, ServicePort, Webhooks};
