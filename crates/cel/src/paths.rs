//! The fields that an expression reads, for a host that can tell whether they exist.

use shakedown_objects::Str;

use crate::syntax::{self, Access, Expression, Fold, Form};
use crate::{CompileError, HostCall};

/// A chain of fields and items, such as `self.status.conditions[*].type`.
#[derive(Clone, Debug, PartialEq)]
pub struct FieldPath {
    pub root: PathRoot,
    /// `None` is any item of a list, or any value of a map.
    pub steps: Vec<Option<Str>>,
    /// The expression only asks whether it is there.
    pub is_test: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PathRoot {
    Variable(Str),
    Call(HostCall),
}

/// Every path that the source names, and each beginning of one.
pub fn field_paths(source: &str) -> Result<Vec<FieldPath>, CompileError> {
    let mut reader = Reader::default();
    reader.visit(&mut *syntax::parse(source).map_err(|faults| faults.into_error(source))?);
    Ok(reader.found)
}

#[derive(Default)]
struct Reader {
    /// What each variable of a loop stands for, if that is a path.
    locals: Vec<(Str, Option<FieldPath>)>,
    found: Vec<FieldPath>,
}

fn rooted(root: PathRoot) -> FieldPath {
    FieldPath { root, steps: Vec::new(), is_test: false }
}

impl Reader {
    /// Gives the path that the expression is, if it is one.
    fn visit(&mut self, expression: &mut Expression) -> Option<FieldPath> {
        match &mut expression.form {
            Form::Name(name) => match self.locals.iter().rfind(|(local, _)| local == name) {
                Some((_, path)) => path.clone(),
                None => Some(rooted(PathRoot::Variable(name.clone()))),
            },
            Form::Select(operand, field, access) => {
                let start = self.visit(operand)?;
                Some(self.note(start, Some(field.clone()), *access != Access::Plain))
            }
            Form::Call(call) => {
                let mut paths =
                    Vec::from_iter(call.arguments.iter_mut().map(|argument| self.visit(argument)));
                let literals =
                    Vec::from_iter(call.arguments.iter().map(|argument| argument.as_text().cloned()));
                match call.function.as_str() {
                    index @ ("_[_]" | "_[?_]") => {
                        Some(self.note(paths.swap_remove(0)?, literals[1].clone(), index == "_[?_]"))
                    }
                    _ => Some(rooted(PathRoot::Call(HostCall { function: call.function.clone(), literals }))),
                }
            }
            Form::Fold(fold) => self.visit_loop(fold),
            _ => {
                expression.children_mut().into_iter().for_each(|child| _ = self.visit(child));
                None
            }
        }
    }

    fn visit_loop(&mut self, fold: &mut Fold) -> Option<FieldPath> {
        let (range, outer) = (self.visit(&mut fold.range), self.locals.len());
        self.visit(&mut fold.start);
        let item =
            range.clone().map(|range| FieldPath { steps: [range.steps, vec![None]].concat(), ..range });
        self.locals.extend(fold.variables.iter().chain([&fold.accumulator]).map(|name| (name.clone(), None)));
        self.locals.extend(fold.variables.last().map(|name| (name.clone(), item)));
        self.visit(&mut fold.step);
        self.locals.truncate(outer);
        range.filter(|_| is_a_filter(fold))
    }

    fn note(&mut self, mut path: FieldPath, step: Option<Str>, is_test: bool) -> FieldPath {
        path.steps.push(step);
        path.is_test = is_test;
        self.found.push(path.clone());
        path
    }
}

/// Whether a loop gives some of the items that it goes over: `condition ? so_far + [item] : so_far`.
fn is_a_filter(fold: &Fold) -> bool {
    fn second(expression: &Expression) -> Option<&Expression> {
        if let Form::Call(call) = &expression.form { call.arguments.get(1).map(AsRef::as_ref) } else { None }
    }
    let Some(Form::List(entries)) = second(&fold.step).and_then(second).map(|added| &added.form) else {
        return false;
    };
    matches!(&entries[..], [only] if matches!(&only.value.form, Form::Name(name) if fold.variables.last() == Some(name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_followed_through_indices_filters_and_loops() {
        let source = "has(self.a) && objects('Pod').filter(p, p.b['c'] == 1).all(q, q.d[0].?e.hasValue())";
        let spelled = |FieldPath { root, steps, is_test }: FieldPath| {
            let root = match root {
                PathRoot::Variable(name) => name,
                PathRoot::Call(call) => call.function,
            };
            let steps = Vec::from_iter(steps.iter().map(|step| step.as_deref().unwrap_or("*")));
            format!("{root}.{}{}", steps.join("."), if is_test { "?" } else { "" })
        };
        assert_eq!(
            Vec::from_iter(field_paths(source).unwrap().into_iter().map(spelled)),
            ["self.a?", "objects.*.b", "objects.*.b.c", "objects.*.d", "objects.*.d.*", "objects.*.d.*.e?"]
        );
    }
}
