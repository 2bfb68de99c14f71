//! Reading a scenario, which may name any fault and any check.

use std::path::Path;

use crate::checks::CHECKS;
use crate::faults::fault_keys;
use crate::model::error::{Place, Result};
use crate::scenario::{self, Scenario, Switches, manifests};

fn switches() -> Switches {
    Switches {
        faults: fault_keys().collect(),
        checks: CHECKS.iter().map(|check| check.name.to_owned()).collect(),
    }
}

impl Scenario {
    pub fn load(path: &Path) -> Result<Scenario> {
        Scenario::from_text(manifests::bytes_of(path, &Place::file(path))?, path)
    }

    /// As if that text were saved at a path.
    pub fn from_text(text: impl Into<Vec<u8>>, path: &Path) -> Result<Scenario> {
        Scenario::parse(text.into(), path, &switches())
    }
}

/// The JSON Schema of a scenario's file.
pub fn schema() -> serde_json::Value {
    scenario::schema(&switches())
}
