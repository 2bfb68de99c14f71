//! What the evaluator runs.

use std::sync::Arc;

use shakedown_objects::{Schema, Str};

use crate::Type;
use crate::cost::Cost;
use crate::library::Overload;
use crate::syntax::Access;
use crate::value::Val;

#[derive(Debug)]
pub(crate) enum Node {
    Constant(Val),
    Path(Box<Path>),
    Call(Box<Call>),
    Host(Str, Vec<Node>),
    /// `||` if the flag is true, and `&&` if not: the flag is the operand that decides.
    Logic(bool, Box<[Node; 2]>),
    /// True unless the operand is false, which lets a loop go on past an error.
    NotFalse(Box<Node>),
    /// `orValue` if the flag is true, and `or` if not.
    Fallback(bool, Box<[Node; 2]>),
    List(Vec<Entry>),
    Map(Vec<Entry>),
    Fold(Box<Fold>),
}

/// A value, and the fields and indices that are read from it.
#[derive(Debug)]
pub(crate) struct Path {
    pub root: Root,
    pub steps: Vec<(Node, Access)>,
    /// Besides 1 for each step. `has` takes 1 off.
    pub cost: i64,
}

#[derive(Debug)]
pub(crate) enum Root {
    Global(usize),
    Local(usize),
    /// A list or map is moved out of an accumulator, so that it can grow in place.
    Accumulator(usize),
    Choice(Box<[Node; 3]>),
    Computed(Node),
}

#[derive(Debug)]
pub(crate) struct Call {
    pub function: Str,
    pub overloads: Vec<&'static Overload>,
    pub arguments: Vec<Node>,
    pub cost: Option<Cost>,
    /// An argument that fails spares the later ones, and the call costs nothing.
    pub stops_early: bool,
}

#[derive(Debug)]
pub(crate) struct Entry {
    pub key: Option<Node>,
    pub value: Node,
    pub is_optional: bool,
}

#[derive(Debug)]
pub(crate) struct Fold {
    pub has_two_variables: bool,
    pub range: Node,
    pub start: Node,
    pub condition: Node,
    pub step: Node,
    pub result: Node,
}

/// A variable of the environment that the program reads.
#[derive(Debug)]
pub(crate) struct Global {
    pub name: Str,
    pub declared: Type,
    pub schema: Option<Arc<Schema>>,
}
