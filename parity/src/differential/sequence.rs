//! One random sequence of writes to one object, as the steps of a parity case.

use std::sync::{Arc, LazyLock};

use shakedown_objects::builtin::Type;
use shakedown_objects::{Schema, Value, object, yaml};

use super::dice::Dice;
use super::patches::Style;

pub(super) static TEMPLATES: LazyLock<Value> =
    LazyLock::new(|| yaml::parse(include_str!("kinds.yaml")).expect("the templates are YAML"));

const WRITES: usize = 12;
const MANAGERS: [&str; 3] = ["alice", "bob", "carol"];

/// Steps that belong together: a write, and the read that it builds on or that shows its effect.
pub(super) type Write = Vec<Value>;

#[derive(Clone)]
pub(super) struct Sequence {
    pub kind: &'static str,
    pub writes: Vec<Write>,
    /// Gives back what the object holds, such as an address.
    pub cleanup: Write,
}

impl Sequence {
    pub fn generate(seed: u64) -> Self {
        let mut dice = Dice::new(seed);
        let kind = dice.one(&TEMPLATES["kinds"].items().iter().collect::<Vec<_>>());
        let mut writer = Writer { dice, kind, api_version: kind["versions"][0].text() };
        let mut is_missing = true;
        let mut next = || {
            writer.api_version = writer
                .dice
                .one(kind["versions"].items().iter().map(Value::text).collect::<Vec<_>>().as_slice());
            let write =
                if is_missing && writer.dice.chance(85) { writer.first_write() } else { writer.any_write() };
            is_missing = write[0].get("DELETE").is_some() && writer.dice.chance(60);
            write
        };
        let writes = (0..WRITES).map(|_| next()).collect();
        let mut release = object! {};
        release["metadata"]["finalizers"] = Value::Null;
        let cleanup = vec![
            object! { "PATCH" => writer.path(""), "type" => "merge", "body" => release, "quiet" => true },
            object! { "DELETE" => writer.path("") + "?gracePeriodSeconds=0", "quiet" => true },
        ];
        Sequence { kind: kind.kind(), writes, cleanup }
    }
}

struct Writer {
    dice: Dice,
    kind: &'static Value,
    api_version: &'static str,
}

impl Writer {
    fn first_write(&mut self) -> Write {
        let body = self.object("");
        if self.dice.chance(50) {
            return vec![object! { "POST" => self.collection() + &self.options(), "body" => body }];
        }
        vec![object! { "PATCH" => self.path("") + &self.options(), "type" => "apply", "body" => body }]
    }

    fn any_write(&mut self) -> Write {
        let subresource = match self.dice.roll() {
            0..20 if self.kind["status"].is_set() => "/status",
            20..32 if self.kind["scales"].is_true() => "/scale",
            _ => "",
        };
        let mut write = match self.dice.roll() {
            0..2 => self.first_write(),
            2..9 => self.delete(),
            9..24 => self.update(subresource),
            24..39 => self.patch("merge", subresource),
            39..56 if self.go_type().is_some() => self.patch("strategic", subresource),
            56..66 => self.patch("json", subresource),
            _ => self.patch("apply", subresource),
        };
        if subresource == "/scale" {
            write.push(object! { "GET" => self.path("") });
        }
        write
    }

    /// Replaces the object, either blindly or on the basis of a read.
    fn update(&mut self, subresource: &str) -> Write {
        let mut body = self.object(subresource);
        let (name, path) = match self.dice.roll() {
            0..20 => {
                return vec![object! { "PUT" => self.path(subresource) + &self.options(), "body" => body }];
            }
            20..55 => ("version", "metadata.resourceVersion"),
            55..90 => ("metadata", "metadata"),
            _ => ("object", ""),
        };
        let place =
            path.split('.').filter(|key| !key.is_empty()).fold(&mut body, |value, key| &mut value[key]);
        *place = format!("${{{name}}}").into();
        let mut write = vec![
            object! { "GET" => self.path(subresource), "save" => object! { name => path }, "quiet" => true },
        ];
        if self.dice.chance(10) {
            write.extend(self.patch("merge", ""));
        }
        write.push(object! { "PUT" => self.path(subresource) + &self.options(), "body" => body });
        write
    }

