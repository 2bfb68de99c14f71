//! Runs a plan, and counts its cost.
//!
//! Errors are values: `false && x` and `x && false` are both false, whatever goes wrong in `x`.

use shakedown_objects::{Feature, Str, Value, quoted};

use crate::cost::{LIST_LITERAL, MAP_LITERAL};
use crate::library::{self, authorizer};
use crate::nodes::{Call, Entry, Fold, Global, Node, Path, Root};
use crate::syntax::{Access, MAX_HEIGHT};
use crate::types::DEFINITIONS;
use crate::value::{Library, List, Map, NO_OVERLOAD, Outcome, Val, formatted};
use crate::{Error, Evaluation, Inputs, Program, Type, schema};

impl Program {
    pub fn evaluate(&self, inputs: &Inputs) -> Evaluation {
        let mut machine = Machine::new(&self.globals, inputs, self.height);
        let result = machine.run(&self.root).and_then(|value| value.to_data().map_err(Error::Failed));
        Evaluation { result, cost: machine.cost.saturating_add(machine.cost_of_definitions) }
    }
}

/// The value of a node that reads no variable.
pub(crate) fn constant(node: &Node) -> Outcome {
    Machine::new(&[], &Inputs::new(&[]).cost_limit(u64::MAX), 0).value(node)
}

struct Machine<'a> {
    globals: &'a [Global],
    inputs: &'a Inputs<'a>,
    locals: Vec<Outcome>,
    cost: u64,
    /// Each definition has a cost limit of its own.
    cost_of_definitions: u64,
    /// The sum of the heights of the programs that are under way, which bounds the stack.
    height: usize,
}

impl<'a> Machine<'a> {
    fn new(globals: &'a [Global], inputs: &'a Inputs<'a>, height: usize) -> Self {
        Machine { globals, inputs, locals: Vec::new(), cost: 0, cost_of_definitions: 0, height }
    }

    fn run(&mut self, root: &Node) -> Result<Val, Error> {
        let outcome = self.value(root);
        if self.cost > self.inputs.cost_limit {
            Err(Error::CostLimit)
        } else {
            outcome.map_err(Error::Failed)
        }
    }

    /// Once this has failed it always will, so that absorbing the error gains nothing.
    fn charge(&mut self, cost: u64) -> Result<(), String> {
        if self.cost <= self.inputs.cost_limit {
            self.cost = self.cost.saturating_add(cost);
        }
        if self.cost > self.inputs.cost_limit { Err(String::new()) } else { Ok(()) }
    }

    fn value(&mut self, node: &Node) -> Outcome {
        match node {
            Node::Constant(value) => Ok(value.clone()),
            Node::Path(path) => self.path(path),
            Node::Call(call) => self.call(call),
            Node::Host(function, arguments) => self.host_call(function, arguments),
            Node::Logic(decisive, terms) => self.logic(*decisive, terms),
            Node::NotFalse(operand) => {
                let is_false = matches!(self.value(operand), Ok(Val::Bool(false)));
                self.charge(1).map(|()| Val::Bool(!is_false))
            }
            Node::Fallback(unwraps, operands) => self.fallback(*unwraps, operands),
            Node::List(entries) => self.collection(entries, Val::List(List::default()), LIST_LITERAL),
            Node::Map(entries) => self.collection(entries, Val::Map(Map::default()), MAP_LITERAL),
            Node::Fold(fold) => self.fold(fold),
        }
    }

    fn logic(&mut self, decisive: bool, terms: &[Node; 2]) -> Outcome {
        let mut failure = None;
        for term in terms {
            match self.value(term) {
                Ok(Val::Bool(flag)) if flag == decisive => return Ok(Val::Bool(decisive)),
                Ok(Val::Bool(_)) => {}
                other => failure = failure.or_else(|| other.err().or_else(|| Some(NO_OVERLOAD.into()))),
            }
        }
        failure.map_or(Ok(Val::Bool(!decisive)), Err)
    }

    fn fallback(&mut self, unwraps: bool, [optional, otherwise]: &[Node; 2]) -> Outcome {
        match self.value(optional) {
            Ok(Val::Optional(None)) => self.value(otherwise),
            Ok(Val::Optional(Some(value))) if unwraps => Ok(Val::clone(&value)),
            other => other,
        }
    }

