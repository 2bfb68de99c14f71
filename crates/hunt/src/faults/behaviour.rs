//! All that the rest of the hunter asks of a fault.

use serde::de::DeserializeOwned;
use shakedown_cluster::{Incident, Refusal};
use shakedown_objects::{Str, Value};

use super::site::{Setting, Site, Worth};
use super::trail::{Trail, Wait};
use crate::history::{Debt, Interest, Present, Tolerance};
use crate::model::world::World;
use crate::model::world::kind_in;
use crate::plan::{FaultKind, Occasion, Trigger};
use crate::scenario::Scenario;

pub(crate) const INTERNAL_ERROR: u16 = 500;
pub(super) const TIMED_OUT: u16 = 504;

pub(super) type Offers = Vec<(FaultKind, Worth)>;

/// Faults that users know by one name.
pub(crate) struct Family {
    pub name: &'static str,
    /// The names of its kinds in a finding's file.
    pub saved_as: &'static [&'static str],
    pub read: fn(&FaultKind) -> Result<Box<dyn Behaviour>, String>,
    /// Which of its kinds can be injected at a request, and how much each is worth trying there.
    pub offers: fn(&Site) -> Offers,
    /// The same at a point of rest, unless it needs a request.
    pub at_rest: Option<fn(&Setting) -> Offers>,
    /// Why a scenario has no place for it.
    pub absent: fn(&Scenario) -> &'static str,
    pub span: Span,
    /// For how many seconds it stands in a plan that lets the controller's timers fire, and what that plan is worth.
    pub at_length: Option<(u32, Worth)>,
    /// Once it has ended, nothing is left of it but the state that it led to.
    pub leaves_no_trace: bool,
    pub packing: Packing,
    /// How often the search takes it up, from 2 for what seldom finds a bug to 8 for what most often does.
    pub turns: usize,
    /// The page of `docs/races` about the bugs that it finds.
    pub page: fn(Symptoms) -> &'static str,
}

pub(super) fn read<T: Behaviour + DeserializeOwned + 'static>(
    kind: &FaultKind,
) -> Result<Box<dyn Behaviour>, String> {
    Ok(Box::new(kind.read::<T>()?))
}

/// Whether several of its faults can share a run, without one hiding what another has done.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Packing {
    Freely,
    /// The next would put right, or excuse, what the last has done, unless the cluster comes to rest between them.
    OnceInAStep,
    /// It changes what is right for the rest of the run.
    Never,
    /// Those that change different fields of one object share a write.
    InOneWrite,
}

/// What a fault is about.
pub(crate) enum Subject {
    /// `plural.group`, or empty for none.
    Resource(Str),
    Kind(Str),
}

impl Subject {
    /// Takes a stable label.
    pub fn of_the_object(label: &str) -> Subject {
        Subject::Kind(kind_in(label).into())
    }
}

/// What a change of a spec is about.
pub(crate) struct Varied<'a> {
    /// Its stable label.
    pub object: &'a str,
    pub field: &'a str,
    /// A controller stops at the first value that it cannot use, which would hide the others of a pack.
    pub needs_the_run: bool,
}

/// How much it is worth to let the user's next step go while the fault stands.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Span {
    IsAnEarlyStep,
    Promising,
    /// It is much like an early step.
    Ordinary,
}

#[derive(Clone, Copy)]
pub(crate) struct Symptoms {
    /// The write that is to blame had no precondition, or put back what another had changed.
    pub overwrites: bool,
    pub recovers_when_forced: bool,
}

impl Symptoms {
    pub fn unless_it_overwrites(self, page: &'static str) -> &'static str {
        if self.overwrites { "lost-update" } else { page }
    }
}

/// One kind of fault, with its parameters.
pub(crate) trait Behaviour {
    fn moment(&self) -> Moment;

    /// The first begins when it strikes. Each later one begins once all else is blocked.
    fn phases(&self, at: &Occasion) -> Vec<Phase>;

    /// Whether it befalls the cluster and not a process. Its words then say what shakedown does.
    fn befalls_the_cluster(&self) -> bool {
        false
    }

    /// What happens to its victim in the first phase.
    fn blow(&self, at: &Occasion, voice: Voice) -> String;

    /// What the controller has yet to do before it has met all of the latest phase. A run waits in any case for
    /// a process that starts, and for the baseline's state.
    fn awaits(&self, _trail: &Trail) -> Option<Wait> {
        None
    }

    fn tolerances(&self, _trail: &Trail) -> Vec<Tolerance> {
        Vec::new()
    }

    /// What gives the same order of events without leaving its victim with old data. `None` is no fault at all.
    fn with_fresh_data(&self) -> Option<FaultKind>;

    /// For how many seconds it stands, and what each length is worth at most. With none, it is brief.
    fn lengths(&self) -> &'static [(u32, Worth)] {
        &[]
    }

    /// What the controllers owe after it, if it changes the cluster so that the baseline's state cannot be asked for.
    fn debt(&self, _at: &Occasion) -> Option<Debt> {
        None
    }

