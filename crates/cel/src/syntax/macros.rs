//! Macros, such as `all` and `has`. Their expansions decide the types and costs of the loops that they make.

use shakedown_objects::{Feature, Str};

use super::{Access, Entry, Expression, Fold, Form, Tree};
use crate::value::Val;

/// The variable in which a loop gathers its result. No source text can name it.
pub(crate) const ACCUMULATOR: &str = "@result";

type Expansion = Result<Tree, (usize, String)>;

/// The expansion of a macro, or else a plain call.
pub(super) fn expand(offset: usize, function: &str, is_method: bool, mut arguments: Vec<Tree>) -> Expansion {
    let build = Builder { offset };
    match (function, is_method, arguments.len()) {
        ("has", false, 1) => match *arguments.remove(0) {
            Expression { form: Form::Select(operand, field, Access::Plain), .. } => {
                Ok(build.node(Form::Select(operand, field, Access::Test)))
            }
            other => Err((other.offset, "invalid argument to has() macro".into())),
        },
        ("all" | "exists" | "exists_one", true, count @ (3 | 4)) | ("existsOne", true, count @ 4) => {
            build.comprehension(function, count - 2, arguments)
        }
        ("map", true, 3 | 4) | ("filter", true, 3) => build.comprehension(function, 1, arguments),
        ("transformList" | "transformMap" | "transformMapEntry", true, 4 | 5) => {
            build.comprehension(function, 2, arguments)
        }
        ("optMap" | "optFlatMap", true, 3) => build.optional_map(function, arguments),
        ("sortBy", true, 3) if Feature::CelListFunctions.is_on() => build.sort_by(arguments),
        _ => Ok(Expression::call(offset, function, is_method, arguments)),
    }
}

fn variable(argument: &Expression, complaint: &str) -> Result<Str, (usize, String)> {
    match &argument.form {
        Form::Name(name) if name == "__result__" => {
            Err((argument.offset, "iteration variable overwrites accumulator variable".into()))
        }
        Form::Name(name) => Ok(name.clone()),
        _ => Err((argument.offset, complaint.into())),
    }
}

/// Makes nodes that point at the macro's call.
struct Builder {
    offset: usize,
}

impl Builder {
    fn node(&self, form: Form) -> Tree {
        Expression::tree(self.offset, form)
    }

    fn literal(&self, value: impl Into<Val>) -> Tree {
        self.node(Form::Literal(value.into()))
    }

    fn call<const N: usize>(&self, function: &str, arguments: [Tree; N]) -> Tree {
        Expression::call(self.offset, function, false, arguments.into())
    }

    fn comprehension(&self, function: &str, variable_count: usize, mut arguments: Vec<Tree>) -> Expansion {
        let is_classic = matches!(function, "map" | "filter");
        let complaint =
            if is_classic { "argument is not an identifier" } else { "argument must be a simple name" };
        let names = arguments[1..=variable_count].iter();
        let variables = names.map(|name| variable(name, complaint)).collect::<Result<Vec<_>, _>>()?;
        if matches!(&variables[..], [first, second] if first == second) {
            return Err((arguments[2].offset, format!("duplicate variable name: {}", variables[0])));
        }
        if function == "filter" {
            arguments.push(arguments[1].clone());
        }
        let body = arguments.remove(arguments.len() - 1);
        let mut filter = arguments.drain(1 + variable_count..).next();

        let so_far = || self.node(Form::Name(ACCUMULATOR.into()));
        let (mut condition, mut result) = (self.literal(true), so_far());
        let (start, mut step) = match function {
            "all" => {
                condition = self.call("@not_strictly_false", [so_far()]);
                (self.literal(true), self.call("_&&_", [so_far(), body]))
            }
            "exists" => {
                condition = self.call("@not_strictly_false", [self.call("!_", [so_far()])]);
                (self.literal(false), self.call("_||_", [so_far(), body]))
            }
            "exists_one" | "existsOne" => {
                (filter, result) = (Some(body), self.call("_==_", [so_far(), self.literal(1)]));
                (self.literal(0), self.call("_+_", [so_far(), self.literal(1)]))
            }
            "transformMap" => {
                let key = self.node(Form::Name(variables[0].clone()));
                (self.node(Form::Map(Vec::new())), self.call("cel.@mapInsert", [so_far(), key, body]))
            }
            "transformMapEntry" => {
                (self.node(Form::Map(Vec::new())), self.call("cel.@mapInsert", [so_far(), body]))
            }
            _ => {
                let item = self.node(Form::List(vec![Entry {
                    key: None,
                    offset: body.offset,
                    value: body,
                    is_optional: false,
                }]));
                (self.node(Form::List(Vec::new())), self.call("_+_", [so_far(), item]))
            }
        };
        if let Some(filter) = filter {
            step = self.call("_?_:_", [filter, step, so_far()]);
        }
        let (accumulator, range) = (ACCUMULATOR.into(), arguments.remove(0));
        Ok(self.node(Form::Fold(Fold { variables, accumulator, range, start, condition, step, result })))
    }

    /// Gives a value a name for the sake of `result`, by a loop over nothing whose accumulator it is.
    fn bound(&self, name: Str, value: Tree, result: Tree) -> Tree {
        self.node(Form::Fold(Fold {
            variables: vec!["#unused".into()],
            accumulator: name.clone(),
            range: self.node(Form::List(Vec::new())),
            start: value,
            condition: self.literal(false),
            step: self.node(Form::Name(name)),
            result,
        }))
    }

    fn sort_by(&self, mut arguments: Vec<Tree>) -> Expansion {
        const INPUT: &str = "@__sortBy_input__";
        if matches!(arguments[0].form, Form::Literal(_) | Form::Map(_) | Form::Message(..)) {
            let rule =
                "sortBy can only be applied to a list, identifier, comprehension, call or select expression";
            return Err((arguments[0].offset, rule.into()));
        }
        let input = || self.node(Form::Name(INPUT.into()));
        let list = std::mem::replace(&mut arguments[0], input());
        let keys = self.comprehension("map", 1, arguments)?;
        let sorted = Expression::call(self.offset, "@sortByAssociatedKeys", true, vec![input(), keys]);
        Ok(self.bound(INPUT.into(), list, sorted))
    }

    fn optional_map(&self, function: &str, mut arguments: Vec<Tree>) -> Expansion {
        let name =
            variable(&arguments[1], &format!("{function}() variable name must be a simple identifier"))?;
        let result = arguments.remove(2);
        let ask = |method| Expression::call(self.offset, method, true, vec![arguments[0].clone()]);
        let mut mapped = self.bound(name, ask("value"), result);
        if function == "optMap" {
            mapped = self.call("optional.of", [mapped]);
        }
        Ok(self.call("_?_:_", [ask("hasValue"), mapped, self.call("optional.none", [])]))
    }
}
