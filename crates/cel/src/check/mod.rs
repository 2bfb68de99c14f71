//! Gives every node a type, and every call its overloads.

mod inference;
mod literals;

use inference::{Inference, most_general};
use shakedown_objects::Str;

use crate::errors::Faults;
use crate::syntax::{Access, Call, Entry, Expression, Fold, Form};
use crate::types::Object;
use crate::{Environment, Type, library};

pub(crate) fn check(tree: &mut Expression, environment: &Environment) -> Result<(), Faults> {
    let mut checker = Checker {
        environment,
        locals: Vec::new(),
        inference: Inference::default(),
        faults: Faults::default(),
    };
    checker.check(tree);
    if checker.faults.is_empty() {
        checker.settle(tree);
        literals::check(tree, false, &mut checker.faults);
    }
    if checker.faults.is_empty() { Ok(()) } else { Err(checker.faults) }
}

struct Checker<'a> {
    environment: &'a Environment,
    locals: Vec<(Str, Type)>,
    inference: Inference,
    faults: Faults,
}

fn mismatch(expected: &Type, found: &Type) -> String {
    format!("expected type '{}' but found '{}'", expected.brief(), found.brief())
}

impl Checker<'_> {
    fn check(&mut self, expression: &mut Expression) {
        self.join_dotted_name(expression);
        let offset = expression.offset;
        let found = match &mut expression.form {
            Form::Literal(value) => Type::named(value.type_name()).unwrap_or(Type::Dyn),
            Form::Name(name) => self.variable(name).unwrap_or_else(|| self.undeclared(offset, name)),
            Form::Select(operand, field, access) => {
                self.check(operand);
                self.select(offset, &operand.found_type, field, *access)
            }
            Form::Call(call) => self.call(offset, call),
            Form::List(entries) => Type::list(self.entries(entries, false).1),
            Form::Map(entries) => {
                let (key, value) = self.entries(entries, true);
                Type::map(key, value)
            }
            Form::Message(name, fields) => self.message(offset, name, fields),
            Form::Fold(fold) => self.fold(fold),
        };
        expression.found_type = self.inference.bounded(found);
    }

    /// Replaces what was still unknown when a node was checked.
    fn settle(&self, expression: &mut Expression) {
        expression.found_type = self.inference.settled(&expression.found_type);
        for child in expression.children_mut() {
            self.settle(child);
        }
    }

    fn fail(&mut self, offset: usize, message: String) -> Type {
        self.faults.add(offset, message);
        Type::Error
    }

    fn undeclared(&mut self, offset: usize, name: &str) -> Type {
        self.fail(offset, format!("undeclared reference to '{name}' (in container '')"))
    }

    fn variable(&self, name: &str) -> Option<Type> {
        let local = self.locals.iter().rfind(|(local, _)| local == name).map(|(_, found)| found);
        let declared = local.or_else(|| self.environment.type_of(name)).cloned();
        declared.or_else(|| Some(Type::Meta(Type::named(name)?.into())))
    }

    /// `a.b` may be one name, and `a.b()` a call of one.
    fn join_dotted_name(&self, expression: &mut Expression) {
        if let Form::Call(call @ Call { is_method: true, .. }) = &mut expression.form {
            let name = call.arguments[0].dotted_name().map(|prefix| prefix + "." + &call.function);
            if let Some(name) = name.filter(|name| !self.overloads(name).is_empty()) {
                (call.function, call.is_method) = (name.into(), false);
                call.arguments.remove(0);
            }
        } else if let Some(name) = expression.dotted_name().filter(|name| self.variable(name).is_some()) {
            expression.form = Form::Name(name.into());
        }
    }

    fn overloads(&self, function: &str) -> &'static [library::Overload] {
        let is_hidden = function == library::ESCAPE_KEY && !self.environment.is_for_mutations;
        if is_hidden { &[] } else { library::overloads(function) }
    }

    fn fields(&mut self, of: &Object, fields: &mut [Entry]) {
        for field in fields {
            self.check(&mut field.value);
            self.join_value(&mut None, field);
            let name = field.key.as_ref().and_then(|key| key.as_text()).map_or("", Str::as_str);
            let found = literals::value_type(field);
            let fault = match of.field(name) {
                // The real server gives a field that it does not know a type with no name.
                None => {
                    format!("expected type of field '{name}' is '' but provided type is '{}'", found.brief())
                }
                Some(wanted) if self.inference.assign([(&wanted, found)]) => continue,
                Some(wanted) => {
                    format!(
                        "expected type of field '{name}' is '{}' but provided type is '{}'",
                        wanted.brief(),
                        found.brief()
                    )
                }
            };
            self.fail(field.offset, fault);
        }
    }

    fn message(&mut self, offset: usize, name: &str, fields: &mut [Entry]) -> Type {
        if let Some(Type::Object(object)) =
            Type::of_message(name).filter(|_| self.environment.is_for_mutations)
        {
            self.fields(&object, fields);
            return Type::Object(object);
        }
        match self.variable(name) {
            None => self.undeclared(offset, name),
            Some(Type::Meta(_)) => self.fail(offset, format!("'{name}' is not a message type")),
            Some(other) => self.fail(offset, format!("'{}' is not a type", other.name())),
        }
    }

    fn select(&mut self, offset: usize, operand: &Type, field: &str, access: Access) -> Type {
        let (operand, is_optional) = match self.inference.resolved(operand) {
            Type::Optional(value) => (Type::clone(&value), true),
            other => (other, access == Access::Optional),
        };
        let found = match &operand {
            Type::Map(_, value) => Type::clone(value),
            Type::Object(object) => {
                object.field(field).unwrap_or_else(|| self.fail(offset, format!("undefined field '{field}'")))
            }
            Type::Library(name) if name.starts_with("kubernetes.") => {
                self.fail(offset, format!("unexpected failed resolution of '{name}'"))
            }
            Type::Dyn | Type::Error | Type::Unknown(_) => {
                self.inference.assign([(&Type::Dyn, &operand)]);
                Type::Dyn
            }
            _ => {
                self.fail(offset, format!("type '{}' does not support field selection", operand.brief()));
                Type::Dyn
            }
        };
        match access {
            Access::Test => Type::Bool,
            _ if is_optional => Type::optional(found),
            _ => found,
        }
    }

    fn call(&mut self, offset: usize, call: &mut Call) -> Type {
        let (receiver, arguments) = call.arguments.split_at_mut(usize::from(call.is_method));
        for argument in arguments.iter_mut().chain(receiver) {
            self.check(argument);
        }
        if matches!(&*call.function, "_&&_" | "_||_") { self.logic(call) } else { self.resolve(offset, call) }
    }

    fn logic(&mut self, call: &Call) -> Type {
        let mut result = Type::Bool;
        for term in &call.arguments {
            if !self.inference.assign([(&term.found_type, &Type::Bool)]) {
                result = self.fail(term.offset, mismatch(&Type::Bool, &term.found_type));
            }
        }
        result
    }

    fn resolve(&mut self, offset: usize, call: &mut Call) -> Type {
        let (overloads, host_arity) =
            (self.overloads(&call.function), self.environment.arity_of(&call.function));
        if overloads.is_empty() && host_arity.is_none() {
            return self.undeclared(offset, &call.function);
        }
        if !call.is_method && host_arity == Some(call.arguments.len()) {
            return Type::Dyn;
        }
        let given: Vec<_> = call.arguments.iter().map(|argument| &argument.found_type).collect();
        let mut result = None;
        for overload in overloads.iter().filter(|overload| overload.is_method == call.is_method) {
            let (parameters, returned) = self.inference.instantiate(overload);
            if parameters.len() == call.arguments.len()
                && self.inference.assign(given.iter().copied().zip(&parameters))
            {
                call.overloads.push(overload);
                let returned = self.inference.resolved(&returned);
                result =
                    Some(if result.is_none_or(|earlier| earlier == returned) { returned } else { Type::Dyn });
            }
        }
        result.unwrap_or_else(|| {
            let mut types: Vec<_> = given.iter().map(|found| self.inference.settled(found).brief()).collect();
            let receiver = if call.is_method { types.remove(0) + "." } else { String::new() };
            let (function, types) = (&call.function, types.join(", "));
            self.fail(
                offset,
                format!("found no matching overload for '{function}' applied to '{receiver}({types})'"),
            )
        })
    }

    /// The type of the keys, and that of the values.
    fn entries(&mut self, entries: &mut [Entry], is_map: bool) -> (Type, Type) {
        let (mut keys, mut values) = (None, None);
        for entry in entries {
            if let Some(key) = &mut entry.key {
                self.check(key);
                self.join(&mut keys, &key.found_type);
            }
            self.check(&mut entry.value);
            self.join_value(&mut values, entry);
        }
        let keys = keys.unwrap_or_else(|| if is_map { self.inference.fresh() } else { Type::Int });
        (keys, values.unwrap_or_else(|| self.inference.fresh()))
    }

    fn join_value(&mut self, joined: &mut Option<Type>, entry: &Entry) {
        let found = &entry.value.found_type;
        if entry.is_optional && !matches!(found, Type::Optional(_) | Type::Dyn) {
            self.fail(entry.value.offset, mismatch(&Type::optional(found.clone()), found));
        }
        self.join(joined, literals::value_type(entry));
    }

    fn join(&mut self, joined: &mut Option<Type>, next: &Type) {
        *joined = Some(match joined {
            None => next.clone(),
            Some(earlier) if self.inference.assign([(&*earlier, next)]) => {
                most_general(earlier, next).clone()
            }
            Some(_) => Type::Dyn,
        });
    }

    fn fold(&mut self, fold: &mut Fold) -> Type {
        self.check(&mut fold.range);
        self.check(&mut fold.start);
        let outer = self.locals.len();
        self.declare_loop_variables(fold);
        self.check(&mut fold.condition);
        self.check(&mut fold.step);
        if !self.inference.assign([(&fold.start.found_type, &fold.step.found_type)]) {
            self.fail(fold.step.offset, mismatch(&fold.start.found_type, &fold.step.found_type));
        }
        self.locals.truncate(outer + 1);
        self.check(&mut fold.result);
        self.locals.truncate(outer);
        self.inference.resolved(&fold.result.found_type)
    }

    fn declare_loop_variables(&mut self, fold: &Fold) {
        let types = match &self.inference.resolved(&fold.range.found_type) {
            Type::List(item) if fold.variables.len() == 1 => [Type::clone(item), Type::Dyn],
            Type::List(item) => [Type::Int, Type::clone(item)],
            Type::Map(key, value) => [Type::clone(key), Type::clone(value)],
            range @ (Type::Dyn | Type::Error | Type::Unknown(_)) => {
                self.inference.assign([(&Type::Dyn, range)]);
                [Type::Dyn, Type::Dyn]
            }
            range => {
                let complaint = "cannot be range of a comprehension (must be list, map, or dynamic)";
                self.fail(fold.range.offset, format!("expression of type '{}' {complaint}", range.brief()));
                [Type::Error, Type::Error]
            }
        };
        self.locals.push((fold.accumulator.clone(), fold.start.found_type.clone()));
        self.locals.extend(fold.variables.iter().cloned().zip(types));
    }
}
