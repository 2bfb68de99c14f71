//! A network for one further replica, so that it can listen on the same fixed ports as the first.
//!
//! It reaches pods as the first does. Only two kinds of connection cross to the run's network: the replica's to the gateway, and webhook calls.

use std::io;
use std::net::Ipv4Addr;

use shakedown_pods::{Pods, Port};
use shakedown_process::isolation::Network;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::JoinSet;

/// The 127.0.0.1 of an annex, or by default that of the run.
#[derive(Clone, Default)]
pub(super) struct Loopback(Option<Network>);

impl Loopback {
    /// The sockets and programs that `work` makes are on this loopback.
    pub fn within<T>(&self, work: impl FnOnce() -> T) -> io::Result<T> {
        match &self.0 {
            Some(network) => network.within(work),
            None => Ok(work()),
        }
    }

    pub async fn connect(&self, port: u16) -> io::Result<TcpStream> {
        self.within(TcpSocket::new_v4)??.connect((Ipv4Addr::LOCALHOST, port).into()).await
    }

    fn listen(&self, port: u16) -> io::Result<TcpListener> {
        let socket = self.within(TcpSocket::new_v4)??;
        socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
        socket.listen(BACKLOG)
    }
}

const BACKLOG: u32 = 1024;

pub(super) struct Annex {
    loopback: Loopback,
    /// For each port that the replica serves, the port of the run's network that leads there.
    pub doors: Vec<u16>,
    _forwarding: JoinSet<()>,
    _port: Option<Port>,
}

impl Annex {
    pub fn open(gateway: u16, served: &[u16], pods: Option<&Pods>) -> io::Result<Annex> {
        let network = Network::create()?;
        let _port = pods.map(|pods| pods.admit(network.clone())).transpose()?;
        let (inside, outside) = (Loopback(Some(network)), Loopback::default());
        let (mut forwarding, mut doors) = (JoinSet::new(), Vec::new());
        forwarding.spawn(forward(inside.listen(gateway)?, outside.clone(), gateway));
        for port in served {
            let door = outside.listen(0)?;
            doors.push(door.local_addr()?.port());
            forwarding.spawn(forward(door, inside.clone(), *port));
        }
        Ok(Annex { loopback: inside, doors, _forwarding: forwarding, _port })
    }

    pub fn loopback(&self) -> Loopback {
        self.loopback.clone()
    }
}

/// When either side of a connection fails, the other is closed.
async fn forward(listener: TcpListener, destination: Loopback, port: u16) {
    let mut connections = JoinSet::new();
    while let Ok((mut caller, _)) = listener.accept().await {
        let destination = destination.clone();
        while connections.try_join_next().is_some() {}
        connections.spawn(async move {
            let mut callee = destination.connect(port).await?;
            caller.set_nodelay(true)?;
            callee.set_nodelay(true)?;
            tokio::io::copy_bidirectional(&mut caller, &mut callee).await
        });
    }
}
