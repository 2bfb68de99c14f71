//! Ingresses and their classes.

use shakedown_objects::{Feature, Problems, Value, list, names};

use super::{addresses, cells, services};
use crate::field::{Field, inspect};
use crate::table::{Column, age};
use crate::{Strategy, Traits};

pub const CLASS_ANNOTATION: &str = "kubernetes.io/ingress.class";

pub(super) struct Ingress;

impl Strategy for Ingress {
    fn traits(&self) -> Traits {
        super::GENERATIONAL
    }

    fn validate_create(&self, ingress: &Value, problems: &mut Problems) {
        inspect(ingress, problems, |ingress| {
            validate_spec(ingress.child("spec"));
            let (annotation, class) =
                (&ingress.annotations()[CLASS_ANNOTATION], &ingress["spec"]["ingressClassName"]);
            if annotation.is_set() && class.is_set() && annotation != class {
                let rule = "must match `ingressClassName` when both are specified";
                ingress.child("annotations").child(CLASS_ANNOTATION).invalid_as(annotation, rule);
            }
        });
    }

    fn validate_update(&self, ingress: &Value, _old: &Value, problems: &mut Problems) {
        inspect(ingress, problems, |ingress| validate_spec(ingress.child("spec")));
    }

    fn validate_subresource(
        &self,
        _subresource: &str,
        ingress: &Value,
        _old: &Value,
        problems: &mut Problems,
    ) {
        inspect(ingress, problems, |ingress| {
            for entry in ingress.child("status.loadBalancer.ingress").each() {
                entry.child("ip").check_if_set(addresses::lenient);
                addresses::validate_load_balancer_host(&entry);
            }
        });
    }

    fn warnings(&self, ingress: &Value, old: Option<&Value>) -> Vec<String> {
        let is_deprecated = old.is_none()
            && ingress.annotations()[CLASS_ANNOTATION].is_set()
            && ingress["spec"]["ingressClassName"].is_null();
        let advice = "please use 'spec.ingressClassName' instead";
        Vec::from_iter(
            is_deprecated.then(|| format!("annotation \"{CLASS_ANNOTATION}\" is deprecated, {advice}")),
        )
    }

    fn columns(&self) -> Vec<Column> {
        cells::named(&["Class", "Hosts", "Address", "Ports", "Age"])
    }

    fn cells(&self, ingress: &Value) -> Value {
        let spec = &ingress["spec"];
        let hosts = spec["rules"].items().iter().filter_map(|rule| rule["host"].as_str());
        let hosts = cells::abridged(hosts.map(str::to_owned));
        list![
            ingress.name(),
            cells::or(&spec["ingressClassName"], "<none>"),
            if hosts.is_empty() { "*" } else { &hosts },
            cells::joined(services::load_balancer_hosts(ingress), ","),
            if spec["tls"].is_empty() { "80" } else { "80, 443" },
            age(ingress)
        ]
    }
}

fn validate_spec(spec: Field) {
    match spec.optional("defaultBackend") {
        Some(backend) => validate_backend(backend),
        None if spec["rules"].is_empty() => {
            spec.invalid_as(Value::Null, "either `defaultBackend` or `rules` must be specified");
        }
        None => {}
    }
    for rule in spec.child("rules").each() {
        if let Some(host) = rule.filled("host") {
            addresses::refuse_as_host(&host);
            host.check(host_name);
        }
        let paths = rule.child("http.paths");
        if rule["http"].is_set() && paths.require() {
            paths.each().for_each(|route| validate_route(route));
        }
    }
    for tls in spec.child("tls").each() {
        tls.child("hosts").each().for_each(|host| host.check(host_name));
        tls.child("secretName").check_if_set(names::dns_subdomain);
    }
    spec.child("ingressClassName").check_if_set(names::dns_subdomain);
}

fn host_name(text: &str) -> Vec<String> {
    if text.contains('*') { names::wildcard_subdomain(text) } else { names::dns_subdomain(text) }
}

