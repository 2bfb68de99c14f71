//! Which version of Kubernetes the user has asked for.

use shakedown_objects::Kubernetes;

pub const VERSION_VARIABLE: &str = "SHAKEDOWN_KUBERNETES";

/// The one that is given, or else the one that the environment names. An empty variable names none.
pub fn chosen_version(given: Option<Kubernetes>) -> Result<Option<Kubernetes>, String> {
    match std::env::var_os(VERSION_VARIABLE).filter(|text| given.is_none() && !text.is_empty()) {
        Some(text) => {
            text.to_string_lossy().parse().map(Some).map_err(|it| format!("{VERSION_VARIABLE}: {it}"))
        }
        None => Ok(given),
    }
}
