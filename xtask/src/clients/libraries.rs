//! fabric8 and the official Node client. Each has a program that takes a namespace, and `api` or `exec`.

use std::process::Command;

use anyhow::Result;

use super::shell::Shell;
use super::{input, kubectl, workloads};
use crate::tools;

/// Gives the command that starts a library's program.
type Library = fn(&Shell) -> Result<Command>;

pub fn fabric8(shell: &Shell) -> Result<Command> {
    let built = tools::java_project("xtask/clients/java")?;
    let mut java = shell.command("java".as_ref());
    let classes = std::env::join_paths([built.join("classes"), built.join("dependency/*")])?;
    java.args(["-XX:TieredStopAtLevel=1", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp"])
        .arg(classes)
        .arg("clients.Main");
    Ok(java)
}

pub fn node(shell: &Shell) -> Result<Command> {
    tools::install_node_packages("xtask/clients/node")?;
    let mut node = shell.command(&tools::node("node")?);
    node.arg(input("node/main.ts"));
    Ok(node)
}

pub fn api(shell: &Shell, library: Library) -> Result<()> {
    kubectl::define_widgets(shell)?;
    tools::run(library(shell)?.args([&shell.namespace, "api"]))
}

pub fn exec(shell: &Shell, library: Library) -> Result<()> {
    ["shell", "broken"].iter().try_for_each(|name| workloads::start_pod(shell, name))?;
    tools::run(library(shell)?.args([&shell.namespace, "exec"]))
}