fn validate_route(route: Field) {
    let (path, path_type) = (route.child("path"), route.child("pathType"));
    if path_type.is_null() {
        return path_type.required("pathType must be specified");
    }
    path_type.one_of(&["Exact", "ImplementationSpecific", "Prefix"]);
    let (text, is_literal) = (path.text(), matches!(path_type.text(), "Exact" | "Prefix"));
    if !text.starts_with('/') && (is_literal || *path_type == "ImplementationSpecific" && !text.is_empty()) {
        path.invalid_as(text, "must be an absolute path");
    }
    if is_literal {
        for part in ["//", "/./", "/../", "%2f", "%2F"].into_iter().filter(|part| text.contains(part)) {
            path.invalid(format!("must not contain '{part}'"));
        }
        for end in ["/..", "/."].into_iter().filter(|end| text.ends_with(end)) {
            path.invalid(format!("cannot end with '{end}'"));
        }
    }
    validate_backend(route.child("backend"));
}

fn validate_backend(backend: Field) {
    match (backend.optional("resource"), backend.optional("service")) {
        (Some(_), Some(_)) => backend.invalid_as("", "cannot set both resource and service backends"),
        (None, None) => backend.invalid_as("", "resource or service backend is required"),
        (Some(resource), None) => validate_reference(&resource),
        (None, Some(service)) => {
            let is_relaxed = Feature::RelaxedServiceNameValidation.is_on();
            service.child("name").require_and_check(if is_relaxed {
                names::dns_label
            } else {
                names::letter_label
            });
            match (service.optional("port.name"), service.optional("port.number")) {
                (Some(_), Some(_)) => backend.invalid_as("", "cannot set both port name & port number"),
                (None, None) => backend.required("port name or number is required"),
                (Some(port), None) | (None, Some(port)) => port.check_port(),
            }
        }
    }
}

fn validate_reference(reference: &Field) {
    reference.child("apiGroup").check_if_set(names::dns_subdomain);
    reference.child("kind").require_and_check(names::path_segment);
    reference.child("name").require_and_check(names::path_segment);
}

pub(super) struct Class;

impl Strategy for Class {
    fn traits(&self) -> Traits {
        super::GENERATIONAL
    }

    fn default(&self, class: &mut Value) {
        if let Some(parameters) = class.at_mut("spec.parameters") {
            parameters.set_default("scope", "Cluster");
        }
    }

    fn validate_create(&self, class: &Value, problems: &mut Problems) {
        inspect(class, problems, |class| {
            let spec = class.child("spec");
            validate_controller(spec.child("controller"));
            let Some(parameters) = spec.optional("parameters") else { return };
            validate_reference(&parameters);
            parameters.child("scope").one_of(&["Cluster", "Namespace"]);
            let namespace = parameters.child("namespace");
            match (parameters["scope"].text(), namespace.is_set()) {
                ("Namespace", true) => namespace.check(names::dns_label),
                ("Namespace", false) => namespace.required("`parameters.scope` is set to 'Namespace'"),
                ("Cluster", true) => namespace.forbidden("`parameters.scope` is set to 'Cluster'"),
                _ => {}
            }
        });
    }

    fn validate_update(&self, class: &Value, old: &Value, problems: &mut Problems) {
        inspect(class, problems, |class| {
            if class["spec"]["controller"] != old["spec"]["controller"] {
                class.child("spec.controller").invalid("field is immutable");
            }
        });
        self.validate_create(class, problems);
    }

    fn columns(&self) -> Vec<Column> {
        cells::named(&["Controller", "Parameters", "Age"])
    }

    fn cells(&self, class: &Value) -> Value {
        let parameters = match &class["spec"]["parameters"] {
            Value::Null => "<none>".to_owned(),
            given => {
                let kind =
                    cells::joined(["kind", "apiGroup"].iter().filter_map(|key| given[*key].as_str()), ".");
                format!("{kind}/{}", given["name"].text())
            }
        };
        list![class.name(), class["spec"]["controller"].text(), parameters, age(class)]
    }
}

fn validate_controller(controller: Field) {
    controller.too_long(250);
    controller.require_domain_path();
}
