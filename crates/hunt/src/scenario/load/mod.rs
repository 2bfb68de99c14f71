//! Reads a scenario file. Every mistake names its line.

mod pods;
mod reader;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use shakedown_cluster::{CERT_MANAGER, MANAGER, chosen_version, controller_names};
use shakedown_objects::Value;
use shakedown_objects::route::Verb;

use super::rules::Rule;
use super::serving::{Name, Served};
use super::sources::{Origin, Source};
use super::times::{Times, Written};
use super::{Action, Controller, Helper, Network, Scenario, Step, Switches, format, manifests, typed};
use crate::model::error::{Error, Place, Result, suggestion};
use crate::model::target::{DEFAULT_NAMESPACE, Target};
use crate::model::text::{digest, parse_duration};
use crate::model::{THIRD_PARTY, USER};
pub use pods::pod_rules;
use reader::{Reader, each};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// Programs count nanoseconds in 64 bits, which last for a few centuries.
const MOST_HOURS: u64 = 87_600;
/// Each is a process in each of many runs.
const MAX_REPLICAS: usize = 16;

impl Scenario {
    /// `path` is where the text is taken to be. Nothing need be there.
    pub(crate) fn parse(text: Vec<u8>, path: &Path, switches: &Switches) -> Result<Scenario> {
        let place = Place::file(path);
        let mut documents = manifests::documents(text, &place)?.into_iter();
        let document = documents.next().ok_or_else(|| place.at(1).mistake("the scenario is empty"))?;
        if let Some(second) = documents.next() {
            return Err(place.at(second.lines.of("")).mistake("a scenario file holds one document"));
        }
        if let Some((key, line)) = document.duplicates.first() {
            return Err(place.at(*line).mistake(format_args!("the key `{key}` is given twice")));
        }
        Reader { folder: path.parent().unwrap_or(path).to_owned(), place, document }.scenario(switches)
    }
}

impl Reader {
    fn scenario(&self, switches: &Switches) -> Result<Scenario> {
        let file = self.parse()?;
        let timeout = self.duration("timeout", &file.timeout)?.unwrap_or(DEFAULT_TIMEOUT);
        let mut steps = each("steps", &file.steps, |path, step| self.step(path, step, &file.controllers))?;
        steps.iter_mut().zip(1..).for_each(|(step, number)| step.number = number);
        let stem = || self.place.file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mut scenario = Scenario {
            name: file.name.clone().unwrap_or_else(stem),
            place: self.place.clone(),
            folder: std::path::absolute(self.folder.join("."))
                .map_err(Error::machine("find the scenario's folder"))?,
            build: file.build.as_ref().map(|command| self.program("build", command)).transpose()?,
            kubernetes: chosen_version(None).map_err(Error::Machine)?.or(file.kubernetes).unwrap_or_default(),
            is_dual_stack: file.dual_stack,
            network: file.network,
            setup: Vec::new(),
            sources: self.sources(&file)?,
            controllers: self.controllers(&file.controllers, file.network)?,
            certificate: None,
            helpers: self.helpers(&file)?,
            has_cert_manager: file.cert_manager,
            pods: each("pods", &file.pods, |path, rule| self.pod_rule(path, rule))?,
            steps,
            always: each("always", &file.always, |path, rule| self.rule(path, rule, true))?,
            eventually: each("eventually", &file.eventually, |path, rule| self.rule(path, rule, false))?,
            ignore: each("ignore", &file.ignore, |path, entry| Ok((entry.clone(), self.at(path))))?,
            turned_off: &self.turned_off("checks", &file.checks, &switches.checks)?
                | &self.turned_off("disturbances", &file.disturbances, &switches.faults)?,
            accepted: each("accept", &file.accept, |path, entry| match entry.reason.trim() {
                "" => Err(self
                    .at(path)
                    .mistake("a finding is accepted with a reason, for those who read the report")),
                _ => Ok(entry.clone()),
            })?,
            digest: digest(&self.document.value.to_string()),
            timeout,
            times: Times::of(Written {
                settle: self.duration("settle", &file.settle)?.unwrap_or_default(),
                patience: self.duration("patience", &file.patience)?.unwrap_or(timeout),
                backoff: self.duration("backoff", &file.backoff)?.unwrap_or_default(),
                horizon: self.span("horizon", &file.horizon)?,
            }),
            cluster: None,
        };
        number_namesakes(scenario.always.iter_mut().chain(&mut scenario.eventually));
        scenario.rules().try_for_each(|rule| check_counts(rule, &file.controllers))?;
        if let Some((key, place)) = scenario.key_that_needs_a_network().filter(|_| !scenario.is_isolated()) {
            return Err(
                place.mistake(format_args!("`{key}` needs `network: private` at the top of the scenario"))
            );
        }
        if scenario.runs_programs_in_pods() {
            scenario.times.keep_heartbeats();
        }
        Ok(scenario)
    }

