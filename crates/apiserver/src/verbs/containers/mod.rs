//! Logs, `exec`, `portforward` and the proxies. The real server passes these on to a node; this one asks
//! [`Containers`](crate::Containers), and never dials anything.

mod exec;
mod logs;
mod port_forward;
mod proxy;
mod spdy;
mod streams;
mod target;
mod upgrade;
mod websocket;

pub(super) use exec::answer as exec;
pub(super) use logs::answer as logs;
pub(super) use port_forward::answer as port_forward;
pub(super) use proxy::answer as proxy;
