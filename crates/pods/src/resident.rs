//! A pod that answers: its network, its volumes, and each start of its program.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use shakedown_objects::Value;
use shakedown_process::Transcript;
use shakedown_workloads::{PodProgram, ProgramState, Reach, Wake};
use tokio::task::JoinSet;

use crate::canned;
use crate::container::Container;
use crate::context::Context;
use crate::network::{Port, Switch};
use crate::probes::{Health, Prober};
use crate::volumes::Volumes;

const FIRST_BACK_OFF: Duration = Duration::from_secs(10);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(300);
/// A program that has run for so long has its earlier exits forgotten.
const GOOD_RUN: Duration = Duration::from_secs(600);
const SHOWN_LINES: usize = 20;

/// What is wrong with a pod's program.
#[derive(Clone)]
pub struct Failure {
    pub pod: Value,
    /// What its program does: `exits with 1`.
    pub deed: String,
    pub output: String,
}

/// One start of the program.
pub(crate) struct Run {
    pub container: Arc<Container>,
    /// The container's `restartCount`. `None` once it was killed because the pod's status says that it does not run.
    number: Option<i64>,
    began: Duration,
    /// How many runs before it have ended by themselves, in a row.
    earlier_exits: u32,
    was_killed: bool,
    is_stopping: bool,
    health: Arc<Mutex<Health>>,
    tasks: JoinSet<()>,
}

impl Drop for Run {
    fn drop(&mut self) {
        self.container.kill();
    }
}

impl Run {
    fn kill(&mut self) {
        self.was_killed |= self.container.exit().is_none();
        self.container.kill();
    }

    /// With this one, if it has ended by itself.
    pub fn exits(&self) -> u32 {
        match self.container.exit() {
            Some(_) if self.was_killed || self.is_stopping => 0,
            Some((_, time)) if time - self.began >= GOOD_RUN => 1,
            exit => self.earlier_exits + u32::from(exit.is_some()),
        }
    }

    /// Its exit, or else the probe that keeps it from being ready.
    pub fn failure(&self) -> Option<Failure> {
        let Health { is_ready, complaint } = self.health.lock().clone();
        let complaint = complaint.map(|(sort, cause)| format!("fails its {sort} ({cause})"));
        let deed = match self.container.exit() {
            Some((code, _)) => {
                Some(complaint.map(|it| it + ", and ").unwrap_or_default() + &format!("exits with {code}"))
            }
            None => complaint.filter(|_| !is_ready),
        };
        let output = self.container.process.lock().last_lines(SHOWN_LINES);
        Some(Failure { pod: self.container.pod.clone(), deed: deed?, output })
    }

    fn state(&self) -> ProgramState {
        let Some((code, time)) = self.container.exit() else {
            return ProgramState::Running { is_ready: self.health.lock().is_ready };
        };
        let back_off =
            self.exits().checked_sub(2).map(|doublings| FIRST_BACK_OFF * 2u32.pow(doublings.min(5)));
        ProgramState::Exited {
            code,
            back_off_until: time + back_off.unwrap_or_default().min(LONGEST_BACK_OFF),
        }
    }
}

/// Its programs end before its network does, so that their peers hear of it.
pub(crate) struct Resident {
    pub uid: String,
    pub address: Ipv4Addr,
    pub current: Option<Run>,
    pub previous: Option<Run>,
    /// That of the runs before those two.
    transcripts: Vec<Transcript>,
    /// Labels that change later do not change what runs.
    program: Option<PodProgram>,
    volumes: Volumes,
    canned: Option<JoinSet<()>>,
    pub port: Arc<Port>,
}

impl Resident {
    pub fn new(context: &Context, switch: &Switch, pod: &Value, address: Ipv4Addr) -> io::Result<Resident> {
        let (current, previous, transcripts, volumes, canned) = Default::default();
        let (uid, program) = (pod.uid().to_owned(), context.rules.decide(pod, |rule| rule.program.clone()));
        Ok(Resident {
            uid,
            address,
            current,
            previous,
            transcripts,
            program,
            volumes,
            canned,
            port: switch.add_pod(address)?,
        })
    }

    pub fn tend(
        &mut self,
        context: &Arc<Context>,
        pod: &Value,
        reach: Reach,
        wake: Wake,
    ) -> io::Result<Option<ProgramState>> {
        let status = &pod.at("status.containerStatuses")[0];
        let number = status.at("state.running").is_set().then(|| status["restartCount"].int());
        if let Some(run) = self.current.as_mut().filter(|run| run.number != number || reach == Reach::Lost) {
            run.kill();
            run.number = run.number.filter(|_| run.number == number);
        }
        match number.filter(|_| reach != Reach::Lost) {
            None => self.canned = None,
            Some(_) if self.canned.is_some() => {}
            Some(_) => self.canned = Some(canned::serve(context, pod, &self.port.network)?),
        }
        let has_ended = ["Succeeded", "Failed"].contains(&pod.at("status.phase").text());
        self.port.set_connected(reach == Reach::Connected && !has_ended)?;
        if number.is_some()
            && reach != Reach::Lost
            && self.current.as_ref().is_none_or(|run| run.number != number)
        {
            self.start(context, pod, number, wake)?;
        }
        self.refresh(context, pod)?;
        let Some(run) = &mut self.current else { return Ok(None) };
        if pod.is_being_deleted() && !std::mem::replace(&mut run.is_stopping, true) {
            let (container, grace) =
                (run.container.clone(), pod.at("metadata.deletionGracePeriodSeconds").int());
            run.tasks.spawn(async move { container.stop(grace).await });
        }
        Ok(Some(run.state()))
    }

    pub fn refresh(&mut self, context: &Context, pod: &Value) -> io::Result<()> {
        if self.current.is_some() { self.volumes.refresh(context, pod) } else { Ok(()) }
    }

    fn start(
        &mut self,
        context: &Arc<Context>,
        pod: &Value,
        number: Option<i64>,
        wake: Wake,
    ) -> io::Result<()> {
        let Some(program) = &self.program else { return Ok(()) };
        let container =
            Arc::new(Container::start(context, pod, program, &self.port.network, &mut self.volumes)?);
        let (health, mut tasks, clock) =
            (Arc::<Mutex<Health>>::default(), JoinSet::new(), context.server.clock());
        let prober = Prober { container: container.clone(), health: health.clone(), wake };
        tasks.spawn(clock.scope(async move {
            let Prober { container, wake, .. } = &prober;
            container.wait_for_its_start().await;
            let probing = async {
                prober.run().await;
                container.stop(container.pod.at("spec.terminationGracePeriodSeconds").int()).await
            };
            tokio::select! {
                biased;
                () = container.ended() => {}
                () = probing => {}
            }
            wake();
        }));
        let (began, earlier_exits) = (clock.elapsed(), self.current.as_ref().map_or(0, Run::exits));
        let run = Run {
            container,
            number,
            began,
            earlier_exits,
            was_killed: false,
            is_stopping: false,
            health,
            tasks,
        };
        let oldest = std::mem::replace(&mut self.previous, self.current.replace(run));
        self.transcripts.extend(oldest.map(|run| run.container.process.lock().take_transcript()));
        Ok(())
    }

    /// Kills its program, and gives all that has been printed in it.
    pub fn into_transcripts(mut self) -> Vec<Transcript> {
        for run in [self.previous.take(), self.current.take()].into_iter().flatten() {
            run.container.kill();
            self.transcripts.push(run.container.process.lock().take_transcript());
        }
        self.transcripts
    }
}
