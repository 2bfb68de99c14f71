//! Signals to the processes that a test has started.

use std::process::{Child, Command, Stdio};

pub fn signal(name: &str, process: &str) -> bool {
    Command::new("sh")
        .args(["-c", &format!("kill -{name} {process}")])
        .stderr(Stdio::null())
        .status()
        .unwrap()
        .success()
}

pub fn stop(mut child: Child, name: &str) -> Option<i32> {
    assert!(signal(name, &child.id().to_string()));
    child.wait().unwrap().code()
}
