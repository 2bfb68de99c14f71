//! The built-in controllers, the simulated nodes, incidents and the delays of `stress`, as a user of a whole cluster sees them.

mod apps;
mod control;
mod delays;
mod incidents;
mod nodes;
mod support;
