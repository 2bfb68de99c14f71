//! The changes that a user could make to an object, each of one field.

use shakedown_objects::nesting::deeper;
use shakedown_objects::{Value, list, object};

use crate::meaning::{Scalar, Sort};
use crate::patches::{content, patch_between};
use crate::{invent, shapes};

/// Counted from the top of the object. Schemas with a pod template have thousands of fields below that.
const DEEPEST_UNSET_FIELD: usize = 5;
const DEEPEST_SET_FIELD: usize = 9;
/// Of a map whose keys are the user's own, so many stand for all.
const MOST_KEYS: usize = 2;
/// Parts of the names of fields that tell an operator to stop work, or to do something once.
const COMMANDS: [&str; 10] = [
    "pause",
    "suspend",
    "unmanaged",
    "dryrun",
    "skip",
    "ignore",
    "restore",
    "bootstrap",
    "initial",
    "restart",
];
/// What the description of a field says if a change of it is not meant to be followed.
const FINAL: [&str; 12] = [
    "immutable",
    "cannot be changed",
    "cannot be updated",
    "cannot be modified",
    "can't be changed",
    "no effect",
    "deprecated",
    "only used when",
    "only used on",
    "at creation",
    "on creation",
    "during creation",
];

#[derive(Clone, Debug)]
pub struct Change {
    /// `spec.ports[0].port`.
    pub field: String,
    /// A merge patch.
    pub merge: Value,
    pub sort: Sort,
    /// The object has that field, or else the map or list that it adds to.
    pub is_of_a_set_field: bool,
}

impl Change {
    /// Takes the [`content`] of two versions of an object. Its field is the deepest that holds all their differences.
    pub fn between(from: &Value, to: &Value) -> Option<Change> {
        let (merge, mut keys) = (Some(patch_between(from, to)).filter(|it| !it.is_empty())?, Vec::new());
        let mut within = &merge;
        while let [(key, value)] = Vec::from_iter(within.entries())[..] {
            keys.push(key.as_str());
            within = value;
        }
        let field = if keys.is_empty() { "spec".to_owned() } else { keys.join(".") };
        Some(Change { field, merge: merge.clone(), sort: Sort::Plain, is_of_a_set_field: true })
    }

    /// 1 for a field of the spec itself.
    pub fn depth(&self) -> usize {
        self.field.matches('.').count().max(1)
    }
}

/// One way to replace a value. `below` is the path from it to the field that is meant.
struct Alternative {
    below: String,
    value: Value,
    sort: Sort,
    is_of_a_set_field: bool,
}

#[derive(Clone, Copy)]
struct Field<'a> {
    name: &'a str,
    parent: &'a str,
    current: &'a Value,
    schema: &'a Value,
    depth: usize,
}

/// Takes an object as it is stored, and the entry of its CRD's `versions`. The most promising come first.
pub fn changes(object: &Value, version: &Value) -> Vec<Change> {
    let (current, schema) = (content(object), version.at("schema.openAPIV3Schema"));
    let mut schema = schema.clone();
    schema["properties"] = content(&schema["properties"]);
    let scale = version.at("subresources.scale.specReplicasPath").text();
    let top = Field { name: "", parent: "", current: &current, schema: &schema, depth: 0 };
    let is_lax = !requires_anything(&schema["properties"]);
    let as_a_change = |Alternative { below, value, sort, is_of_a_set_field }| Change {
        sort: match sort {
            Sort::Removal if is_lax => Sort::DoubtfulRemoval,
            _ if below == scale && sort < Sort::Removal => Sort::Scale,
            _ => sort,
        },
        field: below[1..].to_owned(),
        merge: patch_between(&current, &value),
        is_of_a_set_field,
    };
    let mut changes = Vec::from_iter(top.of_its_entries().into_iter().map(as_a_change));
    let scales = |it: &Change| it.sort == Sort::Scale && (it.is_of_a_set_field || it.depth() == 1);
    changes.sort_by_cached_key(|it| (!scales(it), !it.is_of_a_set_field, it.depth(), it.sort));
    changes
}

fn requires_anything(schema: &Value) -> bool {
    !schema["required"].items().is_empty() || schema.entries().any(|(_, it)| deeper(|| requires_anything(it)))
}

