//! A scenario file, key for key. The comments on these types are the descriptions of its JSON Schema.
//!
//! Words of commands and values of `env` are kept as `Value`s, since YAML may take them for numbers or booleans.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::num::NonZeroU16;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use shakedown_cluster::Outcome;
use shakedown_objects::route::Verb;
use shakedown_objects::{Kubernetes, Value};

use super::step_fault::StepFault;

pub(super) const VERSION: i64 = 1;

/// What a user does, to which controllers, and what must hold.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a scenario: a map with `version`, `controllers` and `steps`")]
#[schemars(title = "A shakedown scenario")]
pub(super) struct File {
    #[serde(rename = "version")]
    #[schemars(with = "Version")]
    _version: i64,
    /// Shown in reports. By default the file's name.
    pub name: Option<String>,
    /// A command that runs once, before anything else.
    #[schemars(with = "Option<Vec<Word>>")]
    pub build: Option<Vec<Value>>,
    /// The version of Kubernetes. By default the newest.
    #[schemars(with = "Option<KubernetesVersion>")]
    pub kubernetes: Option<Kubernetes>,
    /// Services can have IPv6 addresses too.
    #[serde(default, rename = "dualStack")]
    pub dual_stack: bool,
    /// `private` gives each run a network of its own, on Linux.
    #[serde(default)]
    pub network: Network,
    /// Applied in order before any controller starts.
    #[serde(default)]
    #[schemars(with = "Vec<Manifests>")]
    pub setup: Vec<Value>,
    /// The programs under test.
    pub controllers: Vec<Controller>,
    /// Programs that are not under test, such as a mock of a vendor's API.
    #[serde(default)]
    pub helpers: Vec<Helper>,
    /// Stands in for cert-manager: its self-signed and CA issuers, and its CA injection.
    #[serde(default, rename = "certManager")]
    pub cert_manager: bool,
    /// What the simulated pods do.
    #[serde(default)]
    pub pods: Vec<PodRule>,
    /// What the user does, in order.
    pub steps: Vec<Step>,
    /// Rules that must hold after every change in the cluster.
    #[serde(default)]
    pub always: Vec<Rule>,
    /// Rules that must hold once the cluster has settled after the last step.
    #[serde(default)]
    pub eventually: Vec<Rule>,
    /// What the built-in checks leave out: a kind, or one of its fields.
    #[serde(default)]
    pub ignore: Vec<String>,
    /// Turns built-in checks off.
    #[serde(default)]
    pub checks: BTreeMap<String, bool>,
    /// Turns faults off.
    #[serde(default)]
    pub disturbances: BTreeMap<String, bool>,
    /// Findings that are known, and that no longer fail a hunt.
    #[serde(default)]
    pub accept: Vec<Acceptance>,
    /// How far ahead a run without faults looks after the last step. By default 24h.
    #[schemars(with = "Option<Duration>")]
    pub horizon: Option<Value>,
    /// For the real clock: at least this much silence counts as settled. By default 250ms.
    #[schemars(with = "Option<Duration>")]
    pub settle: Option<Value>,
    /// How long a controller may be busy, as it starts or without coming to rest. By default 10s.
    #[schemars(with = "Option<Duration>")]
    pub timeout: Option<Value>,
    /// For the real clock: how long a run waits for a retry. By default the `timeout`.
    #[schemars(with = "Option<Duration>")]
    pub patience: Option<Value>,
    /// For the real clock: the controllers' pause after a failed reconcile, which a run then waits out.
    #[schemars(with = "Option<Duration>")]
    pub backoff: Option<Value>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase", variant_identifier, expecting = "`shared` or `private`")]
pub(crate) enum Network {
    #[default]
    Shared,
    Private,
}

/// Some of the objects that a command prints, or that are at a path.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Selection {
    #[schemars(with = "Origin")]
    pub from: Value,
    /// Kinds to leave out.
    #[serde(default)]
    pub skip: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "a controller: a map with `name` and `command`"
)]
pub(super) struct Controller {
    pub name: String,
    /// `${PORT_ANYTHING}` is a free port, and any other `${NAME}` is from the environment.
    #[schemars(with = "Vec<Word>")]
    pub command: Vec<Value>,
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Word>")]
    pub env: BTreeMap<String, Value>,
    /// How many processes run. By default 1.
    pub replicas: Option<usize>,
    /// `namespace/name`: it has only the rights that RBAC gives that account.
    pub service_account: Option<String>,
    /// It has not started until this URL answers.
    pub ready: Option<String>,
    /// The calls of webhooks and APIServices to these Services come to it.
    #[serde(default)]
    pub serves: Vec<Served>,
    /// `namespace/name` of its Deployment in `setup`, if that has neither its name nor its `serviceAccount`.
    pub deployment: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a helper: a map with `name` and `command`")]
pub(super) struct Helper {
    pub name: String,
    #[schemars(with = "Vec<Word>")]
    pub command: Vec<Value>,
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Word>")]
    pub env: BTreeMap<String, Value>,
    /// No controller starts until this URL answers.
    pub ready: Option<String>,
    /// Names that lead to it, such as `api.example.com`.
    #[serde(default)]
    pub hosts: Vec<String>,
}

/// Of the rules that match a pod, the last that has an opinion wins.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a map with `match`")]
pub(super) struct PodRule {
    /// The pods that it is about have all these labels.
    #[serde(rename = "match")]
    pub labels: BTreeMap<String, String>,
    pub outcome: Option<Outcome>,
    /// A local program that runs in each such pod. `$(NAME)` is a variable of its container.
    #[schemars(with = "Option<Vec<Word>>")]
    pub command: Option<Vec<Value>>,
    /// Further variables for that program.
    #[schemars(with = "BTreeMap<String, Word>")]
    pub env: BTreeMap<String, Value>,
    /// The container that it stands in for. By default the first.
    pub container: Option<String>,
    /// The container's own arguments follow those of `command`.
    pub container_args: bool,
    /// Canned answers. The first that fits a request is given.
    pub http: Vec<HttpAnswer>,
    #[schemars(with = "Option<Execs>")]
    pub exec: Option<Value>,
    /// What each of its containers has printed.
    pub logs: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map with `port`")]
pub(super) struct HttpAnswer {
    pub port: NonZeroU16,
    /// By default any.
    pub method: Option<String>,
    /// By default any.
    pub path: Option<String>,
    /// By default 200.
    pub status: Option<u16>,
    /// A map or a list is sent as JSON.
    #[schemars(with = "Option<Anything>")]
    pub body: Option<Value>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map with `command` and `stdout`, or a list of those")]
pub(super) struct Exec {
    /// A regular expression for the whole command, with a space between its words. By default any.
    pub command: Option<String>,
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
    #[schemars(with = "Option<Run>")]
    pub run: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map with `service` and `port`")]
pub(super) struct Served {
    /// `namespace/name`.
    pub service: String,
    #[schemars(with = "Word")]
    pub port: Value,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a step: a map with `apply`, `patch`, `delete`, `run`, `inject`, `fault`, `wait` or `sleep`"
)]
pub(super) struct Step {
    /// Server-side apply, forced.
    #[schemars(with = "Option<Manifests>")]
    pub apply: Option<Value>,
    /// `Kind/name` or `Kind/namespace/name`, with `merge`.
    pub patch: Option<String>,
    /// A merge patch.
    #[schemars(with = "Option<Object>")]
    pub merge: Option<Value>,
    /// `Kind/name` or `Kind/namespace/name`. It does not wait for finalizers.
    pub delete: Option<String>,
    /// A command, which gets the user's KUBECONFIG.
    #[schemars(with = "Option<Vec<Word>>")]
    pub run: Option<Vec<Value>>,
    /// Waits until this CEL rule is true, which pins an order.
    #[schemars(with = "Option<Word>")]
    pub wait: Option<Value>,
    /// Lets this much time pass.
    #[schemars(with = "Option<Duration>")]
    pub sleep: Option<Value>,
    pub inject: Option<Injection>,
    pub fault: Option<StepFault>,
    /// A baseline run expects the step to be refused.
    #[serde(default)]
    pub refused: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a rule: a map with `name` and `rule`")]
pub(super) struct Rule {
    pub name: Option<String>,
    /// Checks every object of this kind, as `self`.
    pub each: Option<String>,
    /// CEL, with `objects`, `get`, `condition`, `requests` and `now`.
    #[schemars(with = "Word")]
    pub rule: Value,
}

/// One request that fails.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map with `actor`, `verb`, `kind` and `error`")]
pub(crate) struct Injection {
    pub actor: String,
    #[schemars(with = "VerbName")]
    pub verb: Verb,
    pub kind: String,
    /// Counted from the start of the run. Without it, the next one.
    #[serde(default)]
    pub nth: usize,
    /// An HTTP status from 400 to 599.
    pub error: u16,
}

/// A finding that is known.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map with `id` and `reason`")]
pub(crate) struct Acceptance {
    /// As the finding gives it.
    pub id: String,
    /// Why it is no bug, or not one to fix. Reports show it.
    pub reason: String,
}

/// The JSON Schemas of those values that are read by hand.
macro_rules! shapes {
    ($($name:ident($generator:pat) => $schema:tt)*) => {$(
        enum $name {}

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    )*};
}

shapes! {
    Version(_) => { "const": VERSION }
    KubernetesVersion(_) => {
        "type": ["string", "number"],
        "examples": Kubernetes::ALL,
    }
    Word(_) => { "type": ["string", "number", "boolean"] }
    Object(_) => { "type": "object" }
    Anything(_) => {}
    Execs(generator) => {
        "description": "Answers to `exec`. The first that fits a command is given.",
        "anyOf": [generator.subschema_for::<Exec>(), generator.subschema_for::<Vec<Exec>>()],
    }
    Run(generator) => {
        "description": "Runs the command itself beside the pod's program, or this program with the command as its arguments.",
        "anyOf": [{ "const": true }, generator.subschema_for::<Vec<Word>>()],
    }
    VerbName(_) => { "enum": Verb::ALL }
    Duration(_) => {
        "anyOf": [{ "type": "string", "pattern": r"^(0|(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|ms|s|m|h))+)$" }, { "const": 0 }],
        "examples": ["200ms", "10s", "1m30s"],
    }
    Origin(generator) => {
        "description": "A path, or a command that prints manifests.",
        "anyOf": [{ "type": "string" }, generator.subschema_for::<Vec<Word>>()],
    }
    Manifests(generator) => {
        "description": "A file, a folder, an object, or `from` with `skip`.",
        "anyOf": [
            { "type": "string" },
            { "type": "object", "required": ["apiVersion", "kind"] },
            generator.subschema_for::<Selection>(),
        ],
    }
}
