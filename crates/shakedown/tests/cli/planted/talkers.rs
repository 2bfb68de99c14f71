//! A program for pods, and those that talk to it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::{env, fs, process};

use shakedown_objects::{Value, object};
use shakedown_parity::Request;

use super::kit::Kit;

/// Answers with its host name, and with whether it had been told before.
pub fn greet() -> ! {
    let (listener, mut was_told) = (TcpListener::bind("0.0.0.0:80").unwrap(), false);
    let name = fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
    println!("listening");
    loop {
        let (mut socket, _) = listener.accept().unwrap();
        let lines = Vec::from_iter(
            BufReader::new(&socket).lines().map_while(Result::ok).take_while(|it| !it.is_empty()),
        );
        let _ = write!(socket, "{} {was_told}", name.trim());
        was_told |= lines.first().is_some_and(|line| line == "tell");
    }
}

fn call(address: &str, line: &str) -> io::Result<String> {
    let (mut socket, mut answer) = (TcpStream::connect(address)?, String::new());
    socket.write_all(format!("{line}\r\nHost: a\r\nConnection: close\r\n\r\n").as_bytes())?;
    socket.read_to_string(&mut answer).map(|_| answer)
}

/// Prints a line for each of its arguments, which is an address or an address and a path.
pub fn call_and_print() -> ! {
    for target in env::args().skip(1) {
        let (address, path) = target.split_once('/').unwrap_or((&target, ""));
        match call(address, &format!("GET /{path} HTTP/1.1")) {
            Ok(answer) => println!("{}", answer.lines().last().unwrap_or("")),
            Err(error) if error.to_string().contains("lookup") => println!("no such name"),
            Err(error) => println!("{}", error.kind()),
        }
    }
    process::exit(0)
}

/// It takes the second pod to have been told if the first has.
pub fn tell_both(kit: &mut Kit, widget: &Value) -> Option<()> {
    let was_told = |pod: &str, line| call(&format!("{pod}.db:80"), line).unwrap().ends_with("true");
    if !was_told("db-0", "tell") || kit.fixed {
        was_told("db-1", "tell");
    }
    let ready = was_told("db-1", "ask");
    if widget.at("status.ready").as_bool() == Some(ready) {
        Some(())
    } else {
        kit.report(widget, object! { "ready" => ready }, true)
    }
}

/// Writes down what it finds of the pod that it is named after.
pub fn look_at_its_pod(kit: &mut Kit) {
    let name = env::var("POD_NAME").or(env::var("HOSTNAME")).unwrap();
    let namespace = fs::read_to_string(format!("{}/namespace", super::resident::SERVICE_ACCOUNT)).unwrap();
    let pod =
        kit.send(&Request::new("GET", format!("/api/v1/namespaces/{namespace}/pods/{name}")), 200).unwrap();
    let (image, owner) =
        (pod.at("spec.containers")[0]["image"].text(), pod.at("metadata.ownerReferences")[0].kind());
    let (watched, settings) =
        (env::var("WATCHED").unwrap_or_default(), fs::read_to_string("/settings/mode").unwrap_or_default());
    fs::write("seen", [image, owner, &watched, &settings].join(",")).unwrap();
}
