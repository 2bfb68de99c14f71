//! The annotation that a definition needs in one of Kubernetes' own groups.

use shakedown_objects::{Path, Problems, Value, quoted};

const ANNOTATION: &str = "api-approved.kubernetes.io";
const POLICY: &str = "see https://github.com/kubernetes/enhancements/pull/1111";

#[derive(Clone, Copy, PartialEq)]
pub enum Approval {
    Approved,
    Unapproved,
    Missing,
    Invalid,
}

/// What the annotation says, and a message about it. `None` outside the protected groups.
pub fn approval(definition: &Value) -> Option<(Approval, String)> {
    let group = format!(".{}", definition["spec"]["group"].text());
    if !group.ends_with(".k8s.io") && !group.ends_with(".kubernetes.io") {
        return None;
    }
    let demand = format!("protected groups must have approval annotation \"{ANNOTATION}\"");
    Some(match definition.annotations()[ANNOTATION].text() {
        "" => (Approval::Missing, format!("{demand}, {POLICY}")),
        text if text.starts_with("unapproved") => {
            (Approval::Unapproved, format!("not approved: {}", quoted(text)))
        }
        text if shakedown_cel::parse_url(text)
            .is_ok_and(|url| !url.host.is_empty() && !url.scheme.is_empty()) =>
        {
            (Approval::Approved, format!("approved in {text}"))
        }
        _ => {
            let form = "with either a URL or a reason starting with \"unapproved\"";
            (Approval::Invalid, format!("{demand} {form}, {POLICY}"))
        }
    })
}

pub(super) fn check(definition: &Value, old: Option<&Value>, problems: &mut Problems) {
    let Some((state, message)) = approval(definition) else { return };
    let annotations = Path::new("metadata.annotations");
    match state {
        _ if old.and_then(approval).is_some_and(|(old_state, _)| old_state == state) => {}
        Approval::Missing => problems.required(&annotations.key(ANNOTATION), message),
        Approval::Invalid => {
            problems.invalid(&annotations.key(ANNOTATION), &definition.annotations()[ANNOTATION], message);
        }
        Approval::Approved | Approval::Unapproved => {}
    }
}
