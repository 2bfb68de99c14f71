//! One Redis server, as it says that it is.

use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, InfoDict, RedisResult, cmd};

pub const PORT: u16 = 6379;
const TIMEOUT: Option<Duration> = Some(Duration::from_secs(10));

pub struct Server {
    pub address: String,
    pub run_id: String,
    /// How much of the primary's history it has.
    pub offset: u64,
    /// The address of its primary, unless it takes itself for one.
    pub follows: Option<String>,
    pub is_in_sync: bool,
    connection: MultiplexedConnection,
}

impl Server {
    /// `None` unless the pod is ready, stays, and answers.
    pub async fn of(pod: &Pod) -> Option<Server> {
        let status = pod.status.as_ref().filter(|_| pod.metadata.deletion_timestamp.is_none())?;
        let is_ready =
            status.conditions.iter().flatten().any(|it| it.type_ == "Ready" && it.status == "True");
        Server::at(status.pod_ip.clone().filter(|_| is_ready)?).await.ok()
    }

    async fn at(address: String) -> RedisResult<Server> {
        let limits =
            AsyncConnectionConfig::new().set_connection_timeout(TIMEOUT).set_response_timeout(TIMEOUT);
        let client = Client::open((address.clone(), PORT))?;
        let mut connection = client.get_multiplexed_async_connection_with_config(&limits).await?;
        let info: InfoDict = cmd("INFO").query_async(&mut connection).await?;
        Ok(Server {
            address,
            run_id: info.get("run_id").unwrap_or_default(),
            offset: info.get("master_repl_offset").unwrap_or_default(),
            follows: info.get("master_host"),
            is_in_sync: info.get::<String>("master_link_status").is_some_and(|link| link == "up"),
            connection,
        })
    }

    /// With `None` it becomes a primary.
    pub async fn follow(&mut self, primary: Option<&str>) -> RedisResult<()> {
        if self.follows.as_deref() == primary {
            return Ok(());
        }
        let (host, port) = primary.map_or(("NO", "ONE".to_owned()), |address| (address, PORT.to_string()));
        (self.follows, self.is_in_sync) = (primary.map(String::from), false);
        cmd("REPLICAOF").arg(host).arg(port).exec_async(&mut self.connection).await
    }
}
