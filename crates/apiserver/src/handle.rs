//! The handle on a server that other crates hold.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use futures::future::BoxFuture;
use http::{Request, Response};
use shakedown_clock::Clock;
use shakedown_objects::Value;
use shakedown_objects::builtin::ResourceFacts;

use crate::host::Config;
use crate::server::{Server, Tokens};
use crate::store::{Change, Store};
use crate::user::User;
use crate::writes::{allocation, definitions};
use crate::{Archive, Body, Contents, aggregation, bootstrap, dispatch};

/// A cheap handle on one cluster's API. The cluster's memory goes with the last handle and open watch.
#[derive(Clone)]
pub struct ApiServer(pub(crate) Arc<Server>);

impl ApiServer {
    /// A server that holds what a new cluster holds.
    pub async fn start(config: Config) -> Self {
        let store = Store::holding(bootstrap::SHARED.of(config.features.kubernetes));
        let server = Server::new(config, store, Tokens::default());
        server.config.features.scope(bootstrap::populate(&server)).await;
        ApiServer(Arc::new(server))
    }

    /// A server that goes on from another's [`contents`](ApiServer::contents), and gives each write to `archive`.
    pub async fn resume(config: Config, contents: Contents, archive: Box<dyn Archive>) -> io::Result<Self> {
        let tokens = Tokens::signed_with(&contents.signing_key);
        let tokens = tokens.ok_or_else(|| io::Error::other("the key that signs tokens is malformed"))?;
        let server =
            Server::new(config, Store::resuming(contents.revision, contents.objects, archive), tokens);
        let resuming = async {
            allocation::resume(&server);
            definitions::resume(&server).await;
            bootstrap::follow_port(&server).await;
        };
        server.config.features.scope(resuming).await;
        let server = Arc::new(server);
        server.config.features.enter(|| aggregation::follow(&server));
        Ok(ApiServer(server))
    }

    /// Takes a CustomResourceDefinition that another server has established, with none of the work of a create.
    /// Gives it as it is stored here, or `None` if there is one of that name.
    pub async fn adopt_definition(&self, definition: &Value) -> Option<Value> {
        self.config().features.scope(definitions::adopt(&self.0, definition)).await
    }

    pub fn config(&self) -> &Config {
        &self.0.config
    }

    pub fn clock(&self) -> &Clock {
        &self.0.config.clock
    }

    pub fn contents(&self) -> Contents {
        let (revision, objects) = self.0.store.contents();
        Contents { revision, objects, signing_key: self.0.tokens.signing_key() }
    }

    /// Makes a bearer token that authenticates as `user`.
    pub fn issue_token(&self, user: User) -> String {
        self.0.tokens.issue(user)
    }

    /// Gives every stored object, and calls `observer` with every later change, in order.
    ///
    /// It is called before any client can see the change, with the store locked: it must be quick, and must
    /// not call the server.
    pub fn observe(&self, observer: impl Fn(&Change) + Send + 'static) -> Vec<Value> {
        self.0.store.observe(Box::new(observer))
    }

    /// A stored object of a collection, such as `priorityclasses.scheduling.k8s.io`. No request is made.
    pub fn object(&self, collection: &str, namespace: &str, name: &str) -> Option<Value> {
        self.0.object(collection, namespace, name)
    }

    /// The same for all of one namespace or, with `""`, of all.
    pub fn objects(&self, collection: &str, namespace: &str) -> Vec<Value> {
        self.0.objects(collection, namespace)
    }

    /// What discovery lists at this moment, preferred versions first.
    pub fn resources(&self) -> Vec<ResourceFacts> {
        let all = self.config().features.enter(|| self.0.registry.all());
        let own = all.iter().map(|resource| &resource.facts);
        own.chain(self.0.extensions.available.read().values().flatten()).cloned().collect()
    }

    /// Whether an aggregated server keeps the objects of that group and version, so that they are not stored here.
    pub fn aggregates(&self, api_version: &str) -> bool {
        aggregation::Registration::for_path(&self.0, &format!("/apis/{api_version}")).is_some()
    }

    /// Returns once discovery and the APIServices show what the aggregated servers answer now.
    pub async fn check_extensions(&self) {
        self.config().scope(aggregation::check_all(&self.0)).await;
    }

    /// The same, with no waiting.
    pub fn doubt_extensions(&self) {
        self.0.extensions.doubt.send_replace(());
    }
}

/// In the body of a watch, each frame is exactly one event. A 101 answer has an `mpsc::Sender<DuplexStream>`
/// among its extensions, which takes the connection that is to speak the new protocol.
impl tower_service::Service<Request<Bytes>> for ApiServer {
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response<Body>, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Bytes>) -> Self::Future {
        let server = self.0.clone();
        Box::pin(self.config().scope(async move { Ok(dispatch::answer(&server, &request).await) }))
    }
}
