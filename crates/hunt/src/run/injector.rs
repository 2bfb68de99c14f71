//! Takes the plan's faults through their phases, and pulls the levers that each phase names.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use futures::future::{ready, try_join_all};
use shakedown_gateway::{Credential, Hold, Verdict};
use shakedown_objects::Value;
use shakedown_objects::route::RequestId;

use super::cluster::Cluster;
use super::controllers::Controllers;
use super::director::{Director, Strike};
use super::journal::Journal;
use super::meddler::Meddler;
use super::mishaps::{Beginning, Cause, Mishaps};
use super::observer::Observer;
use crate::faults::{Lever, Mishap, Phase, Trail, Wait, asked};
use crate::history::{Call, Course, Entry};
use crate::model::error::Result;
use crate::model::masks::stable_name;
use crate::plan::{Fault, Plan, Trigger};
use crate::scenario::{Scenario, StepFault};

const EXPIRED: u16 = 410;
/// Longer than a Lease or a client's back-off lasts.
const LONGEST_VIRTUAL_WAIT: Duration = Duration::from_secs(600);

/// A fault that has phases left.
struct Standing {
    fault: usize,
    /// `None` if it struck at rest.
    call: Option<Arc<Call>>,
    process: Option<Credential>,
    hold: Option<Hold>,
    phases: VecDeque<Phase>,
    next_phase: usize,
    /// It does not end before this time.
    until: Duration,
}

/// What one fault adds to the user's write.
pub(super) struct Variation {
    pub fault: usize,
    /// Its stable label.
    pub object: String,
    pub merge: Value,
}

/// What the levers act on, besides the gateway.
pub(super) type Reach<'r, 'a> = (&'r mut Controllers<'a>, &'r mut Observer<'a>);

pub(super) struct Injector<'a> {
    scenario: &'a Scenario,
    plan: &'a Plan,
    cluster: &'a Cluster,
    journal: Arc<Journal>,
    director: Arc<Director>,
    meddler: Meddler,
    pub mishaps: Mishaps,
    standing: Vec<Standing>,
    /// The faults whose latest phase the controller has yet to meet in full, each with when that began.
    unmet: BTreeMap<usize, Duration>,
    /// The Leases that a process held when it was last started again, its credential, and that time.
    orphaned: (Vec<Value>, Option<Credential>, Duration),
    /// How many phases have begun.
    pub moves: usize,
    pub could_span: BTreeMap<usize, usize>,
    /// What the user is about to change.
    pub variations: Vec<Variation>,
}

impl<'a> Injector<'a> {
    pub fn new(
        scenario: &'a Scenario,
        plan: &'a Plan,
        cluster: &'a Cluster,
        journal: Arc<Journal>,
        director: Arc<Director>,
        meddler: Meddler,
    ) -> Self {
        let (standing, unmet, orphaned, moves, could_span) = Default::default();
        Injector {
            scenario,
            plan,
            cluster,
            journal,
            director,
            mishaps: Mishaps::new(cluster.incidents(meddler.0.clone()), cluster.pods().clone()),
            meddler,
            standing,
            unmet,
            orphaned,
            moves,
            could_span,
            variations: Vec::new(),
        }
    }

    pub fn is_obstructing(&self) -> bool {
        !self.standing.is_empty()
    }

    /// `None` while a fault stands. Otherwise it stays the same for as long as none is injected.
    pub fn lull(&self) -> Option<usize> {
        (!self.is_obstructing()).then_some(self.moves)
    }

    pub fn holds(&self, request: RequestId) -> bool {
        self.standing.iter().any(|standing| standing.call.as_ref().is_some_and(|call| call.id == request))
    }

    /// No further fault is injected.
    pub fn dismiss(&mut self) {
        self.director.dismiss();
    }

    /// False unless a fault has waited for the cluster to come to rest here.
    pub fn strike_at_rest(&self) -> bool {
        self.director.strike_at_rest()
    }

