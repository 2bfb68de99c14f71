//! Node ports.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;

use shakedown_kinds::platform::services;
use shakedown_objects::{Path, Value};

use super::{Reservation, candidates};
use crate::error::{ApiError, Result};

const RANGE: RangeInclusive<u128> = 30_000..=32_767;
/// How many of the lowest ports are offered last.
const KEPT: u128 = 86;

/// The ports that a stored spec holds.
pub(super) fn held(spec: &Value) -> BTreeSet<i64> {
    let mut ports = if services::has_node_ports(spec) { services::node_ports(spec) } else { BTreeSet::new() };
    ports.extend(spec["healthCheckNodePort"].as_int());
    ports
}

impl Reservation<'_> {
    pub(super) fn take_ports(&mut self, spec: &mut Value, old: &Value) -> Result<()> {
        if services::has_node_ports(spec) {
            self.take_node_ports(spec, old)?;
        }
        if services::has_health_check(spec) && !services::has_health_check(old) {
            let wanted = spec["healthCheckNodePort"].as_int();
            let port = self.take_port(wanted).map_err(|cause| {
                let which = if wanted.is_some() { "requested" } else { "a" };
                let port = wanted.unwrap_or(0);
                ApiError::internal(format_args!(
                    "failed to allocate {which} HealthCheck NodePort {port}: {cause}"
                ))
            })?;
            spec.set("healthCheckNodePort", port);
        }
        Ok(())
    }

    fn take_node_ports(&mut self, spec: &mut Value, old: &Value) -> Result<()> {
        let wants_all = services::wants_node_ports(spec);
        let mut own = if services::has_node_ports(old) { services::node_ports(old) } else { BTreeSet::new() };
        // In a create, ports of one number share a node port across protocols, and no others may.
        let is_create = old.is_null();
        let chosen = spec["ports"]
            .items()
            .iter()
            .rev()
            .filter_map(|port| Some((port["port"].int(), port["nodePort"].as_int()?)));
        let mut by_number: HashMap<i64, i64> = chosen.filter(|_| is_create).collect();
        let (mut taken_for, mut listed) = (BTreeSet::new(), BTreeSet::new());
        for (position, port) in spec.each_mut("ports").iter_mut().enumerate() {
            if port["nodePort"].is_null() && !wants_all {
                continue;
            }
            let number = port["port"].int();
            let wanted = port["nodePort"].as_int().or(by_number.get(&number).copied());
            let node_port = match wanted {
                Some(wanted) if own.contains(&wanted) || taken_for.contains(&(number, wanted)) => wanted,
                _ => self.take_port(wanted).map_err(|cause| match wanted {
                    Some(wanted) => self.refusal(
                        &Path::new("spec.ports").index(position).child("nodePort"),
                        wanted,
                        cause,
                    ),
                    None => ApiError::internal(format_args!("failed to allocate a nodePort: {cause}")),
                })?,
            };
            port.set("nodePort", node_port);
            if is_create {
                by_number.entry(number).or_insert(node_port);
                taken_for.insert((number, node_port));
            } else {
                own.insert(node_port);
                let protocol = port["protocol"].text();
                if !listed.insert((protocol.to_owned(), node_port)) {
                    return Err(ApiError::unexplained(format!(
                        "duplicate nodePort: {{{protocol} {node_port}}}"
                    )));
                }
            }
        }
        Ok(())
    }

    /// Takes the port that is wanted or, if none is, any. A dry run only looks.
    fn take_port(&mut self, wanted: Option<i64>) -> Result<i64, String> {
        let mut taken = self.operation.server.node_ports.lock();
        let is_free = |port: &i64| !taken.contains(port) && !self.ports.contains(port);
        let port = match wanted {
            Some(port) if !u128::try_from(port).is_ok_and(|port| RANGE.contains(&port)) => {
                let range = format!("{}-{}", RANGE.start(), RANGE.end());
                return Err(format!(
                    "provided port is not in the valid range. The range of valid ports is {range}"
                ));
            }
            Some(port) => Some(port).filter(is_free).ok_or("provided port is already allocated")?,
            None => candidates(RANGE, KEPT).map(|port| port as i64).find(is_free).ok_or("range is full")?,
        };
        if !self.operation.options.dry_run {
            taken.insert(port);
        }
        self.ports.push(port);
        Ok(port)
    }
}
