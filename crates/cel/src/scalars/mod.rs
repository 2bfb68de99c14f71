//! The Go types behind the values of CEL and of Kubernetes' libraries, with Go's parsers and errors.

pub(crate) mod network;
pub(crate) mod semver;
pub(crate) mod time;
pub(crate) mod url;

use shakedown_objects::names;
use shakedown_objects::quantity::Quantity;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Amount {
    pub quantity: Quantity,
    /// `isInteger` goes by how Go holds a quantity, so that `1000m` and `1.5Gi` are not integers.
    pub is_held_whole: bool,
    /// On the real server, a sum or difference is an error on the right of `==`.
    pub is_computed: bool,
}

#[derive(Debug)]
pub(crate) struct Format {
    pub name: &'static str,
    pub check: names::Check,
    /// The length of the regular expression that a check is priced as.
    pub pattern_size: u64,
}
