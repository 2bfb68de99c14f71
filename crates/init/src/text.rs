//! The scenario as a person would write it, and the choices in words.

use std::sync::LazyLock;

use regex::Regex;
use shakedown_objects::nesting::deeper;
use shakedown_objects::{Value, yaml};

use crate::install::Origin;
use crate::operator::Operator;
use crate::server::namespace;
use crate::story::{Edit, Prop, Story};
use crate::{Draft, Verdict};

/// The name of a scenario's file while it is tried.
pub(crate) const UNSAVED: &str = "unsaved.yaml";
/// An object that is longer than this is written over several lines.
const WIDTH: usize = 110;

/// A line of a text that was never saved tells the user nothing.
pub(crate) fn without_places(error: &str) -> String {
    static PLACE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!(r"\S*{UNSAVED}(:\d+)?: ")).expect("the pattern is valid"));
    PLACE.replace_all(error, "").into_owned()
}

pub(crate) fn to_try(operator: &Operator, story: Option<&Story>) -> String {
    let steps = story.map_or(vec!["steps: [sleep: 1s]".to_owned()], steps);
    [vec!["version: 1".to_owned()], settings(operator, story), steps].concat().join("\n")
}

pub(crate) fn draft(operator: &Operator, story: &Story, verdict: Verdict) -> Draft {
    let (doubts, mut lines) = ([&operator.doubts[..], &story.doubts].concat(), Vec::new());
    lines.extend(comment("A first scenario, written by `shakedown init`. It is yours to edit."));
    if let Verdict::Unhealthy(missing) = &verdict {
        lines.extend(missing.iter().flat_map(|it| comment(&format!("Missing: {it}"))));
    }
    lines.extend(doubts.iter().flat_map(|doubt| comment(&format!("Note: {doubt}"))));
    let deeds = match (story.change.is_some(), story.starts_over) {
        (true, true) => "created, changed, deleted and created again",
        (false, true) => "created, deleted and created again",
        (true, false) => "created and changed",
        (false, false) => "created",
    };
    lines.push(format!("version: 1\nname: {} is {deeds}", story.kind.kind));
    lines.extend(
        Some(&operator.program.build).filter(|it| !it.is_empty()).map(|it| format!("build: {}", list(it))),
    );
    for section in [settings(operator, Some(story)), steps(story), rules(story)] {
        lines.extend(section.into_iter().chain([String::new()]));
    }
    Draft {
        kind: story.title.clone(),
        scenario: lines.join("\n"),
        chosen: chosen(operator, story),
        doubts,
        verdict,
    }
}

fn chosen(
    Operator { program, install, manager, .. }: &Operator,
    story: &Story,
) -> Vec<(&'static str, String)> {
    let sources = Vec::from_iter(install.sources.iter().map(|source| source.name())).join(", ");
    let mut chosen = vec![("operator", program.origin.clone())];
    chosen.extend((!sources.is_empty()).then_some(("setup", sources)));
    chosen.extend(
        manager
            .workload
            .iter()
            .map(|it| ("settings", format!("the arguments and variables of {}/{}", it.kind(), it.name()))),
    );
    chosen.extend(
        manager
            .account
            .iter()
            .filter(|_| !story.needs_all_rights)
            .map(|(space, name)| ("rights", format!("it runs as the ServiceAccount {space}/{name}"))),
    );
    let served = manager.serves.iter();
    chosen
        .extend(served.map(|((space, name), port)| ("webhooks", format!("{space}/{name}, on port {port}"))));
    chosen.push(("sample", format!("{}, from {}", story.target(), story.origin)));
    chosen.extend(story.change.iter().map(|Edit { change, effect, .. }| {
        let value =
            Some(change.merge.at(&change.field)).filter(|it| it.as_int().is_some() || it.as_bool().is_some());
        let (value, effect) =
            (value.map(|it| format!(" to {it}")), effect.as_ref().map(|it| format!(", which changes {it}")));
        ("change", format!("{}{}{}", change.field, value.unwrap_or_default(), effect.unwrap_or_default()))
    }));
    chosen
}

fn settings(operator: &Operator, story: Option<&Story>) -> Vec<String> {
    let timeout = if operator.program.is_slow { "1m" } else { "30s" };
    let mut lines = vec![
        "network: private   # each run has a loopback of its own, so fixed ports do not clash".to_owned(),
        format!("timeout: {timeout}       # for the operator to start, and for the cluster to settle"),
    ];
    lines.extend(operator.needs_cert_manager.then(|| "certManager: true".to_owned()));
    let pods = [story.map_or(&[][..], |it| &it.pods), &operator.pods].concat();
    let kept =
        [("pods", &pods), ("helpers", &operator.helpers)].into_iter().filter(|(_, all)| !all.is_empty());
    let kept = kept.map(|(key, all)| {
        [format!("{key}:")].into_iter().chain(all.iter().map(|it| item("  -", it))).collect()
    });
    for section in [setup(operator, story), controller(operator, story)].into_iter().chain(kept) {
        lines.extend([String::new()].into_iter().chain(section));
    }
    lines
}

