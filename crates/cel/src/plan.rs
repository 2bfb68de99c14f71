//! Turns a checked tree into what the evaluator runs: names resolved, constants folded, patterns compiled.
//!
//! What is folded and what is joined into one path also decides the cost, so both follow the real server.

use shakedown_objects::Str;

use crate::cost::Cost;
use crate::estimate::estimate;
use crate::library::{self, regex};
use crate::nodes::{Call, Entry, Fold, Global, Node, Path, Root};
use crate::syntax::{self, ACCUMULATOR, Access, Expression, Form};
use crate::value::{Library, Val};
use crate::{Environment, HostCall, Program, TYPE_KEY, evaluate};

/// Fails if a constant part does.
pub(crate) fn program(tree: &Expression, environment: &Environment) -> Result<Program, String> {
    let mut planner = Planner {
        environment,
        locals: Vec::new(),
        globals: Vec::new(),
        host_calls: Vec::new(),
        failure: None,
    };
    let root = planner.plan(tree);
    let Planner { globals, host_calls, failure, .. } = planner;
    let (result_type, max_cost) = (tree.found_type.clone(), estimate(tree, environment.schema.as_ref()));
    failure.map_or(Ok(Program { root, height: tree.height, globals, host_calls, result_type, max_cost }), Err)
}

struct Planner<'a> {
    environment: &'a Environment,
    locals: Vec<Str>,
    globals: Vec<Global>,
    host_calls: Vec<HostCall>,
    failure: Option<String>,
}

impl Node {
    fn is_constant(&self) -> bool {
        matches!(self, Node::Constant(_))
    }

    fn path(root: Root, cost: i64) -> Node {
        Node::Path(Box::new(Path { root, steps: Vec::new(), cost }))
    }

    /// As a key or a branch, a path pays for its steps alone.
    fn nested(mut self) -> Node {
        if let Node::Path(path) = &mut self {
            path.cost = 0;
        }
        self
    }

    fn then(self, key: Node, access: Access) -> Node {
        let mut path = match self {
            Node::Path(path) => path,
            other => Box::new(Path { root: Root::Computed(other), steps: Vec::new(), cost: 1 }),
        };
        path.steps.push((key.nested(), access));
        path.cost -= i64::from(access == Access::Test);
        Node::Path(path)
    }
}

fn exactly<const N: usize>(arguments: Vec<Node>) -> Box<[Node; N]> {
    arguments.try_into().expect("the checker has counted the arguments")
}

