//! Getting the operator to start. Each remedy answers something that it has said or asked for.

use std::sync::LazyLock;

use regex::Regex;
use shakedown_hunt::Rehearsed;
use shakedown_objects::{Value, list, object, split_api_version};

use super::Stage;
use super::needs::{LACKS_A_RIGHT, UNKNOWN_NAMESPACE};
use crate::install::is_definition;
use crate::operator::Operator;
use crate::program::Program;
use crate::server::written_kind;
use crate::tree::file_name;

const MOST_REMEDIES: usize = 12;
/// A program that gives up says why at the end, or just before its usage or its stack.
const LINES_READ: (usize, usize) = (5, 40);

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

static UNKNOWN_FLAG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)(?:not defined|unknown flag|unknown option|unrecognized \w+|unexpected argument):? ['"]?-+([\w.-]+)"#,
    )
});
/// As clap, argparse, cobra and urfave/cli say it. The lines are joined, since clap names the flag on the next.
static REQUIRED_FLAG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?:arguments (?:were not provided|are required):[\s|]+(?:-\w/)?--|[Rr]equired flag(?:\(s\)|s)? \\?")([\w.-]+)"#,
    )
});
static UNKNOWN_KIND: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"no matches for kind \\?"(\w+)\\?" in version \\?"([\w.-]+/\w+)"#));
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?:[A-Z][A-Z0-9]+(?:_[A-Z0-9]+)+|NAMESPACE)\b"));
static IS_MISSING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?i)must be|please (set|export)|not set|unset|not defined|not found|not present|required|missing|empty|KeyError",
    )
});

/// All that may tell why a run with no steps is not well.
fn grievances(run: &Rehearsed) -> Vec<String> {
    let (first, last) = LINES_READ;
    let (output, complaints) = (&run.output, run.rests.iter().flat_map(|rest| rest.complaints.values()));
    let said = output.iter().take(first).chain(&output[output.len().saturating_sub(last)..]);
    let failure = run.failure.iter().flat_map(|failure| failure.lines().map(str::to_owned));
    failure.chain(said.filter(|_| run.failure.is_some()).chain(complaints).cloned()).collect()
}

