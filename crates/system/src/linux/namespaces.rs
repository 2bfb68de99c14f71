//! Linux's calls for namespaces, which the standard library lacks.
#![allow(unsafe_code, reason = "each block is one system call, and says why it is sound")]

use std::ffi::{CStr, CString, c_int, c_short, c_ulong};
use std::fs::{self, File};
use std::net::{Ipv4Addr, UdpSocket};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{io, ptr};

use rustix::process::{getegid, geteuid};

fn checked(result: c_int) -> io::Result<()> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn text(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

fn unshare(namespace: c_int) -> io::Result<()> {
    // SAFETY: it takes no memory, and no caller passes `CLONE_FILES`, which would part threads from their descriptors.
    checked(unsafe { libc::unshare(namespace) })
}

fn mount(source: &CStr, target: &CStr, flags: c_ulong) -> io::Result<()> {
    // SAFETY: both strings outlive the call, and binds and changes of propagation read neither a type nor data.
    checked(unsafe { libc::mount(source.as_ptr(), target.as_ptr(), ptr::null(), flags, ptr::null()) })
}

/// The process keeps its ids and its access to files, and may make namespaces. It must have only one thread.
pub fn enter_new_user_namespace() -> io::Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    unshare(libc::CLONE_NEWUSER)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

/// With its loopback up.
pub fn enter_new_network() -> io::Result<()> {
    unshare(libc::CLONE_NEWNET)?;
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?;
    let mut ifr_name = [0; libc::IFNAMSIZ];
    ifr_name[..2].copy_from_slice(&b"lo".map(|letter| letter as _));
    let ifr_ifru = libc::__c_anonymous_ifr_ifru { ifru_flags: libc::IFF_UP as c_short };
    let request = libc::ifreq { ifr_name, ifr_ifru };
    // SAFETY: this request reads one `ifreq`, which outlives the call.
    checked(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &raw const request) })?;
    // As in a container, ports such as 443 need no privilege. It is a setting of this network alone.
    let _ = fs::write("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
    Ok(())
}

/// That of this thread.
pub fn current_network() -> io::Result<File> {
    File::open("/proc/thread-self/ns/net")
}

pub fn enter(namespace: &File) -> io::Result<()> {
    // SAFETY: it takes no memory, and the descriptor is open.
    checked(unsafe { libc::setns(namespace.as_raw_fd(), 0) })
}

/// Nothing that this thread mounts from now on shows anywhere else.
pub fn enter_new_mounts() -> io::Result<()> {
    unshare(libc::CLONE_NEWNS)?;
    mount(c"none", c"/", libc::MS_REC | libc::MS_SLAVE)
}

/// This thread, and the programs that it starts, get a host name of their own.
pub fn enter_new_host(name: &str) -> io::Result<()> {
    unshare(libc::CLONE_NEWUTS)?;
    // SAFETY: it reads so many bytes of the name, which outlives the call.
    checked(unsafe { libc::sethostname(name.as_ptr().cast(), name.len()) })
}

/// Shows `folder`, with all that is mounted in it, at `target` too.
pub fn bind(folder: &Path, target: &Path) -> io::Result<()> {
    mount(&text(folder)?, &text(target)?, libc::MS_BIND | libc::MS_REC)
}

/// Covers a folder with an empty one in memory.
pub fn mount_empty(target: &Path) -> io::Result<()> {
    let (kind, target) = (c"tmpfs".as_ptr(), text(target)?);
    // SAFETY: the strings outlive the call, and it takes no data.
    checked(unsafe { libc::mount(kind, target.as_ptr(), kind, 0, ptr::null()) })
}

/// That goes for all that is mounted in it too. It needs Linux 5.12.
pub fn make_read_only(mount: &Path) -> io::Result<()> {
    let (mount, attributes) = (text(mount)?, [libc::MOUNT_ATTR_RDONLY, 0, 0, 0]);
    let (flags, size) = (libc::AT_RECURSIVE, size_of_val(&attributes));
    // SAFETY: it reads the string and a `mount_attr`, which is four such numbers. Both outlive the call.
    checked(unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            mount.as_ptr(),
            flags,
            attributes.as_ptr(),
            size,
        )
    } as c_int)
}

/// The mounts, the host name and the network of this thread.
pub fn current_machine() -> io::Result<Vec<File>> {
    ["mnt", "uts", "net"].iter().map(|name| File::open(format!("/proc/thread-self/ns/{name}"))).collect()
}

/// Moves this thread into those, and makes a folder there its root.
pub fn enter_machine(namespaces: &[File], root: &Path) -> io::Result<()> {
    unshare(libc::CLONE_FS)?;
    namespaces.iter().try_for_each(enter)?;
    std::os::unix::fs::chroot(root)?;
    std::env::set_current_dir("/")
}
