//! `/openapi/v2` and `/openapi/v3`. A document is built when it is first asked for.

mod definitions;
mod dialect;
mod paths;
mod protobuf;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use bytes::Bytes;
use http::Request;
use parking_lot::Mutex;
use shakedown_objects::{Map, Value, json, object};

use self::definitions::Definitions;
use self::dialect::Dialect;
use crate::http::{Response, header, reply};
use crate::resource::Resource;
use crate::server::Server;

const JSON: &str = "application/json";
const PROTOBUF: &str = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";
/// What clients ask for, although a media type may not hold an `@`.
const OLD_PROTOBUF: &str = "application/com.github.proto-openapi.spec.v2@v1.0+protobuf";

/// The latest documents by their fingerprints. Clusters in one process share those of built-in resources.
static CACHE: Mutex<VecDeque<(u64, Bytes)>> = Mutex::new(VecDeque::new());
const CACHE_CAPACITY: usize = 32;

/// Answers for the segments of a path that follow `/openapi`.
pub(crate) fn answer(server: &Server, request: &Request<Bytes>, segments: &[&str]) -> Response {
    let mut resources = server.registry.all();
    let dialect = match segments {
        ["v2"] => Dialect::V2,
        ["v3"] => return reply::bytes(200, JSON, json::to_bytes(&index(&resources))),
        ["v3", group_version @ ..] => {
            let path = group_version.join("/");
            resources.retain(|resource| group_version_path(resource) == path);
            Dialect::V3
        }
        _ => return reply::page_not_found(),
    };
    if resources.is_empty() {
        return reply::page_not_found();
    }
    let Some(media_type) = negotiate(request, dialect) else { return reply::text(406, "") };
    let key = fingerprint(&resources, (dialect, media_type, server.config.descriptions.is_some()));
    let body = cached(key, || {
        let document = document(server, &resources, dialect);
        if media_type == JSON { json::to_bytes(&document) } else { protobuf::encode(&document) }
    });
    reply::bytes(200, media_type, body)
}

fn negotiate(request: &Request<Bytes>, dialect: Dialect) -> Option<&'static str> {
    header(request, "accept").split(',').find_map(|clause| match clause.split(';').next()?.trim() {
        "" | "*/*" | "application/*" | JSON => Some(JSON),
        PROTOBUF | OLD_PROTOBUF if dialect == Dialect::V2 => Some(PROTOBUF),
        _ => None,
    })
}

fn cached(key: u64, build: impl FnOnce() -> Vec<u8>) -> Bytes {
    if let Some((_, body)) = CACHE.lock().iter().find(|(known, _)| *known == key) {
        return body.clone();
    }
    let body = Bytes::from(build());
    let mut cache = CACHE.lock();
    cache.truncate(CACHE_CAPACITY - 1);
    cache.push_front((key, body.clone()));
    body
}

/// Changes whenever one of the resources is defined anew.
fn fingerprint(resources: &[Arc<Resource>], variant: impl std::hash::Hash) -> u64 {
    let ids: Vec<u64> = resources.iter().map(|resource| resource.id).collect();
    BuildHasherDefault::<DefaultHasher>::default().hash_one((ids, variant))
}

/// As in `api/v1` and `apis/apps/v1`.
fn group_version_path(resource: &Resource) -> String {
    format!("{}/{}", if resource.facts.group.is_empty() { "api" } else { "apis" }, resource.api_version)
}

fn index(resources: &[Arc<Resource>]) -> Value {
    let entries = resources.chunk_by(|left, right| left.api_version == right.api_version).map(|resources| {
        let path = group_version_path(&resources[0]);
        let url = format!("/openapi/v3/{path}?hash={:016X}", fingerprint(resources, ()));
        (path, object! { "serverRelativeURL" => url })
    });
    object! { "paths" => entries.collect::<Map>() }
}

fn document(server: &Server, resources: &[Arc<Resource>], dialect: Dialect) -> Value {
    let descriptions = server.config.descriptions.map(|describe| describe());
    let mut definitions = Definitions::new(dialect, descriptions.unwrap_or_default());
    let mut paths = Map::new();
    for resource in resources {
        if let Some(kind) = resource.custom_kind() {
            definitions.add_custom(resource, kind.declaration());
        }
        paths::add(&mut paths, &mut definitions, resource);
    }
    let (info, schemas) = (
        object! { "title" => "Kubernetes", "version" => server.config.features.kubernetes.to_string() },
        definitions.into_value(),
    );
    match dialect {
        Dialect::V2 => {
            object! { "swagger" => "2.0", "info" => info, "paths" => paths, "definitions" => schemas }
        }
        Dialect::V3 => {
            let components = object! { "schemas" => schemas };
            object! { "openapi" => "3.0.0", "info" => info, "paths" => paths, "components" => components }
        }
    }
}