impl Stage<'_> {
    /// Fails with what keeps the operator from running.
    pub async fn start(&mut self) -> Result<(), String> {
        (self.announce)("Starting the operator");
        let mut first_failure = None;
        for _ in 0..MOST_REMEDIES {
            self.idle = self.play(None).await;
            let grievances = grievances(&self.idle);
            let is_no_operator = self.idle.failure.is_some() || self.idle.watched.is_empty();
            if let Some(remedy) = self.remedy(&grievances).await {
                (self.announce)(&remedy);
                self.operator.doubts.push(remedy);
            } else if is_no_operator && let Some(rival) = self.operator.program.rivals.pop() {
                first_failure.get_or_insert((self.operator.program.clone(), self.idle.failure.clone()));
                self.try_a_rival(rival).await;
            } else {
                break;
            }
        }
        let Some(failure) = self.idle.failure.clone() else { return Ok(()) };
        let Some((program, first)) = first_failure else { return Err(failure) };
        self.operator.program = program;
        Err(first.unwrap_or(failure))
    }

    async fn try_a_rival(&mut self, mut rival: Program) {
        (self.announce)(&format!("That does not run as an operator, so trying {}", rival.origin));
        if rival.build.is_empty()
            || shakedown_hunt::objects::build(&rival.build, &self.tree.folder).await.is_ok()
        {
            rival.rivals = std::mem::take(&mut self.operator.program.rivals);
            self.operator.program = rival;
        }
    }

    /// Changes one thing, and says what.
    async fn remedy(&mut self, said: &[String]) -> Option<String> {
        if said.is_empty() {
            return None;
        }
        let mut remedy = self
            .drop_a_flag(said)
            .or_else(|| self.add_a_flag(said))
            .or_else(|| self.mount_its_volumes(said))
            .or_else(|| self.replace_a_file(said))
            .or_else(|| self.set_a_variable(said))
            .or_else(|| self.make_a_namespace(said));
        if remedy.is_none() {
            remedy = self.define_a_kind(said).await;
        }
        if remedy.is_none() {
            remedy = self.provide_an_object(said).await;
        }
        remedy.or_else(|| self.do_without_a_port()).or_else(|| self.give_all_rights(said))
    }

    fn drop_a_flag(&mut self, said: &[String]) -> Option<String> {
        let (args, flag) =
            (&mut self.operator.manager.args, said.iter().find_map(|it| UNKNOWN_FLAG.captures(it))?);
        let position =
            args.iter().position(|arg| arg.trim_start_matches('-').split('=').next() == Some(&flag[1]))?;
        let has_a_value =
            !args[position].contains('=') && args.get(position + 1).is_some_and(|it| !it.starts_with('-'));
        let dropped = Vec::from_iter(args.drain(position..=position + usize::from(has_a_value))).join(" ");
        Some(format!("The operator does not know its Deployment's `{dropped}`, so that is left out."))
    }

    fn add_a_flag(&mut self, said: &[String]) -> Option<String> {
        let name = REQUIRED_FLAG.captures(&said.join(" "))?[1].to_owned();
        let flag = format!("--{name}={}", self.guess(&name.to_uppercase().replace('-', "_")));
        let args = Some(&mut self.operator.manager.args).filter(|args| !args.contains(&flag))?;
        args.push(flag.clone());
        Some(format!("The operator asks for --{name}, so it gets `{flag}`. Check it."))
    }

    fn mount_its_volumes(&mut self, said: &[String]) -> Option<String> {
        let Operator { manager, install, .. } = &mut self.operator;
        let is_missed =
            |path: &&String| said.iter().any(|line| line.contains(*path) && is_about_a_file(line));
        let path = manager.filled_paths.iter().find(is_missed)?;
        let told =
            format!("The operator reads {path}, so its Deployment stays in the setup and mounts that.");
        manager.keep_the_deployment(install).then_some(told)
    }

    /// One that the image or an init container would bring.
    fn replace_a_file(&mut self, said: &[String]) -> Option<String> {
        let manager = &mut self.operator.manager;
        let path_in = |word: &str| {
            let path = word.rsplit('=').next().unwrap_or(word);
            let within = path.strip_prefix("${RUN_DIR}").unwrap_or(path);
            let is_missed = |line: &String| line.contains(within) && is_about_a_file(line);
            (within.len() > 1 && within.starts_with('/') && said.iter().any(is_missed))
                .then(|| path.to_owned())
        };
        let words = manager.args.iter().chain(manager.env.iter().map(|(_, value)| value));
        let path = words.filter_map(|word| path_in(word)).next()?;
        if let Some(own) = self.tree.named(&[file_name(&path)]).next().map(str::to_owned) {
            let words = manager.args.iter_mut().chain(manager.env.iter_mut().map(|(_, value)| value));
            words.for_each(|word| *word = word.replace(&path, &own));
            return Some(format!("The operator reads {path}, so it is given the project's {own}."));
        }
        manager.env.retain(|(_, value)| *value != path);
        if let Some(position) = manager.args.iter().position(|arg| arg.ends_with(&path)) {
            let has_a_flag_before = position > 0 && manager.args[position] == path;
            manager.args.drain(position - usize::from(has_a_flag_before)..=position);
        }
        let name = file_name(&path);
        Some(format!(
            "The project has no file {name}, so the setting that names it is left out. Put it back if you have one."
        ))
    }

    fn set_a_variable(&mut self, said: &[String]) -> Option<String> {
        let env = &self.operator.manager.env;
        let names =
            said.iter().filter(|line| IS_MISSING.is_match(line)).flat_map(|line| VARIABLE.find_iter(line));
        let is_new =
            |name: &&str| !name.starts_with("KUBERNETES_") && env.iter().all(|(known, _)| known != name);
        let name =
            names.map(|it| it.as_str()).find(is_new).filter(|_| self.idle.failure.is_some())?.to_owned();
        let value = self.guess(&name);
        let told = format!("The operator asks for {name}, so that is set to `{value}`. Check it.");
        self.operator.manager.env.push((name, value.to_owned()));
        Some(told)
    }

    /// A value for a setting, by its name in upper case.
    fn guess(&self, name: &str) -> &str {
        match () {
            () if name.contains("NAMESPACE") => self.operator.namespace(),
            () if name.contains("IMAGE") => "example.com/sample:1",
            () if name.ends_with("POD_NAME") => "operator-${REPLICA}",
            () if name.ends_with("PORT") => "8090",
            () => "sample",
        }
    }

    fn make_a_namespace(&mut self, said: &[String]) -> Option<String> {
        let name = said.iter().find_map(|line| UNKNOWN_NAMESPACE.captures(line))?[1].to_owned();
        let told = format!("The operator writes to the namespace {name}, so the setup makes that.");
        self.operator.install.namespaces.insert(name).then_some(told)
    }

    /// Another project's, which the operator watches.
    async fn define_a_kind(&mut self, said: &[String]) -> Option<String> {
        let found = said.iter().flat_map(|line| UNKNOWN_KIND.captures_iter(line)).next()?;
        let (kind, (group, version)) = (&found[1], split_api_version(&found[2]));
        if group == "cert-manager.io" && !std::mem::replace(&mut self.operator.needs_cert_manager, true) {
            return Some("The operator needs cert-manager, so the scenario has its stand-in.".to_owned());
        }
        let is_meant = |it: &&Value| {
            is_definition(it) && it.at("spec.group") == group && it.at("spec.names.kind") == kind
        };
        if self.operator.needs.iter().any(|it| is_meant(&it))
            || !group.contains('.')
            || self.server.serves(&found[2])
        {
            return None;
        }
        let own = self.tree.manifests.iter().find(|file| file.objects.iter().any(|it| is_meant(&it)));
        if let Some(file) = own.filter(|file| !self.operator.install.has_source(&file.path)) {
            self.operator.install.add(file);
            return Some(format!("The operator watches {kind}, so the setup has {}.", file.path));
        }
        let definition = stand_in(kind, group, version);
        self.server.apply(&definition).await.ok()?;
        self.operator.needs.push(definition);
        Some(format!("The operator watches {kind} of {group}, so the setup defines that with any fields."))
    }

    async fn provide_an_object(&mut self, said: &[String]) -> Option<String> {
        let is_named = |it: &&Value| said.iter().any(|line| line.contains(it.name()));
        let is_new = |it: &&Value| {
            self.operator.needs.iter().all(|own| (own.kind(), own.name()) != (it.kind(), it.name()))
        };
        let sought = self.idle.sought.iter().filter(is_named).find(is_new)?.clone();
        let object = self.object_for(&sought, &[]).await?;
        let told = format!(
            "The operator looks for {}/{}, so the setup has one.",
            written_kind(&object),
            object.name()
        );
        self.operator.needs.push(object);
        Some(told)
    }

    /// It may not open a port unless a flag says so.
    fn do_without_a_port(&mut self) -> Option<String> {
        self.idle.has_a_closed_port.then_some(())?;
        let Operator { manager, install, .. } = &mut self.operator;
        if let Some(url) = manager.ready.take() {
            return Some(format!(
                "The operator was not seen to answer at {url}, so the scenario does not wait for that."
            ));
        }
        std::mem::take(&mut manager.serves).first()?;
        for source in &mut install.sources {
            let configurations =
                source.objects.iter().filter(|it| it.kind().ends_with("WebhookConfiguration"));
            source.skip.extend(Vec::from_iter(configurations.map(written_kind)));
        }
        Some("The operator does not listen for its webhooks, so they are left out. It may need a flag for them.".to_owned())
    }

    fn give_all_rights(&mut self, said: &[String]) -> Option<String> {
        let refusal = said.iter().find(|line| line.contains(LACKS_A_RIGHT))?;
        let (namespace, name) = self.operator.manager.account.take()?;
        self.operator.manager.confined_to = None;
        Some(format!(
            "The operator runs as an administrator, since {namespace}/{name} lacks a right as it starts: {refusal}"
        ))
    }
}