    /// Begins the fault that a step asks for. Fails if what it names is not there.
    pub fn take_a_step(
        &mut self,
        fault: &StepFault,
        (controllers, observer): Reach<'_, 'a>,
    ) -> Result<Beginning, String> {
        self.moves += 1;
        controllers.forgive_exits();
        if matches!(fault, StepFault::Over)
            && self.plan.0.is_empty()
            && self.mishaps.has_waited_in_vain(Cause::Step)
        {
            return Err("no pod has started that an earlier step was to keep Pending".to_owned());
        }
        if let StepFault::Stop(name) = fault {
            self.mishaps.black_out(Cause::Step, observer.seen());
            for process in controllers.replicas_of(name) {
                controllers.kill(process);
                self.mishaps.keep_down(process);
            }
        }
        let mishaps = asked::mishaps(fault, self.scenario, &observer.present)?;
        let beginnings =
            Vec::from_iter(mishaps.into_iter().map(|mishap| self.befall(mishap, Cause::Step, observer)));
        Ok(Box::pin(async { try_join_all(beginnings).await.map(drop) }))
    }

    /// Begins the faults that have struck since the last look.
    pub fn begin_those_that_struck(&mut self, (controllers, observer): Reach<'_, 'a>) -> Result<()> {
        while let Some(Strike { fault, request, process, hold }) = self.director.next_strike() {
            let call = request.and_then(|request| self.journal.read().call(request).cloned());
            let leader = || {
                let (replicas, leaders) =
                    (controllers.replicas_of(self.plan.0[fault].at.actor()), self.journal.read().leaders());
                replicas
                    .iter()
                    .find(|replica| leaders.contains(replica))
                    .or(replicas.first())
                    .copied()
                    .flatten()
            };
            let process = call.as_ref().map_or_else(|| process.or_else(leader), |call| call.process);
            controllers.forgive_exits();
            observer.debt = self.plan.debt();
            let standing = Standing {
                fault,
                call,
                process,
                hold: Some(hold),
                phases: self.plan.0[fault].phases().into(),
                next_phase: 0,
                until: Duration::ZERO,
            };
            self.begin_a_phase(standing, (controllers, observer))?;
        }
        self.mishaps.catch_new_pods(&observer.present.world);
        Ok(())
    }

    /// Moves the latest fault that is `due` on, so that an earlier one outlasts it. False if none is.
    ///
    /// `next_step` could go first, were the fault to stand longer.
    pub fn advance(
        &mut self,
        due: impl Fn(&Fault) -> bool,
        next_step: Option<usize>,
        reach: Reach<'_, 'a>,
    ) -> Result<bool> {
        let is_due = |standing: &Standing| standing.phases[0].is_prompt || due(&self.plan.0[standing.fault]);
        let Some(latest) = self.standing.iter().rposition(is_due) else { return Ok(false) };
        let standing = self.standing.remove(latest);
        self.journal.write(Entry::Advanced { fault: standing.fault, phase: standing.next_phase });
        self.could_span
            .extend(next_step.filter(|_| standing.phases.len() == 1).map(|step| (standing.fault, step)));
        self.begin_a_phase(standing, reach).map(|()| true)
    }

    /// For how long at most the run has to wait before a controller has met all of a fault, if it has to.
    /// No silence can stand in for that.
    pub fn awaited(&mut self) -> Option<Duration> {
        let Injector { scenario, plan, journal, unmet, orphaned: (leases, process, restarted_at), .. } = self;
        let (now, longest) = (journal.now(), scenario.timeout);
        let longest = if scenario.times.is_virtual { longest.max(LONGEST_VIRTUAL_WAIT) } else { longest };
        let left_until = |time: Duration| time.checked_sub(now).filter(|left| !left.is_zero());
        // Nobody works until the dead leader's Lease has a new holder.
        leases.retain(|lease| journal.read().leases_of(*process).contains(&lease));
        if let Some(left) = left_until(*restarted_at + longest).filter(|_| !leases.is_empty()) {
            unmet.values_mut().for_each(|since| *since = now);
            return Some(left);
        }

        let mut left = Vec::new();
        unmet.retain(|position, since| {
            let fault = &plan.0[*position];
            let wait = Trail::of(fault, *position, &journal.read())
                .and_then(|trail| fault.behaviour().awaits(&trail));
            let own = match wait {
                Some(Wait::Surely(why)) => left_until(*since + longest).or_else(|| {
                    journal.write(Entry::Misfired { fault: *position, why: why.to_owned() });
                    None
                }),
                Some(Wait::AtMost(longest)) => left_until(*since + longest),
                None => None,
            };
            left.extend(own);
            own.is_some()
        });
        left.into_iter().min()
    }

