//! What the project puts into a cluster before its operator starts: the scenario's `setup`.

use std::collections::BTreeSet;

use shakedown_hunt::objects::{self, KUSTOMIZATIONS};
use shakedown_objects::Value;

use crate::program::{Program, words};
use crate::tree::{ManifestFile, Tree, depth, folder_of, is_shipped};
use crate::{Error, Result};

pub(crate) const DEFINITION: &str = "CustomResourceDefinition";
const BUILT_IN_NAMESPACES: [&str; 5] = ["", "default", "kube-system", "kube-public", "kube-node-lease"];

#[derive(Default)]
pub(crate) struct Install {
    /// Those that objects are put in and that nothing has created by then.
    pub namespaces: BTreeSet<String>,
    pub sources: Vec<Source>,
}

pub(crate) struct Source {
    pub origin: Origin,
    pub objects: Vec<Value>,
    /// Kinds to leave out, as a scenario writes them.
    pub skip: BTreeSet<String>,
}

pub(crate) enum Origin {
    /// A file, or a folder with a kustomization.
    Path(String),
    Command(Vec<String>),
}

impl Source {
    fn of(file: &ManifestFile) -> Source {
        Source {
            origin: Origin::Path(file.path.clone()),
            objects: file.objects.clone(),
            skip: BTreeSet::new(),
        }
    }

    async fn printed(tree: &Tree, command: Vec<String>) -> Result<Source> {
        let objects = objects::printed_by(&command, &tree.folder).await?;
        Ok(Source { origin: Origin::Command(command), objects, skip: BTreeSet::new() })
    }

    async fn built(tree: &Tree, folder: &str) -> Result<Source> {
        let objects = objects::built_from(&tree.folder.join(folder)).await?;
        Ok(Source { origin: Origin::Path(folder.to_owned()), objects, skip: BTreeSet::new() })
    }

    fn deploys_something_with_rights(&self) -> bool {
        self.has(is_workload) && self.has(grants_rights)
    }

    pub fn name(&self) -> String {
        match &self.origin {
            Origin::Path(path) => path.clone(),
            Origin::Command(command) => format!("`{}`", command.join(" ")),
        }
    }

    fn has(&self, is_wanted: impl Fn(&Value) -> bool) -> bool {
        self.objects.iter().any(is_wanted)
    }
}

impl Install {
    pub async fn find(
        tree: &Tree,
        program: &Program,
        announce: impl Fn(&str),
        doubts: &mut Vec<String>,
    ) -> Result<Install> {
        let mut failures = Vec::new();
        let mut sources = kustomized(tree, &mut failures).await.or_else(|| plain(tree));
        if !sources.iter().flatten().any(|source| source.has(is_workload)) {
            sources = charted(tree, &announce, &mut failures).await.or(sources);
        }
        doubts.extend(failures.into_iter().filter(|_| sources.is_none()));
        let mut install = Install { sources: sources.unwrap_or_default(), ..Install::default() };
        if !install.objects().any(is_workload) {
            install.add_missing(tree, |object| object.kind().ends_with("WebhookConfiguration"), is_shipped);
        }
        if !install.has_definitions() {
            install.add_missing(tree, is_definition, is_shipped);
        }
        for command in if install.has_definitions() { &[][..] } else { &program.generators } {
            announce(&format!("Running `{}` for the CRDs", command.join(" ")));
            install.sources.push(Source::printed(tree, command.clone()).await?);
        }
        for folder in if install.has_definitions() { &[][..] } else { &program.generated } {
            install.add_generated(tree, folder);
        }
        if !install.has_definitions() {
            install.add_missing(tree, is_definition, |_| true);
        }
        if let Some(cause) = tree.errors_about(DEFINITION).next().filter(|_| !install.has_definitions()) {
            return Err(Error(format!("found no CustomResourceDefinition that can be read\n  {cause}")));
        }
        install.sources.sort_by_key(|source| {
            (!source.has(|object| object.kind() == "Namespace"), !source.has(is_definition))
        });
        Ok(install)
    }

    /// The scenario reads them with a command, since a file would have to be there before the build.
    fn add_generated(&mut self, tree: &Tree, folder: &str) {
        let entries = std::fs::read_dir(tree.folder.join(folder)).into_iter().flatten().flatten();
        let names = BTreeSet::from_iter(entries.filter_map(|entry| entry.file_name().into_string().ok()));
        for path in
            names.iter().filter(|name| name.ends_with("-v1.yml")).map(|name| format!("{folder}/{name}"))
        {
            let objects = objects::in_file(&tree.folder.join(&path)).unwrap_or_default();
            self.sources.push(Source {
                origin: Origin::Command(words(["cat", &path])),
                objects,
                skip: BTreeSet::new(),
            });
        }
    }

    /// It goes first, as what defines kinds does.
    pub fn add(&mut self, file: &ManifestFile) {
        self.sources.insert(0, Source::of(file));
    }

    pub fn has_source(&self, path: &str) -> bool {
        self.sources.iter().any(|source| source.name() == path)
    }

    pub fn objects(&self) -> impl Iterator<Item = &Value> {
        self.sources.iter().flat_map(|source| &source.objects)
    }

    pub fn named(&self, kind: &str, name: &str) -> Option<&Value> {
        self.objects().find(|object| object.kind() == kind && object.name() == name)
    }

    fn has_definitions(&self) -> bool {
        self.objects().any(is_definition)
    }

