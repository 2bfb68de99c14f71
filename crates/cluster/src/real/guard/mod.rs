//! Judges each write before the real server gets it, so that a run changes only its own objects.
//!
//! It asks the server what the write would meet, since the mirror may be behind. The write is then [pinned](pin) to
//! that, and is judged again if something else has taken its place.

mod consequences;
mod difference;
mod pin;
mod scope;

use std::io;

use bytes::Bytes;
use http::header::ACCEPT;
use http::{HeaderValue, Method, Request, Response, StatusCode};
use shakedown_objects::route::{self, Route, Verb};
use shakedown_objects::{Str, Value, wire};
use shakedown_remote::link;

pub(super) use scope::Badge;

use super::dependence::{self, Dependents};
use super::ledger::label;
use super::mirror::{DEFINITIONS, Mirror};
use super::{discovery, writing};

/// Each further attempt means that someone else has written the object meanwhile.
const ATTEMPTS: usize = 100;
const LOOSER: &str = "to allow that, add --risk-changing-other-objects";

pub(super) enum Outcome {
    Answered(Response<Bytes>),
    /// It was not passed on, for this reason.
    Refused(String),
}

enum Verdict {
    Pass(Request<Bytes>),
    Stop(Outcome),
}

fn refuse(reason: String) -> io::Result<Verdict> {
    Ok(Verdict::Stop(Outcome::Refused(reason)))
}

fn answer(response: Response<Bytes>) -> io::Result<Verdict> {
    Ok(Verdict::Stop(Outcome::Answered(response)))
}

fn tried(deed: &str, stranger: &Value) -> String {
    format!("the run tried to {deed} {}, which it did not make", label(stranger))
}

/// One request that is not a read.
pub(super) struct Guard<'a> {
    pub mirror: &'a Mirror,
    pub badge: &'a Badge,
    /// Whether other people's objects may be changed in ways that can be taken back.
    pub allows_changes: bool,
    pub route: &'a Route,
    pub collection: Str,
    pub request: Request<Bytes>,
}

