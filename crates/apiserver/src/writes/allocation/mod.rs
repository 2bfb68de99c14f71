//! The addresses and node ports of Services.
//!
//! A write reserves what it needs before it is validated, and gives it back unless the Service is stored.
//! What a stored Service no longer uses is released right after the write.

mod addresses;
mod ports;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use shakedown_kinds::platform::addresses::Cidr;
use shakedown_kinds::platform::services;
use shakedown_objects::{Feature, Path, Problems, Value};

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
    addresses: Vec<String>,
    ports: Vec<i64>,
}

/// Fills in the addresses and ports of a Service. Any other write reserves nothing.
pub(crate) fn reserve<'a>(
    operation: &'a Operation<'a>,
    object: &mut Value,
    old: Option<&Value>,
) -> Result<Reservation<'a>> {
    let mut reservation =
        Reservation { operation, service: Value::Null, addresses: Vec::new(), ports: Vec::new() };
    if operation.resource.collection != COLLECTION || !operation.subresource.is_empty() {
        return Ok(reservation);
    }
    reservation.service = object.clone();
    let (spec, old) = (&mut object["spec"], old.map_or(&Value::Null, |old| &old["spec"]));
    let families = Vec::from_iter(operation.server.config.service_cidr.all().iter().map(Cidr::family));
    services::settle(spec, old, &families)
        .map_err(|problems| ApiError::invalid(reservation.subject(), &problems))?;
    // A write to the status can create a Service that has no address, and it never gets one.
    let goes_without = services::is_headless(old)
        || old.is_set() && services::has_address(old) && old["clusterIPs"].is_empty();
    if services::has_address(spec) && !services::is_headless(spec) && !goes_without {
        for position in old["clusterIPs"].items().len()..spec["ipFamilies"].items().len() {
            reservation.take_address(spec, position)?;
        }
    }
    reservation.take_ports(spec, old)?;
    Ok(reservation)
}

impl Reservation<'_> {
    /// The Service is stored, and holds what was reserved from now on.
    pub fn keep(mut self) {
        self.addresses.clear();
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
            release(self.operation, self.addresses.iter().map(String::as_str), &self.ports);
        }
    }
}

fn release<'a>(operation: &Operation, given_up: impl Iterator<Item = &'a str>, ports: &[i64]) {
    for address in given_up {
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
    let given_up = old["clusterIPs"].texts().skip(spec["clusterIPs"].items().len());
    release(operation, given_up, &Vec::from_iter(&ports::held(old) - &ports::held(spec)));
    if after.is_none() && !Feature::EndpointsOutliveTheirService.is_on() {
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
