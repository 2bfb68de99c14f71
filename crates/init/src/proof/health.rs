//! How the operator has dealt with one step.

use shakedown_hunt::{Rehearsed, Rest};
use shakedown_objects::{Str, Value};
use shakedown_specs::status::{self, Sign};

use crate::story::{Story, name_of};

const MOST_TROUBLES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Work {
    None,
    /// It has only written the status.
    Notes,
    Children,
}

pub(super) struct Health {
    pub work: Work,
    pub troubles: Vec<String>,
    /// It cannot get further until something answers in a pod, or outside the cluster.
    pub needs_a_program: bool,
    /// All that it has said of its troubles.
    pub words: String,
}

pub(super) fn is_the_same(one: &Value, other: &Value) -> bool {
    one.kind() == other.kind() && name_of(one) == name_of(other)
}

pub(super) fn stored<'a>(rest: &'a Rest, manifest: &Value) -> Option<&'a Value> {
    rest.objects.iter().find(|object| is_the_same(object, manifest))
}

fn explained(sign: &Sign, status: &Value) -> String {
    let mut conditions = status["conditions"].items().iter().rev();
    let own = conditions.find(|it| it["type"] == sign.name()).unwrap_or(status);
    let why = [&own["message"], &own["reason"]].into_iter().find(|it| !it.is_empty());
    format!("{sign}{}", why.map(|why| format!(" ({})", why.text())).unwrap_or_default())
}

/// Without what a framework writes by itself.
fn telling(status: &Value) -> Vec<(&Str, &Value)> {
    status
        .entries()
        .filter(|(key, _)| !["observedGeneration", "kopf", "diffBase"].contains(&key.as_str()))
        .collect()
}

impl Health {
    /// At the point of rest with that position. `idle` shows the complaints that are not about any step.
    pub fn at(position: usize, run: &Rehearsed, story: &Story, idle: &Rehearsed) -> Health {
        let subject = &story.subject.object;
        let Some(rest) = run.rests.get(position) else {
            let troubles = Vec::from_iter(run.failure.clone());
            return Health { work: Work::None, words: troubles.concat(), troubles, needs_a_program: false };
        };
        let status = stored(rest, subject).map_or(&Value::Null, |object| &object["status"]);
        let signs = status::bad_signs(status).into_iter().filter(|_| story.kind.definition.is_set());
        let signs =
            signs.map(|sign| run.hidden(&format!("In {}, {}.", story.target(), explained(&sign, status))));
        let is_usual = |pattern| idle.rests.iter().any(|rest| rest.complaints.contains_key(pattern));
        let complaints =
            rest.complaints.iter().filter(|(pattern, text)| !is_usual(*pattern) && !status::is_routine(text));
        let complaints = complaints.map(|(_, text)| format!("The operator keeps failing: {text}"));
        let pending =
            rest.objects.iter().filter(|it| it.kind() == "Pod" && it.at("status.phase") == "Pending");
        let pending = pending
            .map(|pod| run.hidden(&format!("Pod/{} does not start: {}", name_of(pod), why_pending(pod))));
        let mut troubles = Vec::from_iter(signs.chain(complaints).chain(pending.take(1)).take(MOST_TROUBLES));
        // Only a status can say that an error has been got over.
        let says_it_is_well = troubles.is_empty() && !Sign::all_in(status).is_empty();
        let idle_errors = || idle.rests.iter().flat_map(|rest| &rest.last_errors);
        let is_new = |(pattern, error): &&(String, String)| {
            !status::is_routine(error) && idle_errors().all(|(usual, _)| usual != pattern)
        };
        let last_error =
            rest.last_errors.iter().find(is_new).filter(|_| !says_it_is_well && rest.complaints.is_empty());
        troubles.extend(last_error.map(|(_, error)| format!("The operator fails: {error}")));
        let objections = status::objections(status).into_iter().chain(rest.complaints.values().cloned());
        let said = troubles.iter().cloned().chain(objections).chain(rest.warnings.iter().cloned());
        let earlier = position.checked_sub(1).and_then(|earlier| stored(&run.rests[earlier], subject));
        let has_news = telling(status) != telling(earlier.map_or(&Value::Null, |it| &it["status"]));
        // With an object that no user has written, a controller may only have found nothing to do.
        let is_in_doubt =
            story.is_invented() && Sign::all_in(status).is_empty() && status["conditions"].is_empty();
        let work = match rest.written.iter().any(|it| !is_the_same(it, subject)) {
            true => Work::Children,
            false if has_news && !rest.written.is_empty() && !is_in_doubt => Work::Notes,
            false => Work::None,
        };
        let lacks_something = run.unanswered.len() > idle.unanswered.len()
            || !run.ailments.is_empty()
            || !rest.logs_read.is_empty();
        Health {
            work,
            needs_a_program: !troubles.is_empty() && lacks_something,
            words: Vec::from_iter(said).join("\n"),
            troubles,
        }
    }

    /// Why it is not good.
    pub fn in_a_line(&self) -> String {
        let first = self.troubles.first().and_then(|trouble| trouble.lines().next());
        first.unwrap_or("The operator does nothing with the sample.").to_owned()
    }

    pub fn is_good(&self) -> bool {
        self.troubles.is_empty() && self.work > Work::None
    }

    /// The greater is the better start for a scenario.
    pub fn rank(&self) -> impl Ord + use<> {
        let is_promising = self.is_good() || self.needs_a_program;
        (is_promising && self.work == Work::Children, self.is_good(), self.needs_a_program, self.work)
    }
}

fn why_pending(pod: &Value) -> &str {
    let of_a_container = pod.at("status.containerStatuses")[0].at("state.waiting.message");
    of_a_container.as_str().unwrap_or(pod.condition("PodScheduled")["message"].text())
}
