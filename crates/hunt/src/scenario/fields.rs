//! The fields of objects that a rule reads. With `has()` around it, a misspelt one would pass in silence.

use std::sync::Arc;

use shakedown_cel::{FieldPath, PathRoot};
use shakedown_objects::builtin::{ResourceFacts, Type};
use shakedown_objects::{Schema, Str, Value};

use super::rules::{Rule, View};
use crate::model::error::{Result, suggestion};
use crate::model::world::DEFINITION;

/// A field of a kind, as the scenario writes that. `None` is any item.
pub(crate) struct Field<'a> {
    pub kind: &'a str,
    pub steps: &'a [Option<Str>],
    /// The rule only asks whether it is there.
    pub is_test: bool,
}

impl Field<'_> {
    pub fn path(&self) -> String {
        let step = |step: &Option<Str>| step.as_ref().map_or("[]".to_owned(), |name| format!(".{name}"));
        self.steps.iter().map(step).collect::<String>().trim_start_matches('.').to_owned()
    }

    pub fn is_in(&self, object: &Value) -> bool {
        fn has(value: &Value, steps: &[Option<Str>]) -> bool {
            match steps {
                [] => value.is_set(),
                [Some(name), rest @ ..] => has(&value[name.as_str()], rest),
                [None, rest @ ..] => value
                    .items()
                    .iter()
                    .chain(value.entries().map(|(_, item)| item))
                    .any(|item| has(item, rest)),
            }
        }
        has(object, self.steps)
    }

    /// The fields that there are in place of its last, if the schema has all but that.
    fn unknown_among(&self, root: &Arc<Schema>) -> Option<Vec<Str>> {
        let (last, start) = self.steps.split_last()?;
        let (mut schema, mut is_object) = (root.clone(), true);
        for step in start {
            let next = match step.as_deref() {
                Some("metadata") if is_object => Type::object_meta().schema(),
                Some(name) => schema.properties.get(name).or(schema.additional.as_ref())?.clone(),
                None => schema.items.as_ref().or(schema.additional.as_ref())?.clone(),
            };
            (is_object, schema) = (next.embedded_resource, next);
        }
        let is_known = |name: &Str| {
            schema.properties.contains_key(name)
                || is_object && ["apiVersion", "kind", "metadata"].contains(&name.as_str())
        };
        let is_open = schema.preserve_unknown_fields || schema.additional.is_some() || schema.shape.is_none();
        (!is_open && !is_known(last.as_ref()?)).then(|| schema.properties.keys().cloned().collect())
    }
}

fn schema_of(facts: &ResourceFacts, view: View) -> Option<Arc<Schema>> {
    if let Some(built_in) = Type::of(&facts.api_version(), &facts.kind) {
        return Some(built_in.schema());
    }
    let definitions = view.find(DEFINITION).ok()??;
    let definition = view.world.get(definitions, "", &format!("{}.{}", facts.plural, facts.group))?;
    // Rules see an object as it is stored, whichever version they name.
    let version =
        definition.at("spec.versions").items().iter().find(|version| version["storage"].is_true())?;
    Some(Schema::from_openapi(version.at("schema.openAPIV3Schema")).into())
}

impl Rule {
    /// Those that it names outright, and each beginning of one.
    pub fn fields(&self) -> impl Iterator<Item = Field<'_>> {
        self.paths.iter().filter_map(|FieldPath { root, steps, is_test }| {
            let (kind, steps) = match root {
                PathRoot::Variable(name) if name == "self" || name == "oldSelf" => {
                    (self.each.as_ref()?.0.as_str(), &steps[..])
                }
                PathRoot::Call(call) if call.function == "get" => (call.literals[0].as_deref()?, &steps[..]),
                PathRoot::Call(call) if call.function == "objects" => {
                    (call.literals[0].as_deref()?, &steps[1..])
                }
                _ => return None,
            };
            Some(Field { kind, steps, is_test: *is_test })
        })
    }

    /// Refuses a field that its kind's schema lacks. A kind that is not served is another's to refuse.
    pub fn check_fields(&self, view: View) -> Result<()> {
        for field in self.fields() {
            let Ok(Some(facts)) = view.find(field.kind) else { continue };
            let Some(known) = schema_of(facts, view).and_then(|schema| field.unknown_among(&schema)) else {
                continue;
            };
            let last = field.steps.last().cloned().flatten().unwrap_or_default();
            let help = suggestion(&last, known.iter().map(Str::as_str)).unwrap_or_default();
            return Err(self.place.mistake(format_args!(
                "the schema of {} has no field `{}`{help}",
                facts.kind,
                field.path()
            )));
        }
        Ok(())
    }
}
