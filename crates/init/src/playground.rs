//! Samples for a controller of built-in kinds. Such a controller acts on objects that carry its annotation or its
//! label, so those that the project's pages and files show are tried on a few plain objects.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use shakedown_objects::{Value, yaml};

use crate::kind::Kind;
use crate::sample::{Sample, placed};
use crate::server::namespace;
use crate::tree::{Tree, is_aside};

const OBJECTS: &str = "
- {apiVersion: v1, kind: ConfigMap, metadata: {name: sample}, data: {colour: red}}
- {apiVersion: v1, kind: Secret, metadata: {name: sample}, data: {colour: cmVk}}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: sample}
  spec:
    replicas: 1
    selector: {matchLabels: {app: sample}}
    template:
      metadata: {labels: {app: sample}}
      spec:
        containers:
          - name: main
            image: example.com/sample:1
            envFrom: [{configMapRef: {name: sample, optional: true}}, {secretRef: {name: sample, optional: true}}]
- {apiVersion: v1, kind: Service, metadata: {name: sample}, spec: {selector: {app: sample}, ports: [{port: 80}]}}
- {apiVersion: v1, kind: Namespace, metadata: {name: sample}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: sample}}
";
/// The domains of keys that are somebody else's.
const FOREIGN: [&str; 6] =
    ["kubernetes.io", "k8s.io", "helm.sh", "prometheus.io", "argoproj.io", "cert-manager.io"];
const MOST_NAMESPACES: usize = 2;

/// `example.com/key: value`, in YAML or in the prose of a page.
static MARK: LazyLock<Regex> = LazyLock::new(|| {
    let (key, value) = (r"(?:[a-z0-9-]+\.)+[a-z]+/[\w.-]+", r#"(?:"([^"\n]*)"|'([^'\n]*)'|([\w.,*/-]+))"#);
    Regex::new(&format!(r#"(?m)(?:^|[\s`{{])"?({key})"?: +{value}"#)).expect("the pattern is valid")
});
static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("^[a-z][a-z0-9-]{1,40}[a-z0-9]$").expect("the pattern is valid"));

fn objects() -> Vec<Value> {
    yaml::parse(OBJECTS).expect("the text is valid").items().to_vec()
}

/// Those of its kinds that a controller watches.
pub(crate) fn kinds(watched: &[Value]) -> Vec<Kind> {
    let is_watched = |object: &&Value| watched.iter().any(|it| it.kind() == object.kind());
    objects().iter().filter(is_watched).filter_map(Kind::built_in).collect()
}

/// The keys that the project shows, the commonest first, each with its first value.
fn marks(tree: &Tree) -> Vec<(String, String)> {
    let mut found = BTreeMap::<String, (usize, String)>::new();
    let is_a_readme = |path: &str| path.eq_ignore_ascii_case("readme.md");
    let mut paths = Vec::from_iter(tree.with_endings(&[".md", ".rst", ".yaml", ".yml"]));
    paths.sort_by_key(|path| (!is_a_readme(path), is_aside(path)));
    for path in paths {
        for mark in MARK.captures_iter(&tree.text(path)) {
            let value = mark.iter().skip(2).flatten().next().map_or("", |it| it.as_str());
            if !FOREIGN.iter().any(|domain| mark[1].contains(&format!("{domain}/"))) && !value.contains("{{")
            {
                found.entry(mark[1].to_owned()).or_insert((0, value.to_owned())).0 +=
                    if is_a_readme(path) { 10 } else { 1 };
            }
        }
    }
    let mut marks = Vec::from_iter(found);
    marks.sort_by_key(|(_, (count, _))| Reverse(*count));
    marks.into_iter().map(|(key, (_, value))| (key, value)).collect()
}

/// One with no mark, and one for each mark. Its companions are the objects of the other kinds, marked in the same way.
pub(crate) fn samples(tree: &Tree, kind: &Kind, watched: &[Value], within: Option<&str>) -> Vec<Sample> {
    let marked = |mark: Option<(String, String)>| {
        let (mut subject, mut companions) = (None, Vec::new());
        // A value may list the namespaces to copy to.
        let words = mark.iter().flat_map(|(_, value)| value.split(',')).map(str::trim);
        let names = words.filter(|word| NAME.is_match(word) && !["true", "false", "default"].contains(word));
        let watches_namespaces = watched.iter().any(|it| it.kind() == "Namespace");
        companions.extend(names.take(MOST_NAMESPACES * usize::from(watches_namespaces)).map(namespace));
        for object in objects() {
            let mut object = placed(&object, &Kind::built_in(&object)?, within);
            if let Some((key, value)) = &mark {
                object["metadata"]["annotations"].set(key, &**value);
                if value.len() < 64 && value.chars().all(char::is_alphanumeric) {
                    object["metadata"]["labels"].set(key, &**value);
                }
            }
            // A controller may list workloads only once it has seen a change.
            let may_matter =
                object.kind() == "Deployment" || watched.iter().any(|it| it.kind() == object.kind());
            if kind.is_of(&object) {
                subject = Some(object);
            } else if may_matter {
                companions.push(object);
            }
        }
        let origin =
            mark.map_or("a template".to_owned(), |(key, _)| format!("a template, marked with {key}"));
        Some(Sample { object: subject?, origin, file: None, companions })
    };
    let mut marks = marks(tree).into_iter().map(Some);
    let first = marks.next();
    first.into_iter().chain([None]).chain(marks).filter_map(marked).collect()
}
