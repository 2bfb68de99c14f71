use futures::FutureExt;
use shakedown_cluster::{Exec, Outcome, PodRule};
use shakedown_objects::{Value, json};
use shakedown_parity::tls;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::rule_for;
use crate::support::{Bench, PODS, parse};

type Socket = BufReader<TlsStream<TcpStream>>;

/// The key is the example of RFC 6455.
const WEBSOCKET: &str = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
    Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\nSec-WebSocket-Protocol: channel.k8s.io";
const SPDY: &str = "Connection: Upgrade\r\nUpgrade: SPDY/3.1\r\n\
    X-Stream-Protocol-Version: v5.channel.k8s.io\r\nX-Stream-Protocol-Version: v4.channel.k8s.io";

impl Bench {
    /// With a running pod, `a`, that has scripted answers.
    async fn scripted(stdout: &str, status: u8) -> Self {
        let bench = Bench::start().await;
        let exec = vec![Exec { stdout: stdout.into(), stderr: "oops\n".into(), status, ..Exec::default() }];
        bench.cluster.pods().add(PodRule { exec, logs: Some("one\ntwo\nthree\n".into()), ..rule_for("a") });
        bench.run_another_pod("a").await;
        bench
    }

    /// The text, or the message of the refusal.
    async fn logs(&self, path: &str) -> String {
        let answer = self.user.get(&format!("{PODS}/{path}")).await;
        answer.map_or_else(|error| error.to_string(), |text| text.text().to_owned())
    }

    /// Sends a GET over a socket, and gives the head of the answer.
    async fn dial(&self, path: &str, headers: &str) -> (String, Socket) {
        let tls = TlsConnector::from(tls::client(shakedown_gateway::authority_pem(), None).unwrap());
        let address = self.cluster.gateway().address();
        let socket = tls.connect(address.ip().into(), TcpStream::connect(address).await.unwrap());
        let mut socket = BufReader::new(socket.await.unwrap());

        let kubeconfig = parse(&self.user.kubeconfig());
        let token = kubeconfig["users"][0].at("user.token").text();
        let request = format!(
            "GET {PODS}/{path} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {token}\r\n{headers}\r\n\r\n"
        );
        socket.write_all(request.as_bytes()).await.unwrap();
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            assert_ne!(socket.read_line(&mut head).await.unwrap(), 0, "{head}");
        }
        (head, socket)
    }

    /// What an exec over a WebSocket says on each channel.
    async fn websocket_exec(&self, query: &str, protocol: &str) -> [String; 4] {
        let (head, mut socket) =
            self.dial(&format!("a/exec?command=ls&{query}"), &format!("{WEBSOCKET}, {protocol}")).await;
        assert!(head.contains("s3pPLMBiTxaQ9kYGzzhZRbK+xOo=") && head.contains(protocol), "{head}");
        let mut said = <[String; 4]>::default();
        loop {
            let (opcode, short) = (socket.read_u8().await.unwrap() & 0xf, socket.read_u8().await.unwrap());
            let length = if short == 126 { socket.read_u16().await.unwrap() } else { short.into() };
            let body = read(&mut socket, length.into()).await;
            if opcode == 8 {
                assert_eq!(body, 1000u16.to_be_bytes());
                return said;
            }
            said[usize::from(body[0])] += str::from_utf8(&body[1..]).unwrap();
        }
    }
}

async fn read(socket: &mut Socket, length: usize) -> Vec<u8> {
    let mut body = vec![0; length];
    socket.read_exact(&mut body).await.unwrap();
    body
}

/// All that comes until the server hangs up, in good order or not.
async fn rest(mut socket: Socket) -> String {
    let mut rest = Vec::new();
    let _ = socket.read_to_end(&mut rest).await;
    String::from_utf8_lossy(&rest).into()
}

fn status(text: &str) -> Value {
    json::parse(text.as_bytes()).unwrap()
}

