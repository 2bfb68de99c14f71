//! A scenario: what a user does, to which controllers, and what must hold.

mod afresh;
mod deployment;
mod diagnosis;
mod fields;
mod format;
mod load;
pub(crate) mod manifests;
mod program;
mod real;
pub(crate) mod rules;
mod schema;
mod secrets;
mod serving;
pub(crate) mod sources;
mod step_fault;
pub(crate) mod superseded;
pub mod template;
mod times;
mod typed;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use shakedown_cluster::{PodRule, RealCluster, ServingCertificate};
use shakedown_objects::{Kubernetes, Value};

use crate::model::error::Place;
use crate::model::target::Target;
use crate::model::violation::Point;
use format::Network;
pub(crate) use format::{Acceptance, Injection};
pub use load::pod_rules;
pub(crate) use program::{Program, SHOWN_LINES};
pub(crate) use real::out_of_reach;
use rules::Rule;
pub(crate) use schema::schema;
pub(crate) use serving::client_configs;
use serving::{Name, Served};
use sources::Source;
pub(crate) use step_fault::{Ending, SickPod, StepFault, webhook_delay};
use times::Times;

/// What a scenario can turn off. The faults and the checks know their own names, so the loader is told them.
pub(crate) struct Switches {
    pub faults: Vec<String>,
    pub checks: Vec<String>,
}

/// A scenario that has been read and checked, with its files loaded and its rules compiled.
#[derive(Clone)]
pub struct Scenario {
    pub name: String,
    pub(crate) place: Place,
    /// Where commands run, and what paths are relative to.
    pub(crate) folder: PathBuf,
    pub(crate) build: Option<Program>,
    pub kubernetes: Kubernetes,
    pub(crate) is_dual_stack: bool,
    network: Network,
    /// Empty until the scenario is prepared, as are the objects of `apply` steps.
    pub(crate) setup: Vec<Manifest>,
    /// Where those objects come from. One with the position of a step is for that step, and any other for `setup`.
    pub(crate) sources: Vec<(Option<usize>, Source)>,
    pub(crate) controllers: Vec<Controller>,
    /// For the webhooks that they serve, if any.
    pub(crate) certificate: Option<ServingCertificate>,
    pub(crate) helpers: Vec<Helper>,
    pub(crate) has_cert_manager: bool,
    pub(crate) pods: Vec<PodSetup>,
    pub(crate) steps: Vec<Step>,
    pub(crate) always: Vec<Arc<Rule>>,
    pub(crate) eventually: Vec<Arc<Rule>>,
    pub(crate) ignore: Vec<(String, Place)>,
    /// The keys of the faults and the names of the checks that it turns off.
    pub(crate) turned_off: BTreeSet<String>,
    pub(crate) accepted: Vec<Acceptance>,
    /// Stands for the text of its file.
    digest: String,
    /// By the machine's clock.
    pub(crate) timeout: Duration,
    pub(crate) times: Times,
    /// `None` for the embedded one. See [`Scenario::on`].
    pub(crate) cluster: Option<RealCluster>,
}

#[derive(Clone)]
pub(crate) struct Controller {
    pub name: String,
    pub program: Program,
    pub replicas: usize,
    pub service_account: Option<Name>,
    /// A URL whose `${NAME}`s have yet to be filled in.
    pub ready: Option<String>,
    pub serves: Vec<Served>,
    deployment_name: Option<Name>,
    /// The manifest by which it would run in production. It is known once the scenario is prepared.
    pub deployment: Option<Value>,
}

#[derive(Clone)]
pub(crate) struct Helper {
    pub name: String,
    pub program: Program,
    pub ready: Option<String>,
    pub hosts: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct PodSetup {
    /// Each run fills in its program from the one here.
    pub rule: PodRule,
    pub program: Option<Program>,
    pub place: Place,
}

impl PodSetup {
    pub fn answers(&self) -> bool {
        self.program.is_some() || !self.rule.http.is_empty()
    }

    fn key_that_needs_a_network(&self) -> Option<&'static str> {
        let runs = self.rule.exec.iter().any(|exec| exec.run.is_some());
        let keys = [("command", self.program.is_some()), ("http", !self.rule.http.is_empty()), ("run", runs)];
        keys.into_iter().find_map(|(key, is_there)| is_there.then_some(key))
    }
}

#[derive(Clone)]
pub(crate) struct Manifest {
    pub object: Value,
    pub place: Place,
}

#[derive(Clone)]
pub(crate) struct Step {
    /// Its position in the scenario, from 1.
    pub number: usize,
    pub action: Action,
    /// A baseline run expects it to be refused.
    pub refused: bool,
    pub place: Place,
}

#[derive(Clone)]
pub(crate) enum Action {
    Apply(Vec<Manifest>),
    Patch { target: Target, merge: Value },
    Delete(Target),
    Run(Program),
    Inject(Injection),
    Fault(StepFault),
    Wait(Arc<Rule>),
    Sleep(Duration),
}

impl Step {
    pub fn acts(&self) -> bool {
        !matches!(self.action, Action::Wait(_) | Action::Sleep(_))
    }

