//! A Kubernetes control plane inside the process: the API server behind a gateway on loopback, and the
//! built-in controllers in front of it. [`RealCluster`] puts the same gateway in front of a real one.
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

mod containers;
mod data;
mod delays;
mod exchange;
mod frozen;
mod incidents;
mod real;
mod version;
mod webhooks;

use std::io;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use shakedown_apiserver::User;
use shakedown_gateway::Gateway;
use shakedown_workloads::{Runtime, Workloads};
use tokio::net::{TcpListener, TcpSocket};

pub use containers::Programs;
pub use delays::Delays;
pub use exchange::exchange;
pub use incidents::{Incident, Incidents, Ongoing, Scope};
pub use real::{RealCluster, Terms, Visit};
pub use shakedown_apiserver::{ApiServer, Change, Config as ServerConfig, ServiceRanges};
pub use shakedown_clock::Clock;
pub use shakedown_gateway::{Certificates, Client, Refusal, RequestError};
pub use shakedown_objects::Kubernetes;
pub use shakedown_workloads::{
    CERT_MANAGER, Exec, HttpAnswer, MANAGER, Outcome, PROVISIONER, PodProgram, PodRule, PodRules, SIMULATED,
    Trouble, controller_names,
};
pub use version::{VERSION_VARIABLE, chosen_version};
pub use webhooks::ServingCertificate;

use containers::Scripted;
use incidents::Embedded;
use webhooks::Loopback;

/// A connection that finds no room is tried again a second later, by a timer that no virtual clock can see.
const WAITING_CONNECTIONS: u32 = 4096;
const ADMINISTRATOR: &str = "admin";

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Without it, the one that `SHAKEDOWN_KUBERNETES` names, or else the data folder's, or else the newest.
    pub kubernetes: Option<Kubernetes>,
    /// 0 takes any free port, or the one that the data folder had.
    pub port: u16,
    /// PEM certificates whose signature makes a client certificate valid.
    pub client_authorities: Option<Vec<u8>>,
    /// Its version, `address`, `containers`, `webhooks` and `extensions` are filled in when the cluster starts.
    pub server: ServerConfig,
    /// The built-in controllers that stay off. See [`controller_names`].
    pub without: Vec<String>,
    /// Where the cluster is kept from one start to the next. Without it, nothing is.
    pub data_dir: Option<PathBuf>,
}

impl Options {
    /// An API server and nothing else, as in envtest.
    pub fn bare() -> Self {
        Options { without: controller_names().map(String::from).collect(), ..Options::default() }
    }

    /// Also tells the server its address.
    fn listen(&mut self) -> io::Result<TcpListener> {
        let refused = |error: io::Error| {
            io::Error::new(error.kind(), format!("cannot serve on port {}: {error}", self.port))
        };
        let socket = TcpSocket::new_v4()?;
        socket.set_reuseaddr(true)?;
        socket.bind((Ipv4Addr::LOCALHOST, self.port).into()).map_err(refused)?;
        let listener = socket.listen(WAITING_CONNECTIONS).map_err(refused)?;
        self.server.address = listener.local_addr()?;
        Ok(listener)
    }
}

/// Runs until it is dropped.
pub struct Cluster {
    server: ApiServer,
    gateway: Gateway,
    lasting: Option<Client>,
    pods: PodRules,
    containers: Arc<Scripted>,
    webhooks: Arc<Loopback>,
    workloads: Workloads,
}

impl Cluster {
    pub async fn start() -> io::Result<Cluster> {
        Cluster::start_with(Options::default()).await
    }