fn setup(Operator { install, needs, .. }: &Operator, story: Option<&Story>) -> Vec<String> {
    let others = Vec::from_iter(needs.iter().chain(story.into_iter().flat_map(Story::objects)));
    let mut lines =
        Vec::from_iter(install.namespaces_with(&others).into_iter().map(|it| item("  -", &namespace(it))));
    for source in &install.sources {
        lines.push(match &source.origin {
            Origin::Path(path) if source.skip.is_empty() => format!("  - {}", word(path)),
            Origin::Path(path) => format!("  - from: {}", word(path)),
            Origin::Command(command) => format!("  - from: {}", list(command)),
        });
        if !source.skip.is_empty() {
            lines.push(
                "    # The operator runs as a process, and the run cannot use the other kinds here."
                    .to_owned(),
            );
            lines.push(format!("    skip: {}", list(&source.skip)));
        }
    }
    lines.extend(needs.iter().map(|object| item("  -", object)));
    lines.insert(0, if lines.is_empty() { "setup: []" } else { "setup:" }.to_owned());
    lines
}

fn controller(Operator { program, manager, .. }: &Operator, story: Option<&Story>) -> Vec<String> {
    let mut lines = vec!["controllers:".to_owned(), "  - name: operator".to_owned()];
    lines.push(format!("    command: {}", list(program.command.iter().chain(&manager.args))));
    let inherited = manager.env.iter().filter(|(name, _)| !program.env.iter().any(|(own, _)| own == name));
    let env: Vec<_> = program.env.iter().chain(inherited).collect();
    lines.extend((!env.is_empty()).then(|| "    env:".to_owned()));
    lines.extend(env.iter().map(|(name, value)| format!("      {}: {}", word(name), word(value))));
    if let Some((space, name)) =
        manager.account.as_ref().filter(|_| story.is_none_or(|it| !it.needs_all_rights))
    {
        let account = word(&format!("{space}/{name}"));
        lines.push(format!("    serviceAccount: {account}   # without this it is an administrator"));
    }
    if let Some((space, name)) = &manager.deployment {
        lines.push(format!(
            "    deployment: {}   # it gets that pod's files",
            word(&format!("{space}/{name}"))
        ));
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

/// No `wait` comes before the change or after the deletion, since those are where a user overtakes an operator.
fn steps(story @ Story { setting, subject, change, starts_over, .. }: &Story) -> Vec<String> {
    let wait = |rule: &Option<String>| rule.as_deref().map(|rule| format!("  - wait: {}", sentence(rule)));
    let apply = |Prop { object, file, .. }: &Prop, anchor: &str| match file {
        Some(path) => format!("  - apply: {}", word(path)),
        None => item(&format!("  - apply:{anchor}"), object),
    };
    let mut lines =
        comment("A hunt also starts each step early, while the operator is busy. A `wait` pins an order.");
    lines.push("steps:".to_owned());
    for prop in setting {
        lines.extend([apply(prop, "")].into_iter().chain(wait(&prop.wait)));
    }
    lines.push(apply(subject, if *starts_over { " &sample" } else { "" }));
    let target = word(&story.target());
    lines.extend(
        change.iter().map(|it| format!("  - patch: {target}\n    merge: {}", flow(&it.change.merge))),
    );
    lines.extend(wait(change.as_ref().map_or(&subject.wait, |edit| &edit.wait)));
    if *starts_over {
        let again = subject.file.as_deref().map_or("*sample".to_owned(), word);
        lines.push(format!("  - delete: {target}\n  - apply: {again}"));
        lines.extend(wait(&subject.wait));
    }
    lines
}

fn rules(story: &Story) -> Vec<String> {
    let kind = &story.kind.written;
    comment(&format!(
        "The built-in checks need no rules. To say what else must hold, in CEL:\n\
         eventually:\n  - name: it becomes ready\n    each: {kind}\n    rule: condition(self, 'Ready') == 'True'\n\
         To leave out a field that rightly depends on the order of events:\nignore: [{kind}.status.attempts]"
    ))
}

fn item(start: &str, object: &Value) -> String {
    let line = format!("{start} {}", flow(object));
    if line.len() <= WIDTH {
        return line;
    }
    yaml::to_string(object).lines().fold(start.to_owned(), |text, line| text + "\n      " + line)
}

/// Quoted unless YAML would read it as it stands.
fn sentence(text: &str) -> String {
    let is_plain = yaml::parse(&format!("key: {text}")).is_ok_and(|map| map["key"] == text);
    if is_plain { text.to_owned() } else { Value::from(text).to_string() }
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