    fn path(&mut self, path: &Path) -> Outcome {
        let root = match &path.root {
            Root::Global(slot) => self.global(&self.globals[*slot]),
            Root::Local(slot) => self.locals[*slot].clone(),
            Root::Accumulator(slot) => match &mut self.locals[*slot] {
                Ok(growing @ (Val::List(_) | Val::Map(_))) => Ok(std::mem::take(growing)),
                other => other.clone(),
            },
            Root::Choice(parts) => match self.value(&parts[0]) {
                Ok(Val::Bool(flag)) => self.value(&parts[if flag { 1 } else { 2 }]),
                other => other.and(Err(NO_OVERLOAD.into())),
            },
            Root::Computed(node) => self.value(node),
        };
        let outcome = match root {
            Ok(root) if !path.steps.is_empty() || matches!(path.root, Root::Global(_) | Root::Local(_)) => {
                self.follow(root, &path.steps)
            }
            other => other,
        };
        if self.cost <= self.inputs.cost_limit {
            self.cost = self.cost.saturating_add_signed(path.cost);
        }
        outcome
    }

    fn global(&self, global: &Global) -> Outcome {
        let given =
            self.inputs.variables.iter().find(|(name, _)| *name == global.name).map(|(_, value)| *value);
        match (&global.declared, given) {
            (declared, _) if declared.name() == DEFINITIONS => Ok(Library::Definitions.into()),
            (Type::Optional(_), None) => Ok(Val::Optional(None)),
            (_, None) => Err(format!("no such attribute(s): {}", global.name)),
            (Type::Library(name), Some(review)) => Ok(Library::Review(name, review.clone()).into()),
            (Type::Optional(_), Some(value)) => Val::from_data(value, global.schema.as_ref()).map(Val::some),
            (_, Some(value)) => Val::from_data(value, global.schema.as_ref()),
        }
    }

    /// After an optional value or step, what is missing makes the whole path `optional.none()`.
    fn follow(&mut self, root: Val, steps: &[(Node, Access)]) -> Outcome {
        let is_test = matches!(steps.last(), Some((_, Access::Test)));
        let absent = || Ok(if is_test { Val::Bool(false) } else { Val::Optional(None) });
        let (mut value, mut is_optional) = match root {
            Val::Optional(None) => return absent(),
            Val::Optional(Some(value)) if Feature::CelRevisions.is_on() => ((*value).clone(), true),
            // An older server forgets the schema here, and so do we.
            Val::Optional(Some(value)) => (value.without_schema(), true),
            other => (other, false),
        };
        for (key, access) in steps {
            is_optional |= *access == Access::Optional;
            let key = self.value(key);
            match self.step(&value, key, is_optional, *access == Access::Test)? {
                Some(found) => value = found,
                None => return absent(),
            }
        }
        Ok(if is_test {
            Val::Bool(true)
        } else if is_optional {
            Val::some(value)
        } else {
            value
        })
    }

    fn step(
        &mut self,
        from: &Val,
        key: Outcome,
        is_optional: bool,
        is_test: bool,
    ) -> Result<Option<Val>, String> {
        let found = key.and_then(|key| {
            key.check_as_key()?;
            let found = match from.library() {
                Some(Library::Definitions) => self.definition(&schema::unescape(key.text())).transpose()?,
                _ => from.find(&key)?,
            };
            match from {
                _ if found.is_some() || is_optional || is_test => Ok(found),
                Val::List(_) => Err(format!("index out of bounds: {key}")),
                _ => Err(format!("no such key: {key}")),
            }
        });
        if is_test || !is_optional || matches!(found, Ok(Some(_))) {
            self.charge(1)?;
        }
        found
    }

    fn definition(&mut self, name: &str) -> Option<Outcome> {
        if let Some(known) = self.inputs.known_definitions.borrow().get(name) {
            return Some(known.clone());
        }
        let (name, program) = self.inputs.definitions.iter().rfind(|(defined, _)| defined == name)?;
        let mut machine = Machine::new(&program.globals, self.inputs, self.height + program.height + 1);
        let outcome = match machine.height {
            ..=MAX_HEIGHT => machine.run(&program.root),
            _ => Err(Error::Failed("variables depend on each other too deeply".into())),
        };
        self.cost_of_definitions += machine.cost.min(u32::MAX.into()) + machine.cost_of_definitions;
        let outcome = outcome
            .map_err(|error| format!("composited variable {} fails to evaluate: {error}", quoted(name)));
        self.inputs.known_definitions.borrow_mut().insert(name.clone(), outcome.clone());
        Some(outcome)
    }

    fn call(&mut self, call: &Call) -> Outcome {
        let mut arguments: [Val; library::MAX_ARGUMENTS] = Default::default();
        let mut failure = None;
        for (position, node) in call.arguments.iter().enumerate() {
            match self.value(node) {
                Ok(value) => arguments[position] = value,
                Err(message) if call.stops_early && position + 1 < call.arguments.len() => {
                    return Err(message);
                }
                Err(message) => failure = failure.or(Some(message)),
            }
        }
        self.apply(call, &mut arguments[..call.arguments.len()], failure)
    }

