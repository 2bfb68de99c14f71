//! The most that an expression can cost, by the real server's reckoning.

mod calls;

use std::sync::Arc;

use shakedown_objects::{Schema, Str};

use crate::cost::{LIST_LITERAL, MAP_LITERAL};
use crate::syntax::{Access, Call, Entry, Expression, Fold, Form};
use crate::value::Val;
use crate::{Type, schema};

pub(crate) fn estimate(tree: &Expression, schema: Option<&Arc<Schema>>) -> u64 {
    Estimator { root: schema, locals: Vec::new() }.visit(tree).cost
}

/// Bounds on the length of a string, list or map.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub min: u64,
    pub max: u64,
}

impl Size {
    pub fn exactly(size: u64) -> Size {
        Size { min: size, max: size }
    }

    pub fn up_to(max: u64) -> Size {
        Size { min: 0, max }
    }

    fn union(self, other: Size) -> Size {
        Size { min: self.min.min(other.min), max: self.max.max(other.max) }
    }
}

/// What is known of one node.
#[derive(Clone, Default)]
pub(super) struct Estimate {
    cost: u64,
    size: Option<Size>,
    /// The sizes of the keys and of the values, where literals show them.
    entries: Option<(Size, Size)>,
    place: Place,
}

/// Where in the schema a value comes from.
#[derive(Clone, Default)]
enum Place {
    /// It is computed.
    #[default]
    Nowhere,
    At(Arc<Schema>),
    /// Somewhere that the schema does not describe.
    Lost,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Field(&'a str),
    Values,
    Keys,
    Indices,
}

impl Place {
    fn size(&self) -> Option<Size> {
        if let Place::At(schema) = self { Some(Size::up_to(schema::max_size(schema))) } else { None }
    }

    fn inner(&self, step: Step) -> Place {
        let Place::At(parent) = self else { return Place::Lost };
        let found = match step {
            Step::Field(name) => schema::property(parent, name),
            Step::Values => parent.items.as_ref().or(schema::map_values(parent)).map(schema::exposed),
            Step::Keys => schema::map_values(parent).map(|_| Arc::default()),
            Step::Indices => None,
        };
        found.map_or(Place::Lost, Place::At)
    }
}

impl Estimate {
    pub fn size(&self) -> Size {
        self.size.unwrap_or(Size::up_to(u64::MAX))
    }

    /// The most that the schema lets a list's items hold.
    pub fn max_item_size(&self) -> u64 {
        self.place.inner(Step::Values).size().map_or(u64::MAX, |size| size.max)
    }

    fn entries_with(&self, other: &Estimate) -> Option<(Size, Size)> {
        let (own, other) = self.entries.zip(other.entries)?;
        Some((own.0.union(other.0), own.1.union(other.1)))
    }
}

fn total(costs: impl IntoIterator<Item = u64>) -> u64 {
    costs.into_iter().fold(0, u64::saturating_add)
}

fn is_scalar(found: &Type) -> bool {
    match found {
        Type::Optional(value) => is_scalar(value),
        _ => matches!(
            found,
            Type::Bool | Type::Int | Type::Uint | Type::Double | Type::Duration | Type::Timestamp
        ),
    }
}

struct Estimator<'a> {
    root: Option<&'a Arc<Schema>>,
    locals: Vec<(Str, Estimate)>,
}

