//! Takes the place of the module `linux` where no program can be traced.

use std::io;
use std::os::fd::OwnedFd;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use rustix::process::Pid;

use super::{Dial, Look, Tracing};

const OBSTACLE: &str = "virtual time needs Linux on x86-64 or arm64";

pub fn obstacle() -> Option<&'static str> {
    Some(OBSTACLE)
}

#[derive(Clone)]
pub enum Tracer {}

impl Tracer {
    pub fn start(_: &Command, _: [OwnedFd; 3], _: Tracing) -> io::Result<Tracer> {
        Err(io::Error::new(io::ErrorKind::Unsupported, OBSTACLE))
    }

    pub fn id(&self) -> Pid {
        match *self {}
    }

    pub fn status(&self) -> Option<ExitStatus> {
        match *self {}
    }

    pub async fn ended(&self) {
        match *self {}
    }

    pub fn kill(&self) -> ExitStatus {
        match *self {}
    }

    pub fn look(&self) -> Look {
        match *self {}
    }

    pub fn skip_to(&self, _: Duration) {
        match *self {}
    }

    pub fn take_dials(&self) -> Vec<Dial> {
        match *self {}
    }

    pub fn is_a_strangers_port<'a>(_: u16, _: impl IntoIterator<Item = &'a Tracer>) -> bool {
        true
    }
}