    /// How long it is until every long fault has stood for its time, unless they all have.
    pub fn lasting(&self) -> Option<Duration> {
        self.standing.iter().filter_map(|standing| standing.until.checked_sub(self.journal.now())).max()
    }

    pub fn restart(&mut self, process: Option<Credential>, controllers: &mut Controllers) -> Result<()> {
        controllers.kill(process);
        self.release_leases(process);
        let leases = self.journal.read().leases_of(process).into_iter().cloned().collect();
        self.orphaned = (leases, process, self.journal.now());
        self.journal.write(Entry::Restarted { process });
        controllers.restart(process, self.journal.read().len())
    }

    fn begin_a_phase(
        &mut self,
        mut standing: Standing,
        (controllers, observer): Reach<'_, 'a>,
    ) -> Result<()> {
        self.moves += 1;
        self.unmet.insert(standing.fault, self.journal.now());
        if let (2, Some(length)) = (standing.phases.len(), self.plan.0[standing.fault].length()) {
            standing.until = self.journal.now() + length;
        }
        standing.next_phase += 1;
        for lever in standing.phases.pop_front().into_iter().flat_map(|phase| phase.levers) {
            if let Some(why) = self.pull(lever, &mut standing, (controllers, observer))? {
                self.unmet.remove(&standing.fault);
                self.journal.write(Entry::Misfired { fault: standing.fault, why: why.to_owned() });
            }
        }
        match standing.phases.is_empty() {
            true => self.director.note_an_end(),
            false => self.standing.push(standing),
        }
        self.set_the_pace_of_pods();
        Ok(())
    }

    /// A brief fault lets all else go first, and that includes pods. A crash keeps nothing back.
    fn set_the_pace_of_pods(&self) {
        let is_brief = |Standing { fault, phases, .. }: &Standing| {
            self.plan.0[*fault].seconds.is_none() && !phases.iter().any(Phase::restarts)
        };
        self.cluster
            .pods()
            .set_slow(self.scenario.times.has_slow_pods && !self.standing.iter().any(is_brief));
    }

