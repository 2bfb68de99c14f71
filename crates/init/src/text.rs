//! The scenario as a person would write it, and the choices in words.

use shakedown_objects::nesting::deeper;
use shakedown_objects::{Value, yaml};

use crate::change::Change;
use crate::definition::Definition;
use crate::install::{Install, Origin};
use crate::manager::Manager;
use crate::program::Program;
use crate::rehearsal::namespace;
use crate::sample::Sample;

/// An object that is longer than this is written over several lines.
const WIDTH: usize = 110;

pub(crate) struct Parts {
    pub program: Program,
    pub install: Install,
    pub manager: Manager,
    pub definition: Definition,
    pub sample: Sample,
    pub change: Change,
}

impl Parts {
    pub fn chosen(&self) -> Vec<(&'static str, String)> {
        let Parts { program, install, manager, sample, change, .. } = self;
        let sources: Vec<String> = install.sources.iter().map(|source| source.name()).collect();
        let mut chosen = vec![("operator", program.origin.clone()), ("setup", sources.join(", "))];
        chosen.extend(manager.workload.iter().map(|workload| ("settings", format!("those of {workload}"))));
        chosen.extend(
            manager.account.iter().map(|(space, name)| ("rights", format!("those of {space}/{name}"))),
        );
        chosen.extend(
            manager
                .serves
                .iter()
                .map(|((space, name), port)| ("webhooks", format!("{space}/{name}, on port {port}"))),
        );
        chosen.push(("sample", format!("{}, from {}", self.target(), sample.origin)));
        chosen.push(("change", format!("{} to {}", change.path.join("."), change.value)));
        chosen
    }

    pub fn scenario(&self, doubts: &[String]) -> String {
        let mut lines =
            vec!["# A first scenario, written by `shakedown init`. It is yours to edit.".to_owned()];
        lines.extend(doubts.iter().flat_map(|doubt| comment(&format!("Note: {doubt}"))));
        lines.push("version: 1".to_owned());
        lines
            .push(format!("name: {} is created, changed, deleted and created again", self.definition.kind()));
        if !self.program.build.is_empty() {
            lines.push(format!("build: {}", list(&self.program.build)));
        }
        lines.push(
            "network: private   # each run has a loopback of its own, so fixed ports do not clash".to_owned(),
        );
        let timeout = if self.program.is_slow { "1m" } else { "30s" };
        lines.push(format!(
            "timeout: {timeout}       # for the operator to start, and for the cluster to settle"
        ));
        for section in [self.setup(), self.controller(), self.steps(), self.rules()] {
            lines.push(String::new());
            lines.extend(section);
        }
        lines.join("\n") + "\n"
    }

    fn setup(&self) -> Vec<String> {
        let mut lines = vec!["setup:".to_owned()];
        lines.extend(self.install.namespaces.iter().map(|name| format!("  - {}", flow(&namespace(name)))));
        for source in &self.install.sources {
            lines.push(match &source.origin {
                Origin::Path(path) if source.skip.is_empty() => format!("  - {}", word(path)),
                Origin::Path(path) => format!("  - from: {}", word(path)),
                Origin::Command(command) => format!("  - from: {}", list(command)),
            });
            if !source.skip.is_empty() {
                lines.push(
                    "    # The operator runs as a process, and other projects' kinds are not installed."
                        .to_owned(),
                );
                lines.push(format!("    skip: {}", list(&source.skip)));
            }
        }
        lines
    }

    fn controller(&self) -> Vec<String> {
        let Parts { program, manager, .. } = self;
        let mut lines = vec!["controllers:".to_owned(), "  - name: operator".to_owned()];
        lines.push(format!("    command: {}", list(program.command.iter().chain(&manager.args))));
        let inherited =
            manager.env.iter().filter(|(name, _)| !program.env.iter().any(|(own, _)| own == name));
        let env: Vec<_> = program.env.iter().chain(inherited).collect();
        lines.extend((!env.is_empty()).then(|| "    env:".to_owned()));
        lines.extend(env.iter().map(|(name, value)| format!("      {}: {}", word(name), word(value))));
        if let Some((space, name)) = &manager.account {
            let account = word(&format!("{space}/{name}"));
            lines.push(format!("    serviceAccount: {account}   # without this it is an administrator"));
        }
        lines.extend(manager.ready.iter().map(|url| format!("    ready: {}", word(url))));
        if !manager.serves.is_empty() {
            lines.push("    serves:   # its webhooks; tls.crt and tls.key are in ${CERT_DIR}".to_owned());
        }
        for ((space, name), port) in &manager.serves {
            lines.push(format!("      - {{service: {}, port: {port}}}", word(&format!("{space}/{name}"))));
        }
        lines
    }

    fn steps(&self) -> Vec<String> {
        let Sample { object, file, companions, .. } = &self.sample;
        let (create, again) = match file {
            Some(path) => (format!("  - apply: {}", word(path)), word(path)),
            None => (apply(" &sample", object), "*sample".to_owned()),
        };
        let mut lines = comment(
            "A hunt also starts each step early, while the operator is busy. A `wait` pins an order.",
        );
        lines.push("steps:".to_owned());
        lines.extend(companions.iter().map(|companion| apply("", companion)));
        lines.push(create);
        if self.definition.schema_of(object).at("properties.status.properties.conditions").is_set() {
            let get = format!("get('{}', '{}')", self.definition.written, self.name());
            lines.push(format!("  # - wait: condition({get}, 'Ready') == 'True'"));
        }
        let target = word(&self.target());
        lines.push(format!("  - patch: {target}\n    merge: {}", flow(&self.change.patch())));
        lines.push(format!("  - delete: {target}\n  - apply: {again}"));
        lines
    }

    fn rules(&self) -> Vec<String> {
        let kind = &self.definition.written;
        comment(&format!(
            "The built-in checks need no rules. To say what else must hold, in CEL:\n\
             eventually:\n  - name: it becomes ready\n    each: {kind}\n    rule: condition(self, 'Ready') == 'True'\n\
             To leave out a field that rightly depends on the order of events:\nignore: [{kind}.status.attempts]"
        ))
    }

    fn name(&self) -> String {
        match (self.sample.object.namespace(), self.sample.object.name()) {
            ("" | "default", name) => name.to_owned(),
            (namespace, name) => format!("{namespace}/{name}"),
        }
    }

    fn target(&self) -> String {
        format!("{}/{}", self.definition.written, self.name())
    }
}

fn apply(anchor: &str, object: &Value) -> String {
    let line = format!("  - apply:{anchor} {}", flow(object));
    if line.len() <= WIDTH {
        return line;
    }
    yaml::to_string(object).lines().fold(format!("  - apply:{anchor}"), |text, line| text + "\n      " + line)
}

fn comment(text: &str) -> Vec<String> {
    text.split(char::is_control).map(|line| format!("# {line}").trim_end().to_owned()).collect()
}

/// Quoted unless YAML would read it as it stands, also inside brackets.
fn word(text: &str) -> String {
    let is_plain = text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./=:".contains(letter))
        && yaml::parse(&format!("[{text}]")).is_ok_and(|list| list[0] == text);
    if is_plain { text.to_owned() } else { Value::from(text).to_string() }
}

fn list<'a>(words: impl IntoIterator<Item = &'a String>) -> String {
    flow(&words.into_iter().collect())
}

fn flow(value: &Value) -> String {
    deeper(|| match value {
        Value::String(text) => word(text),
        Value::List(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Map(map) => {
            let entries = map.iter().map(|(key, value)| format!("{}: {}", word(key), flow(value)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
        scalar => scalar.to_string(),
    })
}
