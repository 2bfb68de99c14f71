//! The stand-in for etcd. The API server has its own store, so this one only reports that it is healthy.

use std::io;

use anyhow::{Context, Result};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::{Flags, listen};

const MAX_REQUEST_BYTES: u64 = 16 << 10;

pub(super) async fn serve(flags: &Flags) -> Result<()> {
    let url = flags.items("listen-client-urls").next().unwrap_or("http://localhost:2379");
    let address = url.strip_prefix("http://").and_then(|rest| rest.trim_end_matches('/').rsplit_once(':'));
    let (host, port) =
        address.with_context(|| format!("--listen-client-urls: `{url}` is not http://HOST:PORT"))?;
    let listener = listen(host, port).await?;
    anstream::eprintln!("serving on http://{}", listener.local_addr()?);
    loop {
        let (socket, _) = listener.accept().await.context("cannot accept a connection")?;
        tokio::spawn(answer(socket));
    }
}

async fn answer(mut socket: TcpStream) -> io::Result<()> {
    let mut lines = BufReader::new((&mut socket).take(MAX_REQUEST_BYTES)).lines();
    let request = lines.next_line().await?.unwrap_or_default();
    // To close with headers unread would reset the connection.
    while lines.next_line().await?.is_some_and(|header| !header.is_empty()) {}
    let (status, body) = match request.split([' ', '?']).nth(1) {
        Some("/health") => ("200 OK", r#"{"health":"true","reason":""}"#),
        _ => ("501 Not Implemented", "shakedown stands in for etcd, and answers only /health\n"),
    };
    let length = body.len();
    let response =
        format!("HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{body}");
    socket.write_all(response.as_bytes()).await
}
