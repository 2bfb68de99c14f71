//! Whatever a program talks to outside its run is on the machine's clock, and may be at work while the run sleeps.

use std::collections::HashSet;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use shakedown_objects::Value;
use shakedown_system::tracer::{Dial, Peer};

use super::timekeeper::Timekeeper;
use crate::history::History;

/// A name is looked up in much less. A socket that stays open longer is not being waited on.
const LONGEST_ERRAND: Duration = Duration::from_secs(2);

pub(super) struct Outsiders {
    /// With a private network, no address leads out of the run.
    is_isolated: bool,
    /// Sockets in there are the programs' own.
    folder: PathBuf,
    gateway_port: u16,
    insiders: HashSet<SocketAddr>,
    errands: Vec<(Dial, Instant)>,
}

impl Outsiders {
    pub fn new(is_isolated: bool, folder: PathBuf, gateway_port: u16) -> Self {
        Outsiders { is_isolated, folder, gateway_port, insiders: HashSet::new(), errands: Vec::new() }
    }

    /// Whether a program is waiting for a short answer from outside. Fails if one depends on a server there.
    pub fn are_awaited(&mut self, timekeeper: &Timekeeper, history: &History) -> Result<bool, String> {
        for dial in timekeeper.take_dials() {
            match &dial.peer {
                Peer::Tcp(address) if self.is_isolated || self.insiders.contains(address) => {}
                Peer::Tcp(address) if self.is_inside(*address, timekeeper, history) => {
                    _ = self.insiders.insert(*address)
                }
                Peer::Tcp(address) => {
                    return Err(format!("a program connects to {address}, which is outside the run"));
                }
                // No answer need come.
                Peer::Udp(_) => {}
                Peer::NameServer if self.is_isolated => {}
                Peer::UnixSocket(path) if path.starts_with(&self.folder) => {}
                Peer::NameServer | Peer::UnixSocket(_) => self.errands.push((dial, Instant::now())),
            }
        }
        self.errands.retain(|(dial, since)| since.elapsed() < LONGEST_ERRAND && dial.is_open());
        Ok(!self.errands.is_empty())
    }

    fn is_inside(&self, address: SocketAddr, timekeeper: &Timekeeper, history: &History) -> bool {
        if address.ip().is_loopback() || address.ip().is_unspecified() {
            return address.port() == self.gateway_port || !timekeeper.is_a_strangers_port(address.port());
        }
        let host = address.ip().to_string();
        let has_it = |object: &Value| {
            ["status.podIP", "status.hostIP", "spec.clusterIP"]
                .iter()
                .any(|field| object.at(field) == host.as_str())
        };
        history.start.iter().chain(history.changes().map(|change| change.subject())).any(has_it)
    }
}
