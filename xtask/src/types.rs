//! Generates the tables of built-in types and resources.

use std::io::{Seek, Write};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use shakedown_objects::builtin::Type;
use shakedown_objects::{Map, Value, json};

use crate::real_server::RealServer;
use crate::{tables, tools, upstream};

const FOLDER: &str = "crates/objects/src/builtin";

/// Writes the tables, or with `check` only fails if they would change or if they lose a fact.
pub fn generate(check: bool) -> Result<()> {
    let server = RealServer::start()?;
    let api_versions = api_versions(&server)?;
    let definitions = definitions(&server, &api_versions)?;
    let generated = [
        ("resources.txt", resources(&server, &api_versions)?),
        ("types.txt", types(&definitions, &api_versions)?),
    ];
    for (name, table) in generated {
        tables::write_or_check(&format!("{FOLDER}/{name}"), &table, check, "types")?;
    }
    if check { check_definitions(&definitions) } else { Ok(()) }
}

/// What we publish from the table must be what the table was made from.
fn check_definitions(published: &Value) -> Result<()> {
    for (name, real) in published.entries() {
        // Each group adds itself to the kinds of `DeleteOptions`, and no path of ours names a `WatchEvent`.
        if name.ends_with(".DeleteOptions") || name.ends_with(".WatchEvent") {
            continue;
        }
        let ours = Type::with_openapi_name(name).with_context(|| format!("{name} is not in the table"))?;
        let (ours, real) = (ours.openapi_definition(), plain(real));
        ensure!(ours == real, "{name} is\n{ours}\nand on the real server\n{real}");
    }
    Ok(())
}

/// A published schema in the form of [`Type::openapi_definition`].
fn plain(published: &Value) -> Value {
    let mut node = published.clone();
    node.remove("description");
    let reference = node.remove("allOf").map_or(node["$ref"].clone(), |all| all[0]["$ref"].clone());
    node.set("$ref", reference.as_str().and_then(|path| path.rsplit('/').next()));
    for (keyword, value) in published.entries() {
        match keyword.as_str() {
            "items" | "additionalProperties" => node.set(keyword, plain(value)),
            "properties" => node.set(
                keyword,
                value.entries().map(|(name, child)| (name.clone(), plain(child))).collect::<Map>(),
            ),
            _ => {}
        }
    }
    node
}

pub fn get(server: &RealServer, path: &str) -> Result<Value> {
    let mut kubectl = Command::new(tools::kubernetes("kubectl")?);
    kubectl.args(["get", "--raw", path, "--kubeconfig"]).arg(server.kubeconfig());
    Ok(json::parse(&tools::output(&mut kubectl)?)?)
}

fn path_of(api_version: &str) -> String {
    format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" })
}

/// The built-in group versions, in the order of discovery.
fn api_versions(server: &RealServer) -> Result<Vec<String>> {
    let services = get(server, "/apis/apiregistration.k8s.io/v1/apiservices")?;
    let is_built_in = |group: &&Value| {
        // The aggregator's own group has no APIService at all.
        let mut own =
            services["items"].items().iter().filter(|service| service["spec"]["group"] == group["name"]);
        own.all(|service| service.labels()["kube-aggregator.kubernetes.io/automanaged"] == "onstart")
    };
    let groups = get(server, "/apis")?;
    let versions =
        groups["groups"].items().iter().filter(is_built_in).flat_map(|group| group["versions"].items());
    Ok(["v1"]
        .into_iter()
        .chain(versions.map(|version| version["groupVersion"].text()))
        .map(String::from)
        .collect())
}

fn resources(server: &RealServer, api_versions: &[String]) -> Result<String> {
    let mut table = String::new();
    for api_version in api_versions {
        table += &format!("version {api_version}\n");
        // Discovery sorts by name, which puts each subresource after its resource.
        for resource in get(server, &path_of(api_version))?["resources"].items() {
            table += &resource_line(resource);
        }
    }
    Ok(table)
}

fn resource_line(resource: &Value) -> String {
    let (name, kind) = (resource["name"].text(), resource["kind"].text());
    let mut line = match name.split_once('/') {
        Some((_, subresource)) => format!("  subresource {subresource} {kind}"),
        None if resource["namespaced"].is_true() => format!("namespaced {name} {kind}"),
        None => format!("global {name} {kind}"),
    };
    for fact in
        ["singularName", "group", "version", "verbs", "shortNames", "categories", "storageVersionHash"]
    {
        let words = resource[fact].texts().collect::<Vec<_>>().join(",") + resource[fact].text();
        if !words.is_empty() {
            line += &format!(" {fact}={words}");
        }
    }
    line + "\n"
}

fn definitions(server: &RealServer, api_versions: &[String]) -> Result<Value> {
    let mut definitions = Map::new();
    for path in api_versions.iter().map(|api_version| path_of(api_version)).chain([
        "/api".into(),
        "/apis".into(),
        "/apis/apps".into(),
    ]) {
        for (name, definition) in
            get(server, &format!("/openapi/v3{path}"))?.at("components.schemas").entries()
        {
            definitions.insert(name, definition);
        }
    }
    Ok(definitions.into())
}

fn types(definitions: &Value, api_versions: &[String]) -> Result<String> {
    let mut input = tempfile::tempfile()?;
    input.write_all(&json::to_bytes(definitions))?;
    input.rewind()?;
    let mut generator = Command::new(upstream::generator("types")?);
    Ok(String::from_utf8(tools::output(generator.args(api_versions).stdin(input))?)?)
}