impl Guard<'_> {
    pub async fn pass_on(mut self) -> io::Result<Outcome> {
        if scope::applies_to(&self.collection) && !self.allows_changes {
            self.badge.prepare(&self.mirror.link).await?;
        }
        self.badge.put_on(self.request.headers_mut());
        if !self.mirror.serves(&self.collection) {
            // Its CRD may be newer than the mirror.
            self.mirror.catch_up().await?;
        }
        if self.is_dry_run() && !self.is_aggregated() || self.asks_for_a_token() {
            return self.exchange(self.request.clone()).await.map(Outcome::Answered);
        }
        let mut current = self.current().await?;
        for _ in 0..ATTEMPTS {
            let outcome = match self.judge(current.as_ref()).await? {
                Verdict::Pass(request) => Outcome::Answered(self.send(request).await?),
                Verdict::Stop(outcome) => outcome,
            };
            if matches!(&outcome, Outcome::Answered(response) if response.status() != StatusCode::CONFLICT) {
                return Ok(outcome);
            }
            let judged = std::mem::replace(&mut current, self.current().await?);
            if judged.as_ref().map(Value::revision) == current.as_ref().map(Value::revision) {
                return Ok(outcome);
            }
        }
        Ok(Outcome::Refused(format!(
            "{} changes too often for a write to be judged",
            self.request.uri().path()
        )))
    }

    async fn judge(&self, current: Option<&Value>) -> io::Result<Verdict> {
        let names_nothing = self.route.verb == Verb::Create && self.route.name.is_empty();
        if !names_nothing && self.is_aggregated() && !self.is_mirrored() {
            let path = self.request.uri().path();
            return refuse(format!(
                "{path} cannot be watched, so a write to it might change someone else's object"
            ));
        }
        if self.route.verb == Verb::DeleteCollection {
            return self.judge_selection().await;
        }
        if self.collection == "bindings" && self.target().is_none() {
            return refuse("the run sent a Binding that names no pod".to_owned());
        }
        let request = pin::to(current, self.route, self.request.clone());
        match current {
            Some(object) if !self.mirror.owns(self.target_collection(), object).await => {
                self.judge_trespass(object, request).await
            }
            Some(object) if self.removes() => {
                let stranger = self.stranger_behind(object).await?;
                stranger.map_or(Ok(Verdict::Pass(request)), |stranger| refuse(tried("delete", &stranger)))
            }
            _ if self.removes() || !self.stores_its_body() => Ok(Verdict::Pass(request)),
            _ if scope::applies_to(&self.collection) && !self.allows_changes => {
                self.judge_webhooks(request).await
            }
            _ => self.judge_consequences(current, request).await,
        }
    }

    async fn judge_selection(&self) -> io::Result<Verdict> {
        let list = self.mirror.link.open(Method::GET, &pin::selection(&self.request), &Value::Null).await?;
        let list = link::whole(list).await?;
        if !list.status().is_success() {
            return answer(list);
        }
        let list = wire::body(list.body());
        for mut object in list["items"].items().iter().cloned() {
            object.set("kind", list.kind().trim_end_matches("List"));
            let stranger = match self.mirror.owns(&self.collection, &object).await {
                true => self.stranger_behind(&object).await?,
                false => Some(object),
            };
            if let Some(stranger) = stranger {
                return refuse(tried("delete", &stranger));
            }
        }
        pin::to_list(&list, self.request.clone()).map(Verdict::Pass)
    }

    /// A write to someone else's object. One that would change nothing gets the answer to its dry run.
    async fn judge_trespass(&self, theirs: &Value, request: Request<Bytes>) -> io::Result<Verdict> {
        if self.removes() {
            return refuse(tried("delete", theirs));
        }
        if !self.stores_its_body() || self.is_aggregated() {
            return refuse(tried("change", theirs));
        }
        let trial = self.try_out(&request).await?;
        if trial.status() == StatusCode::UNPROCESSABLE_ENTITY {
            let faults = wire::body(trial.body());
            let field = faults.at("details.causes").items().first().map_or("", |cause| cause["field"].text());
            return refuse(tried_to_change(field, theirs));
        }
        if !trial.status().is_success() {
            return answer(trial);
        }
        let after = wire::body(trial.body());
        let before = match self.route.subresource.as_str() {
            "scale" => self.mirror.link.get(self.request.uri().path()).await?,
            _ => theirs.clone(),
        };
        let Some(field) = difference::first(&before, &after) else {
            return answer(self.exchange(pin::as_dry_run(request)?).await?);
        };
        // These can end in a deletion, or in fields being pruned from stored objects.
        let is_for_good = self.collection == DEFINITIONS
            || theirs.is_being_deleted()
            || before.owner_references() != after.owner_references();
        match (is_for_good || !self.is_mirrored(), self.allows_changes) {
            (true, _) => refuse(tried_to_change(&field, theirs)),
            (false, false) => refuse(format!("{}; {LOOSER}", tried_to_change(&field, theirs))),
            (false, true) => self.judge_consequences(Some(theirs), request).await,
        }
    }

    async fn judge_webhooks(&self, request: Request<Bytes>) -> io::Result<Verdict> {
        let request = scope::confine(request);
        let trial = self.try_out(&request).await?;
        if !trial.status().is_success() {
            return answer(trial);
        }
        let configuration = wire::body(trial.body());
        if scope::is_confined(&configuration) {
            return Ok(Verdict::Pass(request));
        }
        refuse(format!("{} would act on other people's requests; {LOOSER}", label(&configuration)))
    }

    /// What Kubernetes would do to other people's objects because of this one.
    async fn judge_consequences(
        &self,
        before: Option<&Value>,
        request: Request<Bytes>,
    ) -> io::Result<Verdict> {
        let possible: Vec<_> =
            consequences::of(&self.collection).filter(|it| it.is_for_good || !self.allows_changes).collect();
        if possible.is_empty() {
            return Ok(Verdict::Pass(request));
        }
        let trial = self.try_out(&request).await?;
        if !trial.status().is_success() {
            return answer(trial);
        }
        let after = match before {
            Some(scaled) if self.route.subresource == "scale" => scaled.clone(),
            Some(before) if consequences::are_the_same(before, &wire::body(trial.body())) => {
                return Ok(Verdict::Pass(request));
            }
            _ => wire::body(trial.body()),
        };
        let reached: Vec<Str> =
            possible.iter().flat_map(|it| it.needs(&self.mirror.read(), &after)).collect();
        self.mirror.refresh(reached, after.namespace()).await?;
        let copy = self.mirror.read();
        match possible.iter().find_map(|it| Some((it, it.victim(&copy, &after)?))) {
            None => Ok(Verdict::Pass(request)),
            Some((consequence, victim)) => {
                let (cause, deed, victim) = (label(&after), consequence.deed, label(victim));
                let advice = if consequence.is_for_good { String::new() } else { format!("; {LOOSER}") };
                refuse(format!("{cause} would {deed} {victim}, which the run did not make{advice}"))
            }
        }
    }

    async fn stranger_behind(&self, object: &Value) -> io::Result<Option<Value>> {
        dependence::refresh(self.mirror, std::slice::from_ref(object)).await?;
        Ok(Dependents::find(&self.mirror.read()).of(object).cloned())
    }

    /// The object that the request names, as the server has it now.
    async fn current(&self) -> io::Result<Option<Value>> {
        let Some(name) = self.target() else { return Ok(None) };
        let Route { group, version, resource, namespace, .. } = self.route;
        let api_version = if group.is_empty() { version.to_string() } else { format!("{group}/{version}") };
        let resource = if self.collection == "bindings" { "pods" } else { resource };
        let path = route::path(&api_version, resource, namespace, &name);
        let found = self.mirror.link.ask(Method::GET, &path, &Value::Null).await?;
        match found.code {
            StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => Ok(None),
            _ => found.accepted().map(Some),
        }
    }

    fn target(&self) -> Option<String> {
        let name = match self.route.name.as_str() {
            _ if self.collection == "bindings" => wire::body(self.request.body()).name().to_owned(),
            // `scheme:name:port`, `name:port` or `name`.
            address if self.is_proxied() => address.rsplit(':').take(2).last()?.to_owned(),
            name => name.to_owned(),
        };
        Some(name).filter(|name| !name.is_empty())
    }

    fn target_collection(&self) -> &str {
        if self.collection == "bindings" { "pods" } else { &self.collection }
    }

    fn removes(&self) -> bool {
        self.route.verb == Verb::Delete && !self.is_proxied() || self.route.subresource == "eviction"
    }

    /// Whether a dry run shows the object as the request would leave it.
    fn stores_its_body(&self) -> bool {
        match self.route.verb {
            Verb::Create => self.route.name.is_empty() && self.collection != "bindings",
            verb => matches!(verb, Verb::Update | Verb::Patch) && !self.is_proxied(),
        }
    }

    fn is_proxied(&self) -> bool {
        pin::is_proxied(self.route)
    }

    fn asks_for_a_token(&self) -> bool {
        self.collection == "serviceaccounts" && self.route.subresource == "token"
    }

    /// What is behind a proxy knows nothing of dry runs.
    fn is_dry_run(&self) -> bool {
        !self.is_proxied()
            && self.route.is_dry_run(self.request.uri().query().unwrap_or(""), self.request.body())
    }

    /// Whether another server than Kubernetes' own has the resource. It may take a dry run for a write.
    fn is_aggregated(&self) -> bool {
        let name = format!("{}.{}", self.route.version, self.route.group);
        let copy = self.mirror.read();
        copy.get(discovery::API_SERVICES, "", &name).is_some_and(|it| it.at("spec.service").is_set())
    }

    fn is_mirrored(&self) -> bool {
        self.mirror.read().collections.contains_key(&self.collection)
    }

    async fn try_out(&self, request: &Request<Bytes>) -> io::Result<Response<Bytes>> {
        let mut request = pin::as_dry_run(request.clone())?;
        request.headers_mut().insert(ACCEPT, HeaderValue::from_static("application/json"));
        self.exchange(request).await
    }

    async fn send(&self, request: Request<Bytes>) -> io::Result<Response<Bytes>> {
        if self.is_mirrored() && !self.is_dry_run() && !self.is_proxied() {
            writing::write(self.mirror, request, self.route.clone(), self.collection.clone()).await
        } else {
            self.exchange(request).await
        }
    }

    async fn exchange(&self, request: Request<Bytes>) -> io::Result<Response<Bytes>> {
        link::whole(self.mirror.link.send(request).await?).await
    }
}

/// It names the field and never its value, which may be a secret.
fn tried_to_change(field: &str, theirs: &Value) -> String {
    match field {
        "" => tried("change", theirs),
        field => format!("{} (the first difference is in `{field}`)", tried("change", theirs)),
    }
}
