//! CustomResourceDefinitions, and the kinds that they define.

use crate::Strategy;

pub(crate) fn strategy(_api_version: &str, _kind: &str) -> Option<&'static dyn Strategy> {
    None
}
