//! The kinds that workloads stand on: namespaces, nodes, configuration, networking, storage and access.

use crate::Strategy;

pub(crate) fn strategy(_api_version: &str, _kind: &str) -> Option<&'static dyn Strategy> {
    None
}
