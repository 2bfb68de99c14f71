//! Binds claims to volumes. The default class makes and grows its volumes on demand; other claims need one that fits.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use shakedown_kinds::platform::storage::{is_default_class, newest};
use shakedown_objects::quantity::Quantity;
use shakedown_objects::selector::LabelSelector;
use shakedown_objects::{Str, Value, object};

use crate::runtime::{Api, CLAIMS, Cache, Key, Queue, Result, STORAGE_CLASSES, Tolerate, VOLUMES};

/// The only provisioner whose storage classes make volumes.
pub const PROVISIONER: &str = "shakedown.dev/simulated";
const PROVISIONED_BY: &str = "pv.kubernetes.io/provisioned-by";
const DEFAULT_CLASS: &str = "storageclass.kubernetes.io/is-default-class";
const BIND_COMPLETED: &str = "pv.kubernetes.io/bind-completed";
const ORDERED_FROM: &str = "volume.kubernetes.io/storage-provisioner";

/// One queue holds claims and volumes, whose keys have no namespace.
struct Binder {
    api: Api,
    claims: Arc<Cache>,
    volumes: Arc<Cache>,
    classes: Arc<Cache>,
    by_claim: Arc<VolumesByClaim>,
    /// Otherwise a real controller manager binds, and this only makes, grows and removes volumes.
    binds: bool,
}

/// The keys of volumes by the UID of their claim, which is `""` for those that are not bound yet.
#[derive(Default)]
struct VolumesByClaim(Mutex<HashMap<Str, BTreeSet<Key>>>);

impl VolumesByClaim {
    fn note(&self, before: Option<&Value>, after: Option<&Value>) {
        let mut index = self.0.lock();
        if let Some(volume) = before
            && let Some(mut keys) = index.remove(claim_uid(volume))
        {
            keys.remove(&Key::of(volume));
            index.extend((!keys.is_empty()).then(|| (claim_uid(volume).into(), keys)));
        }
        if let Some(volume) = after {
            index.entry(claim_uid(volume).into()).or_default().insert(Key::of(volume));
        }
    }

    fn of(&self, uid: &str) -> BTreeSet<Key> {
        self.0.lock().get(uid).cloned().unwrap_or_default()
    }
}

fn claim_uid(volume: &Value) -> &str {
    volume.at("spec.claimRef.uid").text()
}

fn claim_of(volume: &Value) -> Key {
    Key::new(volume.at("spec.claimRef.namespace").text(), volume.at("spec.claimRef.name").text())
}

fn storage(amounts: &Value) -> Option<Quantity> {
    amounts["storage"].text().parse().ok()
}

pub(crate) async fn add_default_class(api: &Api, existing: super::Existing) -> Result {
    let standard = object! {
        "metadata" => object! { "name" => "standard", "annotations" => object! { DEFAULT_CLASS => "true" } },
        "provisioner" => PROVISIONER,
        "allowVolumeExpansion" => true,
    };
    existing.or_create(api, &STORAGE_CLASSES, &standard).await.map(drop)
}

pub(crate) async fn run(api: Api) {
    work(api, true).await;
}

pub(crate) async fn provisioner(api: Api) {
    work(api, false).await;
}

