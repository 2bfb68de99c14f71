//! The objects that a scenario could create: the project's samples, and then one made from the schema.

use std::sync::LazyLock;

use regex::Regex;
use shakedown_objects::{Value, object};
use shakedown_specs::content;

use crate::install::is_definition;
use crate::kind::Kind;
use crate::server::Server;
use crate::tree::{
    ManifestFile, Tree, depth, file_name, folder_of, is_a_page, is_among_samples, is_aside, is_shipped,
};
use crate::{Choices, Error, Result};

/// Words in the names of samples that are meant to go wrong.
const WARNINGS: [&str; 7] = ["invalid", "illegal", "bad", "broken", "fail", "error", "wrong"];
const SHOWN_REFUSALS: usize = 3;

static API_VERSION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""apiVersion":"([^"]+/[^"]+)""#).expect("the pattern is valid"));

/// For a shell, a template or a reader to fill in.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{[A-Z_]+\}|\{\{|<(your|my)[ _-]").expect("the pattern is valid"));

pub(crate) const INVENTED: &str = "the schema";

pub(crate) struct Sample {
    pub object: Value,
    /// Where it comes from, in words.
    pub origin: String,
    /// A file that holds just this object, as it is.
    pub file: Option<String>,
    /// Other objects of the project's that it names, such as a Secret.
    pub companions: Vec<Value>,
}

/// A name in a field such as `secretName` or `classRef.name`.
pub(crate) struct Reference<'a> {
    pub name: &'a str,
    /// The keys that lead to it, in lower case.
    pub path: String,
    /// The map that holds it, which may also name a key or a namespace.
    pub beside: &'a Value,
}

/// Up to so many that a server accepts, the plainest first, with doubts about them. For a custom kind there is at least one.
pub(crate) async fn candidates(
    tree: &Tree,
    kind: &Kind,
    choices: &Choices,
    namespace: Option<&str>,
    server: &Server,
    most: usize,
) -> Result<(Vec<Sample>, Vec<String>)> {
    let given = choices.sample.as_ref().map(|path| {
        let (objects, path) = (shakedown_hunt::objects::in_file(path)?, path.to_string_lossy());
        Ok::<_, Error>(ManifestFile { path: path.trim_start_matches("./").to_owned(), objects })
    });
    let given = given.transpose()?.filter(|file| file.objects.iter().any(|it| kind.is_of(it)));
    // A project's own Deployment and Secrets are no samples.
    let is_shown = |file: &&ManifestFile| kind.definition.is_set() || is_among_samples(&file.path);
    let files = given.as_ref().map_or(tree.with_samples().filter(is_shown).collect(), |file| vec![file]);
    let mut all =
        Vec::from_iter(files.into_iter().flat_map(|file| file.objects.iter().map(move |it| (file, it))));
    all.retain(|(_, object)| kind.is_of(object));
    all.sort_by_cached_key(|(file, object)| rank(file, object, kind, server));

    let (mut samples, mut refusals) =
        (Vec::new(), Vec::from_iter(tree.errors_about(&kind.kind).map(str::to_owned)));
    for (file, written) in all {
        let (mut object, mut origin) = (placed(written, kind, namespace), file.path.clone());
        if is_blank(&object) {
            shakedown_specs::fill(&mut object, kind.version_of(written).at("schema.openAPIV3Schema"));
            origin += if object["spec"].is_empty() { "" } else { ", filled in from the schema" };
        }
        if samples.len() == most
            || samples
                .iter()
                .any(|it: &Sample| content(&it.object) == content(&object) && kind.definition.is_set())
        {
            continue;
        }
        match server.admit(&object).await {
            Ok(_) => {
                let companions = companions(tree, file, &object, server).await;
                let is_whole = file.objects == [object.clone()] && !is_a_page(&file.path);
                samples.push(Sample {
                    object,
                    origin,
                    file: is_whole.then(|| file.path.clone()),
                    companions,
                });
            }
            Err(cause) if given.is_some() => return Err(Error(format!("{} is refused: {cause}", file.path))),
            Err(cause) => refusals.push(format!("{} is refused: {cause}", file.path)),
        }
    }
    let mut doubts = Vec::new();
    if samples.len() < most && given.is_none() && kind.definition.is_set() {
        let sample = invented(kind, namespace);
        let refusal = server.admit(&sample.object).await.err();
        if samples.is_empty() {
            doubts.push(format!(
                "Found no usable sample of {}, so one is made from the schema. Check its values.",
                kind.kind
            ));
            doubts.extend(refusals.into_iter().take(SHOWN_REFUSALS));
            doubts.extend(
                refusal
                    .iter()
                    .map(|cause| format!("The scenario does not run until you mend that sample: {cause}")),
            );
        }
        let is_new = samples.iter().all(|it| content(&it.object) != content(&sample.object));
        samples.extend((samples.is_empty() || refusal.is_none() && is_new).then_some(sample));
    }
    Ok((samples, doubts))
}

