//! Aggregated API servers: an APIService that names a Service takes all requests for its group and version.

mod availability;
mod listing;
mod proxy;
mod registration;

pub(crate) use availability::{check_all, follow};
pub(crate) use proxy::answer;
pub(crate) use registration::{COLLECTION, Registration};