    fn patch(&mut self, patch_type: &str, subresource: &str) -> Write {
        let mut path = self.path(subresource) + &self.options();
        let (content, schema) = (self.content(subresource), self.schema());
        let body = match patch_type {
            "json" => self.dice.operations(&content),
            "merge" => self.dice.part(&content, &schema, Style::Merge),
            "strategic" => self.dice.part(&content, &schema, Style::Strategic),
            _ => {
                path += self.dice.one(&["", "&force=true", "&force=true"]);
                let is_whole = self.dice.chance(50);
                let content =
                    if is_whole { content } else { self.dice.part(&content, &schema, Style::Apply) };
                self.identified(content, subresource)
            }
        };
        vec![object! { "PATCH" => path, "type" => patch_type, "body" => body }]
    }

    fn delete(&mut self) -> Write {
        let options = object! {
            "propagationPolicy" => self.dice.one(&[None, None, Some("Background"), Some("Foreground"), Some("Orphan")]),
            "gracePeriodSeconds" => self.dice.one(&[None, None, Some(0), Some(5), Some(60)]),
            "dryRun" => self.dice.chance(10).then(|| vec![Value::from("All")]),
            "preconditions" => self.dice.chance(5).then(|| object! { "uid" => "other" }),
        };
        vec![object! { "DELETE" => self.path(""), "body" => options }, object! { "GET" => self.path("") }]
    }

    fn object(&mut self, subresource: &str) -> Value {
        let content = self.content(subresource);
        self.identified(content, subresource)
    }

    /// What a client may say of the object, now and then with parts that the endpoint ignores.
    fn content(&mut self, subresource: &str) -> Value {
        if subresource == "/scale" {
            return object! { "spec" => object! { "replicas" => self.dice.one(&[0, 1, 2, 2, 3, 3, -1]) } };
        }
        let [main, status] = if subresource.is_empty() { [100, 10] } else { [30, 100] };
        let mut content = if self.dice.chance(main) {
            self.dice.draw(&self.kind["content"])
        } else {
            object! {}
        };
        if self.dice.chance(main.min(60)) {
            content.set("metadata", self.dice.draw(&TEMPLATES["metadata"]));
        }
        if self.dice.chance(status) {
            content.set("status", self.dice.draw(&self.kind["status"]));
        }
        if self.dice.chance(2) {
            content.set("unknown", 1);
        }
        content
    }

    fn identified(&self, mut content: Value, subresource: &str) -> Value {
        let is_scale = subresource == "/scale";
        content.set("apiVersion", if is_scale { "autoscaling/v1" } else { self.api_version });
        content.set("kind", if is_scale { "Scale" } else { self.kind.kind() });
        content["metadata"].set("name", "a");
        content
    }

    fn options(&mut self) -> String {
        let extra = match self.dice.roll() {
            0..4 => "&dryRun=All",
            4..8 => "&fieldValidation=Ignore",
            _ => "",
        };
        format!("?fieldManager={}{extra}", self.dice.one(&MANAGERS))
    }

    fn collection(&self) -> String {
        let root = if self.api_version == "v1" { "api" } else { "apis" };
        format!("/{root}/{}/namespaces/${{ns}}/{}", self.api_version, self.kind["plural"].text())
    }

    fn path(&self, subresource: &str) -> String {
        format!("{}/a{subresource}", self.collection())
    }

    fn go_type(&self) -> Option<&'static Type> {
        Type::of(self.api_version, self.kind.kind())
    }

    fn schema(&self) -> Arc<Schema> {
        let custom =
            || Schema::from_openapi(TEMPLATES.at("definition.spec.versions")[0].at("schema.openAPIV3Schema"));
        self.go_type().map_or_else(|| Arc::new(custom()), Type::schema)
    }
}