async fn work(api: Api, binds: bool) {
    let [claims, volumes, classes] =
        [&CLAIMS, &VOLUMES, &STORAGE_CLASSES].map(|resource| api.cache(resource));
    let (queue, by_claim) = (Queue::new(), Arc::<VolumesByClaim>::default());
    let index = by_claim.clone();
    volumes.on_change(move |before, after| index.note(before, after));
    let (pending, index) = (queue.clone(), by_claim.clone());
    claims.on_each(move |claim| {
        pending.add(Key::of(claim));
        index.of(claim.uid()).into_iter().for_each(|volume| pending.add(volume));
    });
    let (pending, cached) = (queue.clone(), Arc::downgrade(&claims));
    let retry_unbound = move |_: &Value| {
        let all = cached.upgrade().into_iter().flat_map(|claims| claims.list(""));
        all.filter(|claim| claim.at("status.phase") != "Bound")
            .for_each(|claim| pending.add(Key::of(&claim)));
    };
    classes.on_each(retry_unbound.clone());
    let pending = queue.clone();
    volumes.on_each(move |volume| {
        pending.add(Key::of(volume));
        if volume.at("spec.claimRef").is_null() {
            retry_unbound(volume)
        } else {
            pending.add(claim_of(volume))
        }
    });

    let binder = Binder { api, claims, volumes, classes, by_claim, binds };
    let sync = async |key: Key| match (binder.claims.get(&key), binder.volumes.get(&key)) {
        (Some(claim), _) => binder.sync_claim(claim).await,
        (_, Some(volume)) => binder.sync_volume(volume).await,
        _ => Ok(()),
    };
    queue.work(&binder.api, &sync).await;
}

impl Binder {
    /// Makes at most one write, whose event brings the claim back for the next.
    async fn sync_claim(&self, mut claim: Value) -> Result {
        if claim.is_being_deleted() || !self.binds && !self.is_left_to_the_provisioner(&claim) {
            return Ok(());
        }
        let (spec, class) = (
            claim["spec"].clone(),
            self.classes.get(&Key::new("", claim.at("spec.storageClassName").text())),
        );
        let class = class.filter(|class| class["provisioner"] == PROVISIONER);
        let Some(mut volume) = self.volume_for(&claim) else {
            return match class {
                _ if claim.at("status.phase") == "Bound" => {
                    claim.set("status", object! { "phase" => "Lost" });
                    self.api.update_part(&CLAIMS, "status", &claim).await.map(drop)
                }
                _ if spec["volumeName"].is_set() => Ok(()),
                Some(class) => self.api.create(&VOLUMES, &new_volume(&claim, &class)).await.map(drop),
                None => self.give_default_class(claim).await,
            };
        };

        let requested = spec.at("resources.requests");
        if claim_uid(&volume).is_empty() {
            volume["spec"].set("claimRef", reference(&claim));
            self.api.update(&VOLUMES, &volume).await?;
        } else if spec["volumeName"].is_null() || claim.annotations()[BIND_COMPLETED].is_null() {
            if spec["volumeName"].is_null() {
                claim["spec"].set("volumeName", volume.name());
                claim["metadata"]["annotations"].set("pv.kubernetes.io/bound-by-controller", "yes");
            }
            claim["metadata"]["annotations"].set(BIND_COMPLETED, "yes");
            self.api.update(&CLAIMS, &claim).await?;
        } else if class.is_some() && storage(requested) > storage(volume.at("spec.capacity")) {
            volume["spec"]["capacity"].set("storage", &requested["storage"]);
            self.api.update(&VOLUMES, &volume).await?;
        } else if claim.at("status.capacity") != volume.at("spec.capacity")
            || claim.at("status.phase") != "Bound"
        {
            claim["status"].set("phase", "Bound");
            claim["status"].set("accessModes", volume.at("spec.accessModes"));
            claim["status"].set("capacity", volume.at("spec.capacity"));
            self.api.update_part(&CLAIMS, "status", &claim).await?;
        }
        Ok(())
    }

    fn is_left_to_the_provisioner(&self, claim: &Value) -> bool {
        let is_bound = claim.at("status.phase") == "Bound";
        claim.annotations()[ORDERED_FROM] == PROVISIONER && is_bound == self.volume_for(claim).is_some()
    }

    /// The volume that is the claim's, or else the smallest that could be.
    fn volume_for(&self, claim: &Value) -> Option<Value> {
        let is_its_own = |volume: &Value| {
            claim_of(volume) == Key::of(claim) && ["", claim.uid()].contains(&claim_uid(volume))
        };
        let candidates = match claim.at("spec.volumeName").as_str() {
            Some(name) => BTreeSet::from([Key::new("", name)]),
            None => &self.by_claim.of(claim.uid()) | &self.by_claim.of(""),
        };
        let candidates = candidates.iter().filter_map(|key| self.volumes.get(key));
        let usable = candidates.filter(|volume| is_its_own(volume) || volume_fits(volume, &claim["spec"]));
        usable.min_by_key(|volume| {
            (claim_uid(volume).is_empty(), !is_its_own(volume), storage(volume.at("spec.capacity")))
        })
    }

