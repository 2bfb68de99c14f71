//! The library as a user's tests meet it.

mod allocations;
mod features;
mod incidents;
mod lifetime;
mod pods;
mod requests;
mod stress;
mod support;
mod watches;
mod webhooks;
