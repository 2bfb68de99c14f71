//! All that the server asks of the nodes.

use std::fmt::Debug;
use std::io::{self, Cursor};
use std::pin::Pin;

use bytes::Bytes;
use futures::future::BoxFuture;
use futures::stream::BoxStream;
use http::{Request, Response};
use jiff::Timestamp;
use shakedown_objects::Value;
use tokio::io::{AsyncRead, AsyncWrite};

/// Speaks for the containers of a pod whose status says that they have started.
pub trait Containers: Debug + Send + Sync {
    /// `previous` asks for the container before the last restart.
    fn logs(&self, pod: &Value, container: &str, previous: bool) -> Logs;

    /// Fails with advice if nothing says what the command would do there. Nothing starts until the future is polled.
    fn exec(&self, pod: &Value, command: &[String]) -> Result<BoxFuture<'static, Execution>, String>;

    /// To a port of the pod's loopback.
    fn connect(&self, pod: &Value, port: u16) -> BoxFuture<'static, io::Result<Connection>>;

    /// Sends a request to a port of the pod's address. The error is in Go's words.
    fn forward(
        &self,
        pod: &Value,
        port: u16,
        request: Request<Bytes>,
    ) -> BoxFuture<'static, Result<Response<Bytes>, String>>;
}

/// With its line break. One without a time was printed as its container started.
pub type LogLine = (Option<Timestamp>, String);

#[derive(Default)]
pub struct Logs {
    pub so_far: Vec<LogLine>,
    pub later: Option<BoxStream<'static, LogLine>>,
}

type Output = Pin<Box<dyn AsyncRead + Send>>;

pub struct Connection {
    pub input: Pin<Box<dyn AsyncWrite + Send>>,
    pub output: Output,
}

/// A command, which is killed if this is dropped.
pub struct Execution {
    pub streams: Connection,
    pub errors: Output,
    pub status: BoxFuture<'static, u8>,
}

impl Execution {
    /// One that ends at once, whatever its input.
    pub fn done(stdout: String, stderr: String, status: u8) -> Execution {
        Execution {
            streams: Connection { input: Box::pin(tokio::io::sink()), output: Box::pin(Cursor::new(stdout)) },
            errors: Box::pin(Cursor::new(stderr)),
            status: Box::pin(std::future::ready(status)),
        }
    }
}