    /// For a claim that was made before there was a default.
    async fn give_default_class(&self, mut claim: Value) -> Result {
        let classes = self.classes.list("");
        let default = newest(classes.iter().filter(|class| is_default_class(class)));
        if let Some(class) = default.filter(|_| claim.at("spec.storageClassName").is_null()) {
            claim["spec"].set("storageClassName", class.name());
            self.api.update(&CLAIMS, &claim).await?;
        }
        Ok(())
    }

    async fn sync_volume(&self, mut volume: Value) -> Result {
        let (key, uid) = (claim_of(&volume), claim_uid(&volume));
        let is_the_claim = |claim: Value| claim.uid() == uid;
        let phase = if uid.is_empty() {
            "Available"
        } else if self.claims.get(&key).is_some_and(is_the_claim) {
            "Bound"
        } else if volume.at("status.phase") == "Released" {
            "Released"
        } else {
            // Only a live read can tell that the claim is gone, and not just late.
            let claim =
                self.api.client.get(&CLAIMS.path(&key.namespace, &key.name)).await.tolerate(&[404])?;
            if claim.is_some_and(is_the_claim) { "Bound" } else { "Released" }
        };
        let is_disposable = volume.annotations()[PROVISIONED_BY] == PROVISIONER
            && volume.at("spec.persistentVolumeReclaimPolicy") == "Delete";
        if volume.at("status.phase") != phase {
            if self.binds {
                volume["status"].set("phase", phase);
                self.api.update_part(&VOLUMES, "status", &volume).await.tolerate(&[404])?;
            }
        } else if phase == "Released" && is_disposable && !volume.is_being_deleted() {
            self.api.delete(&VOLUMES, &volume, Value::Null).await.tolerate(&[404])?;
        }
        Ok(())
    }
}

/// Whether a volume is free and has what the spec of a claim asks for.
pub fn volume_fits(volume: &Value, wanted: &Value) -> bool {
    let offered = &volume["spec"];
    let selects = |selector| {
        LabelSelector::from_value(selector).is_ok_and(|selector| selector.matches(volume.labels()))
    };
    offered["claimRef"].is_null()
        && !volume.is_being_deleted()
        && ["storageClassName", "volumeMode"]
            .iter()
            .all(|field| offered[*field].text() == wanted[*field].text())
        && wanted["accessModes"].items().iter().all(|mode| offered["accessModes"].items().contains(mode))
        && storage(&offered["capacity"]) >= storage(wanted.at("resources.requests"))
        && (wanted["selector"].is_null() || selects(&wanted["selector"]))
}

fn reference(claim: &Value) -> Value {
    object! {
        "apiVersion" => "v1",
        "kind" => "PersistentVolumeClaim",
        "namespace" => claim.namespace(),
        "name" => claim.name(),
        "uid" => claim.uid(),
    }
}

fn new_volume(claim: &Value, class: &Value) -> Value {
    let name = format!("pvc-{}", claim.uid());
    object! {
        "metadata" => object! { "name" => &name, "annotations" => object! { PROVISIONED_BY => PROVISIONER } },
        "spec" => object! {
            "accessModes" => claim.at("spec.accessModes"),
            "capacity" => object! { "storage" => claim.at("spec.resources.requests.storage") },
            "claimRef" => reference(claim),
            "hostPath" => object! { "path" => format!("/simulated/{name}") },
            "persistentVolumeReclaimPolicy" => &class["reclaimPolicy"],
            "storageClassName" => class.name(),
            "volumeMode" => claim.at("spec.volumeMode"),
        },
    }
}
