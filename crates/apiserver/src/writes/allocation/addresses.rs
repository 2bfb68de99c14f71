//! Cluster addresses. As on the real server, whoever creates the IPAddress of that name has the address.

use std::net::IpAddr;
use std::ops::RangeInclusive;

use shakedown_kinds::platform::addresses::{self, Cidr};
use shakedown_objects::route::RequestId;
use shakedown_objects::{Path, Value, object};

use super::{Reservation, candidates};
use crate::error::{ApiError, Result};
use crate::operation::Operation;
use crate::registry;
use crate::server::Server;
use crate::store::Refusal;

const COLLECTION: &str = "ipaddresses.networking.k8s.io";
const MANAGED_BY: &str = "ipaddress.kubernetes.io/managed-by";
const ALLOCATOR: &str = "ipallocator.k8s.io";

impl Reservation<'_> {
    /// The one of the family at that position of `ipFamilies`.
    pub(super) fn take_address(&mut self, spec: &mut Value, position: usize) -> Result<()> {
        let (family, asked) = (spec["ipFamilies"][position].text(), spec["clusterIPs"][position].text());
        let ranges = self.ranges(family);
        if let Some(address) = addresses::parse(asked) {
            let holds =
                |range: &Cidr| range.offset_of(address).is_some_and(|offset| usable(range).contains(&offset));
            let cause = if !ranges.iter().any(holds) {
                "the provided network does not match the current range"
            } else if !self.claim(address)? {
                "provided IP is already allocated"
            } else {
                return Ok(());
            };
            let cause = format!("failed to allocate IP {asked}: {cause}");
            return Err(self.refusal(&Path::new("spec.clusterIPs"), &spec["clusterIPs"], cause));
        }
        let address = if self.operation.options.dry_run {
            // The real server shows an address that no Service can have.
            let mut own = self.operation.server.config.service_cidr.all().iter();
            own.find(|range| range.family() == family).map(|range| range.nth(0))
        } else {
            let claim = |address| self.claim(address).map(|is_ours| is_ours.then_some(address)).transpose();
            ranges.iter().flat_map(offered).find_map(claim).transpose()?
        };
        let address =
            address.ok_or_else(|| ApiError::internal("failed to allocate a serviceIP: range is full"))?;
        spec.set_default("clusterIP", address.to_string());
        spec["clusterIPs"].push(address.to_string());
        Ok(())
    }

    /// The ranges of a family that the cluster's ServiceCIDRs offer.
    fn ranges(&self, family: &str) -> Vec<Cidr> {
        let server = self.operation.server;
        let objects = server.objects("servicecidrs.networking.k8s.io", "");
        let ready = objects
            .iter()
            .filter(|object| !object.is_being_deleted() && object.condition("Ready")["status"] != "False");
        let ranges = ready.flat_map(|object| object["spec"]["cidrs"].texts()).filter_map(Cidr::parse);
        ranges.filter(|range| range.family() == family).collect()
    }

    /// Tells whether the address was free. A dry run, like the real server's, takes any to be.
    fn claim(&mut self, address: IpAddr) -> Result<bool> {
        let (Operation { server, options, origin, .. }, name) = (self.operation, address.to_string());
        if options.dry_run {
            return Ok(true);
        }
        if server.store.get(COLLECTION, "", &name).is_some() {
            return Ok(false);
        }
        let labels = object! {
            "ipaddress.kubernetes.io/ip-family" => addresses::family(address),
            MANAGED_BY => ALLOCATOR,
        };
        let parent = object! { "resource" => "services", "namespace" => self.service.namespace(), "name" => self.service.name() };
        let record = object! { "metadata" => object! { "name" => &name, "labels" => labels }, "spec" => object! { "parentRef" => parent } };
        let resource = registry::builtin("networking.k8s.io", "v1", "ipaddresses");
        match (Operation { origin: *origin, ..Operation::internal(server, resource, "", "") }).plant(record) {
            Ok(()) => self.addresses.push(name),
            Err(Refusal::Overtaken) => return Ok(false),
            Err(Refusal::Unkept(cause)) => return Err(ApiError::internal(cause)),
        }
        Ok(true)
    }
}

/// An address that the archive cannot let go of stays taken until the next start.
pub(super) fn release(server: &Server, address: &str, origin: Option<RequestId>) {
    let Some(name) = addresses::parse(address).map(|address| address.to_string()) else { return };
    while let Some(record) = server.store.get(COLLECTION, "", &name) {
        if !matches!(server.store.swap(COLLECTION, Some(&record), None, origin), Err(Refusal::Overtaken)) {
            return;
        }
    }
}

/// Releases those whose Service was never stored, or has gone.
pub(super) fn release_strays(server: &Server) {
    for record in
        server.objects(COLLECTION, "").iter().filter(|record| record.labels()[MANAGED_BY] == ALLOCATOR)
    {
        let parent = record.at("spec.parentRef");
        let service = server.object(super::COLLECTION, parent["namespace"].text(), parent["name"].text());
        let is_this_one = |address| addresses::parse(address) == addresses::parse(record.name());
        if !service.unwrap_or_default().at("spec.clusterIPs").texts().any(is_this_one) {
            release(server, record.name(), None);
        }
    }
}

/// All offsets but those of the network and of IPv4's broadcast.
fn usable(range: &Cidr) -> RangeInclusive<u128> {
    1..=range.last_offset().saturating_sub(u128::from(range.family() == "IPv4"))
}

fn offered(range: &Cidr) -> impl Iterator<Item = IpAddr> {
    let size = range.last_offset().saturating_add(1);
    let kept = if size <= 16 { 0 } else { (size / 16).clamp(16, 256) };
    candidates(usable(range), kept).map(|offset| range.nth(offset))
}
