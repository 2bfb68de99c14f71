//! Reads the history as it is written: keeps the state, checks the `always` rules, and tells news from noise.

use std::collections::{BTreeSet, HashSet};
use std::time::{Duration, Instant};

use shakedown_objects::route::{RequestId, Route, Verb};

use super::cluster::Cluster;
use super::job::Stop;
use super::journal::Journal;
use super::repetition::Repetition;
use crate::checks::rules;
use crate::history::{Baseline, Call, Debt, Entry, Halt, History, Present, Record, Rhythms};
use crate::model::catalog::Catalog;
use crate::model::error::Result;
use crate::model::state::Ignored;
use crate::model::world::{self, API_SERVICE, Change, DEFINITION};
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
    pub rhythms: Rhythms,
    /// How long the run has been at rest, in all.
    pub rested: Duration,
    /// The same at the last step that acted, and at the last news. Each comes with the time by the run's clock.
    step: (Duration, Duration),
    news: (Duration, Duration),
    /// The time of the last entry.
    now: Duration,
    /// When the rules that read the clock were last checked, if there are any.
    pub ticked_at: Option<Duration>,
    /// How many changes there have been that are not chatter, and how many of them have been news.
    pub versions: usize,
    pub changes: usize,
    /// When there was last such news, a step or a fault.
    pub last_news: Instant,
    /// A rule that has not been true since the wait for it began.
    pub awaited: Option<&'a Rule>,
    /// What is owed, from when a fault that changes the cluster has struck.
    pub debt: Option<Debt>,
    pub waived_rules: BTreeSet<String>,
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
            rhythms: Rhythms::default(),
            rested: Duration::ZERO,
            step: Default::default(),
            news: Default::default(),
            now: Duration::ZERO,
            ticked_at: scenario.rules().any(|rule| rule.reads_the_clock()).then_some(Duration::ZERO),
            versions: 0,
            changes: 0,
            last_news: Instant::now(),
            awaited: None,
            debt: None,
            waived_rules: BTreeSet::new(),
        };
        observer.discover();
        observer
    }

    /// How many entries have been read.
    pub fn seen(&self) -> usize {
        self.seen
    }

    /// How long the run has been at rest since the last news.
    pub fn silence(&self) -> Duration {
        self.rested - self.news.0
    }

    pub fn rested_since_step(&self) -> Duration {
        self.rested - self.step.0
    }

    /// How long after the last step that acted the last news came.
    pub fn news_since_step(&self) -> Duration {
        self.news.1 - self.step.1
    }

    pub fn hear_news(&mut self) {
        self.news = (self.rested, self.now);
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

    /// Refuses a field that a schema lacks. If the cluster `has_all_kinds`, it also refuses a kind that it
    /// does not serve. It does neither while one of the steps to come might define a kind.
    pub fn check_names(&self, to_come: &[Step], has_all_kinds: bool) -> Result<()> {
        let may_define = |step: &Step| match &step.action {
            Action::Apply(manifests) => manifests.iter().any(|manifest| manifest.object.kind() == DEFINITION),
            action => matches!(action, Action::Run(_)),
        };
        if !self.is_baseline || to_come.iter().any(may_define) {
            return Ok(());
        }
        self.scenario.rules().try_for_each(|rule| rule.check_fields(self.present.view()))?;
        if !has_all_kinds {
            return Ok(());
        }
        for rule in self.scenario.rules() {
            for (kind, place) in rule.kinds() {
                let facts = self.present.catalog.resolve(kind).map_err(|error| place.mistake(error))?;
                let is_counted = rule.counted().any(|[.., counted]| counted == Some(kind));
                if !is_counted && self.cluster.aggregates(&facts.api_version()) {
                    return Err(place.mistake(format_args!(
                        "an aggregated API server keeps the objects of `{kind}`, so a rule can only count the requests for them"
                    )));
                }
            }
        }
        Ignored::resolve(&self.scenario.ignore, &self.present.catalog).1
    }

    pub fn catch_up(&mut self, journal: &Journal) -> Result<(), Stop> {
        let history = journal.read();
        while let Some(entry) = history.entries().get(self.seen) {
            let position = self.seen;
            (self.seen, self.now) = (position + 1, history.time(position));
            self.present.follow(&history, position);
            let is_news = self.rhythms.follow(&history, position, self.scenario, &self.present.ignored);
            match entry {
                Entry::Request(call) => {
                    self.in_flight.insert(call.id);
                    if self.is_news(call, &history) {
                        self.hear_news();
                    }
                    if self.scenario.rules().any(|rule| rule.counts_requests()) {
                        self.waive_rules(entry, &history);
                        self.check_rules(Some(entry))?;
                    }
                }
                Entry::Response { request, .. } | Entry::Unanswered { request } => {
                    _ = self.in_flight.remove(request)
                }
                Entry::Change(change) => {
                    self.note(change, is_news);
                    self.waive_rules(entry, &history);
                    self.check_rules(Some(entry))?;
                }
                Entry::Leap { by, .. } => self.rested += *by,
                Entry::Tick => {
                    self.ticked_at = Some(self.now);
                    self.waive_rules(entry, &history);
                    self.check_rules(Some(entry))?;
                }
                Entry::Step { .. } => {
                    self.begin_anew();
                    self.step = self.news;
                }
                Entry::Struck { .. }
                | Entry::Advanced { .. }
                | Entry::Restarted { .. }
                | Entry::Exited { .. } => self.begin_anew(),
                Entry::Event { .. }
                | Entry::Connection { .. }
                | Entry::Webhook { .. }
                | Entry::Rest { .. }
                | Entry::Misfired { .. }
                | Entry::Remarked { .. } => {}
            }
        }
        Ok(())
    }

    /// The user or the plan has done something, so no silence and no repetition goes on across it.
    pub fn begin_anew(&mut self) {
        self.repetition.changed();
        self.repetition.rested();
        self.hear_news();
        self.last_news = Instant::now();
    }

    /// A rule cannot have foreseen that its objects are taken away, or what others do when a pod or a node fails.
    fn waive_rules(&mut self, entry: &Entry, history: &History) {
        let Some(debt) = &self.debt else { return };
        let author = entry.change().and_then(|change| history.author(change));
        let can_be_blamed = author.is_some_and(|it| self.scenario.tests(it))
            && matches!(debt, Debt::Recovery | Debt::Endurance);
        let broken = rules::broken(self.scenario, &self.present, Some(entry));
        let excused = broken
            .filter(|(rule, breach)| !can_be_blamed || breach.error.is_some() || !rule.is_about_state());
        self.waived_rules.extend(excused.map(|(rule, _)| rule.name.clone()));
    }

    pub fn check_rules(&mut self, entry: Option<&Entry>) -> Result<(), Stop> {
        let is_minded = |(rule, _): &(&Rule, _)| {
            !self.scenario.accepts(&rules::id_of(rule)) && !self.waived_rules.contains(&rule.name)
        };
        let Some((rule, breach)) = rules::broken(self.scenario, &self.present, entry).find(is_minded) else {
            self.awaited = self.awaited.filter(|rule| !self.holds(rule));
            return Ok(());
        };
        let Some(error) = &breach.error else { return Err(Halt::RuleBroken.into()) };
        self.check_names(&[], true)?;
        let occasion = match (&breach.object, entry.and_then(Entry::change)) {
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
        // Watches time out and are made again forever.
        if call.route.as_ref().is_some_and(|route| route.verb == Verb::Watch || history.is_chatter(route)) {
            return false;
        }
        // Until the baseline has shown how much work there is, many creates may just be many objects.
        let may_loop = call.actor.as_ref().zip(call.verb()).is_some_and(|(actor, verb)| {
            let is_a_write = verb.writes() && !call.route.as_ref().is_some_and(Route::enters_a_pod);
            self.scenario.tests(actor) && is_a_write && !(self.is_baseline && verb == Verb::Create)
        });
        self.repetition.count(call, may_loop, self.now)
    }

    fn note(&mut self, change: &Change, is_news: bool) {
        let object = change.subject();
        if [DEFINITION, API_SERVICE].contains(&object.kind()) {
            self.discover();
        }
        if change.before.is_none() {
            self.repetition.count_a_life(world::label_of(object));
        }
        self.versions += usize::from(!world::is_chatter_object(object));
        if is_news {
            self.changes += 1;
            (self.last_changed, self.last_news) = (Some(world::label_of(object)), Instant::now());
            self.repetition.changed();
            self.hear_news();
        }
    }
}
