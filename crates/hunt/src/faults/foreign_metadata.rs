//! Another actor puts a label, an annotation or a finalizer of its own on an object, as backup and cost tools do.

use serde::{Deserialize, Serialize};
use shakedown_cluster::Incident;
use shakedown_objects::route::Verb;
use shakedown_objects::{Value, object};

use super::behaviour::{Behaviour, Family, Lever, Moment, Packing, Phase, Span, Subject, Voice, read};
use super::site::{Setting, Site, Worth};
use crate::model::{FOREIGN_KEY, USER, world};
use crate::plan::{FaultKind, Occasion};

pub(super) static FAMILY: Family = Family {
    name: "foreign metadata",
    saved_as: &["foreign-label", "foreign-annotation", "foreign-finalizer"],
    read: read::<Addition>,
    offers,
    at_rest: Some(at_rest),
    absent: |_| "no controller makes or deletes an object",
    span: Span::Ordinary,
    at_length: None,
    leaves_no_trace: false,
    packing: Packing::OnceInAStep,
    turns: 2,
    page: |_| "foreign-metadata",
};

/// Each names its object by its stable label.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
enum Addition {
    #[serde(rename = "foreign-label")]
    Label { object: String },
    #[serde(rename = "foreign-annotation")]
    Annotation { object: String },
    /// It comes just before the object is deleted, and goes a while later.
    #[serde(rename = "foreign-finalizer")]
    Finalizer { object: String },
}

fn marks_of(child: &Value, worth: Worth) -> impl Iterator<Item = (FaultKind, Worth)> {
    let object = world::stable_label(child);
    // An annotation gives a Deployment a new generation, which a controller may rightly record.
    let annotation = (child.kind() != "Deployment").then(|| Addition::Annotation { object: object.clone() });
    let additions =
        [(Addition::Label { object }, worth)].into_iter().chain(annotation.map(|it| (it, Worth::Minor)));
    additions.map(|(addition, worth)| (FaultKind::of(&addition), worth))
}

fn at_rest(setting: &Setting) -> Vec<(FaultKind, Worth)> {
    setting.children().flat_map(|child| marks_of(child, Worth::Major)).collect()
}

fn offers(site: &Site) -> Vec<(FaultKind, Worth)> {
    let is_a_deletion =
        site.sighting.request.verb == Verb::Delete && (site.is_tested() || site.actor() == USER);
    let finalizer = site.written().filter(|_| is_a_deletion).map(|object| {
        let worth = Worth::major_if(site.circumstances.is_first_of_its_sort, Worth::Minor);
        (FaultKind::of(&Addition::Finalizer { object: world::stable_label(object) }), worth)
    });
    site.new_child()
        .into_iter()
        .flat_map(|child| marks_of(child, Worth::Minor).take(1))
        .chain(finalizer)
        .collect()
}

impl Behaviour for Addition {
    fn moment(&self) -> Moment {
        if matches!(self, Addition::Finalizer { .. }) { Moment::Before } else { Moment::After }
    }

    fn phases(&self, at: &Occasion) -> Vec<Phase> {
        let mark = |object, map: &str| {
            let merge = object! { "metadata" => object! { map => object! { FOREIGN_KEY => "yes" } } };
            Phase::before_its_request_goes_on(
                at,
                [Lever::upon(object, |_, path| Some(Incident::Edit { path, merge }))],
            )
        };
        match self {
            Addition::Label { object } => mark(object, "labels"),
            Addition::Annotation { object } => mark(object, "annotations"),
            Addition::Finalizer { object } => vec![
                Phase::first([Lever::upon(object, |_, path| {
                    Some(Incident::Finalizer { path, name: FOREIGN_KEY.to_owned() })
                })]),
                Phase { is_prompt: true, ..Phase::then([Lever::Pass], "continues") },
                Phase::then([Lever::LIFT], "removes that finalizer"),
            ],
        }
    }

    fn befalls_the_cluster(&self) -> bool {
        true
    }

    fn blow(&self, at: &Occasion, _: Voice) -> String {
        let (what, object) = match self {
            Addition::Label { object } => ("label", object),
            Addition::Annotation { object } => ("annotation", object),
            Addition::Finalizer { object } => ("finalizer", object),
        };
        format!("adds another tool's {what} to {object} {}", at.timing_for_others())
    }

    fn lengths(&self) -> &'static [(u32, Worth)] {
        if matches!(self, Addition::Finalizer { .. }) { &[(33, Worth::Major)] } else { &[] }
    }

    fn subject(&self, _: &Occasion) -> Subject {
        let (Addition::Label { object } | Addition::Annotation { object } | Addition::Finalizer { object }) =
            self;
        Subject::of_the_object(object)
    }

    fn with_fresh_data(&self) -> Option<FaultKind> {
        Some(FaultKind::of(self))
    }

    /// No controller can make an object again while its namesake is held.
    fn can_span(&self, _: &Occasion) -> bool {
        false
    }
}
