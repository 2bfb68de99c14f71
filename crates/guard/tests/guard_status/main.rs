//! The library against an embedded cluster.

mod conditions;
mod gate;
mod patching;
mod widgets;
