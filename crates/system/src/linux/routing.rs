//! The interfaces and routes of one network namespace.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Ipv4Addr;
use std::os::fd::AsRawFd;

use netlink_packet_core::{
    NLM_F_ACK, NLM_F_CREATE, NLM_F_REPLACE, NLM_F_REQUEST, NetlinkMessage, NetlinkPayload,
};
use netlink_packet_route::address::{AddressAttribute, AddressMessage};
use netlink_packet_route::link::{
    AfSpecInet, AfSpecUnspec, InetDevConf, InfoData, InfoKind, InfoVeth, LinkAttribute, LinkFlags, LinkInfo,
    LinkMessage,
};
use netlink_packet_route::route::{
    RouteAddress, RouteAttribute, RouteFlags, RouteMessage, RouteMetric, RouteScope, RouteType,
};
use netlink_packet_route::{AddressFamily, RouteNetlinkMessage as Message};
use rustix::net::{SocketFlags, SocketType, socket_with};

const LOOPBACK: u32 = 1;
/// The number of `eth0`, at the far end of each link.
const UPLINK: u32 = 2;
/// Its routes go before all others, and only there does the kernel look for its own addresses.
const LOCAL_TABLE: u8 = 255;

/// It stays with the network of the thread that has opened it.
pub struct Routing(File);

fn link(number: u32, attributes: Vec<LinkAttribute>) -> LinkMessage {
    let mut link = LinkMessage::default();
    (link.header.index, link.attributes) = (number, attributes);
    link
}

fn up(mut link: LinkMessage) -> LinkMessage {
    (link.header.flags, link.header.change_mask) = (LinkFlags::Up, LinkFlags::Up);
    link
}

/// With no address it is the default route.
fn route(to: Option<Ipv4Addr>, kind: RouteType, scope: RouteScope, link: u32) -> RouteMessage {
    let mut route = RouteMessage::default();
    let header = &mut route.header;
    (header.address_family, header.table) = (AddressFamily::Inet, LOCAL_TABLE);
    (header.kind, header.scope, header.destination_prefix_length) = (kind, scope, to.map_or(0, |_| 32));
    // A delayed acknowledgement waits on a timer that no virtual clock can see.
    route.attributes =
        vec![RouteAttribute::Oif(link), RouteAttribute::Metrics(vec![RouteMetric::QuickAck(1)])];
    route.attributes.extend(to.map(|address| RouteAttribute::Destination(RouteAddress::Inet(address))));
    route
}

impl Routing {
    pub fn open() -> io::Result<Routing> {
        let socket =
            socket_with(rustix::net::AddressFamily::NETLINK, SocketType::RAW, SocketFlags::CLOEXEC, None);
        Ok(Routing(socket?.into()))
    }

    /// Gives this network an address that needs no link.
    pub fn add_own_address(&self, address: Ipv4Addr) -> io::Result<()> {
        self.add_address(LOOPBACK, address)
    }

    /// Gives this network an address, and has it answer for every other address that no link leads to.
    pub fn become_a_router(&self, address: Ipv4Addr) -> io::Result<()> {
        self.add_own_address(address)?;
        self.create(Message::NewRoute(route(None, RouteType::Local, RouteScope::Host, LOOPBACK)))
    }

    /// Makes a link to another network, whose packets this one forwards. Its number must be above 2.
    pub fn add_link(&self, number: u32, far_network: &File) -> io::Result<()> {
        let far = [LinkAttribute::IfName("eth0".to_owned()), LinkAttribute::NetNsFd(far_network.as_raw_fd())];
        let pair = InfoData::Veth(InfoVeth::Peer(link(UPLINK, far.into())));
        let kind = LinkAttribute::LinkInfo(vec![LinkInfo::Kind(InfoKind::Veth), LinkInfo::Data(pair)]);
        self.ask(Message::NewLink(link(number, vec![kind])), NLM_F_ACK | NLM_F_CREATE)?;
        let mut settings = InetDevConf::default();
        settings.forwarding = 1;
        let forwards = AfSpecUnspec::Inet(vec![AfSpecInet::DevConfRequest(settings)]);
        let near = up(link(number, vec![LinkAttribute::AfSpecUnspec(vec![forwards])]));
        self.ask(Message::SetLink(near), NLM_F_ACK).map(drop)
    }

    /// For the far network of a new link.
    pub fn take_up_the_link(&self, address: Ipv4Addr) -> io::Result<()> {
        self.ask(Message::SetLink(up(link(UPLINK, Vec::new()))), NLM_F_ACK)?;
        self.add_address(UPLINK, address)
    }

    /// The end that was up first drops packets until the kernel gets round to its carrier.
    pub fn wait_for_link(&self, number: u32) -> io::Result<()> {
        let is_running = |answer| matches!(answer, Some(Message::NewLink(it)) if it.header.flags.contains(LinkFlags::Running));
        while !is_running(self.ask(Message::GetLink(link(number, Vec::new())), 0)?) {
            std::thread::yield_now();
        }
        Ok(())
    }

    /// Adds or removes the route to an address at the far end of a link.
    pub fn set_route(&self, to: Ipv4Addr, link: u32, exists: bool) -> io::Result<()> {
        self.set(route(Some(to), RouteType::Unicast, RouteScope::Link, link), exists)
    }

    /// Adds or removes the route by which a far network reaches all others.
    pub fn set_default_route(&self, router: Ipv4Addr, exists: bool) -> io::Result<()> {
        let mut route = route(None, RouteType::Unicast, RouteScope::Universe, UPLINK);
        route.header.flags = RouteFlags::Onlink;
        route.attributes.push(RouteAttribute::Gateway(RouteAddress::Inet(router)));
        self.set(route, exists)
    }

    fn set(&self, route: RouteMessage, exists: bool) -> io::Result<()> {
        match exists {
            true => self.create(Message::NewRoute(route)),
            false => self.ask(Message::DelRoute(route), NLM_F_ACK).map(drop),
        }
    }

    fn add_address(&self, link: u32, address: Ipv4Addr) -> io::Result<()> {
        let mut message = AddressMessage::default();
        (message.header.family, message.header.prefix_len, message.header.index) =
            (AddressFamily::Inet, 32, link);
        message.attributes = vec![AddressAttribute::Local(address.into())];
        self.create(Message::NewAddress(message))
    }

    fn create(&self, message: Message) -> io::Result<()> {
        self.ask(message, NLM_F_ACK | NLM_F_CREATE | NLM_F_REPLACE).map(drop)
    }

    /// The kernel has answered by the time that the request is sent.
    fn ask(&self, message: Message, flags: u16) -> io::Result<Option<Message>> {
        let mut request = NetlinkMessage::from(message);
        request.header.flags = NLM_F_REQUEST | flags;
        request.finalize();
        let mut bytes = vec![0; 8 << 10];
        request.serialize(&mut bytes[..request.buffer_len()]);
        (&self.0).write_all(&bytes[..request.buffer_len()])?;
        let length = (&self.0).read(&mut bytes)?;
        match NetlinkMessage::deserialize(&bytes[..length]).map_err(io::Error::other)?.payload {
            NetlinkPayload::Error(error) if error.code.is_some() => Err(error.to_io()),
            NetlinkPayload::InnerMessage(answer) => Ok(Some(answer)),
            _ => Ok(None),
        }
    }
}
