//! One case: steps that are played in a namespace of their own.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Deserializer};
use shakedown_objects::{Kubernetes, Map, Value, json, object};

use crate::template::{Names, Template, fill_text};
use crate::{Client, Masker, Request, Response, difference, webhook};

const POLL: Duration = Duration::from_millis(30);
const DEFAULT_WITHIN_SECONDS: f64 = 5.0;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    /// The first version on which it can be played.
    since: Option<Kubernetes>,
    steps: Vec<Step>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Step {
    #[serde(rename = "GET")]
    get: Option<String>,
    #[serde(rename = "POST")]
    post: Option<String>,
    #[serde(rename = "PUT")]
    put: Option<String>,
    #[serde(rename = "PATCH")]
    patch: Option<String>,
    #[serde(rename = "DELETE")]
    delete: Option<String>,
    #[serde(rename = "WATCH")]
    watch: Option<String>,
    #[serde(rename = "SOCKET")]
    socket: Option<String>,
    events: Option<usize>,
    says: Vec<String>,
    #[serde(deserialize_with = "even_if_null")]
    body: Option<Template>,
    raw: Option<String>,
    #[serde(rename = "type")]
    content_type: Option<String>,
    headers: BTreeMap<String, Option<String>>,
    save: BTreeMap<String, String>,
    until: BTreeMap<String, Template>,
    within: Option<f64>,
    pick: Option<Vec<String>>,
    quiet: bool,
}

fn even_if_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Template>, D::Error> {
    Template::deserialize(deserializer).map(Some)
}

/// Creates a namespace whose name no other run shares, and returns that name.
pub fn fresh_namespace(client: &mut Client) -> Result<String> {
    let name = format!("p{:09x}", rand::random::<u64>() >> 28);
    let namespace = object! { "metadata" => object! { "name" => &name } };
    let response =
        client.send(&Request::new("POST", "/api/v1/namespaces").with_body("application/json", namespace))?;
    ensure!(response.code == 201, "cannot create a namespace: {}", response.body);
    Ok(name)
}

impl Case {
    pub fn is_for(&self, version: Kubernetes) -> bool {
        self.since.is_none_or(|first| first <= version)
    }

    /// The server's masked answer to each step.
    pub fn play(&self, client: &mut Client) -> Result<Vec<Value>> {
        let tag = fresh_namespace(client)?;
        let mut names = Names::from(["ns", "id"].map(|name| (name.into(), Value::from(&tag))));
        names.extend(webhook::names().iter().map(|(name, value)| (name.to_string(), value.clone())));
        names.extend(client.token_as_protocol().map(|protocol| ("tokenProtocol".into(), protocol.into())));
        let mut masker = Masker::new(&tag);
        let steps = self.steps.iter().enumerate();
        steps
            .map(|(index, step)| {
                Ok(masker.mask(&step.play(client, &mut names).with_context(|| self.place(index))?))
            })
            .collect()
    }

    /// Fails unless the server answers every step as recorded, word for word.
    pub fn check(&self, client: &mut Client, recorded: &[Value]) -> Result<()> {
        ensure!(
            recorded.len() == self.steps.len(),
            "its answers are out of date: `cargo xtask parity --record`"
        );
        let answers = self.play(client)?;
        let differences = recorded.iter().zip(&answers).enumerate().filter_map(|(index, (real, ours))| {
            difference(real, ours).map(|found| format!("{}: {found}", self.place(index)))
        });
        let differences: Vec<String> = differences.collect();
        ensure!(differences.is_empty(), differences.join("\n"));
        Ok(())
    }

    fn place(&self, index: usize) -> String {
        let target = self.steps[index].target().map(|(method, path)| format!(" ({method} {path})"));
        format!("step {}{}", index + 1, target.unwrap_or_default())
    }
}

impl Step {
    fn play(&self, client: &mut Client, names: &mut Names) -> Result<Value> {
        let mut response = self.send_until(client, names)?;
        let pick = |path: &str, names: &Names| anyhow::Ok(dig(&response.body, &fill_text(path, names)?));
        let picked = self.pick.iter().flatten().map(|path| Ok((fill_text(path, names)?, pick(path, names)?)));
        let picked = picked.collect::<Result<Map>>()?;
        for (name, path) in &self.save {
            names.insert(name.clone(), pick(path, names)?);
        }
        if self.pick.is_some() {
            response.body = picked.into();
        }
        Ok(if self.quiet {
            object! { "code" => response.code }
        } else {
            response.to_answer()
        })
    }