    fn turned_off(
        &self,
        key: &str,
        written: &BTreeMap<String, bool>,
        known: &[String],
    ) -> Result<BTreeSet<String>> {
        let known = &Vec::from_iter(known.iter().map(String::as_str));
        if let Some(name) = written.keys().find(|name| !known.contains(&name.as_str())) {
            return Err(self.at(&format!("{key}.{name}")).mistake(typed::unknown_key(name, known)));
        }
        Ok(written.iter().filter(|(_, is_on)| !**is_on).map(|(name, _)| name.clone()).collect())
    }

    fn parse(&self) -> Result<format::File> {
        let version = &self.document.value["version"];
        if version.as_int().is_some_and(|version| version != format::VERSION) {
            let cause =
                format!("version {version} is not known; this shakedown reads version {}", format::VERSION);
            return Err(self.at("version").mistake(cause));
        }
        self.typed("", &self.document.value)
    }

    fn controllers(&self, written: &[format::Controller], network: Network) -> Result<Vec<Controller>> {
        if written.is_empty() {
            return Err(self.at("controllers").mistake("a scenario needs at least one controller"));
        }
        let mut taken =
            Vec::from_iter(controller_names().chain([USER, THIRD_PARTY, MANAGER]).map(String::from));
        each("controllers", written, |path, controller| {
            let name = &controller.name;
            if name.is_empty() || taken.contains(name) {
                return Err(self
                    .at(path)
                    .mistake(format_args!("a controller needs a name of its own, and `{name}` is not")));
            }
            taken.push(name.clone());
            self.controller(path, controller, network)
        })
    }

    fn helpers(&self, file: &format::File) -> Result<Vec<Helper>> {
        let controllers = file.controllers.iter().map(|controller| controller.name.as_str());
        let built_in = Vec::from_iter(controller_names().chain([USER, THIRD_PARTY, MANAGER, ""]));
        let mut taken = Vec::from_iter(controllers.chain(built_in).map(String::from));
        each("helpers", &file.helpers, |path, format::Helper { name, command, env, ready, hosts }| {
            if taken.contains(name) {
                return Err(self
                    .at(path)
                    .mistake(format_args!("a helper needs a name of its own, and `{name}` is not")));
            }
            taken.push(name.clone());
            let program = self.program_with(path, command, env)?;
            Ok(Helper { name: name.clone(), program, ready: ready.clone(), hosts: hosts.clone() })
        })
    }

    fn controller(&self, path: &str, written: &format::Controller, network: Network) -> Result<Controller> {
        let format::Controller { name, command, env, replicas, service_account, ready, serves, deployment } =
            written;
        let (replicas, key) = (replicas.unwrap_or(1), |key: &str| format!("{path}.{key}"));
        if !(1..=MAX_REPLICAS).contains(&replicas) {
            let cause = format!("`replicas` is from 1 to {MAX_REPLICAS}, and {replicas} is not");
            return Err(self.at(&key("replicas")).mistake(cause));
        }
        let serves = each(&key("serves"), serves, |path, format::Served { service, port }| {
            let served = Served {
                service: self.name(path, service)?,
                port: self.word(&format!("{path}.port"), port)?,
            };
            if replicas > 1 && served.has_fixed_port() && network == Network::Shared {
                let cause =
                    "replicas cannot share a port; write `${PORT_WEBHOOK}` for it, or say `network: private`";
                return Err(self.at(path).mistake(cause));
            }
            Ok(served)
        })?;
        Ok(Controller {
            name: name.clone(),
            program: self.program_with(path, command, env)?,
            replicas,
            service_account: service_account
                .as_ref()
                .map(|name| self.name(&key("serviceAccount"), name))
                .transpose()?,
            ready: ready.clone(),
            serves,
            deployment_name: deployment
                .as_ref()
                .map(|name| self.name(&key("deployment"), name))
                .transpose()?,
            deployment: None,
        })
    }