    /// A fault with the same result and none of its pitfalls. What the controllers cannot do after that, they do not owe.
    fn gentler(&self) -> Option<FaultKind> {
        None
    }

    /// Its victim, if that is not the author of its request.
    fn watcher(&self) -> Option<&Str> {
        None
    }

    fn subject(&self, at: &Occasion) -> Subject {
        Subject::Resource(at.resource())
    }

    /// The field that the user changes, if that is what it is.
    fn varied(&self) -> Option<Varied<'_>> {
        None
    }

    /// What must happen for it to be injected, in words.
    fn expectation(&self, at: &Occasion) -> String {
        at.to_string()
    }

    /// Whether a controller could withstand it, were it to stand while the user's next step lands.
    fn can_span(&self, _at: &Occasion) -> bool {
        true
    }
}

/// When a fault takes hold of its request.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Moment {
    Before,
    /// The server has acted, and the client has yet to hear of it.
    After,
    /// The request only starts it, and goes on to meet the next fault too.
    Alongside,
}

pub(crate) struct Phase {
    pub levers: Vec<Lever>,
    /// What its victim does then, for any phase but the first.
    pub words: String,
    /// It does not wait for the steps that the fault spans.
    pub is_prompt: bool,
}

impl Phase {
    pub fn first(levers: impl Into<Vec<Lever>>) -> Phase {
        Phase::then(levers, "")
    }

    pub fn then(levers: impl Into<Vec<Lever>>, words: impl Into<String>) -> Phase {
        Phase { levers: levers.into(), words: words.into(), is_prompt: false }
    }

    pub fn restarts(&self) -> bool {
        self.levers.iter().any(|lever| matches!(lever, Lever::Restart))
    }

    pub fn moves_its_victim(&self) -> bool {
        self.levers.iter().any(|lever| matches!(lever, Lever::Pass | Lever::Restart))
    }

    /// The request, if there is one, waits until the cluster has answered the levers.
    pub fn before_its_request_goes_on(at: &Occasion, levers: impl Into<Vec<Lever>>) -> Vec<Phase> {
        let goes_on = (!at.is_at_rest()).then(|| Phase::then([Lever::Pass], "continues"));
        [Phase::first(levers)].into_iter().chain(goes_on).collect()
    }
}

/// Gives `None` if the cluster has nothing for them to happen to.
pub(crate) type Occurrence = Box<dyn FnOnce(&Present) -> Option<Vec<Incident>>>;
/// Is given a pod that has yet to start, and the cluster as it was when the fault struck.
pub(crate) type PodFilter = Box<dyn Fn(&Value, &World) -> bool>;

/// What a run can do for a fault. The request stays held until a lever ends it.
pub(crate) enum Lever {
    Pass,
    Fail(u16),
    Refuse(Refusal),
    /// Closes the request's connection.
    Cut,
    /// Gives the request's object a new version, and then lets the request pass.
    Overtake,
    /// Sends the request to the server after all, unless its object has changed since it was held.
    DeliverLate,
    /// These five act on the process that made the request, or at rest on the one that leads.
    Kill,
    Terminate,
    Restart,
    Freeze,
    Thaw,
    /// Keeps back the events of a resource from an actor.
    Lag(Interest),
    /// The same, and each list that allows it is served as it was before a write.
    Rewind {
        of: Interest,
        before: Box<Trigger>,
    },
    CatchUp,
    /// Ends the watches that lag with 410 Gone.
    Expire,
    Evict {
        namespace: Str,
        pod: String,
    },
    Befall(Mishap),
    /// The user sends this merge patch to the object with that stable label, puts it back later, and takes no more steps.
    Vary {
        object: String,
        merge: Value,
    },
}

/// What needs neither a request nor a process, so that a step can ask for it too.
pub(crate) enum Mishap {
    /// These two last until they are lifted, or else to the end of the run.
    Begin(Occurrence),
    KeepPending(PodFilter),
    Lift,
}

impl Mishap {
    pub fn begin(incident: Incident) -> Mishap {
        Mishap::Begin(Box::new(|_| Some(vec![incident])))
    }
}

impl Lever {
    pub const LIFT: Lever = Lever::Befall(Mishap::Lift);

    pub fn begin(incident: Incident) -> Lever {
        Lever::Befall(Mishap::begin(incident))
    }

    /// `incident` is given the object with that stable label, and its path.
    pub fn upon(label: &str, incident: impl FnOnce(&Value, String) -> Option<Incident> + 'static) -> Lever {
        let label = label.to_owned();
        Lever::Befall(Mishap::Begin(Box::new(move |present| {
            let object = present.living(&label)?;
            Some(vec![incident(object, present.path_of(object)?)?])
        })))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Voice {
    /// A line of a story, in which a write that was stored has just been told.
    Story,
    /// A part of the one sentence that sums up a finding.
    Summary,
}

impl Voice {
    pub fn stored_write(self, at: &Occasion) -> String {
        if self == Voice::Story { "that write".to_owned() } else { at.deed() }
    }
}
