//! Pods, and the kinds that make, scale and protect them.

pub mod node_selector;

use crate::Strategy;

pub(crate) fn strategy(_api_version: &str, _kind: &str) -> Option<&'static dyn Strategy> {
    None
}
