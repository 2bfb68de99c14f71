//! A network namespace that routes between the others.
//!
//! Every address that no link leads to is its own, so a connection there is refused at once. Nothing is ever dropped:
//! TCP would try again on the kernel's timers, which no virtual clock can hasten.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use shakedown_process::isolation::Network;
use shakedown_system::Routing;
use shakedown_workloads::is_a_pod_address;
use tokio::net::{TcpListener, TcpSocket, TcpStream};

// Like those of the nodes, these addresses are reserved for documentation.
const ROUTER: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 1);
/// That of the first network which is no pod's: the run's own.
pub(super) const FIRST_GUEST: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 100);
const FIRST_LINK: u32 = 3;
const BACKLOG: u32 = 1024;

/// Whether an address is one that a pod or the run itself has, or may have had.
pub fn is_in_the_cluster(address: IpAddr) -> bool {
    let is_ours = |address: Ipv4Addr| {
        is_a_pod_address(address) || address.octets()[..3] == ROUTER.octets()[..3] && address >= FIRST_GUEST
    };
    matches!(address, IpAddr::V4(address) if is_ours(address))
}

pub(crate) struct Switch {
    pub network: Network,
    routing: Arc<Routing>,
    links: AtomicU32,
    guests: AtomicU32,
    /// Pods on the network of one node share its address.
    of_pods: Mutex<HashMap<Ipv4Addr, Weak<Port>>>,
    of_the_run: Option<Port>,
}

/// A network that has its address for as long as this is kept.
pub struct Port {
    pub(crate) network: Network,
    address: Ipv4Addr,
    link: u32,
    /// The switch's, and its own.
    routings: (Arc<Routing>, Routing),
    is_connected: AtomicBool,
}

impl Switch {
    pub fn create(of_the_run: Network) -> io::Result<Switch> {
        let network = Network::create()?;
        let routing = network.within(Routing::open)??;
        routing.become_a_router(ROUTER)?;
        let mut switch = Switch {
            network,
            routing: routing.into(),
            links: FIRST_LINK.into(),
            guests: 0.into(),
            of_pods: Mutex::default(),
            of_the_run: None,
        };
        switch.of_the_run = Some(switch.add_guest(of_the_run)?);
        Ok(switch)
    }

    pub fn add_guest(&self, network: Network) -> io::Result<Port> {
        self.attach(network, (FIRST_GUEST.to_bits() + self.guests.fetch_add(1, Ordering::Relaxed)).into())
    }

    pub fn add_pod(&self, address: Ipv4Addr) -> io::Result<Arc<Port>> {
        let mut of_pods = self.of_pods.lock();
        if let Some(port) = of_pods.get(&address).and_then(Weak::upgrade) {
            return Ok(port);
        }
        let port = Arc::new(self.attach(Network::create()?, address)?);
        of_pods.insert(address, Arc::downgrade(&port));
        Ok(port)
    }

    fn attach(&self, network: Network, address: Ipv4Addr) -> io::Result<Port> {
        let (link, own) = (self.links.fetch_add(1, Ordering::Relaxed), network.within(Routing::open)??);
        self.routing.add_link(link, network.handle())?;
        own.take_up_the_link(address)?;
        self.routing.wait_for_link(link)?;
        let port = Port {
            network,
            address,
            link,
            routings: (self.routing.clone(), own),
            is_connected: false.into(),
        };
        port.set_connected(true).map(|()| port)
    }
}

impl Port {
    /// While it is not, the switch resets connections to it, and its own find no route.
    pub(crate) fn set_connected(&self, is_connected: bool) -> io::Result<()> {
        if self.is_connected.swap(is_connected, Ordering::Relaxed) == is_connected {
            return Ok(());
        }
        self.routings.0.set_route(self.address, self.link, is_connected)?;
        self.routings.1.set_default_route(ROUTER, is_connected)
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        let _ = self.set_connected(false);
    }
}

pub(crate) fn connect(from: &Network, to: SocketAddr) -> impl Future<Output = io::Result<TcpStream>> + use<> {
    let socket = from.within(TcpSocket::new_v4);
    async move {
        let stream = socket??.connect(to).await?;
        stream.set_nodelay(true).map(|()| stream)
    }
}

pub(crate) fn listen(within: &Network, address: SocketAddr) -> io::Result<TcpListener> {
    let socket = within.within(TcpSocket::new_v4)??;
    socket.set_reuseaddr(true)?;
    socket.set_nodelay(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}
