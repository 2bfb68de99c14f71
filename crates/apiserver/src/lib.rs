//! A Kubernetes API server, as one `tower` service. It knows nothing of sockets, TLS, files or faults.
//!
//! A request goes down through `dispatch` (who is asking, and for what), `verbs` (options, bodies and
//! answers), `writes` (the steps that every kind takes) and `store`.

mod admission;
mod aggregation;
mod archive;
mod auth;
mod bootstrap;
mod conversion;
mod definitions;
mod discovery;
mod dispatch;
mod error;
mod handle;
mod health;
mod host;
mod http;
mod namespaces;
mod openapi;
mod operation;
mod registry;
mod resource;
mod routing;
mod scale;
mod server;
mod store;
#[cfg(test)]
mod testing;
mod uid;
mod user;
mod verbs;
mod webhooks;
mod writes;

pub use self::http::Body;
pub use archive::{Archive, Contents, Write};
pub use handle::ApiServer;
pub use host::{
    CallOutcome, Cause, Config, Connection, Containers, Execution, Extensions, Forward, LogLine, Logs, Post,
    ServicePort, Webhooks,
};
pub use shakedown_kinds::platform::addresses::ServiceRanges;
pub use store::Change;
pub use user::User;
