//! The descriptions of Kubernetes' built-in types, for `kubectl explain`. The build takes them from
//! k8s-openapi, which is slow to compile, so the API server does not depend on this crate.

use std::sync::LazyLock;

use shakedown_objects::{Value, json};

/// OpenAPI definitions by name, as the API server's configuration takes them.
pub fn definitions() -> Value {
    static DEFINITIONS: LazyLock<Value> = LazyLock::new(|| {
        json::parse(include_bytes!(concat!(env!("OUT_DIR"), "/definitions.json")))
            .expect("the build wrote JSON")
    });
    DEFINITIONS.clone()
}

#[cfg(test)]
mod tests {
    use shakedown_objects::builtin::{Type, resources};

    #[test]
    fn every_resource_is_described() {
        let definitions = super::definitions();
        for resource in resources() {
            let name = Type::of(&resource.api_version(), &resource.kind).unwrap().openapi_name();
            assert!(definitions[name.as_str()]["description"].is_set(), "build.rs lacks {name}");
        }
        let replicas = &definitions["io.k8s.api.apps.v1.DeploymentSpec"]["properties"]["replicas"];
        assert!(replicas["description"].text().starts_with("Number of desired pods."));
    }
}
