//! All that only Linux offers. `elsewhere.rs` takes this module's place on other systems.

pub mod namespaces;
pub mod tree;

use tokio::net::TcpStream;

/// Acknowledges what a socket has received, without the usual delay.
pub fn acknowledge_now(socket: &TcpStream) {
    let _ = socket.set_quickack(true);
}

/// What cannot be known of programs on this system, if anything.
pub const SHORTCOMING: Option<&str> = None;
