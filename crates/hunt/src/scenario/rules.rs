//! A scenario's CEL rules, and the functions through which they see the cluster.

use std::cell::RefCell;
use std::collections::HashMap;

use jiff::Timestamp;
use shakedown_cel::{Environment, FieldPath, Inputs, Program, Type, field_paths};
use shakedown_objects::builtin::ResourceFacts;
use shakedown_objects::route::{Verb, qualified};
use shakedown_objects::{Str, Value};

use crate::model::catalog::{Catalog, KindError, namespace_of};
use crate::model::error::{Place, Result};
use crate::model::target::Target;
use crate::model::world::{self, Change, DEFINITION, World};

/// How many requests there have been, by actor, verb and resource.
pub(crate) type Counts = HashMap<(Str, Verb, Str), usize>;

const NOW: &str = "now";
/// Each function, how many arguments it takes, and which of them is a kind.
const FUNCTIONS: [(&str, usize, Option<usize>); 5] = [
    ("objects", 1, Some(0)),
    ("get", 2, Some(0)),
    ("condition", 2, None),
    ("requests", 3, Some(2)),
    (NOW, 0, None),
];
/// Rules look at a whole cluster, so they may cost far more than a CRD's.
const COST_LIMIT: u64 = 1_000_000_000;

pub(crate) struct Rule {
    /// Its name, or else its text.
    pub name: String,
    pub source: String,
    pub place: Place,
    pub(super) each: Option<(String, Place)>,
    /// The text with its line breaks, which end comments.
    pub(super) text: String,
    pub(super) paths: Vec<FieldPath>,
    program: Program,
}

/// The cluster as a rule sees it.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub world: &'a World,
    pub catalog: &'a Catalog,
    pub counts: &'a Counts,
    pub now: Timestamp,
}

/// Why a rule does not hold, and for which object if it is about each.
pub(crate) struct Breach {
    pub object: Option<Value>,
    /// `None` if the rule is plainly false.
    pub error: Option<String>,
}

pub(super) fn environment(has_self: bool) -> Environment {
    let known =
        FUNCTIONS.iter().fold(Environment::new(), |known, (name, arity, _)| known.function(name, *arity));
    if has_self { known.variable("self", Type::Dyn).variable("oldSelf", Type::Dyn) } else { known }
}

/// A program's value or its error, and what each of its calls of `get` asked for and gave.
pub(super) fn evaluate(
    program: &Program,
    view: View,
    variables: &[(&str, &Value)],
) -> (Result<Value, String>, Vec<(String, Value)>) {
    let fetched = RefCell::new(Vec::new());
    let functions = |function: &str, arguments: &[Value]| {
        let result = view.call(function, arguments)?;
        if function == "get" {
            fetched
                .borrow_mut()
                .push((format!("{}/{}", arguments[0].text(), arguments[1].text()), result.clone()));
        }
        Ok(result)
    };
    let result = program
        .evaluate(&Inputs::new(variables).functions(&functions).times(&[NOW]).cost_limit(COST_LIMIT))
        .result;
    (result.map_err(|error| error.to_string()), fetched.into_inner())
}

impl Rule {
    pub fn compile(
        name: Option<String>,
        each: Option<(String, Place)>,
        source: &str,
        place: Place,
    ) -> Result<Rule> {
        let program = environment(each.is_some())
            .compile(source)
            .map_err(|error| place.mistake(format_args!("bad CEL: {error}")))?;
        if !matches!(program.result_type(), Type::Bool | Type::Dyn) {
            return Err(place.mistake(format_args!(
                "a rule must be true or false, and this is of type {}",
                program.result_type()
            )));
        }
        let (text, paths) = (source.to_owned(), field_paths(source).expect("it has been parsed before"));
        let source = source.split_whitespace().collect::<Vec<_>>().join(" ");
        Ok(Rule { name: name.unwrap_or_else(|| source.clone()), source, place, each, text, paths, program })
    }

    pub fn is_transition(&self) -> bool {
        self.program.mentions("oldSelf")
    }

    pub fn reads_the_clock(&self) -> bool {
        self.program.host_calls().iter().any(|call| call.function == NOW)
    }

    pub fn counts_requests(&self) -> bool {
        self.program.host_calls().iter().any(|call| call.function == "requests")
    }

    /// Whether it can be asked to hold again after a fault, which takes both time and requests.
    pub fn is_about_state(&self) -> bool {
        !self.counts_requests() && !self.reads_the_clock()
    }

    /// The actor, verb and kind of each count of requests, as far as it names them outright.
    pub fn counted(&self) -> impl Iterator<Item = [Option<&str>; 3]> {
        let counts = self.program.host_calls().iter().filter(|call| call.function == "requests");
        counts.map(|call| std::array::from_fn(|position| call.literals[position].as_deref()))
    }