    fn name(&self, path: &str, text: &str) -> Result<Name> {
        match text.split_once('/').unwrap_or((DEFAULT_NAMESPACE, text)) {
            (namespace, name) if !namespace.is_empty() && !name.is_empty() && !name.contains('/') => {
                Ok((namespace.to_owned(), name.to_owned()))
            }
            _ => Err(self.at(path).mistake(format_args!("`{text}` is not name or namespace/name"))),
        }
    }

    fn step(&self, path: &str, step: &format::Step, controllers: &[format::Controller]) -> Result<Step> {
        let format::Step { apply, patch, merge, delete, run, inject, fault, wait, sleep, refused } = step;
        let (place, key) = (self.at(path), |key: &str| format!("{path}.{key}"));
        if patch.is_some() != merge.as_ref().is_some_and(|merge| merge.as_map().is_some()) {
            return Err(
                place.mistake("`patch` names an object, and `merge` beside it gives the changes, as a map")
            );
        }
        let mut actions = Vec::new();
        if apply.is_some() {
            actions.push(Action::Apply(Vec::new()));
        }
        if let Some((target, merge)) = patch.as_ref().zip(merge.clone()) {
            actions.push(Action::Patch { target: self.target(&key("patch"), target)?, merge });
        }
        if let Some(target) = delete {
            actions.push(Action::Delete(self.target(&key("delete"), target)?));
        }
        if let Some(command) = run {
            actions.push(Action::Run(self.program(&key("run"), command)?));
        }
        if let Some(injection) = inject {
            check_injection(injection, controllers).map_err(|cause| place.mistake(cause))?;
            actions.push(Action::Inject(injection.clone()));
        }
        if let Some(fault) = fault {
            let names = Vec::from_iter(controllers.iter().map(|controller| controller.name.as_str()));
            fault.check(&names).map_err(|cause| self.at(&key("fault")).mistake(cause))?;
            actions.push(Action::Fault(fault.clone()));
        }
        if let Some(rule) = wait {
            let source = self.word(&key("wait"), rule)?;
            actions.push(Action::Wait(Arc::new(Rule::compile(None, None, &source, self.at(&key("wait")))?)));
        }
        actions.extend(self.span(&key("sleep"), sleep)?.map(Action::Sleep));
        let Ok([action]) = <[Action; 1]>::try_from(actions) else {
            return Err(place.mistake(
                "a step has exactly one of `apply`, `patch`, `delete`, `run`, `inject`, `fault`, `wait` and `sleep`",
            ));
        };
        if *refused
            && matches!(action, Action::Inject(_) | Action::Fault(_) | Action::Wait(_) | Action::Sleep(_))
        {
            return Err(place.mistake("a step of this sort cannot be refused"));
        }
        Ok(Step { number: 0, action, refused: *refused, place })
    }

    fn target(&self, path: &str, text: &str) -> Result<Target> {
        let parts: Vec<&str> = text.split('/').collect();
        match text.split_once('/') {
            Some((kind, name)) if parts.len() <= 3 && !parts.contains(&"") => Ok(Target::new(kind, name)),
            _ => Err(self.at(path).mistake(format_args!("`{text}` is not Kind/name or Kind/namespace/name"))),
        }
    }

    fn sources(&self, file: &format::File) -> Result<Vec<(Option<usize>, Source)>> {
        let mut sources = each("setup", &file.setup, |path, entry| Ok((None, self.source(path, entry)?)))?;
        for (position, step) in file.steps.iter().enumerate() {
            if let Some(entry) = &step.apply {
                sources.push((Some(position), self.source(&format!("steps[{position}].apply"), entry)?));
            }
        }
        Ok(sources)
    }

