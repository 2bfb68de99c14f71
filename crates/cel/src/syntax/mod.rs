//! From source text to a tree.

mod lexer;
mod macros;
mod parser;

pub(crate) use macros::ACCUMULATOR;
pub(crate) use parser::parse;
use shakedown_objects::Str;

use crate::Type;
use crate::library::Overload;
use crate::value::Val;

/// Every pass recurses over the tree, and at this height all of them fit a 2 MiB stack in a debug build.
pub(crate) const MAX_HEIGHT: usize = 300;

/// Boxed, to keep the frames of the recursive passes small.
pub(crate) type Tree = Box<Expression>;

#[derive(Clone, Debug)]
pub(crate) struct Expression {
    pub form: Form,
    /// The byte of the source at which messages point.
    pub offset: usize,
    /// Filled in by the checker.
    pub found_type: Type,
    pub height: usize,
    node_count: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Form {
    Literal(Val),
    Name(Str),
    Select(Tree, Str, Access),
    Call(Call),
    List(Vec<Entry>),
    Map(Vec<Entry>),
    /// `Name{field: value}`, with string literals for keys. Only a mutation has types that can be built this way.
    Message(Str, Vec<Entry>),
    Fold(Fold),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Access {
    Plain,
    /// `a.?b` or `a[?b]`.
    Optional,
    /// `has(a.b)`.
    Test,
}

/// A call of a function or an operator. The receiver of a method is its first argument.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub function: Str,
    pub is_method: bool,
    pub arguments: Vec<Tree>,
    /// Those that the checker could not rule out. A function of the host has none.
    pub overloads: Vec<&'static Overload>,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub key: Option<Tree>,
    /// That of the colon, or of the value in a list.
    pub offset: usize,
    pub value: Tree,
    pub is_optional: bool,
}

/// The loop that macros expand to.
#[derive(Clone, Debug)]
pub(crate) struct Fold {
    /// The item or key, or else both the index or key and the value.
    pub variables: Vec<Str>,
    pub accumulator: Str,
    pub range: Tree,
    pub start: Tree,
    pub condition: Tree,
    pub step: Tree,
    pub result: Tree,
}

impl Expression {
    fn tree(offset: usize, form: Form) -> Tree {
        let mut tree = Box::new(Expression { form, offset, found_type: Type::Dyn, height: 1, node_count: 1 });
        let children = tree.children_mut();
        let height = children.iter().map(|child| child.height).max().unwrap_or(0);
        tree.node_count += children.iter().map(|child| child.node_count).sum::<usize>();
        tree.height += height;
        tree
    }

    fn call(offset: usize, function: &str, is_method: bool, arguments: Vec<Tree>) -> Tree {
        let call = Call { function: function.into(), is_method, arguments, overloads: Vec::new() };
        Expression::tree(offset, Form::Call(call))
    }

    pub fn children_mut(&mut self) -> Vec<&mut Tree> {
        match &mut self.form {
            Form::Literal(_) | Form::Name(_) => Vec::new(),
            Form::Select(operand, ..) => vec![operand],
            Form::Call(call) => call.arguments.iter_mut().collect(),
            Form::List(entries) | Form::Map(entries) | Form::Message(_, entries) => {
                entries.iter_mut().flat_map(|entry| entry.key.iter_mut().chain([&mut entry.value])).collect()
            }
            Form::Fold(Fold { range, start, condition, step, result, .. }) => {
                vec![range, start, condition, step, result]
            }
        }
    }

    /// The text of a string literal.
    pub fn as_text(&self) -> Option<&Str> {
        if let Form::Literal(Val::String(text)) = &self.form { Some(text) } else { None }
    }

    /// `a.b.c`, if this is nothing but names.
    pub fn dotted_name(&self) -> Option<String> {
        match &self.form {
            Form::Name(name) => Some(name.to_string()),
            Form::Select(operand, field, Access::Plain) => Some(operand.dotted_name()? + "." + field),
            _ => None,
        }
    }
}
