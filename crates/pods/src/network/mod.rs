//! The network of a run: a switch with a link to each member, and the Services and DNS that it serves.

mod dns;
mod endpoints;
mod names;
mod resolver;
mod services;
mod switch;

pub(crate) use dns::serve_names;
pub use resolver::name_files;
pub(crate) use services::serve_services;
pub use switch::{Port, is_in_the_cluster};
pub(crate) use switch::{Switch, connect, listen};
