//! The operator against an embedded cluster, and under the race hunter.

mod auto_node;
mod conditions;
mod hunt;
mod lifecycle;
mod shop;