    fn apply(&mut self, call: &Call, arguments: &mut [Val], failure: Option<String>) -> Outcome {
        self.charge(call.cost.map_or(0, |cost| cost.measure(arguments)))?;
        failure.map_or(Ok(()), Err)?;
        let result = library::dispatch(&call.function, &call.overloads, arguments)?.within_limits()?;
        match result.library() {
            Some(Library::Review(authorizer::QUESTION, review)) => Ok(Library::Review(
                authorizer::DECISION,
                self.ask_host("check", std::slice::from_ref(review))?,
            )
            .into()),
            _ => Ok(result),
        }
    }

    fn host_call(&mut self, function: &Str, nodes: &[Node]) -> Outcome {
        let mut arguments = Vec::with_capacity(nodes.len());
        for node in nodes {
            arguments.push(self.value(node)?.to_data()?);
        }
        self.charge(1)?;
        let answer = self.ask_host(function, &arguments)?;
        match self.inputs.times.contains(&function.as_str()) {
            true => formatted(answer.text(), "date-time"),
            false => Val::from_data(&answer, None),
        }
    }

    fn ask_host(&self, function: &str, arguments: &[Value]) -> Result<Value, String> {
        let functions = self.inputs.functions.ok_or_else(|| format!("no such overload: {function}"))?;
        functions(function, arguments)
    }

    fn collection(&mut self, entries: &[Entry], mut collection: Val, cost: u64) -> Outcome {
        self.charge(cost)?;
        for entry in entries {
            let key = match &entry.key {
                Some(key) => self.value(key)?,
                None => Val::Null,
            };
            add_entry(&mut collection, key, self.value(&entry.value)?, entry.is_optional)?;
        }
        collection.within_limits()
    }

    fn fold(&mut self, fold: &Fold) -> Outcome {
        let range = self.value(&fold.range)?;
        let (outer, start) = (self.locals.len(), self.value(&fold.start));
        let turns = Turns::new(range, fold.has_two_variables)?;
        self.locals.push(start);
        for position in 0..turns.items.len() {
            turns.bind(position, &mut self.locals);
            if self.cost > self.inputs.cost_limit
                || matches!(self.value(&fold.condition), Ok(Val::Bool(false)))
            {
                break;
            }
            self.locals[outer] = self.value(&fold.step);
            self.locals.truncate(outer + 1);
        }
        self.locals.truncate(outer + 1);
        let result = self.value(&fold.result);
        self.locals.truncate(outer);
        result
    }
}

fn add_entry(collection: &mut Val, key: Val, value: Val, is_optional: bool) -> Result<(), String> {
    let value = match value {
        _ if !is_optional => value,
        Val::Optional(None) => return Ok(()),
        Val::Optional(Some(value)) => Val::clone(&value),
        _ if matches!(collection, Val::Map(_)) => {
            return Err(format!("cannot initialize optional entry '{key}' from non-optional value {value}"));
        }
        _ => return Err(format!("cannot initialize optional list element from non-optional value {value}")),
    };
    match collection {
        Val::List(list) => list.push(value),
        Val::Map(map) => map.insert(key, value).map(drop),
        _ => Err(NO_OVERLOAD.into()),
    }
}

/// What a loop goes through: a list's items, or a map's keys.
struct Turns {
    items: List,
    map: Option<Map>,
    has_two_variables: bool,
}

impl Turns {
    fn new(range: Val, has_two_variables: bool) -> Result<Turns, String> {
        match range {
            Val::List(items) => Ok(Turns { items, map: None, has_two_variables }),
            Val::Map(map) => Ok(Turns { items: map.keys().into(), map: Some(map), has_two_variables }),
            other if has_two_variables => {
                Err(format!("unsupported comprehension range type: {}", other.go_type()))
            }
            other => Err(format!("got '{}', expected iterable type", other.go_type())),
        }
    }

    fn bind(&self, position: usize, locals: &mut Vec<Outcome>) {
        let item = self.items.get(position);
        match &self.map {
            _ if !self.has_two_variables => locals.push(item),
            None => locals.extend([Ok(position.into()), item]),
            Some(map) => {
                let value =
                    item.clone().and_then(|key| map.find(&key)?.ok_or_else(|| format!("no such key: {key}")));
                locals.extend([item, value]);
            }
        }
    }
}