    /// Gives the reason if the lever has nothing to act on.
    fn pull(
        &mut self,
        lever: Lever,
        standing: &mut Standing,
        (controllers, observer): Reach<'_, 'a>,
    ) -> Result<Option<&'static str>> {
        let Standing { fault, call, process, hold, .. } = standing;
        let mut end = |verdict| hold.take().map_or((), |hold| hold.end(verdict));
        match lever {
            Lever::Pass => end(Verdict::Pass),
            Lever::Fail(code) => end(Verdict::Fail(code)),
            Lever::Refuse(refusal) => end(Verdict::Refuse(refusal)),
            Lever::Cut => end(Verdict::Cut),
            Lever::Overtake => {
                let (meddler, route, hold) =
                    (self.meddler.clone(), call.as_ref().and_then(|it| it.route.clone()), hold.take());
                tokio::spawn(async move {
                    meddler.get_in_before(&route.expect("a trigger names a resource")).await;
                    drop(hold);
                });
            }
            Lever::DeliverLate => call.iter().for_each(|call| self.deliver_late(*fault, call, observer)),
            Lever::Kill => {
                controllers.kill(*process);
                self.release_leases(*process);
            }
            Lever::Terminate => controllers.terminate(*process),
            Lever::Restart => self.restart(*process, controllers)?,
            Lever::Freeze => {
                controllers.set_frozen(*process, true);
                self.release_leases(*process);
            }
            Lever::Thaw => controllers.set_frozen(*process, false),
            Lever::Lag(of) => self.director.start_lag(*fault, of, None),
            Lever::Rewind { of, before } => {
                let past = self.revision_before(&before);
                self.director.start_lag(*fault, of, past);
                return Ok(past.is_none().then_some("the write that it would go back before was never made"));
            }
            Lever::CatchUp => {
                return Ok(self
                    .director
                    .end_lag(*fault)
                    .unserved_past
                    .then_some("no list allowed an old version"));
            }
            Lever::Expire => {
                let kept = self.director.end_lag(*fault).kept;
                let misfire = kept.is_empty().then_some("its watch had no event to miss");
                kept.into_iter().for_each(|event| event.end(Verdict::Fail(EXPIRED)));
                return Ok(misfire);
            }
            Lever::Evict { namespace, pod } => {
                let is_meant = |it: &&Value| {
                    it.kind() == "Pod"
                        && it.namespace() == namespace
                        && it.at("status.phase") == "Running"
                        && stable_name(it) == pod
                };
                let Some(pod) = observer.present.world.all().find(is_meant).cloned() else {
                    return Ok(Some("no such pod runs"));
                };
                let meddler = self.meddler.clone();
                let refused = |error| format!("the eviction is refused: {error}");
                self.see_through(
                    *fault,
                    Box::pin(async move { meddler.0.evict(&pod).await.map(drop).map_err(refused) }),
                );
            }
            Lever::Vary { object, merge } => self.variations.push(Variation { fault: *fault, object, merge }),
            Lever::Befall(mishap) => {
                let beginning = self.befall(mishap, Cause::Fault(*fault), observer);
                self.see_through(*fault, beginning);
            }
        }
        Ok(None)
    }

    fn befall(&mut self, mishap: Mishap, cause: Cause, observer: &Observer) -> Beginning {
        match mishap {
            Mishap::Begin(occurrence) => match occurrence(&observer.present) {
                Some(incidents) => return self.mishaps.begin(cause, incidents, observer.seen()),
                None => return Box::pin(ready(Err("its object is not there".to_owned()))),
            },
            Mishap::KeepPending(is_meant) => {
                self.mishaps.keep_pending(cause, is_meant, &observer.present.world)
            }
            Mishap::Lift => self.mishaps.lift(cause),
        }
        Box::pin(ready(Ok(())))
    }

    /// Notes that the fault has misfired, if it does.
    fn see_through(&self, fault: usize, beginning: Beginning) {
        let journal = self.journal.clone();
        tokio::spawn(
            async move { beginning.await.map_err(|why| journal.write(Entry::Misfired { fault, why })) },
        );
    }

    fn deliver_late(&self, fault: usize, call: &Call, observer: &Observer) {
        let has_changed = call.route.as_ref().is_some_and(|route| {
            let (history, kind) =
                (self.journal.read(), observer.present.catalog.of_route(route).map(|facts| &facts.kind));
            let mut later = history
                .changes_in(history.position_of(call.id).unwrap_or(0)..history.len())
                .map(|(_, it)| it.subject());
            later.any(|it| {
                kind.is_some_and(|kind| kind == it.kind())
                    && it.namespace() == route.namespace
                    && it.name() == route.name
            })
        });
        match self.journal.original(call.id).filter(|_| !has_changed) {
            Some(original) => drop(tokio::spawn(self.cluster.gateway().deliver_late(&original))),
            None => self.journal.write(Entry::Remarked {
                fault,
                text: "never sees that write stored, since its object has changed".to_owned(),
            }),
        }
    }

    /// On the virtual clock they simply expire.
    fn release_leases(&self, process: Option<Credential>) {
        if !self.scenario.times.is_virtual {
            self.journal.read().leases_of(process).into_iter().for_each(|lease| self.meddler.release(lease));
        }
    }

    fn revision_before(&self, write: &Trigger) -> Option<u64> {
        let course = Course::so_far(&self.journal.read(), self.scenario);
        course.circumstances[course.sightings.find(write)?].revision.checked_sub(1)
    }
}