    pub async fn start_with(mut options: Options) -> io::Result<Cluster> {
        options.kubernetes = chosen_version(options.kubernetes).map_err(io::Error::other)?;
        options.server.features.kubernetes = options.kubernetes.unwrap_or_default();
        let pods = PodRules::default();
        let containers = Arc::new(Scripted::new(pods.clone()));
        options.server.containers = Some(containers.clone());
        let webhooks = Arc::new(Loopback::default());
        options.server.webhooks = Some(webhooks.clone());
        options.server.extensions = Some(webhooks.clone());
        let without = std::mem::take(&mut options.without);
        let (server, gateway, lasting) = match options.data_dir.take() {
            Some(path) => {
                let named =
                    |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", path.display()));
                let (server, gateway, administrator) = data::start(&path, options).await.map_err(named)?;
                (server, gateway, Some(administrator))
            }
            None => {
                let listener = options.listen()?;
                let server = ApiServer::start(options.server).await;
                (
                    server.clone(),
                    Gateway::start(listener, server, options.client_authorities.as_deref())?,
                    None,
                )
            }
        };
        webhooks.report_to(gateway.controls());
        gateway.inspect_with(&server.issue_token(User::administrator("gateway")));
        let mut cluster = Cluster {
            server,
            gateway,
            lasting,
            pods: pods.clone(),
            containers,
            webhooks,
            workloads: Workloads::default(),
        };
        let starting = Workloads::start(&without, pods, |name| cluster.actor(name));
        cluster.workloads = cluster.server.config().scope(starting).await.map_err(io::Error::other)?;
        Ok(cluster)
    }

    /// The actor `admin`. With a data folder, its credential is the same at every start.
    pub fn administrator(&self) -> Client {
        self.lasting.clone().unwrap_or_else(|| self.actor(ADMINISTRATOR))
    }

    /// A new administrator, whose requests the gateway knows by this name.
    pub fn actor(&self, name: &str) -> Client {
        self.gateway.add_actor(name, &self.server.issue_token(User::administrator(name)))
    }

    /// Like [`Cluster::actor`], with only the rights that RBAC gives this ServiceAccount, which need not exist.
    pub fn service_account(&self, actor: &str, namespace: &str, name: &str) -> Client {
        self.gateway.add_actor(actor, &self.server.issue_token(User::service_account(namespace, name)))
    }

    /// Sends the calls of webhooks and APIServices for a Service to a port of 127.0.0.1. They are those that name
    /// `port`, or with `None` all that have no route of their own. The Service need not exist.
    pub fn route_service(&self, namespace: &str, name: &str, port: Option<u16>, local_port: u16) {
        self.webhooks.route(namespace, name, port, local_port);
        self.server.doubt_extensions();
    }

    /// Lets the webhooks of Services show this certificate too. It stands in for one that an operator makes for itself,
    /// and that a kubelet would mount. Only the first call counts.
    pub fn trust_in_webhooks(&self, certificate: &ServingCertificate) {
        self.webhooks.also_trusts.get_or_init(|| certificate.authority.clone());
    }

    /// What the simulated pods do.
    pub fn pods(&self) -> &PodRules {
        &self.pods
    }

    /// Has the rules' programs and HTTP answers run, for as long as `runtime` lasts.
    pub fn run_pods_with(&self, runtime: Weak<impl Runtime + Programs + 'static>) {
        self.containers.hand_over_to(runtime.clone());
        self.pods.set_runtime(runtime);
    }

    /// Starts a stand-in for cert-manager. Each CA bundle that it injects `also_trusts` that PEM.
    pub async fn add_cert_manager(&mut self, also_trusts: String) -> io::Result<()> {
        let client = self.actor(CERT_MANAGER);
        self.server
            .config()
            .scope(self.workloads.add_cert_manager(client, also_trusts))
            .await
            .map_err(io::Error::other)
    }

    /// `client` is the somebody else who makes their writes.
    pub fn incidents(&self, client: Client) -> Incidents {
        Incidents {
            client,
            gateway: self.gateway.controls(),
            clock: self.clock().clone(),
            kubelet: self.workloads.has_kubelet().then(|| self.pods.clone()),
            embedded: Some(Embedded {
                webhooks: self.webhooks.clone(),
                sweep_order: self.workloads.sweep_order().clone(),
            }),
        }
    }

    pub fn clock(&self) -> &Clock {
        self.server.clock()
    }

    pub fn kubernetes(&self) -> Kubernetes {
        self.server.config().features.kubernetes
    }

    pub fn server(&self) -> &ApiServer {
        &self.server
    }

    pub fn gateway(&self) -> &Gateway {
        &self.gateway
    }
}