    fn source(&self, path: &str, entry: &Value) -> Result<Source> {
        let place = self.at(path);
        let at_path = |name: &str| Origin::at(self.folder.join(name), &place);
        let selects = entry["kind"].is_null() && ["from", "skip"].iter().any(|key| entry.get(key).is_some());
        let (origin, skip) = if selects {
            let format::Selection { from, skip } = self.typed(path, entry)?;
            let origin = match (from.as_str(), from.as_list()) {
                (Some(name), _) => at_path(name)?,
                (_, Some(words)) => Origin::Command(self.program(&format!("{path}.from"), words)?),
                _ => return Err(place.mistake("`from` is a path, or a command as a list of words")),
            };
            (origin, skip)
        } else if let Some(name) = entry.as_str() {
            (at_path(name)?, Vec::new())
        } else {
            (Origin::Written(manifests::unpack(entry, place.clone())?), Vec::new())
        };
        Ok(Source { origin, skip, place })
    }

    fn rule(&self, path: &str, rule: &format::Rule, after_every_change: bool) -> Result<Arc<Rule>> {
        let (source_path, each) =
            (format!("{path}.rule"), rule.each.clone().map(|kind| (kind, self.at(&format!("{path}.each")))));
        let rule = Rule::compile(
            rule.name.clone(),
            each,
            &self.word(&source_path, &rule.rule)?,
            self.at(&source_path),
        )?;
        if rule.is_transition() && !after_every_change {
            return Err(rule.place.mistake("only an `always` rule can use `oldSelf`"));
        }
        Ok(Arc::new(rule))
    }

    /// A stretch of virtual time.
    fn span(&self, path: &str, value: &Option<Value>) -> Result<Option<Duration>> {
        let span = self.duration(path, value)?;
        match span.is_some_and(|span| span > Duration::from_hours(MOST_HOURS)) {
            true => Err(self
                .at(path)
                .mistake(format_args!("{path} is at most {MOST_HOURS}h, which is ten years"))),
            false => Ok(span),
        }
    }

    fn duration(&self, path: &str, value: &Option<Value>) -> Result<Option<Duration>> {
        let read = |value: &Value| {
            parse_duration(&self.word(path, value)?).map_err(|cause| self.at(path).mistake(cause))
        };
        value.as_ref().map(read).transpose()
    }
}

/// A finding goes by the name of its rule.
fn number_namesakes<'a>(rules: impl Iterator<Item = &'a mut Arc<Rule>>) {
    let mut counts = BTreeMap::new();
    for rule in rules.filter_map(Arc::get_mut) {
        let count = counts.entry(rule.name.clone()).or_insert(0);
        *count += 1;
        if *count > 1 {
            rule.name += &format!(" ({count})");
        }
    }
}

fn check_actor(actor: &str, controllers: &[format::Controller]) -> Result<(), String> {
    let mut actors: Vec<&str> = controllers.iter().map(|controller| controller.name.as_str()).collect();
    actors.extend(Vec::from_iter(controller_names().chain([USER, MANAGER, CERT_MANAGER])));
    match actors.contains(&actor) {
        true => Ok(()),
        false => Err(format!("there is no actor `{actor}`{}", suggestion(actor, actors).unwrap_or_default())),
    }
}

/// A count of requests that nobody can make is always 0.
fn check_counts(rule: &Rule, controllers: &[format::Controller]) -> Result<()> {
    for [actor, verb, _] in rule.counted() {
        actor
            .map(|actor| check_actor(actor, controllers))
            .transpose()
            .map_err(|cause| rule.place.mistake(cause))?;
        let verbs = Verb::ALL.map(Verb::as_str);
        if let Some(verb) = verb.filter(|verb| !verbs.contains(verb)) {
            return Err(rule
                .place
                .mistake(format_args!("there is no verb `{verb}`; the verbs are {}", verbs.join(", "))));
        }
    }
    Ok(())
}

fn check_injection(injection: &format::Injection, controllers: &[format::Controller]) -> Result<(), String> {
    let format::Injection { actor, error, .. } = injection;
    check_actor(actor, controllers)?;
    if !(400..600).contains(error) {
        return Err(format!("`error` is an HTTP status from 400 to 599, and {error} is not"));
    }
    Ok(())
}