impl Field<'_> {
    fn alternatives(self) -> Vec<Alternative> {
        let Field { current, schema, depth, parent, .. } = self;
        let (name, description) = (self.name.to_lowercase(), schema["description"].text().to_lowercase());
        // Kubernetes' own types say so of a pod, which an operator replaces.
        let is_final = depth <= 3 && FINAL.iter().any(|words| description.contains(words));
        if is_final
            || COMMANDS.iter().any(|word| name.contains(word))
            || depth > if current.is_null() { DEEPEST_UNSET_FIELD } else { DEEPEST_SET_FIELD }
        {
            return Vec::new();
        }
        let known = shapes::known(&name, current, schema)
            .map(|known| self.replaced(Sort::Plain, added(current, known)));
        let is_a =
            |sort: &str, has_its_form: bool| has_its_form || current.is_null() && schema["type"] == sort;
        let others = if known.is_some() && current.is_null() {
            Vec::new()
        } else if is_a("object", current.as_map().is_some()) {
            let mut all = self.of_its_entries();
            all.extend(self.with_another_key().filter(|_| known.is_none()));
            all
        } else if is_a("array", current.as_list().is_some()) {
            self.of_its_items(known.is_none())
        } else {
            let scalar = Scalar { name: &name, parent: &parent.to_lowercase(), current, schema };
            scalar.others().into_iter().map(|(sort, value)| self.replaced(sort, value)).collect()
        };
        known.into_iter().chain(others).collect()
    }

    fn replaced(self, sort: Sort, value: Value) -> Alternative {
        Alternative { below: String::new(), value, sort, is_of_a_set_field: self.current.is_set() }
    }

    fn of_its_entries(self) -> Vec<Alternative> {
        let Field { current, schema, .. } = self;
        let declared = schema["properties"].entries().map(|(key, schema)| (key.as_str(), schema));
        let is_a_map = schema["additionalProperties"].is_set() || self.is_named_like_a_map();
        let free = current.entries().filter(|(key, _)| schema["properties"].get(key).is_none());
        let free = free.take(if is_a_map { MOST_KEYS } else { usize::MAX });
        let base = if current.is_set() { current.clone() } else { invent::required_fields(schema) };
        let mut all = Vec::new();
        for (key, own) in declared.chain(free.map(|(key, _)| (key.as_str(), &schema["additionalProperties"])))
        {
            let field = Field {
                name: key,
                parent: self.name,
                current: &current[key],
                schema: own,
                depth: self.depth + 1,
            };
            let mut alternatives = field.alternatives();
            // With no schema, nothing says that the operator can do without it.
            let is_optional = (own.is_set() || is_a_map || field.is_named_like_a_map())
                && schema["required"].texts().all(|required| required != key);
            if is_optional && field.is_worth_removing(!alternatives.is_empty() || is_a_map) {
                alternatives.push(field.replaced(Sort::Removal, Value::Null));
            }
            all.extend(alternatives.into_iter().map(|it| {
                let mut value = base.clone();
                match it.value {
                    Value::Null => _ = value.remove(key),
                    other => value.set(key, other),
                }
                Alternative { below: format!(".{key}{}", it.below), value, ..it }
            }));
        }
        all
    }

    fn is_named_like_a_map(self) -> bool {
        let name = self.name.to_lowercase();
        self.schema["properties"].is_null()
            && self.current.as_map().is_some()
            && ["labels", "annotations", "nodeselector", "data"].iter().any(|ending| name.ends_with(ending))
    }

    fn is_worth_removing(self, may_change: bool) -> bool {
        may_change
            && self.name != "spec"
            && !self.current.is_empty()
            && *self.current != self.schema["default"]
    }

    /// For a map of texts. The new key has a value like the others'.
    fn with_another_key(self) -> Option<Alternative> {
        let is_a_map = self.schema.at("additionalProperties.type") == "string" || self.is_named_like_a_map();
        let like = self.current.entries().next().map_or("varied".into(), |(_, value)| value.clone());
        let sort =
            if self.name.to_lowercase().ends_with("matchlabels") { Sort::Reference } else { Sort::Text };
        is_a_map.then(|| self.replaced(sort, added(self.current, object! { "varied" => like })))
    }

    fn of_its_items(self, may_add: bool) -> Vec<Alternative> {
        let (items, schema) = (self.current.items(), &self.schema["items"]);
        let first = Field { current: &self.current[0], schema, ..self };
        // An item that is invented field by field would seldom make sense.
        let is_scalar = ["string", "integer"].contains(&schema["type"].text());
        let alternatives = if items.is_empty() && !is_scalar { Vec::new() } else { first.alternatives() };
        let is_new = |it: &&Alternative| {
            let renames = it.below.is_empty() || it.below == ".name";
            may_add && renames && ![Sort::Bad, Sort::Removal].contains(&it.sort) && !items.contains(&it.value)
        };
        let more = alternatives.iter().find(is_new);
        let mut all =
            Vec::from_iter(more.map(|it| self.replaced(it.sort, added(self.current, list![&it.value]))));
        if let [others @ .., _] = items
            && !others.is_empty()
        {
            all.push(self.replaced(Sort::Removal, others.iter().collect()));
        }
        all.extend(alternatives.into_iter().filter(|it| it.is_of_a_set_field).map(|it| Alternative {
            below: format!("[0]{}", it.below),
            value: [&it.value].into_iter().chain(&items[1..]).collect(),
            ..it
        }));
        all
    }
}

