//! Whom a program connects to.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use rustix::process::Pid;

use super::super::{Dial, Peer};
use super::call::Call;
use super::image::Image;

const NAME_SERVERS: u16 = 53;

/// `None` for any call but a `connect`.
pub fn of(
    Call { number, arguments: [descriptor, address, length, ..] }: Call,
    thread: Pid,
    image: &Image,
) -> Option<Dial> {
    let (mut bytes, mut protocol) = ([0; size_of::<libc::sockaddr_storage>()], [0; 32]);
    image.read_into(
        address,
        bytes.get_mut(..length as u32 as usize).filter(|_| number == libc::SYS_connect)?,
    )?;
    let socket = PathBuf::from(format!("/proc/{}/fd/{}", thread.as_raw_pid(), descriptor as i32));
    rustix::fs::getxattr(&socket, "system.sockprotoname", &mut protocol).ok()?;
    let port = u16::from_be_bytes([bytes[2], bytes[3]]);
    let host = match i32::from(u16::from_ne_bytes([bytes[0], bytes[1]])) {
        libc::AF_INET => Some(IpAddr::from(*bytes[4..].first_chunk::<4>()?)),
        libc::AF_INET6 => Some(IpAddr::from(*bytes[8..].first_chunk::<16>()?).to_canonical()),
        _ => None,
    };
    let peer = match host {
        Some(_) if port == NAME_SERVERS => Peer::NameServer,
        Some(host) if protocol.starts_with(b"TCP") || protocol.starts_with(b"MPTCP") => {
            Peer::Tcp(SocketAddr::new(host, port))
        }
        Some(host) if protocol.starts_with(b"UDP") => Peer::Udp(SocketAddr::new(host, port)),
        None if protocol.starts_with(b"UNIX-STREAM") => {
            Peer::UnixSocket(OsStr::from_bytes(bytes[2..].split(|byte| *byte == 0).next()?).into())
        }
        _ => return None,
    };
    let link = socket.read_link().ok()?;
    Some(Dial { peer, socket: (socket, link) })
}

pub fn is_a_strangers_port(port: u16, processes: impl Iterator<Item = Pid>) -> bool {
    const LISTENS: &str = "0A";
    let tables = ["tcp", "tcp6"]
        .map(|table| fs::read_to_string(format!("/proc/thread-self/net/{table}")).unwrap_or_default());
    let (port, rows) = (format!(":{port:04X}"), tables.iter().flat_map(|table| table.lines()));
    let mut listeners = rows.filter_map(|row| match Vec::from_iter(row.split_whitespace())[..] {
        [_, local, _, LISTENS, _, _, _, _, _, inode, ..] if local.ends_with(&port) => {
            Some(format!("socket:[{inode}]"))
        }
        _ => None,
    });
    let descriptors =
        processes.flat_map(|process| fs::read_dir(format!("/proc/{}/fd", process.as_raw_pid())));
    let own: HashSet<PathBuf> =
        descriptors.flatten().filter_map(|entry| entry.ok()?.path().read_link().ok()).collect();
    listeners.any(|socket| !own.contains(&PathBuf::from(socket)))
}
