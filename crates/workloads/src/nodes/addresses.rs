//! The names and addresses of the simulated nodes, and the addresses of their pods.

use std::net::Ipv4Addr;

pub(super) const NAMES: [&str; 3] = ["node-1", "node-2", "node-3"];
/// The range is reserved for benchmarks, so it leads nowhere.
const FIRST_POD_ADDRESS: u32 = Ipv4Addr::new(198, 18, 0, 1).to_bits();
const POD_ADDRESSES: u32 = (1 << 17) - 2;

/// `None` for a node that is not simulated. The range is reserved for documentation, so it leads nowhere.
pub(super) fn address(node: &str) -> Option<Ipv4Addr> {
    NAMES.iter().zip(11..).find(|(name, _)| **name == node).map(|(_, host)| Ipv4Addr::new(192, 0, 2, host))
}

pub fn is_simulated_node(name: &str) -> bool {
    NAMES.contains(&name)
}

pub(super) fn pod_address(serial: u32) -> Ipv4Addr {
    (FIRST_POD_ADDRESS + serial % POD_ADDRESSES).into()
}

pub fn is_a_pod_address(address: Ipv4Addr) -> bool {
    serial_of(&address.to_string()).is_some()
}

pub(super) fn serial_of(pod_address: &str) -> Option<u32> {
    u32::from(pod_address.parse::<Ipv4Addr>().ok()?)
        .checked_sub(FIRST_POD_ADDRESS)
        .filter(|serial| *serial < POD_ADDRESSES)
}