impl Estimator<'_> {
    fn visit(&mut self, expression: &Expression) -> Estimate {
        let mut estimate = match &expression.form {
            Form::Literal(value) => Estimate {
                size: Some(Size::exactly(value.size().unwrap_or(1) as u64)),
                ..Estimate::default()
            },
            Form::Name(name) => self.name(name, &expression.found_type),
            Form::Select(operand, field, access) => self.select(operand, field, *access),
            Form::Call(call) => self.call(call),
            Form::List(entries) => self.collection(entries, LIST_LITERAL),
            Form::Map(entries) | Form::Message(_, entries) => self.collection(entries, MAP_LITERAL),
            Form::Fold(fold) => self.fold(fold),
        };
        let by_type = is_scalar(&expression.found_type).then_some(Size::exactly(1));
        estimate.size = estimate.size.or_else(|| estimate.place.size()).or(by_type);
        estimate
    }

    /// The real server takes the first step of any path for `self`, even that from a computed value.
    fn step(&self, from: &Place, step: Step) -> Place {
        match from {
            Place::Nowhere => self.root.cloned().map_or(Place::Lost, Place::At),
            _ => from.inner(step),
        }
    }

    fn name(&self, name: &str, found: &Type) -> Estimate {
        let Some((_, local)) = self.locals.iter().rfind(|(local, _)| local == name) else {
            return Estimate {
                cost: 1,
                place: self.step(&Place::Nowhere, Step::Field(name)),
                ..Estimate::default()
            };
        };
        let size = local.size.filter(|_| local.place.size().is_none() && !is_scalar(found));
        Estimate { cost: 1, size, ..local.clone() }
    }

    fn select(&mut self, operand: &Expression, field: &str, access: Access) -> Estimate {
        let from = self.visit(operand);
        let has_fields = matches!(operand.found_type, Type::Map(..) | Type::Object(_));
        let (cost, place) = match access {
            Access::Plain => (u64::from(has_fields), self.step(&from.place, Step::Field(field))),
            Access::Optional => (1, Place::Nowhere),
            Access::Test => (0, Place::Nowhere),
        };
        Estimate { cost: from.cost.saturating_add(cost), place, ..Estimate::default() }
    }

    fn call(&mut self, call: &Call) -> Estimate {
        let mut arguments = Vec::new();
        for argument in &call.arguments {
            arguments.push(self.visit(argument));
        }
        self.price(call, &arguments)
    }

    fn price(&self, call: &Call, arguments: &[Estimate]) -> Estimate {
        let mut estimate = Estimate::default();
        for overload in &call.overloads {
            let (cost, size) = overload.cost.estimate(&call.arguments, arguments, &overload.parameters);
            estimate.cost = estimate.cost.max(cost);
            estimate.size = estimate.size.into_iter().chain(size).reduce(Size::union);
        }
        estimate.cost = estimate.cost.saturating_add(total(arguments.iter().map(|argument| argument.cost)));
        match (&*call.function, arguments) {
            ("dyn", [value]) => (estimate.size, estimate.entries) = (value.size, value.entries),
            ("_+_", [left, right]) => estimate.entries = left.entries_with(right),
            ("_[_]", [whole, _]) if !matches!(call.arguments[0].found_type, Type::Optional(_)) => {
                estimate.size = whole.entries.map(|(_, values)| values);
                estimate.place = self.step(&whole.place, Step::Values);
            }
            ("_?_:_", [condition, first, second]) => {
                estimate.cost = condition.cost.saturating_add(first.cost.max(second.cost));
                estimate.size = Some(first.size().union(second.size()));
                estimate.entries = first.entries_with(second);
            }
            _ => {}
        }
        estimate
    }

    fn collection(&mut self, entries: &[Entry], mut cost: u64) -> Estimate {
        let nothing = Size { min: if entries.is_empty() { 0 } else { u64::MAX }, max: 0 };
        let (mut keys, mut values) = (if cost == LIST_LITERAL { Size::exactly(1) } else { nothing }, nothing);
        for entry in entries {
            for (part, sizes) in [(entry.key.as_ref(), &mut keys), (Some(&entry.value), &mut values)] {
                let Some(part) = part else { continue };
                let part = self.visit(part);
                (cost, *sizes) = (cost.saturating_add(part.cost), sizes.union(part.size()));
            }
        }
        let size = Some(Size::exactly(entries.len() as u64));
        Estimate { cost, size, entries: Some((keys, values)), place: Place::Nowhere }
    }

    fn fold(&mut self, fold: &Fold) -> Estimate {
        let (range, start) = (self.visit(&fold.range), self.visit(&fold.start));
        let outer = self.locals.len();
        self.declare_loop_variables(fold, &range, &start);
        let (condition, step) = (self.visit(&fold.condition), self.visit(&fold.step));
        self.locals.truncate(outer + 1);
        let result = self.visit(&fold.result);
        self.locals.truncate(outer);
        let turns = range.size().max.saturating_mul(condition.cost.saturating_add(step.cost));
        let (size, entries) = match (&fold.condition.form, &fold.start.form) {
            (Form::Literal(Val::Bool(false)), _) => (result.size, result.entries),
            (_, Form::Literal(_)) => (start.size, None),
            _ => (Some(range.size()), step.entries),
        };
        Estimate {
            cost: total([range.cost, start.cost, result.cost, turns]),
            size,
            entries,
            place: Place::Nowhere,
        }
    }

    fn declare_loop_variables(&mut self, fold: &Fold, range: &Estimate, start: &Estimate) {
        self.locals.push((fold.accumulator.clone(), start.clone()));
        let steps = match (&fold.range.found_type, fold.variables.len()) {
            (Type::List(_), 1) => [Step::Values; 2],
            (Type::List(_), _) => [Step::Indices, Step::Values],
            _ => [Step::Keys, Step::Values],
        };
        for (name, step) in fold.variables.iter().zip(steps) {
            let size =
                range.entries.map(|(keys, values)| if matches!(step, Step::Values) { values } else { keys });
            let place = self.step(&range.place, step);
            self.locals.push((name.clone(), Estimate { size, place, ..Estimate::default() }));
        }
    }
}
