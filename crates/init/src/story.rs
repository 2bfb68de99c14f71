//! The steps of a scenario: one object is created, changed, deleted and created again.

use shakedown_objects::{Value, patch};
use shakedown_specs::{Change, Sort};

use crate::kind::Kind;
use crate::sample::{self, Sample};
use crate::server::Server;
use crate::tree::Tree;
use crate::{Choices, Result};

/// An object that a step applies.
#[derive(Clone)]
pub(crate) struct Prop {
    pub object: Value,
    /// A file that holds just this object, as it is.
    pub file: Option<String>,
    /// A rule that holds once the operator has dealt with it.
    pub wait: Option<String>,
}

impl Prop {
    pub fn of(object: Value) -> Prop {
        Prop { object, file: None, wait: None }
    }
}

/// The `patch` step.
#[derive(Clone)]
pub(crate) struct Edit {
    pub change: Change,
    /// A rule that holds once the operator has followed it.
    pub wait: Option<String>,
    /// An object that the operator then writes.
    pub effect: Option<String>,
}

impl Edit {
    pub fn untried(change: Change) -> Edit {
        Edit { change, wait: None, effect: None }
    }
}

#[derive(Clone)]
pub(crate) struct Story {
    /// The kind that the scenario is named after. The subject is of another if this one defines kinds.
    pub title: String,
    pub kind: Kind,
    /// What comes before the subject.
    pub setting: Vec<Prop>,
    pub subject: Prop,
    /// Where the subject comes from, in words.
    pub origin: String,
    pub change: Option<Edit>,
    /// `pods` rules that it has turned out to need.
    pub pods: Vec<Value>,
    /// The operator's own roles do not cover it.
    pub needs_all_rights: bool,
    /// The subject is then deleted, and created again.
    pub starts_over: bool,
    pub doubts: Vec<String>,
}

impl Story {
    pub fn about(kind: &Kind, Sample { object, origin, file, companions }: Sample) -> Story {
        Story {
            title: kind.kind.clone(),
            kind: kind.clone(),
            setting: companions.into_iter().map(Prop::of).collect(),
            subject: Prop { object, file, wait: None },
            origin,
            change: None,
            pods: Vec::new(),
            needs_all_rights: false,
            starts_over: false,
            doubts: Vec::new(),
        }
    }

    /// With the first sample and the first change that a server accepts.
    pub async fn unproven(
        tree: &Tree,
        kind: &Kind,
        choices: &Choices,
        namespace: Option<&str>,
        server: &Server,
    ) -> Result<Story> {
        let (mut samples, doubts) = sample::candidates(tree, kind, choices, namespace, server, 1).await?;
        let mut story = Story { doubts, starts_over: true, ..Story::about(kind, samples.swap_remove(0)) };
        story.change = story.changes(server, 1).await.pop().map(Edit::untried);
        Ok(story)
    }

    /// The likeliest to give the operator work, among those that a server accepts.
    pub async fn changes(&self, server: &Server, most: usize) -> Vec<Change> {
        let (object, mut accepted) = (&self.subject.object, Vec::new());
        let Ok(stored) = server.admit(object).await else { return accepted };
        let mut all = shakedown_specs::changes(&stored, self.kind.version_of(object));
        all.retain(|it| it.sort <= Sort::Text || it.sort < Sort::Bad && it.is_of_a_set_field);
        all.sort_by_key(|it| it.sort > Sort::Text || it.field.to_lowercase().contains("password"));
        for change in all {
            let is_new = accepted.iter().all(|it: &Change| it.field != change.field);
            if accepted.len() < most && is_new && server.admit_a_change(object, &change.merge).await {
                accepted.push(change);
            }
        }
        accepted
    }

    pub fn is_invented(&self) -> bool {
        self.origin.starts_with(sample::INVENTED)
    }

    pub fn objects(&self) -> impl Iterator<Item = &Value> {
        self.setting.iter().chain([&self.subject]).map(|prop| &prop.object)
    }

    /// The position among a run's points of rest of the one after the subject's creation.
    pub fn created(&self) -> usize {
        self.setting.len() + 1
    }

    /// Takes the subject as it would be after a merge patch.
    pub fn rewrite(&mut self, merge: &Value) {
        let object = patch::merge(&self.subject.object, merge).unwrap_or_default();
        self.subject = Prop::of(object);
    }

    /// Takes `labels` or `annotations` off the objects that are not a file's.
    pub fn do_without(&mut self, marks: &str) {
        let props = self.setting.iter_mut().chain([&mut self.subject]).filter(|prop| prop.file.is_none());
        props.for_each(|prop| _ = prop.object["metadata"].remove(marks));
    }

    /// `name`, or `namespace/name`.
    pub fn name(&self) -> String {
        name_of(&self.subject.object)
    }

    pub fn target(&self) -> String {
        format!("{}/{}", self.kind.written, self.name())
    }
}

pub(crate) fn name_of(object: &Value) -> String {
    match (object.namespace(), object.name()) {
        ("" | "default", name) => name.to_owned(),
        (namespace, name) => format!("{namespace}/{name}"),
    }
}