    /// Adds each file that brings a wanted object which is not there yet. Projects keep several copies.
    fn add_missing(
        &mut self,
        tree: &Tree,
        is_wanted: impl Fn(&Value) -> bool,
        is_in_reach: fn(&str) -> bool,
    ) {
        let mut files: Vec<_> = tree.manifests.iter().filter(|file| is_in_reach(&file.path)).collect();
        files.sort_by_key(|file| !file.objects.iter().all(&is_wanted));
        for file in files {
            let is_new =
                |object: &Value| is_wanted(object) && self.named(object.kind(), object.name()).is_none();
            if file.objects.iter().any(is_new) {
                self.sources.push(Source::of(file));
            }
        }
    }

    /// Those that the setup has to begin with, for its own objects and for these.
    pub fn namespaces_with<'a>(&'a self, others: &[&'a Value]) -> BTreeSet<&'a str> {
        let is_made = |name: &&str| {
            BUILT_IN_NAMESPACES.contains(name)
                || self
                    .objects()
                    .chain(others.iter().copied())
                    .any(|it| it.kind() == "Namespace" && it.name() == *name)
        };
        let theirs = others.iter().map(|object| object.namespace()).filter(|name| !is_made(name));
        self.namespaces.iter().map(String::as_str).chain(theirs).collect()
    }
}

/// A kustomize patch has the same kind, and no names.
pub(crate) fn is_definition(object: &Value) -> bool {
    object.kind() == DEFINITION && object.at("spec.names.kind").is_set()
}

pub(crate) fn is_workload(object: &Value) -> bool {
    ["Deployment", "StatefulSet", "DaemonSet"].contains(&object.kind())
}

/// The ServiceAccounts that a binding gives rights to.
pub(crate) fn accounts(binding: &Value) -> impl Iterator<Item = &Value> {
    let subjects = if binding.kind().ends_with("RoleBinding") { binding["subjects"].items() } else { &[] };
    subjects.iter().filter(|subject| subject["kind"] == "ServiceAccount")
}

fn grants_rights(object: &Value) -> bool {
    accounts(object).next().is_some()
}

/// The first kustomization that deploys something with rights, and with its CRDs if any does.
async fn kustomized(tree: &Tree, doubts: &mut Vec<String>) -> Option<Vec<Source>> {
    let mut folders: Vec<&str> =
        tree.named(&KUSTOMIZATIONS).filter(|path| is_shipped(path)).map(folder_of).collect();
    folders.sort_by_key(|folder| (!folder.ends_with("default"), depth(folder)));
    let mut without_definitions = None;
    for folder in &folders {
        match Source::built(tree, folder).await {
            Ok(source) if source.deploys_something_with_rights() => {
                if source.has(is_definition) {
                    return Some(vec![source]);
                }
                without_definitions.get_or_insert(source);
            }
            Err(error) if *folder == folders[0] => doubts.push(format!(
                "The kustomization {folder} is left out, since it does not build: {}",
                error.last_line()
            )),
            _ => {}
        }
    }
    without_definitions.map(|source| vec![source])
}

/// The files beside the first one that gives rights to a ServiceAccount, apart from samples and extras.
fn plain(tree: &Tree) -> Option<Vec<Source>> {
    // What stands beside a kustomization is not whole until it has been built.
    let is_whole = |folder: &str| !KUSTOMIZATIONS.iter().any(|name| tree.has(&format!("{folder}/{name}")));
    let files =
        tree.manifests.iter().filter(|file| is_shipped(&file.path) && is_whole(folder_of(&file.path)));
    let anchor = files.clone().find(|file| file.objects.iter().any(grants_rights))?;
    let is_needed = |object: &Value| {
        let endings =
            ["Namespace", "ServiceAccount", "Role", "RoleBinding", "WebhookConfiguration", "Service"];
        let is_built_in = !object.api_version().contains('.') || object.api_version().contains(".k8s.io/");
        is_workload(object) || is_built_in && endings.iter().any(|ending| object.kind().ends_with(ending))
    };
    let beside = files.filter(|file| folder_of(&file.path) == folder_of(&anchor.path));
    Some(beside.filter(|file| file.objects.iter().any(is_needed)).map(Source::of).collect())
}

/// The first Helm chart that deploys something with rights, with its default values.
async fn charted(tree: &Tree, announce: impl Fn(&str), doubts: &mut Vec<String>) -> Option<Vec<Source>> {
    for chart in tree.named(&["Chart.yaml"]).filter(|path| is_shipped(path)).map(folder_of) {
        let command =
            words(["helm", "template", "operator", &format!("./{chart}"), "--include-crds", "--skip-tests"]);
        let mut rendered = Source::printed(tree, command.clone()).await;
        if rendered.as_ref().is_err_and(|error| error.0.contains("missing in charts/ directory")) {
            announce(&format!("Fetching the dependencies of the chart {chart}"));
            // `helm template --dependency-update` would print its progress among the manifests.
            let update = words(["helm", "dependency", "update", &format!("./{chart}")]);
            rendered = match objects::build(&update, &tree.folder).await {
                Ok(()) => Source::printed(tree, command).await,
                Err(error) => Err(error.into()),
            };
        }
        match rendered {
            Ok(source) if source.deploys_something_with_rights() => return Some(vec![source]),
            Ok(_) => {}
            Err(error) => doubts.push(format!(
                "The chart {chart} is left out, since it does not render: {}",
                error.last_line()
            )),
        }
    }
    None
}
