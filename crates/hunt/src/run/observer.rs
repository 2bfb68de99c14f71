//! Reads the history as it is written: keeps the state, checks the `always` rules, and tells news from noise.

use std::collections::HashSet;
use std::time::Instant;

use shakedown_objects::route::{RequestId, Verb};

use super::cluster::Cluster;
use super::job::Stop;
use super::journal::Journal;
use super::repetition::Repetition;
use super::stillness::Stillness;
use crate::checks::rules;
use crate::history::{Baseline, Call, Entry, Halt, History, Present, Record};
use crate::model::catalog::Catalog;
use crate::model::error::Result;
use crate::model::state::{self, Ignored};
use crate::model::world::{self, Change, DEFINITION};
use crate::scenario::rules::Rule;
use crate::scenario::{Action, Scenario, Step};

pub(super) struct Observer<'a> {
    scenario: &'a Scenario,
    cluster: &'a Cluster,
    seen: usize,
    is_baseline: bool,
    last_changed: Option<String>,
    pub present: Present,
    pub repetition: Repetition,
    pub in_flight: HashSet<RequestId>,
    pub stillness: Stillness,
    /// How many changes have been news.
    pub changes: usize,
    /// When there was last such a change, a step or a fault.
    pub last_news: Instant,
    /// A rule that has not been true since the wait for it began.
    pub awaited: Option<&'a Rule>,
}

impl<'a> Observer<'a> {
    pub fn new(
        scenario: &'a Scenario,
        cluster: &'a Cluster,
        start: &Record,
        baseline: Option<&Baseline>,
    ) -> Self {
        let mut observer = Observer {
            scenario,
            cluster,
            seen: 0,
            is_baseline: baseline.is_none(),
            last_changed: None,
            present: Present::at_start(scenario, start),
            repetition: Repetition::new(baseline.map_or(0, |baseline| baseline.writes)),
            in_flight: HashSet::new(),
            stillness: Stillness::new(),
            changes: 0,
            last_news: Instant::now(),
            awaited: None,
        };
        observer.discover();
        observer
    }

    /// How many entries have been read.
    pub fn seen(&self) -> usize {
        self.seen
    }

    pub fn holds(&self, rule: &Rule) -> bool {
        rule.check(self.present.view(), None).is_ok()
    }

    pub fn wait_for(&mut self, rule: &'a Rule) {
        self.awaited = (!self.holds(rule)).then_some(rule);
    }

    /// Why the cluster is not at rest, as far as can be told.
    pub fn unrest(&self) -> String {
        match &self.last_changed {
            Some(object) => format!("a controller is never idle, or keeps changing things (last {object})"),
            None => "a controller is never idle".to_owned(),
        }
    }

    /// Refuses a field that a schema lacks. Once the controllers `have_started`, it also refuses a kind that the
    /// cluster does not serve. It does neither while one of the steps to come might define a kind.
    pub fn check_names(&self, to_come: &[Step], have_started: bool) -> Result<()> {
        let may_define = |step: &Step| match &step.action {
            Action::Apply(manifests) => manifests.iter().any(|manifest| manifest.object.kind() == DEFINITION),
            action => matches!(action, Action::Run(_)),
        };
        if !self.is_baseline || to_come.iter().any(may_define) {
            return Ok(());
        }
        self.scenario.rules().try_for_each(|rule| rule.check_fields(self.present.view()))?;
        if !have_started {
            return Ok(());
        }
        for (kind, place) in self.scenario.rules().flat_map(|rule| rule.kinds()) {
            self.present.catalog.resolve(kind).map_err(|error| place.mistake(error))?;
        }
        Ignored::resolve(&self.scenario.ignore, &self.present.catalog).1
    }

