//! The library against an embedded cluster.

mod conditions;
mod patching;
mod widgets;
