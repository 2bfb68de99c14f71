//! One client's requests: paced, encoded and timed.

use std::io;
use std::time::Instant;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use http::{Method, Request, Response, StatusCode};
use hyper::body::Incoming;
use parking_lot::Mutex;
use shakedown_objects::builtin::Type;
use shakedown_objects::{Value, json, protobuf, wire};
use shakedown_remote::{Line, Link, link};

use crate::Options;
use crate::pace::Pace;
use crate::report::{Sort, Tally};

pub(crate) struct Shared {
    pub link: Link,
    pub options: Options,
    pub tally: Mutex<Tally>,
    pace: Pace,
}

impl Shared {
    pub fn new(link: Link, options: Options) -> Self {
        Shared { link, pace: Pace::new(options.rate), options, tally: Mutex::default() }
    }
}

/// It has a connection of its own, as each node would.
pub(crate) struct Session<'a> {
    shared: &'a Shared,
    line: Line<'a>,
}

pub(crate) struct Answer {
    pub code: StatusCode,
    body: Bytes,
}

impl Answer {
    pub fn accepted(self) -> io::Result<Bytes> {
        if self.code.is_success() {
            return Ok(self.body);
        }
        let refusal = link::Answer { code: self.code, body: wire::body(&self.body) };
        refusal.accepted().map(|_| self.body)
    }
}

impl<'a> Session<'a> {
    pub fn new(shared: &'a Shared) -> Self {
        Session { shared, line: shared.link.line() }
    }

    pub async fn open(&mut self, path: &str) -> io::Result<Response<Incoming>> {
        self.shared.pace.turn().await;
        self.line.send(self.request(Method::GET, path, None)?).await
    }

    pub async fn send(&mut self, method: Method, path: &str, node: Option<&Value>) -> io::Result<Answer> {
        self.shared.pace.turn().await;
        self.exchange(self.request(method, path, node)?).await
    }

    /// The time runs from the request's turn, on an open connection, to the answer's last byte.
    pub async fn timed(
        &mut self,
        sort: Sort,
        method: Method,
        path: &str,
        node: Option<&Value>,
    ) -> io::Result<Answer> {
        let request = self.request(method, path, node)?;
        self.line.connect().await?;
        self.shared.pace.turn().await;
        let began = Instant::now();
        let answer = self.exchange(request).await?;
        self.shared.tally.lock().record(sort, began.elapsed());
        Ok(answer)
    }

    pub async fn accepted(
        &mut self,
        sort: Sort,
        method: Method,
        path: &str,
        node: Option<&Value>,
    ) -> io::Result<Bytes> {
        self.timed(sort, method, path, node).await?.accepted()
    }

    async fn exchange(&mut self, request: Request<Bytes>) -> io::Result<Answer> {
        let response = link::whole(self.line.send(request).await?).await?;
        Ok(Answer { code: response.status(), body: response.into_body() })
    }

    fn request(&self, method: Method, path: &str, node: Option<&Value>) -> io::Result<Request<Bytes>> {
        let (media_type, encode): (_, fn(&Value) -> Vec<u8>) = match self.shared.options.in_protobuf {
            true => ("application/vnd.kubernetes.protobuf", |node| {
                protobuf::encode(Type::of("v1", "Node").expect("Node is built in"), node)
            }),
            false => ("application/json", json::to_bytes),
        };
        Request::builder()
            .method(method)
            .uri(path)
            .header(USER_AGENT, "shakedown-load")
            .header(ACCEPT, media_type)
            .header(CONTENT_TYPE, media_type)
            .body(node.map(encode).unwrap_or_default().into())
            .map_err(io::Error::other)
    }
}
