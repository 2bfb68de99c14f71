//! A Kubernetes control plane inside the process: the API server behind a gateway, on loopback.
//!
//! ```
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let cluster = shakedown_cluster::Cluster::start().await?;
//! let namespace = cluster.actor("me").get("/api/v1/namespaces/default").await?;
//! assert_eq!(namespace.at("status.phase"), "Active");
//! # Ok(())
//! # }
//! ```

mod client;
mod kubeconfig;

use std::io;
use std::net::Ipv4Addr;

use shakedown_apiserver::{ApiServer, User};
use shakedown_gateway::Gateway;
use tokio::net::TcpListener;

pub use client::{Client, RequestError};
pub use shakedown_apiserver::{Change, Cidr, Config as ServerConfig};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// 0 takes any free port.
    pub port: u16,
    /// PEM certificates whose signature makes a client certificate valid.
    pub client_authorities: Option<Vec<u8>>,
    /// Its `address` is filled in when the cluster starts.
    pub server: ServerConfig,
}

/// Runs until it is dropped.
pub struct Cluster {
    server: ApiServer,
    gateway: Gateway,
}

impl Cluster {
    pub async fn start() -> io::Result<Cluster> {
        Cluster::start_with(Options::default()).await
    }

    pub async fn start_with(mut options: Options) -> io::Result<Cluster> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)).await?;
        options.server.address = listener.local_addr()?;
        let server = ApiServer::start(options.server).await;
        let gateway = Gateway::start(listener, server.clone(), options.client_authorities.as_deref())?;
        Ok(Cluster { server, gateway })
    }

    /// A new administrator, whose requests the gateway knows by this name.
    pub fn actor(&self, name: &str) -> Client<'_> {
        let upstream_token = self.server.issue_token(User::administrator(name));
        Client { gateway: &self.gateway, actor: self.gateway.add_actor(name, &upstream_token) }
    }

    pub fn server(&self) -> &ApiServer {
        &self.server
    }

    pub fn gateway(&self) -> &Gateway {
        &self.gateway
    }
}