pub(crate) fn invented(kind: &Kind, namespace: Option<&str>) -> Sample {
    let metadata = object! { "name" => "sample", "namespace" => namespace.filter(|_| kind.is_namespaced) };
    let mut object =
        object! { "apiVersion" => &*kind.api_version, "kind" => &*kind.kind, "metadata" => metadata };
    let schema = kind.version_of(&object).at("schema.openAPIV3Schema");
    shakedown_specs::fill(&mut object, schema);
    Sample { object, origin: INVENTED.to_owned(), file: None, companions: Vec::new() }
}

/// The plainest sample that is meant to work comes first.
fn rank(file: &ManifestFile, object: &Value, kind: &Kind, server: &Server) -> impl Ord + use<> {
    let (text, name) = (object.to_string(), file_name(&file.path).to_lowercase());
    let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
    let has_placeholders = PLACEHOLDER.is_match(&text);
    let is_meant_to_fail = stem.split(['-', '_', '.']).any(|word| WARNINGS.contains(&word));
    let is_scaffolded = stem.ends_with(&format!("_{}", kind.kind.to_lowercase()));
    let is_for_users = is_among_samples(&file.path)
        || !file.path.contains('/')
        || is_shipped(&file.path) && !is_a_page(&name);
    let needs_other_projects = API_VERSION.captures_iter(&text).any(|found| !server.serves(&found[1]));
    (
        (is_meant_to_fail, needs_other_projects, has_placeholders, is_blank(object)),
        (!is_for_users, is_aside(&file.path), is_a_page(&name), object.api_version() != kind.api_version),
        (
            !is_scaffolded,
            !is_among_samples(&file.path),
            kind.is_namespaced && !["", "default"].contains(&object.namespace()),
        ),
        (depth(&file.path), stem.len(), text.len()),
    )
}

/// As a scaffold leaves it, with a comment for a spec.
fn is_blank(object: &Value) -> bool {
    content(object).entries().all(|(_, value)| value.is_empty())
}

/// In a namespace where the operator sees it.
pub(crate) fn placed(object: &Value, kind: &Kind, namespace: Option<&str>) -> Value {
    let mut object = object.clone();
    let is_there =
        |name: &str| object.namespace() == name || object.namespace().is_empty() && name == "default";
    if !kind.is_namespaced {
        object["metadata"].remove("namespace");
    } else if let Some(name) = namespace.filter(|name| !is_there(name)) {
        object["metadata"].set("namespace", name);
    }
    // Server-side apply refuses a null, which `kubectl apply` passes over.
    without_nulls(&mut object);
    object
}

fn without_nulls(value: &mut Value) {
    if let Some(map) = value.as_map_mut() {
        map.retain(|_, value| value.is_set());
    }
    let keys = Vec::from_iter(value.entries().map(|(key, _)| key.clone()));
    shakedown_objects::nesting::deeper(|| {
        keys.iter().for_each(|key| without_nulls(&mut value[key.as_str()]));
        value.items_mut().iter_mut().for_each(without_nulls);
    });
}

/// Whether an object does nothing by itself, so that it can stand beside a sample.
pub(crate) fn is_passive(object: &Value, sample: &Value) -> bool {
    ["ConfigMap", "Secret", "ServiceAccount", "PersistentVolumeClaim"].contains(&object.kind())
        || object.api_version().contains('.') && object.kind() != sample.kind() && !is_definition(object)
}

/// The objects in or beside the sample's file that it names. For a built-in kind, also those of its file that name it.
async fn companions(tree: &Tree, file: &ManifestFile, sample: &Value, server: &Server) -> Vec<Value> {
    let named = references(sample);
    let beside = tree.with_samples().filter(|other| folder_of(&other.path) == folder_of(&file.path));
    let named = [file]
        .into_iter()
        .chain(beside)
        .flat_map(|file| &file.objects)
        .filter(|object| is_passive(object, sample) && named.iter().any(|it| it.name == object.name()));
    let naming = file.objects.iter().filter(|object| {
        Kind::built_in(sample).is_some()
            && object.kind() != sample.kind()
            && (object.kind() == "Namespace" || references(object).iter().any(|it| it.name == sample.name()))
    });
    let mut companions: Vec<Value> = Vec::new();
    for object in named.chain(naming) {
        if companions.iter().all(|known| (known.kind(), known.name()) != (object.kind(), object.name())) {
            companions.extend(server.admit_in(sample.namespace(), object).await);
        }
    }
    companions
}

pub(crate) fn references(object: &Value) -> Vec<Reference<'_>> {
    fn gather<'a>(path: String, value: &'a Value, beside: &'a Value, all: &mut Vec<Reference<'a>>) {
        let names_an_object = ["name", "ref", "secret", "secrets", "configmap", "account", "class", "source"];
        if let Some(name) = value.as_str().filter(|_| names_an_object.iter().any(|end| path.ends_with(end))) {
            return all.push(Reference { name, path, beside });
        }
        shakedown_objects::nesting::deeper(|| {
            value
                .entries()
                .for_each(|(key, it)| gather(format!("{path}.{}", key.to_lowercase()), it, value, all));
            value.items().iter().for_each(|item| gather(path.clone(), item, beside, all));
        });
    }
    let mut all = Vec::new();
    let content = object.entries().filter(|(key, _)| *key != "metadata");
    content.for_each(|(key, value)| gather(key.to_lowercase(), value, object, &mut all));
    all
}
