//! How many pods each owner has on each node.

use std::collections::HashMap;

use shakedown_objects::{Str, Value};

use crate::runtime::controller_of;

/// The UID of a controller, and the name of a node.
type Place = (Str, Str);

#[derive(Default)]
pub(super) struct Crowds {
    /// By the UID of the pod.
    places: HashMap<Str, Place>,
    sizes: HashMap<Place, usize>,
}

fn place(pod: &Value, node: &str) -> Option<Place> {
    Some((controller_of(pod)["uid"].as_str()?.into(), node.into()))
}

impl Crowds {
    /// How many pods of this one's controller are on the node.
    pub fn around(&self, pod: &Value, node: &str) -> usize {
        place(pod, node).and_then(|place| self.sizes.get(&place).copied()).unwrap_or(0)
    }

    /// Counts a pod on that node alone, or on none.
    pub fn put(&mut self, pod: &Value, node: Option<&str>) {
        if let Some(left) = self.places.remove(pod.uid())
            && let Some(size) = self.sizes.remove(&left).filter(|size| *size > 1)
        {
            self.sizes.insert(left, size - 1);
        }
        if let Some(place) = node.and_then(|node| place(pod, node)) {
            *self.sizes.entry(place.clone()).or_default() += 1;
            self.places.insert(pod.uid().into(), place);
        }
    }
}