impl Planner<'_> {
    fn plan(&mut self, expression: &Expression) -> Node {
        match &expression.form {
            Form::Literal(value) => Node::Constant(value.clone()),
            Form::Name(name) => self.name(name),
            Form::Message(name, fields) => {
                let text = |text: &str| Node::Constant(text.into());
                let type_name = Entry { key: Some(text(TYPE_KEY)), value: text(name), is_optional: false };
                Node::Map(self.entries(fields).into_iter().chain([type_name]).collect())
            }
            Form::Select(operand, field, access) => {
                self.plan(operand).then(Node::Constant(Val::String(field.clone())), *access)
            }
            Form::Call(call) => {
                let mut arguments = Vec::new();
                for argument in &call.arguments {
                    arguments.push(self.plan(argument));
                }
                self.call(call, arguments)
            }
            Form::List(entries) => self.collection(entries, Node::List),
            Form::Map(entries) => self.collection(entries, Node::Map),
            Form::Fold(fold) => self.fold(fold),
        }
    }

    fn name(&mut self, name: &Str) -> Node {
        if let Some(slot) = self.locals.iter().rposition(|local| local == name) {
            return Node::path(
                if name == ACCUMULATOR { Root::Accumulator(slot) } else { Root::Local(slot) },
                1,
            );
        }
        let Some(declared) = self.environment.type_of(name) else {
            return Node::Constant(Val::Type(name.clone()));
        };
        let slot = self.globals.iter().position(|global| global.name == *name).unwrap_or_else(|| {
            let schema = self.environment.schema.clone().filter(|_| name == "self" || name == "oldSelf");
            self.globals.push(Global { name: name.clone(), declared: declared.clone(), schema });
            self.globals.len() - 1
        });
        Node::path(Root::Global(slot), 1)
    }

    fn folded(&mut self, node: Node) -> Node {
        Node::Constant(evaluate::constant(&node).unwrap_or_else(|message| self.fail(message)))
    }

    fn fail(&mut self, message: String) -> Val {
        self.failure.get_or_insert(message);
        Val::Null
    }

    fn call(&mut self, call: &syntax::Call, mut arguments: Vec<Node>) -> Node {
        match &*call.function {
            "_&&_" | "_||_" => Node::Logic(call.function == "_||_", exactly(arguments)),
            _ if call.overloads.is_empty() => {
                let literals = call.arguments.iter().map(|argument| argument.as_text().cloned()).collect();
                self.host_calls.push(HostCall { function: call.function.clone(), literals });
                Node::Host(call.function.clone(), arguments)
            }
            "or" | "orValue" => Node::Fallback(call.function == "orValue", exactly(arguments)),
            "@not_strictly_false" => Node::NotFalse(Box::new(arguments.remove(0))),
            "_?_:_" => {
                let [condition, first, second] = *exactly(arguments);
                Node::path(Root::Choice(Box::new([condition, first.nested(), second.nested()])), 0)
            }
            "_[_]" | "_[?_]" => {
                let [operand, key] = *exactly(arguments);
                if let Node::Constant(key) = &key
                    && let Err(message) = key.check_as_key()
                {
                    self.fail(message);
                }
                operand.then(key, if call.function == "_[_]" { Access::Plain } else { Access::Optional })
            }
            _ => self.library_call(call, arguments),
        }
    }

    fn library_call(&mut self, call: &syntax::Call, mut arguments: Vec<Node>) -> Node {
        let mut cost = Some(match call.overloads[..] {
            [only] => only.cost,
            _ => call.overloads[0].cost.when_ambiguous(),
        });
        match (&*call.function, &mut arguments[..]) {
            ("matches" | "find" | "findAll", [_, Node::Constant(pattern @ Val::String(_)), ..]) => {
                *pattern = match regex::compile_regex(pattern.text()) {
                    Ok(compiled) => Library::Pattern(compiled, pattern.size().unwrap_or(0)).into(),
                    Err(message) => self.fail(message),
                };
            }
            ("@in", [_, Node::Constant(Val::List(list))]) if cost == Some(Cost::InList) => {
                if list.len() == 0 {
                    return Node::Constant(Val::Bool(false));
                }
                let is_simple =
                    |item: Val| item.as_double().is_some() || matches!(item, Val::Bool(_) | Val::String(_));
                cost = cost.filter(|_| !list.iter().flatten().all(is_simple));
            }
            _ => {}
        }
        let is_constant = library::is_conversion(&call.function) && arguments.iter().all(Node::is_constant);
        let (function, overloads) = (call.function.clone(), call.overloads.clone());
        let stops_early =
            arguments.len() > 2 || matches!(arguments[..], [_, Node::Constant(Val::Library(_))]);
        let node = Node::Call(Box::new(Call { function, overloads, arguments, cost, stops_early }));
        if is_constant { self.folded(node) } else { node }
    }

    fn entries(&mut self, entries: &[syntax::Entry]) -> Vec<Entry> {
        let mut planned = Vec::new();
        for entry in entries {
            let key = entry.key.as_ref().map(|key| self.plan(key));
            planned.push(Entry { key, value: self.plan(&entry.value), is_optional: entry.is_optional });
        }
        planned
    }

    fn collection(&mut self, entries: &[syntax::Entry], wrap: fn(Vec<Entry>) -> Node) -> Node {
        let planned = self.entries(entries);
        let is_constant =
            planned.iter().all(|entry| entry.key.iter().chain([&entry.value]).all(Node::is_constant));
        if is_constant { self.folded(wrap(planned)) } else { wrap(planned) }
    }

    fn fold(&mut self, fold: &syntax::Fold) -> Node {
        let (range, start) = (self.plan(&fold.range), self.plan(&fold.start));
        let outer = self.locals.len();
        self.locals.push(fold.accumulator.clone());
        self.locals.extend(fold.variables.iter().cloned());
        let (condition, step) = (self.plan(&fold.condition), self.plan(&fold.step));
        self.locals.truncate(outer + 1);
        let result = self.plan(&fold.result);
        self.locals.truncate(outer);
        let has_two_variables = fold.variables.len() == 2;
        Node::Fold(Box::new(Fold { has_two_variables, range, start, condition, step, result }))
    }
}