    fn send_until(&self, client: &mut Client, names: &Names) -> Result<Response> {
        let request = self.request(names)?;
        let wanted = self
            .until
            .iter()
            .map(|(path, value)| Ok((fill_text(path, names)?, json::parse(value.fill(names)?.as_bytes())?)));
        let wanted = wanted.collect::<Result<Map>>()?;
        let deadline =
            Instant::now() + Duration::try_from_secs_f64(self.within.unwrap_or(DEFAULT_WITHIN_SECONDS))?;
        loop {
            let response = webhook::control(&request).unwrap_or_else(|| client.send(&request))?;
            let found =
                |path: &str| if path == "code" { response.code.into() } else { dig(&response.body, path) };
            if wanted.iter().all(|(path, value)| found(path) == *value) {
                return Ok(response);
            }
            ensure!(
                Instant::now() < deadline,
                "never reached {wanted:?}: {} {}",
                response.code,
                response.body
            );
            std::thread::sleep(POLL);
        }
    }

    fn target(&self) -> Result<(&'static str, &str)> {
        let methods = [
            ("GET", &self.get),
            ("POST", &self.post),
            ("PUT", &self.put),
            ("PATCH", &self.patch),
            ("DELETE", &self.delete),
            ("GET", &self.watch),
            ("GET", &self.socket),
        ];
        let mut given = methods.into_iter().filter_map(|(method, path)| Some((method, path.as_deref()?)));
        match (given.next(), given.next()) {
            (Some(target), None) => Ok(target),
            _ => bail!("a step needs exactly one of GET, POST, PUT, PATCH, DELETE, WATCH and SOCKET"),
        }
    }

    fn request(&self, names: &Names) -> Result<Request> {
        let (method, path) = self.target()?;
        let is_watch = self.watch.is_some() || self.socket.is_some();
        ensure!(is_watch == self.events.is_some(), "events goes with WATCH or SOCKET");
        let path = fill_text(path, names)?;
        let mut request = match self.events.filter(|_| self.socket.is_some()) {
            Some(count) => Request { says: self.says.clone(), ..Request::over_websocket(path, count) },
            None => Request { events: self.events, ..Request::new(method, path) },
        };
        let body = match (&self.raw, &self.body) {
            (Some(_), Some(_)) => bail!("a step takes body or raw, not both"),
            (Some(raw), None) => Some(fill_text(raw, names)?),
            (None, body) => body.as_ref().map(|body| body.fill(names)).transpose()?,
        };
        if let Some(body) = body {
            request = request.with_body(self.content_type.as_deref().unwrap_or("application/json"), body);
        }
        for (name, value) in &self.headers {
            match value {
                Some(value) => request.headers.push((name.clone(), fill_text(value, names)?)),
                None => request.without.push(name.clone()),
            }
        }
        Ok(request)
    }
}

/// Follows a dotted path, in which `*` maps over a list and `#` is a length.
fn dig(value: &Value, path: &str) -> Value {
    let (head, rest) = path.split_once('.').unwrap_or((path, ""));
    match (head, value) {
        ("", _) => value.clone(),
        ("#", _) => (value.items().len() + value.entries().count() + value.text().chars().count()).into(),
        ("*", Value::List(items)) => items.iter().map(|item| dig(item, rest)).collect(),
        (_, Value::List(items)) => {
            head.parse().ok().and_then(|index: usize| items.get(index)).map(|item| dig(item, rest)).into()
        }
        (_, Value::Map(_)) => dig(&value[head], rest),
        _ => (rest == "#").then_some(0).into(),
    }
}

#[cfg(test)]
mod tests {
    use shakedown_objects::{list, yaml};

    use super::*;

    #[test]
    fn paths_index_map_and_count() {
        let list = yaml::parse("{items: [{name: a}, {name: b}]}").unwrap();
        assert_eq!(dig(&list, "items.1.name"), "b");
        assert_eq!(dig(&list, "items.*.name"), list!["a", "b"]);
        assert_eq!(dig(&list, "items.#"), Value::Int(2));
        assert_eq!(dig(&list, "absent.#"), Value::Int(0));
        assert_eq!(dig(&list, "items.2.name"), Value::Null);
        assert_eq!(dig(&list, ""), list);
    }

    #[test]
    fn a_body_keeps_its_order_and_takes_saved_values() {
        let step: Step =
            serde_saphyr::from_str("{PUT: '/${ns}', body: {z: '${count}', a: 'is ${count}', m: 1.0}}")
                .unwrap();
        let names = Names::from([("ns".into(), "shop".into()), ("count".into(), 2.into())]);
        let request = step.request(&names).unwrap();
        assert_eq!(
            (request.path.as_str(), request.body.unwrap().as_str()),
            ("/shop", r#"{"z": 2, "a": "is 2", "m": 1.0}"#)
        );
        assert_eq!(step.request(&Names::new()).unwrap_err().to_string(), "no earlier step saved ${ns}");
    }
}