/// Takes two lists or two maps. The first may be null.
fn added(current: &Value, mut more: Value) -> Value {
    if more.as_list().is_some() {
        return current.items().iter().chain(more.items()).collect();
    }
    current.entries().for_each(|(key, value)| more.set(key, value));
    more
}

#[cfg(test)]
mod tests {
    use shakedown_objects::{patch, yaml};

    use super::*;

    /// The spec after each change of a sort.
    fn specs(spec: &str, schema: &str, is_meant: impl Fn(Sort) -> bool) -> Vec<Value> {
        let object = yaml::parse(&format!("{{kind: A, metadata: {{name: a}}, spec: {spec}}}")).unwrap();
        let version =
            format!("schema: {{openAPIV3Schema: {{properties: {{spec: {{type: object, {schema}}}}}}}}}");
        let meant =
            changes(&object, &yaml::parse(&version).unwrap()).into_iter().filter(|it| is_meant(it.sort));
        meant.map(|change| patch::merge(&object, &change.merge).unwrap()["spec"].clone()).collect()
    }

    #[track_caller]
    fn assert_good(spec: &str, schema: &str, expected: &str) {
        assert_eq!(specs(spec, schema, |sort| sort != Sort::Bad), yaml::parse(expected).unwrap().items());
    }

    #[test]
    fn a_value_fits_what_its_field_means() {
        for (name, current, expected) in [
            ("image", "'example.com:5000/db:1.2.9-alpine'", "'example.com:5000/db:1.2.10-alpine'"),
            ("image", "'example.com:5000/db'", "'example.com:5000/db:1.0.1'"),
            ("version", "v3.5", "v3.6"),
            ("disk", "5Gi", "10Gi"),
            ("renewBefore", "1h30m", "2h30m"),
            ("greeting", "good day", "varied"),
            ("loud", "true", "false"),
        ] {
            assert_good(&format!("{{{name}: {current}}}"), "", &format!("[{{{name}: {expected}}}]"));
        }
        let data = specs("{data: {key: c2VjcmV0}}", "", |sort| sort == Sort::Plain);
        assert_eq!(data, [yaml::parse("data: {key: dmFyaWVk}").unwrap()]);
    }

    #[test]
    fn what_cannot_be_guessed_gets_only_a_bad_value() {
        for spec in ["{image: 'db@sha256:00'}", "{config: 'a = 1'}", "{type: Fast}"] {
            assert_good(spec, "", "[]");
            assert_eq!(specs(spec, "", |_| true).len(), 1);
        }
    }

    #[test]
    fn a_count_goes_up_and_down_within_its_bounds() {
        let schema =
            |bounds: &str| format!("required: [size], properties: {{size: {{type: integer, {bounds}}}}}");
        assert_good("{size: 3}", &schema(""), "[size: 4, size: 2]");
        assert_good("{size: 3}", &schema("maximum: 3"), "[size: 2]");
        assert_eq!(
            specs("{size: 3}", &schema("minimum: 0"), |it| it == Sort::Bad),
            [object! { "size" => 0 }]
        );
    }

    #[test]
    fn a_map_gains_a_key_loses_one_and_goes() {
        assert_good(
            "{nodeSelector: {kubernetes.io/os: linux}}",
            "properties: {nodeSelector: {type: object, additionalProperties: {type: string}}}",
            "[nodeSelector: {kubernetes.io/os: linux, kubernetes.io/arch: amd64}, {}, nodeSelector: {}]",
        );
    }

    #[test]
    fn a_list_grows_shrinks_and_has_its_first_item_changed() {
        let schema = "required: [tags], properties: {tags: {type: array, items: {type: string}}}";
        assert_good("{tags: [a, b]}", schema, "[tags: [a, b, varied], tags: [varied, b], tags: [a]]");
    }

    #[test]
    fn an_unset_field_comes_with_what_its_parent_requires() {
        let tls =
            "{type: object, required: [port], properties: {port: {type: integer}, strict: {type: boolean}}}";
        assert_good(
            "{}",
            &format!("properties: {{tls: {tls}}}"),
            "[tls: {port: 8443}, tls: {port: 8080, strict: true}]",
        );
    }

    #[test]
    fn a_type_of_kubernetes_is_known_only_where_the_schema_has_room_for_it() {
        let resources = |own: &str| format!("properties: {{resources: {{type: object, {own}}}}}");
        let open = specs("{}", &resources("x-kubernetes-preserve-unknown-fields: true"), |_| true);
        assert_eq!(open[0].at("resources.limits.cpu"), "150m");
        assert_good("{}", &resources("properties: {gpu: {type: boolean}}"), "[resources: {gpu: true}]");
    }

    #[test]
    fn what_is_final_or_stops_the_operator_is_left_alone() {
        let schema =
            "properties: {paused: {type: boolean}, zone: {type: string, description: It is immutable.}}";
        assert_eq!(specs("{zone: north}", schema, |_| true).len(), 0);
    }
}
