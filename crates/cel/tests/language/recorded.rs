//! Expressions, and what the real server of each version made of them. `record.py` writes the answers.

use std::sync::Arc;

use shakedown_cel::{Environment, Inputs};
use shakedown_objects::version::lines_of;
use shakedown_objects::{Features, Kubernetes, Schema, Value, yaml};

/// The recorder cannot read larger figures off the real server's errors.
const MAX_ESTIMATE: u64 = 499_999;
const MAX_COST: u64 = 3985;

fn answer(expression: &str, environment: &Environment, value: &Value) -> String {
    let shown = format!("{{'': true}}['%s'.format([[dyn({expression})]])]");
    let program = match environment.compile(expression).and_then(|_| environment.compile(&shown)) {
        Ok(program) if program.max_cost() > MAX_ESTIMATE => return "estimate large".into(),
        Ok(program) => program,
        Err(error) => {
            let text = error.to_string().replace("ERROR: <input>:", "");
            let lines: Vec<_> = text.lines().filter(|line| !line.starts_with(" | ")).collect();
            return format!("refused: {}", lines.join("\n"));
        }
    };
    let evaluation = program.evaluate(&Inputs::new(&[("self", value)]));
    let message = evaluation.result.expect_err("the lookup that shows the value fails").to_string();
    let value = message.strip_prefix("no such key: [").and_then(|rest| rest.strip_suffix(']'));
    let outcome = value.map_or_else(|| format!("error: {message}"), |value| format!("= {value}"));
    let cost = if evaluation.cost > MAX_COST { "large".into() } else { evaluation.cost.to_string() };
    format!("{outcome}\nestimate {}, cost {cost}", program.max_cost())
}

fn differences(cases: &str) -> String {
    let fixture = yaml::parse(include_str!("fixture.yaml")).unwrap();
    let schema = Arc::new(Schema::from_openapi(&fixture["schema"]));
    let environment = Environment::for_rule(&schema, false).unwrap();
    let mut lines = lines_of(cases).peekable();
    let mut differences = String::new();
    while let Some(expression) = lines.next() {
        let real = std::iter::from_fn(|| lines.next_if(|line| line.starts_with("    ")));
        let real = real.map(|line| &line[4..]).collect::<Vec<_>>().join("\n");
        let ours = answer(expression, &environment, &fixture["self"]);
        if ours != real {
            differences += &format!(
                "{}: {expression}\n  real: {real}\n  ours: {ours}\n",
                Features::current().kubernetes
            );
        }
    }
    differences
}

fn check(cases: &str) {
    let of_version = |version: &Kubernetes| Features::of(*version).enter(|| differences(cases));
    let differences: String = Kubernetes::ALL.iter().map(of_version).collect();
    assert!(differences.is_empty(), "\n{differences}");
}

macro_rules! topics {
    ($($topic:ident),*) => {$(
        #[test]
        fn $topic() {
            check(include_str!(concat!(stringify!($topic), ".txt")));
        }
    )*};
}

topics!(syntax, types, core, schemas, libraries);
