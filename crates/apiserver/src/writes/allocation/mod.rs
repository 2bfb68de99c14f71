//! The addresses and node ports of Services.
//!
//! A write reserves what it needs before it is validated, and gives it back unless the Service is stored.
//! What a stored Service no longer uses is released right after the write.

mod addresses;
mod ports;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use shakedown_kinds::platform::services;
use shakedown_objects::{Path, Problems, Value};

use crate::error::{ApiError, Result, Subject};
use crate::operation::Operation;
use crate::registry;
use crate::server::Server;
use crate::writes::DeleteOptions;

const COLLECTION: &str = "services";

/// What one write has taken. Dropping it gives that back.
pub(crate) struct Reservation<'a> {
    operation: &'a Operation<'a>,
    /// A create names its Service in the body alone.
    service: Value,
    address: Option<String>,
    ports: Vec<i64>,
}

/// Fills in the addresses and ports of a Service. Any other write reserves nothing.
pub(crate) fn reserve<'a>(
    operation: &'a Operation<'a>,
    object: &mut Value,
    old: Option<&Value>,
) -> Result<Reservation<'a>> {
    let mut reservation = Reservation { operation, service: Value::Null, address: None, ports: Vec::new() };
    if operation.resource.collection != COLLECTION || !operation.subresource.is_empty() {
        return Ok(reservation);
    }
    reservation.service = object.clone();
    let (spec, old) = (&mut object["spec"], old.map_or(&Value::Null, |old| &old["spec"]));
    let family = operation.server.config.service_cidr.family();
    services::settle(spec, old, family)
        .map_err(|problems| ApiError::invalid(reservation.subject(), &problems))?;
    let had_its_turn = old.is_set() && services::has_address(old);
    if services::has_address(spec) && !services::is_headless(spec) && !had_its_turn {
        reservation.take_address(spec)?;
    }
    reservation.take_ports(spec, old)?;
    Ok(reservation)
}

impl Reservation<'_> {
    /// The Service is stored, and holds what was reserved from now on.
    pub fn keep(mut self) {
        self.address = None;
        self.ports.clear();
    }

    fn subject(&self) -> Subject<'_> {
        Subject::kind(&self.operation.resource.facts, self.service.name())
    }

    fn refusal(&self, path: &Path, value: impl Into<Value>, cause: String) -> ApiError {
        let mut problems = Problems::default();
        problems.invalid(path, value, cause);
        ApiError::invalid(self.subject(), &problems)
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        if !self.operation.options.dry_run {
            release(self.operation, self.address.as_deref(), &self.ports);
        }
    }
}

fn release(operation: &Operation, address: Option<&str>, ports: &[i64]) {
    if let Some(address) = address {
        addresses::release(operation.server, address, operation.origin);
    }
    for port in ports {
        operation.server.node_ports.lock().remove(port);
    }
}

/// Works out what is taken, in a server that may have stopped between any two writes.
pub(crate) fn resume(server: &Server) {
    let services = server.objects(COLLECTION, "");
    server.node_ports.lock().extend(services.iter().flat_map(|service| ports::held(&service["spec"])));
    addresses::release_strays(server);
}

/// Runs after every change to the store.
pub(crate) async fn follow(operation: &Operation<'_>, before: Option<&Value>, after: Option<&Value>) {
    let Some(before) = before.filter(|_| operation.resource.collection == COLLECTION) else { return };
    let (old, spec) = (&before["spec"], after.map_or(&Value::Null, |after| &after["spec"]));
    let address = old["clusterIP"].as_str().filter(|_| spec["clusterIP"].is_null());
    release(operation, address, &Vec::from_iter(&ports::held(old) - &ports::held(spec)));
    if after.is_none() {
        let resource = registry::builtin("", "v1", "endpoints");
        let endpoints = Operation::internal(operation.server, resource, before.namespace(), before.name());
        // A Service takes its Endpoints with it, if it has any.
        let _ =
            Box::pin(Operation { origin: operation.origin, ..endpoints }.delete(&DeleteOptions::default()))
                .await;
    }
}

/// Every number of a range in the order in which they are offered: from a random place, so that nothing comes
/// to rely on a number, and the first `kept` last, since those are meant for users who choose their own.
fn candidates(range: RangeInclusive<u128>, kept: u128) -> impl Iterator<Item = u128> {
    let (first, last) = range.into_inner();
    let dynamic = first + kept;
    let start = if dynamic <= last { rand::random_range(dynamic..=last) } else { dynamic };
    (start..=last).chain(dynamic..start).chain(first..dynamic.min(last.saturating_add(1)))
}