    /// The kinds that it names outright, and where.
    pub fn kinds(&self) -> impl Iterator<Item = (&str, &Place)> {
        let in_calls = self.program.host_calls().iter().filter_map(|call| {
            let (.., position) = FUNCTIONS.iter().find(|(name, ..)| *name == call.function)?;
            Some((call.literals[(*position)?].as_deref()?, &self.place))
        });
        self.each.iter().map(|(kind, place)| (kind.as_str(), place)).chain(in_calls)
    }

    /// Checks the rule now. One that uses `oldSelf` is checked only against a change of an existing object.
    pub fn check(&self, view: View, change: Option<&Change>) -> Result<(), Breach> {
        let Some((kind, _)) = &self.each else { return self.holds(view, None, None) };
        let Some(facts) = view.find(kind).map_err(|error| Breach { object: None, error: Some(error) })?
        else {
            return Ok(());
        };
        if !self.is_transition() {
            return view.world.objects(facts).try_for_each(|object| self.holds(view, Some(object), None));
        }
        match change.and_then(Change::versions) {
            Some((old, new)) if world::kind_of(new) == world::stored_kind(facts) => {
                self.holds(view, Some(world::served(facts, new)), Some(world::served(facts, old)))
            }
            _ => Ok(()),
        }
    }

    /// The same for a rule that held before a change, which spares it all that the change cannot have touched.
    pub fn check_after(&self, view: View, change: &Change) -> Result<(), Breach> {
        let is_changed =
            |facts: &ResourceFacts| world::stored_kind(facts) == world::kind_of(change.subject());
        let is_touched = self.program.host_calls().iter().any(|call| match call.function.as_str() {
            "objects" | "get" => call.literals[0]
                .as_ref()
                .is_none_or(|kind| view.find(kind).map_or(true, |facts| facts.is_some_and(is_changed))),
            function => function != "condition",
        });
        let own = self.each.as_ref().and_then(|(kind, _)| view.find(kind).ok()?).filter(|it| is_changed(it));
        match own.zip(change.after.as_ref()) {
            _ if is_touched || self.is_transition() || change.subject().kind() == DEFINITION => {
                self.check(view, Some(change))
            }
            Some((facts, object)) => self.holds(view, Some(world::served(facts, object)), None),
            None => Ok(()),
        }
    }

    fn holds(&self, view: View, object: Option<Value>, old: Option<Value>) -> Result<(), Breach> {
        let variables: Vec<_> = [("self", &object), ("oldSelf", &old)]
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.as_ref()?)))
            .collect();
        let (result, fetched) = evaluate(&self.program, view, &variables);
        let missing = fetched.into_iter().rfind(|(_, object)| object.is_null());
        let error = match result {
            Ok(Value::Bool(true)) => return Ok(()),
            Ok(Value::Bool(false)) => None,
            Ok(other) => Some(format!("it gave a value of type {}, not true or false", other.type_name())),
            Err(error) => Some(match missing {
                Some((object, _)) => format!("{error} ({object} does not exist)"),
                None => error,
            }),
        };
        Err(Breach { object, error })
    }
}

impl View<'_> {
    /// A kind whose CRD is yet to come has no objects. That kinds are spelled right is checked elsewhere.
    pub(super) fn find(&self, kind: &str) -> Result<Option<&ResourceFacts>, String> {
        match self.catalog.resolve(kind) {
            Ok(facts) => Ok(Some(facts)),
            Err(KindError::Unknown { .. }) => Ok(None),
            Err(error) => Err(error.to_string()),
        }
    }

    fn call(&self, function: &str, arguments: &[Value]) -> Result<Value, String> {
        let text = |position: usize| {
            let argument: &Value = &arguments[position];
            argument
                .as_str()
                .ok_or_else(|| format!("{function}() takes text where it got {}", argument.type_name()))
        };
        Ok(match function {
            "objects" => {
                self.find(text(0)?)?.into_iter().flat_map(|facts| self.world.objects(facts)).collect()
            }
            "get" => {
                let target = Target::new(text(0)?, text(1)?);
                let facts = self.find(&target.kind)?;
                facts
                    .and_then(|facts| self.world.get(facts, namespace_of(facts, &target), &target.name))
                    .into()
            }
            "condition" => arguments[0].condition(text(1)?)["status"].text().into(),
            NOW => self.now.to_string().into(),
            _ => self.requests(text(0)?, text(1)?, text(2)?)?.into(),
        })
    }

    fn requests(&self, actor: &str, verb: &str, kind: &str) -> Result<usize, String> {
        let verb = Verb::ALL
            .into_iter()
            .find(|known| known.as_str() == verb)
            .ok_or_else(|| format!("unknown verb `{verb}`"))?;
        let Some(facts) = self.find(kind)? else { return Ok(0) };
        Ok(self
            .counts
            .get(&(actor.into(), verb, qualified(&facts.plural, &facts.group)))
            .copied()
            .unwrap_or(0))
    }
}