fn is_about_a_file(line: &str) -> bool {
    ["no such file", "filenotfound", "nosuchfile", "enoent", "does not exist"]
        .iter()
        .any(|words| line.to_lowercase().contains(words))
}

fn stand_in(kind: &str, group: &str, version: &str) -> Value {
    let singular = kind.to_lowercase();
    let plural = match singular.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e']) => format!("{stem}ies"),
        _ => format!("{singular}{}", if singular.ends_with('s') { "es" } else { "s" }),
    };
    let schema = object! { "openAPIV3Schema" => object! { "type" => "object", "x-kubernetes-preserve-unknown-fields" => true } };
    let version = object! { "name" => version, "served" => true, "storage" => true, "schema" => schema };
    let names = object! { "kind" => kind, "plural" => &*plural };
    let mut metadata = object! { "name" => format!("{plural}.{group}") };
    if group.ends_with("k8s.io") {
        metadata["annotations"].set("api-approved.kubernetes.io", "unapproved, a stand-in");
    }
    object! {
        "apiVersion" => "apiextensions.k8s.io/v1",
        "kind" => "CustomResourceDefinition",
        "metadata" => metadata,
        "spec" => object! { "group" => group, "scope" => "Namespaced", "names" => names, "versions" => list![version] },
    }
}