    pub fn catch_up(&mut self, journal: &Journal) -> Result<(), Stop> {
        let history = journal.read();
        while let Some(entry) = history.entries().get(self.seen) {
            self.seen += 1;
            self.present.follow(entry);
            match entry {
                Entry::Request(call) => {
                    self.stillness.ripple();
                    self.in_flight.insert(call.id);
                    if self.is_news(call, &history) {
                        self.stillness.progress();
                    }
                    if self.scenario.rules().any(|rule| rule.counts_requests()) {
                        self.check_rules(None)?;
                    }
                }
                Entry::Response { request, .. } | Entry::Unanswered { request } => {
                    self.stillness.ripple();
                    self.in_flight.remove(request);
                }
                Entry::Event { .. } => self.stillness.ripple(),
                Entry::Change(change) => {
                    self.note(change);
                    self.check_rules(Some(change))?;
                }
                Entry::Step { .. }
                | Entry::Struck { .. }
                | Entry::Advanced { .. }
                | Entry::Restarted { .. }
                | Entry::Exited { .. } => {
                    self.begin_anew();
                }
                Entry::Rest { .. } | Entry::Misfired { .. } | Entry::Remarked { .. } => {}
            }
        }
        Ok(())
    }

    /// The user or the plan has done something, so no silence and no repetition goes on across it.
    pub fn begin_anew(&mut self) {
        self.repetition.changed();
        self.repetition.rested();
        self.stillness.restart();
        self.last_news = Instant::now();
    }

    pub fn check_rules(&mut self, change: Option<&Change>) -> Result<(), Stop> {
        let is_minded = |(rule, _): &(&Rule, _)| !self.scenario.accepts(&rules::id_of(rule));
        let Some((rule, breach)) = rules::broken(self.scenario, &self.present, change).find(is_minded) else {
            self.awaited = self.awaited.filter(|rule| !self.holds(rule));
            return Ok(());
        };
        let Some(error) = &breach.error else { return Err(Halt::RuleBroken.into()) };
        self.check_names(&[], true)?;
        let occasion = match (&breach.object, change) {
            (Some(object), _) => format!("for {}", world::label_of(object)),
            (None, Some(change)) => format!("after a change of {}", world::label_of(change.subject())),
            (None, None) => "on the whole cluster".to_owned(),
        };
        Err(rule
            .place
            .mistake(format_args!("the rule `{}` cannot be evaluated {occasion}: {error}", rule.name))
            .into())
    }

    /// Kinds that have gone stay known, so that rules about them keep their meaning.
    fn discover(&mut self) {
        let (mut served, Present { catalog, ignored, .. }) = (self.cluster.resources(), &mut self.present);
        catalog.0.retain(|known| {
            !served.iter().any(|facts| facts.group == known.group && facts.plural == known.plural)
        });
        served.append(&mut catalog.0);
        *catalog = Catalog(served);
        *ignored = Ignored::resolve(&self.scenario.ignore, catalog).0;
    }

    fn is_news(&mut self, call: &Call, history: &History) -> bool {
        if call.route.as_ref().is_some_and(|route| history.is_chatter(route)) {
            return false;
        }
        // Until the baseline has shown how much work there is, many creates may just be many objects.
        let may_loop = call.actor.as_ref().zip(call.verb()).is_some_and(|(actor, verb)| {
            self.scenario.tests(actor) && verb.writes() && !(self.is_baseline && verb == Verb::Create)
        });
        self.repetition.count(call, may_loop)
    }

    fn note(&mut self, change: &Change) {
        let object = change.subject();
        if object.kind() == DEFINITION {
            self.discover();
        }
        let kind = world::kind_of(object);
        let counts = |(before, after)| {
            state::edits(before, after).iter().any(|edit| !self.present.ignored.covers(&kind, &edit.field))
        };
        if !world::is_chatter_object(object) && change.versions().is_none_or(counts) {
            self.changes += 1;
            (self.last_changed, self.last_news) = (Some(world::label_of(object)), Instant::now());
            self.repetition.changed();
            self.stillness.progress();
        }
    }
}
