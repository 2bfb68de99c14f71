//! The checks that Kubernetes has moved from code to tags on its types. They report last, and in plainer words.

use shakedown_objects::{Problem, Problems, Reason};

const IMMUTABLE: &str = "field is immutable";

#[derive(Clone, Copy)]
enum Tag {
    Required,
    Immutable,
    /// A bound, a format or a choice.
    Fits,
}

use Tag::{Fits, Immutable, Required};

/// In the order of the type's fields.
fn tags(kind: &str) -> &'static [(&'static str, &'static [Tag])] {
    match kind {
        "ClusterRole" | "Role" => &[("rules.verbs", &[Required])],
        "ClusterRoleBinding" | "RoleBinding" => {
            &[("subjects.name", &[Required]), ("roleRef.name", &[Required])]
        }
        "CronJob" => &[("spec.schedule", &[Required])],
        "EndpointSlice" => {
            &[("addressType", &[Required, Immutable, Fits]), ("endpoints.addresses", &[Required, Fits])]
        }
        "HorizontalPodAutoscaler" => {
            &[("spec.minReplicas", &[Fits]), ("spec.maxReplicas", &[Required, Fits])]
        }
        "IPAddress" => &[
            ("spec.parentRef", &[Required, Immutable]),
            ("spec.parentRef.resource", &[Required]),
            ("spec.parentRef.name", &[Required]),
        ],
        "IngressClass" => &[("spec.parameters.kind", &[Required]), ("spec.parameters.name", &[Required])],
        "NetworkPolicy" => {
            &[("spec.ingress.from.ipBlock.cidr", &[Required]), ("spec.egress.to.ipBlock.cidr", &[Required])]
        }
        "PriorityLevelConfiguration" => &[
            ("spec.limited", &[Required]),
            ("spec.type", &[Required]),
            ("spec.limited.limitResponse.queuing", &[Required]),
            ("spec.limited.limitResponse.type", &[Required]),
        ],
        "ReplicationController" => {
            &[("metadata.name", &[Fits]), ("spec.replicas", &[Fits]), ("spec.minReadySeconds", &[Fits])]
        }
        "RuntimeClass" => &[("handler", &[Required, Immutable, Fits])],
        "StorageClass" => &[
            ("provisioner", &[Required, Immutable]),
            ("parameters", &[Immutable]),
            ("reclaimPolicy", &[Immutable]),
            ("volumeBindingMode", &[Immutable]),
        ],
        "ValidatingAdmissionPolicyBinding" => {
            &[("spec.policyName", &[Required]), ("spec.validationActions", &[Required])]
        }
        "VolumeAttachment" => &[("spec", &[Immutable]), ("spec.attacher", &[Required, Fits])],
        _ => &[],
    }
}

impl Tag {
    fn covers(self, problem: &Problem) -> bool {
        match self {
            Required => problem.reason == Reason::Required,
            Immutable => problem.detail == IMMUTABLE,
            // These two compare a field with another, which no tag does.
            Fits if problem.detail.ends_with("`minReplicas`")
                || problem.detail.starts_with("must be an IPv") =>
            {
                false
            }
            Fits => !Required.covers(problem) && !Immutable.covers(problem),
        }
    }
}

/// Rewrites what was found in an object of a built-in kind.
pub fn restate(kind: &str, problems: &mut Problems) {
    problems.drop_repeats();
    let mut changed = Vec::new();
    for (field, tags) in tags(kind) {
        // Nothing more is asked of a field that should not have changed, or of what it holds.
        if changed.iter().any(|outer| field.starts_with(outer)) {
            continue;
        }
        let is_here = |problem: &Problem| without_positions(&problem.field) == *field;
        let has_changed = problems.0.iter().any(|problem| is_here(problem) && Immutable.covers(problem));
        changed.extend(has_changed.then_some(*field));
        let applies = |tag: &&Tag| !has_changed || !matches!(tag, Fits);
        let is_covered =
            |it: &mut Problem| is_here(it) && tags.iter().filter(applies).any(|tag| tag.covers(it));
        let mut moved = Vec::from_iter(problems.0.extract_if(.., is_covered));
        moved.sort_by_key(|problem| !Immutable.covers(problem));
        for problem in &mut moved {
            if Required.covers(problem) {
                problem.detail.clear();
            } else if Immutable.covers(problem) {
                problem.value = Some("null".to_owned());
            }
        }
        problems.0.append(&mut moved);
    }
}

/// A last position stays, since a list's item is not the list.
fn without_positions(field: &str) -> String {
    let mut steps = Vec::from_iter(field.split('.'));
    let last = steps.len() - 1;
    steps[..last].iter_mut().for_each(|step| *step = step.split('[').next().unwrap_or(step));
    steps.join(".")
}