#[tokio::test]
async fn logs_are_scripted_and_follow_their_options() {
    let bench = Bench::scripted("", 0).await;
    bench.run_another_pod("silent").await;
    let pod = bench.get(PODS, "a").await;
    let started = pod.at("status.containerStatuses")[0].at("state.running.startedAt").text();
    for (path, expected) in [
        ("a/log", "one\ntwo\nthree"),
        ("a/log?container=app&tailLines=2", "two\nthree"),
        ("a/log?tailLines=0", ""),
        ("a/log?limitBytes=5&follow=true", "one\nt"),
        ("a/log?sinceSeconds=9223372036854775807&tailLines=1", "three"),
        ("a/log?sinceTime=9999-12-31T23:59:59Z", ""),
        ("a/log?timestamps=true&tailLines=1", &started.replace('Z', ".000000000Z three")),
        ("a/log?previous=true", r#"previous terminated container "app" in pod "a" not found"#),
        ("silent/log", ""),
    ] {
        assert_eq!(bench.logs(path).await, expected, "{path}");
    }
}

#[tokio::test]
async fn a_container_has_logs_once_it_has_run() {
    let bench = Bench::start().await;
    bench.cluster.pods().add(PodRule {
        outcome: Some(Outcome::Pending),
        logs: Some("panic".into()),
        ..rule_for("a")
    });
    bench.add_pod("a", "").await;
    bench.until_summary("a", "Pending ContainerCreating").await;
    assert_eq!(
        bench.logs("a/log").await,
        r#"container "app" in pod "a" is waiting to start: ContainerCreating"#
    );
    bench.set_outcome("a", Outcome::Fail);
    bench.until_summary("a", "Running CrashLoopBackOff").await;
    assert_eq!(bench.logs("a/log?follow=true").await, "panic");
    assert_eq!(bench.logs("a/log?previous=true").await, "panic");
}

#[tokio::test]
async fn followed_logs_end_when_the_container_does() {
    let bench = Bench::scripted("", 0).await;
    let (head, mut socket) = bench.dial("a/log?follow=true&tailLines=1", "Connection: close").await;
    assert!(head.contains("chunked"), "{head}");
    assert_eq!(read(&mut socket, 11).await, b"6\r\nthree\n\r\n");
    bench.run_another_pod("b").await;
    assert!(socket.fill_buf().now_or_never().is_none());
    bench.delete(PODS, "a").await;
    assert_eq!(rest(socket).await, "0\r\n\r\n");
}

#[tokio::test]
async fn exec_speaks_both_websocket_protocols() {
    let long = "0123456789".repeat(20_000);
    let bench = Bench::scripted(&long, 0).await;
    for protocol in ["v4.channel.k8s.io", "v5.channel.k8s.io"] {
        let [_, stdout, stderr, ending] = bench.websocket_exec("stdout=1&stderr=1", protocol).await;
        assert!(stdout == long && stderr == "oops\n" && status(&ending)["status"] == "Success", "{ending}");
    }
}

#[tokio::test]
async fn exec_sends_only_the_streams_that_are_asked_for() {
    let bench = Bench::scripted("out\n", 3).await;
    for (query, expected) in
        [("stderr=true", ["", "oops\n"]), ("stdout=1&stderr=1&tty=1", ["out\r\noops\r\n", ""])]
    {
        let said = bench.websocket_exec(query, "v5.channel.k8s.io").await;
        assert_eq!(said[1..3], expected);
        assert_eq!(status(&said[3]).at("details.causes"), &parse("[{reason: ExitCode, message: '3'}]"));
    }
}

#[tokio::test]
async fn exec_speaks_spdy_with_streams_in_any_order() {
    let bench = Bench::scripted("out\n", 3).await;
    let (head, mut socket) = bench.dial("a/exec?command=ls&stdin=1&stdout=1&stderr=1", SPDY).await;
    assert!(head.starts_with("HTTP/1.1 101") && head.contains("v4.channel.k8s.io"), "{head}");
    for (stream, name) in [(1, "stderr"), (3, "stdin"), (5, "error"), (7, "stdout")] {
        let headers =
            [b"\0\0\0\x01\0\0\0\x0astreamtype\0\0\0", &[name.len() as u8][..], name.as_bytes()].concat();
        let (zlib, size): (&[u8], _) = (if stream == 1 { b"\x78\x01" } else { b"" }, headers.len() as u8);
        let body =
            [&[0, 0, 0, stream, 0, 0, 0, 0, 0, 0], zlib, &[0, size, 0, !size, 0xff], &headers].concat();
        socket.write_all(&[&[0x80, 3, 0, 1, 0, 0, 0, body.len() as u8], &body[..]].concat()).await.unwrap();
    }
    let (mut said, mut replies, mut finished) = (<[String; 8]>::default(), 0, 0);
    while finished < 4 {
        let (kind, flags_and_length) = (socket.read_u32().await.unwrap(), socket.read_u32().await.unwrap());
        let body = read(&mut socket, flags_and_length as usize & 0xff_ffff).await;
        finished += flags_and_length >> 24;
        match kind {
            0x8003_0002 => replies += 1,
            stream => said[stream as usize] += str::from_utf8(&body).unwrap(),
        }
    }
    assert_eq!((replies, &*said[7], &*said[1]), (4, "out\n", "oops\n"));
    assert_eq!(status(&said[5])["reason"], "NonZeroExitCode");

    let ping = [0x80, 3, 0, 6, 0, 0, 0, 4, 0, 0, 0, 1];
    socket.write_all(&ping).await.unwrap();
    assert_eq!(read(&mut socket, ping.len()).await, ping);
    drop(bench);
    assert_eq!(rest(socket).await, "");
}

#[tokio::test]
async fn an_exec_that_cannot_be_answered_says_why() {
    let bench = Bench::scripted("", 0).await;
    bench.run_another_pod("unscripted").await;
    bench.add_pod("ended", "restartPolicy: Never").await;
    bench.until_summary("ended", "Succeeded exit 0").await;
    for (path, headers, message) in [
        ("unscripted/exec?stdout=1", SPDY, "add a `pods` rule with `exec` that matches pod unscripted"),
        ("ended/exec?stdout=1", SPDY, r#"container not found ("app")"#),
        ("a/exec?stdout=1", "Accept: */*", "Upgrade request required"),
        ("a/exec?stdout=1", WEBSOCKET, "must offer v5.channel.k8s.io or v4.channel.k8s.io"),
        ("a/exec?stdout=0", SPDY, "at least 1 of stdin, stdout, stderr"),
    ] {
        let (_, mut socket) = bench.dial(&format!("{path}&command=ls"), headers).await;
        let mut body = String::new();
        socket.read_line(&mut body).await.unwrap();
        assert!(status(&body)["message"].text().contains(message), "{body}");
    }
}
