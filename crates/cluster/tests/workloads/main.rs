//! The built-in controllers and the simulated nodes, as a user of a whole cluster sees them.

mod apps;
mod control;
mod delays;
mod nodes;
mod support;
