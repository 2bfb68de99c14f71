//! Every function and operator, each declared once: its signatures, its code and its cost.
//!
//! A server compiles new expressions with the libraries of the version before, so that they survive a rollback. So a
//! function can be used one version after Kubernetes has added it.

mod arrangement;
pub(crate) mod authorizer;
mod conversions;
mod formats;
pub(crate) mod interpolation;
mod lists;
mod network;
mod operators;
mod optionals;
mod quantity;
pub(crate) mod regex;
mod semver;
mod strings;
pub(crate) mod time;
mod url;

use std::collections::HashMap;

use shakedown_objects::{Feature, PerVersion};

use crate::Type;
use crate::cost::Cost;
use crate::value::{NO_OVERLOAD, Outcome, Val};

pub(crate) const MAX_ARGUMENTS: usize = 4;
/// Only mutations may call it.
pub(crate) const ESCAPE_KEY: &str = "jsonpatch.escapeKey";

/// It may take its arguments apart.
type Code = fn(&mut [Val]) -> Outcome;

#[derive(Debug)]
pub(crate) struct Overload {
    pub is_method: bool,
    /// The receiver comes first. `A` and `B` are the unknowns 0 and 1.
    pub parameters: Vec<Type>,
    pub result: Type,
    pub type_parameters: usize,
    pub cost: Cost,
    code: Code,
    /// The code takes any arguments, and reports those that do not fit.
    is_unguarded: bool,
}

#[derive(Default)]
struct Table(HashMap<String, Vec<Overload>>);

static TABLE: PerVersion<Table> = PerVersion::new(|| {
    let mut table = Table::default();
    operators::declare(&mut table);
    conversions::declare(&mut table);
    optionals::declare(&mut table);
    time::declare(&mut table);
    lists::declare(&mut table);
    strings::declare(&mut table);
    regex::declare(&mut table);
    url::declare(&mut table);
    quantity::declare(&mut table);
    network::declare(&mut table);
    formats::declare(&mut table);
    semver::declare(&mut table);
    authorizer::declare(&mut table);
    if Feature::CelListFunctions.is_on() {
        arrangement::declare(&mut table);
    }
    table.add(ESCAPE_KEY, "(string) -> string", Cost::Copy, |key| {
        Ok(key[0].text().replace('~', "~0").replace('/', "~1").into())
    });
    table
});

pub(crate) fn overloads(function: &str) -> &'static [Overload] {
    TABLE.current().0.get(function).map_or(&[], Vec::as_slice)
}

pub(crate) fn is_conversion(function: &str) -> bool {
    ["bool", "bytes", "double", "duration", "dyn", "int", "string", "timestamp", "type", "uint"]
        .contains(&function)
}

/// Runs the first overload that fits the values.
pub(crate) fn dispatch(function: &str, overloads: &[&Overload], arguments: &mut [Val]) -> Outcome {
    let fits = |overload: &&&Overload| {
        overload.is_unguarded
            || overload.parameters.iter().zip(&*arguments).all(|(wanted, given)| is_of(wanted, given))
    };
    let Some(overload) = overloads.iter().find(fits) else {
        let types: Vec<_> = arguments.iter().map(Val::type_name).collect();
        return Err(format!("{NO_OVERLOAD}: {function}({})", types.join(", ")));
    };
    (overload.code)(arguments)
}

/// A list is judged by its first item.
fn is_of(wanted: &Type, given: &Val) -> bool {
    match (wanted, given) {
        (Type::Unknown(_) | Type::Dyn, _) => true,
        (Type::List(item), Val::List(list)) => list.iter().take(1).flatten().all(|first| is_of(item, &first)),
        _ => wanted.name() == given.type_name(),
    }
}

impl Table {
    /// Signatures read `string.(int) -> string` for a method, and `(int) -> string` for a function. Several
    /// are separated by `;`. The code sees only arguments that fit one of them.
    fn add(&mut self, name: &str, signatures: &str, cost: Cost, code: Code) {
        self.declare(name, signatures, cost, code, false);
    }

    fn add_unguarded(&mut self, name: &str, signatures: &str, cost: Cost, code: Code) {
        self.declare(name, signatures, cost, code, true);
    }

    /// For what the evaluator does itself, because not all the arguments are evaluated.
    fn add_special(&mut self, name: &str, signatures: &str) {
        self.add(name, signatures, Cost::Unit, |_| Err(NO_OVERLOAD.into()));
    }

    fn declare(&mut self, name: &str, signatures: &str, cost: Cost, code: Code, is_unguarded: bool) {
        for signature in signatures.split(';').map(str::trim) {
            let mut words = signature
                .split(|character: char| !character.is_alphanumeric())
                .filter(|word| !word.is_empty());
            let type_parameters =
                ["A", "B"].iter().filter(|name| words.clone().any(|word| word == **name)).count();
            let mut parameters: Vec<_> = std::iter::from_fn(|| read_type(&mut words)).collect();
            let result = parameters.pop().expect("a signature has a result");
            let is_method = !signature.starts_with('(');
            let overload =
                Overload { is_method, parameters, result, type_parameters, cost, code, is_unguarded };
            self.0.entry(name.into()).or_default().push(overload);
        }
    }
}

/// The first word of a type says how many others follow, so punctuation is for the reader alone.
fn read_type<'a>(words: &mut impl Iterator<Item = &'a str>) -> Option<Type> {
    Some(match words.next()? {
        "A" => Type::Unknown(0),
        "B" => Type::Unknown(1),
        "dyn" => Type::Dyn,
        "duration" => Type::Duration,
        "timestamp" => Type::Timestamp,
        "list" => Type::list(read_type(words)?),
        "map" => Type::map(read_type(words)?, read_type(words)?),
        "optional" => Type::optional(read_type(words)?),
        "type" => Type::Meta(read_type(words)?.into()),
        "URL" => Type::Library("kubernetes.URL"),
        "Quantity" => Type::Library("kubernetes.Quantity"),
        "IP" => Type::Library("net.IP"),
        "CIDR" => Type::Library("net.CIDR"),
        "Format" => Type::Library("kubernetes.NamedFormat"),
        "Semver" => Type::Library("kubernetes.Semver"),
        "Authorizer" => Type::AUTHORIZER,
        "PathCheck" => Type::Library(authorizer::PATH_CHECK),
        "GroupCheck" => Type::Library(authorizer::GROUP_CHECK),
        "ResourceCheck" => Type::RESOURCE_CHECK,
        "Decision" => Type::Library(authorizer::DECISION),
        word => Type::named(word).expect("signatures name known types"),
    })
}

/// The content of an argument that its signature says is of one of Kubernetes' types.
macro_rules! content {
    ($variant:ident, $argument:expr) => {
        match $argument.library() {
            Some($crate::value::Library::$variant(content)) => content,
            _ => return Err($crate::value::NO_OVERLOAD.into()),
        }
    };
}
use content;

/// Declares `isLessThan`, `isGreaterThan` and `compareTo` for a type, given the order of a pair.
macro_rules! declare_order {
    ($table:expr, $name:literal, |$pair:ident| $order:expr) => {
        let test = concat!($name, ".(", $name, ") -> bool");
        $table.add("isLessThan", test, Cost::Unit, |$pair| Ok($order.is_lt().into()));
        $table.add("isGreaterThan", test, Cost::Unit, |$pair| Ok($order.is_gt().into()));
        $table.add("compareTo", concat!($name, ".(", $name, ") -> int"), Cost::Unit, |$pair| {
            Ok(Val::Int($order as i64))
        });
    };
}
use declare_order;
