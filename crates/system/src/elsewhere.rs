//! Takes the place of the module `linux` on systems that have neither namespaces nor `/proc`.

use std::fs::File;
use std::io;
use std::net::Ipv4Addr;

use tokio::net::TcpStream;

fn unsupported<T>() -> io::Result<T> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "only Linux has them"))
}

/// There is no network to open one in.
pub enum Routing {}

impl Routing {
    pub fn open() -> io::Result<Routing> {
        unsupported()
    }

    pub fn add_own_address(&self, _: Ipv4Addr) -> io::Result<()> {
        match *self {}
    }

    pub fn become_a_router(&self, _: Ipv4Addr) -> io::Result<()> {
        match *self {}
    }

    pub fn add_link(&self, _: u32, _: &File) -> io::Result<()> {
        match *self {}
    }

    pub fn take_up_the_link(&self, _: Ipv4Addr) -> io::Result<()> {
        match *self {}
    }

    pub fn wait_for_link(&self, _: u32) -> io::Result<()> {
        match *self {}
    }

    pub fn set_route(&self, _: Ipv4Addr, _: u32, _: bool) -> io::Result<()> {
        match *self {}
    }

    pub fn set_default_route(&self, _: Ipv4Addr, _: bool) -> io::Result<()> {
        match *self {}
    }
}

/// Only as fine as tokio's own.
pub struct FineTimer;

impl FineTimer {
    pub fn new() -> std::io::Result<FineTimer> {
        Ok(FineTimer)
    }

    pub async fn sleep(&self, length: std::time::Duration) -> std::io::Result<()> {
        tokio::time::sleep(length).await;
        Ok(())
    }
}

/// The delay stays, which costs only time.
pub fn acknowledge_now(_: &TcpStream) {}

/// Only the virtual clock needs to know.
pub fn unsent_bytes(_: std::os::fd::RawFd) -> usize {
    0
}

/// What cannot be known of programs on this system, if anything.
pub const SHORTCOMING: Option<&str> = Some(
    "only Linux tells whether a controller is busy, so silence alone counts as quiet here; \
     if findings do not replay, raise the scenario's `settle`",
);

pub mod namespaces {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    use super::unsupported;

    pub fn enter_new_user_namespace() -> io::Result<()> {
        unsupported()
    }

    pub fn enter_new_network() -> io::Result<()> {
        unsupported()
    }

    pub fn current_network() -> io::Result<File> {
        unsupported()
    }

    pub fn enter(_: &File) -> io::Result<()> {
        unsupported()
    }

    pub fn enter_new_mounts() -> io::Result<()> {
        unsupported()
    }

    pub fn enter_new_host(_: &str) -> io::Result<()> {
        unsupported()
    }

    pub fn mount_empty(_: &Path) -> io::Result<()> {
        unsupported()
    }

    pub fn make_read_only(_: &Path) -> io::Result<()> {
        unsupported()
    }

    pub fn current_machine() -> io::Result<Vec<File>> {
        unsupported()
    }

    pub fn enter_machine(_: &[File], _: &Path) -> io::Result<()> {
        unsupported()
    }

    pub fn bind(_: &Path, _: &Path) -> io::Result<()> {
        unsupported()
    }
}

pub mod tree {
    use rustix::process::{Pid, Signal};

    pub fn note_strangers() {}

    pub fn marked(_: &str) -> Vec<Pid> {
        Vec::new()
    }

    pub fn family(root: Pid) -> Vec<Pid> {
        vec![root]
    }

    pub fn is_asleep(_: Pid) -> bool {
        true
    }

    pub fn cpu_time(_: Pid) -> std::time::Duration {
        std::time::Duration::ZERO
    }

    pub fn catches(_: Pid, _: Signal) -> bool {
        true
    }
}