    pub fn awaited(&self) -> Option<&Arc<Rule>> {
        if let Action::Wait(rule) = &self.action { Some(rule) } else { None }
    }
}

impl Scenario {
    pub fn file(&self) -> &std::path::Path {
        &self.place.file
    }

    /// Its path from the top of its repository, which tells it from a namesake that another CI job runs.
    pub fn file_in_repository(&self) -> PathBuf {
        let within = |file: PathBuf| {
            let top = file.ancestors().find(|folder| folder.join(".git").exists())?;
            Some(file.strip_prefix(top).ok()?.to_owned())
        };
        self.file().canonicalize().ok().and_then(within).unwrap_or_else(|| self.file().to_owned())
    }

    /// It differs if the runs could: with other text, or on another version.
    pub(crate) fn fingerprint(&self) -> String {
        format!("{} {}", self.digest, self.kubernetes)
    }

    /// The same scenario without virtual time, as a debugger needs it. Its pods take no time.
    pub fn on_the_real_clock(mut self) -> Scenario {
        (self.times.is_virtual, self.times.has_slow_pods) = (false, false);
        self
    }

    /// The first step after this one that acts, if it could go early. None overtakes a `sleep`.
    pub(crate) fn action_after(&self, number: usize) -> Option<&Step> {
        self.steps
            .iter()
            .find(|step| step.number > number && step.awaited().is_none())
            .filter(|step| step.acts())
    }

    /// A short `sleep` says when the next step is to come, whatever the controllers are in the middle of.
    pub(crate) fn is_timed(&self, point: Point) -> bool {
        let Point::BeforeStep(number) = point else { return false };
        let previous = self.steps.iter().rfind(|step| step.number < number);
        previous
            .is_some_and(|step| matches!(step.action, Action::Sleep(length) if length < self.times.settled()))
    }

    /// Whether a fault that a step has asked for still stands there.
    pub(crate) fn has_a_fault_at(&self, point: Point) -> bool {
        let earlier = self.steps.iter().filter(|step| Point::BeforeStep(step.number) < point);
        let mut faults =
            earlier.filter_map(|step| if let Action::Fault(it) = &step.action { Some(it) } else { None });
        faults.next_back().is_some_and(|last| !matches!(last, StepFault::Over))
    }

    pub(crate) fn point_after(&self, number: usize) -> Point {
        self.points().find(|point| *point > Point::BeforeStep(number)).unwrap_or(Point::End)
    }

    /// Whether the cluster has its time, and no fault of a step's, at the point of rest that follows a step.
    pub(crate) fn rests_freely_after(&self, number: usize) -> bool {
        let next = self.point_after(number);
        !self.is_timed(next) && !self.has_a_fault_at(next)
    }

    pub fn has_build(&self) -> bool {
        self.build.is_some()
    }

    /// Gives the objects of a source to its step, or to the setup.
    pub(crate) fn take_manifests(&mut self, step: Option<usize>, manifests: Vec<Manifest>) {
        match step {
            Some(position) => self.steps[position].action = Action::Apply(manifests),
            None => self.setup.extend(manifests),
        }
    }

    pub(crate) fn is_isolated(&self) -> bool {
        self.network == Network::Private
    }

    fn key_that_needs_a_network(&self) -> Option<(&'static str, &Place)> {
        let of_pods = self.pods.iter().find_map(|it| Some((it.key_that_needs_a_network()?, &it.place)));
        let deployed = self.controllers.iter().find(|it| it.deployment_name.is_some());
        of_pods
            .or(self.helpers.first().map(|helper| ("helpers", &helper.program.place)))
            .or(deployed.map(|controller| ("deployment", &controller.program.place)))
    }

    pub(crate) fn runs_programs_in_pods(&self) -> bool {
        self.pods.iter().any(|setup| setup.program.is_some())
    }

    /// Whether something can listen at that pod's address.
    pub(crate) fn answers_for(&self, pod: &Value) -> bool {
        self.pods.iter().any(|setup| setup.answers() && setup.rule.matches(pod.labels()))
    }

    pub(crate) fn runs_would_clash(&self) -> bool {
        let mut served = self.controllers.iter().flat_map(|controller| &controller.serves);
        served.any(Served::has_fixed_port) && !self.is_isolated() || self.cluster.is_some()
    }

    /// Where runs are compared: before each step that acts, and at the end.
    pub(crate) fn points(&self) -> impl Iterator<Item = Point> {
        let acting = self.steps.iter().filter(|step| step.acts());
        acting.map(|step| Point::BeforeStep(step.number)).chain([Point::End])
    }

    pub(crate) fn tests(&self, actor: &str) -> bool {
        self.controllers.iter().any(|controller| controller.name == actor)
    }

    /// Takes the key of a fault, or the name of a check.
    pub(crate) fn allows(&self, switch: &str) -> bool {
        !self.turned_off.contains(switch)
    }

    /// Takes the id of a finding.
    pub(crate) fn accepts(&self, id: &str) -> bool {
        self.accepted.iter().any(|acceptance| acceptance.id == id)
    }

    pub(crate) fn rules(&self) -> impl Iterator<Item = &Arc<Rule>> {
        self.steps.iter().filter_map(Step::awaited).chain(&self.always).chain(&self.eventually)
    }
}
