//! The programs of a run that are not under test: its helpers, and what runs in its pods.

use std::sync::Arc;
use std::time::{Duration, Instant};

use shakedown_pods::{Failure, Pods};
use shakedown_process::{Process, Transcript};

use super::annex::Loopback;
use super::cluster::Cluster;
use super::readiness::{Endpoint, POLL, Probe};
use super::sandbox::{SHOWN_LINES, Sandbox};
use super::transcripts::printed;
use super::vigil::TIMEOUTS_OF_THE_STARVED;
use crate::history::Printed;
use crate::model::error::{Error, Result};
use crate::model::target::Target;
use crate::model::text::duration_in_words;
use crate::model::world::label_of;
use crate::scenario::{Helper, Scenario};

pub(super) struct Neighbours<'a> {
    scenario: &'a Scenario,
    pods: Option<Arc<Pods>>,
    helpers: Vec<(&'a Helper, Process)>,
}

fn failure_of(Helper { name, program, .. }: &Helper, process: &Process, deed: &str) -> Error {
    program.place.failed(format_args!("the helper `{name}` {deed}"), process.last_lines(SHOWN_LINES))
}

impl<'a> Neighbours<'a> {
    /// Returns once each helper is ready, or else has nothing to do.
    pub async fn start(scenario: &'a Scenario, cluster: &Cluster, sandbox: &Sandbox<'_>) -> Result<Self> {
        let mut neighbours = Neighbours { scenario, pods: sandbox.pods.clone(), helpers: Vec::new() };
        for helper @ Helper { name, program, ready, .. } in &scenario.helpers {
            let endpoint = ready
                .as_ref()
                .map(|url| Endpoint::of(&sandbox.expand(url, program, 0)?, &program.place))
                .transpose()?;
            let has_a_url = endpoint.is_some();
            let process = sandbox.start(name, program, &sandbox.kubeconfig(&cluster.actor(name))?)?;
            let (probe, began) =
                (Probe::start(Loopback::default(), endpoint, Vec::new(), None), Instant::now());
            neighbours.helpers.push((helper, process));
            loop {
                tokio::time::sleep(POLL).await;
                sandbox.timekeeper.look();
                neighbours.check(false)?;
                let (_, process) = neighbours.helpers.last().expect("it has just been added");
                if probe.has_passed() && (has_a_url || process.is_idle()) {
                    break;
                }
                if began.elapsed()
                    >= scenario.timeout * if process.is_idle() { 1 } else { TIMEOUTS_OF_THE_STARVED }
                {
                    let deed = format!("did not become ready within {}", duration_in_words(scenario.timeout));
                    return Err(failure_of(helper, process, &deed));
                }
            }
        }
        Ok(neighbours)
    }

    pub fn are_idle(&self) -> bool {
        self.helpers.iter().all(|(_, process)| process.is_idle())
            && self.pods.as_ref().is_none_or(|pods| pods.are_idle())
    }

    /// Fails if one does not work. After a fault, a pod that keeps crashing may be the controller's doing.
    pub fn check(&mut self, has_had_a_fault: bool) -> Result<()> {
        for (helper, process) in &mut self.helpers {
            if let Some(status) = process.exit_status() {
                return Err(failure_of(helper, process, &format!("ended by itself ({status})")));
            }
        }
        let Some(pods) = &self.pods else { return Ok(()) };
        let looping =
            || pods.crash_loop().map(|it| Failure { deed: format!("{} again and again", it.deed), ..it });
        let Some(Failure { pod, deed, output }) =
            pods.failure_to_start().or_else(|| (!has_had_a_fault).then(looping)?)
        else {
            return Ok(());
        };
        let setup = self.scenario.pods.iter().rfind(|it| it.answers() && it.rule.matches(pod.labels()));
        let place = setup.map_or(&self.scenario.place, |setup| &setup.place);
        Err(place.failed(format_args!("the program of {} {deed}", label_of(&pod)), output))
    }

    /// A sentence for each program of a pod that is not well.
    pub fn ailments(&self) -> impl Iterator<Item = String> + use<> {
        let failures = self.pods.as_ref().map(|pods| pods.failures()).unwrap_or_default();
        failures
            .into_iter()
            .map(|Failure { pod, deed, .. }| format!("the program of {} {deed}", label_of(&pod)))
    }

    /// Kills them all. Times are counted from when the run `began`.
    pub fn into_printed(self, began: Duration) -> Vec<Printed> {
        let of_pods = self.pods.iter().flat_map(|pods| pods.end());
        let of_pods = of_pods.map(|((namespace, name), it)| {
            (Target::new("Pod", &format!("{namespace}/{name}")).to_string(), it)
        });
        let of_helpers =
            self.helpers.iter().map(|(helper, process)| (helper.name.clone(), process.take_transcript()));
        let one = |(name, transcript): (String, Transcript)| Printed {
            controller: name.clone(),
            name,
            process: None,
            lines: printed(&[transcript], began),
        };
        of_helpers.chain(of_pods).map(one).collect()
    }
}
