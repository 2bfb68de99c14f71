//! Laws that hold for any sequence of writes. The real server's exact answers are kept as parity cases.

use std::sync::Arc;

use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;

use super::*;
use crate::patch::tests::{seeded, value};
use crate::{Map, Schema};

struct OneVersion;

impl Versions for OneVersion {
    fn convert(&self, _: &Value, _: &str) -> Option<(Value, Version)> {
        None
    }
}

static VERSION: LazyLock<Version> = LazyLock::new(|| {
    let schema = value(
        "{'type':'object','properties':{'spec':{'type':'object','properties':{
            'size':{'type':'integer'},
            'args':{'type':'array','items':{'type':'integer'}},
            'tags':{'type':'array','x-kubernetes-list-type':'set','items':{'type':'integer'}},
            'labels':{'type':'object','additionalProperties':{'type':'integer'}},
            'selector':{'type':'object','x-kubernetes-map-type':'atomic','additionalProperties':{'type':'integer'}},
            'users':{'type':'array','x-kubernetes-list-type':'map','x-kubernetes-list-map-keys':['name'],
                'items':{'type':'object','properties':{'name':{'type':'string'},'quota':{'type':'integer'}}}}}}}}",
    );
    let schema = Arc::new(Schema::from_openapi(&schema));
    Version { api_version: "test/v1".into(), schema, untracked: &[] }
});

fn field_manager<'a>(manager: &'a str, now: &'a str) -> FieldManager<'a> {
    static BLANK: LazyLock<Value> =
        LazyLock::new(|| object! { "apiVersion" => "test/v1", "kind" => "Widget" });
    FieldManager {
        manager,
        subresource: "",
        now,
        version: &VERSION,
        other_versions: &OneVersion,
        blank: &BLANK,
        schema_evolves: true,
    }
}

fn widget(spec: Value) -> Value {
    let spec = (!spec.is_empty()).then_some(spec);
    object! { "apiVersion" => "test/v1", "kind" => "Widget", "metadata" => object! { "name" => "w" }, "spec" => spec }
}

fn widgets() -> impl Strategy<Value = Value> {
    let map = || option::of(btree_map("[a-c]", 0..2, 1..3).prop_map(Map::from_iter));
    let distinct = || proptest::sample::subsequence(vec![0, 1, 2, 3], 1..4).prop_shuffle();
    let users = (distinct(), option::of(0..2)).prop_map(|(names, quota)| {
        names.iter().map(|name| object! { "name" => name.to_string(), "quota" => quota }).collect::<Value>()
    });
    let (args, tags) = (vec(0..2, 0..2).prop_map(Value::from_iter), distinct().prop_map(Value::from_iter));
    (option::of(0..2), option::of(args), option::of(tags), map(), map(), option::of(users)).prop_map(
        |(size, args, tags, labels, selector, users)| {
            widget(object! {
                "size" => size, "args" => args, "tags" => tags, "labels" => labels, "selector" => selector, "users" => users,
            })
        },
    )
}

/// An object after some forced applies and updates by three managers.
fn histories() -> impl Strategy<Value = Value> {
    vec(("[a-c]", any::<bool>(), widgets()), 1..5).prop_map(|writes| {
        let write = |live: Option<Value>, (manager, applies, mut object): (String, bool, Value)| {
            let manager = field_manager(&manager, "earlier");
            if applies {
                return manager.apply(live.as_ref(), &object, true).ok();
            }
            manager.update(live.as_ref(), &mut object);
            Some(object)
        };
        writes.into_iter().fold(None, write).expect("a forced apply succeeds")
    })
}

fn fields_of(object: &Value) -> FieldSet {
    fields::claimed(&object! { "spec" => &object["spec"] }, VERSION.root())
}

fn owned_by(object: &Value, is_wanted: impl Fn(&Owner) -> bool) -> FieldSet {
    let owners = Owners::of(object).0.into_iter().filter(is_wanted);
    owners.fold(FieldSet::EMPTY, |all, owner| all.union(&owner.fields))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_applier_gets_and_owns_what_it_sent(live in histories(), sent in widgets()) {
        let object = field_manager("a", "now").apply(Some(&live), &sent, true).unwrap();
        let changes = VERSION.changes(&sent, &object).unwrap();
        prop_assert_eq!(changes.written.union(&changes.removed).intersection(&fields_of(&sent)), FieldSet::EMPTY);
        let owned = owned_by(&object, |owner| owner.manager == "a" && owner.operation == Operation::Apply);
        prop_assert_eq!(owned, fields_of(&sent));
    }

    #[test]
    fn applying_again_changes_nothing(live in histories(), sent in widgets()) {
        let once = field_manager("a", "now").apply(Some(&live), &sent, true).unwrap();
        prop_assert_eq!(field_manager("a", "later").apply(Some(&once), &sent, false), Ok(once));
    }

    #[test]
    fn an_apply_conflicts_just_when_force_would_rob_someone(live in histories(), sent in widgets()) {
        let forced = field_manager("new", "now").apply(Some(&live), &sent, true).unwrap();
        let others = |object| Owners::of(object).0.into_iter().filter(|owner| owner.manager != "new").collect::<Vec<_>>();
        prop_assume!(!others(&live).is_empty());
        let expected = (others(&live) == others(&forced)).then(|| forced.clone());
        prop_assert_eq!(field_manager("new", "now").apply(Some(&live), &sent, false).ok(), expected);
    }

    #[test]
    fn a_sole_applier_leaves_nothing_behind(first in widgets(), second in widgets()) {
        let manager = field_manager("a", "now");
        let object = manager.apply(Some(&manager.apply(None, &first, false).unwrap()), &second, false).unwrap();
        prop_assert_eq!(&object["spec"], &second["spec"]);
    }

    #[test]
    fn an_update_owns_what_it_changed_and_nobody_owns_what_is_gone(live in histories(), mut object in widgets()) {
        prop_assume!(!Owners::of(&live).0.is_empty());
        field_manager("new", "now").update(Some(&live), &mut object);
        let owned = owned_by(&object, |owner| owner.manager == "new");
        prop_assert_eq!(owned.intersection(&owned_by(&object, |owner| owner.manager != "new")), FieldSet::EMPTY);
        let everything = VERSION.changes(&widget(Value::Null), &object).unwrap().written;
        prop_assert_eq!(owned_by(&object, |_| true).difference(&everything), FieldSet::EMPTY);
    }

    #[test]
    fn a_stored_record_reads_back_as_a_clients_would(object in histories()) {
        let mut copy = object.clone();
        Owners::parse(object.at("metadata.managedFields").items()).unwrap().write_to(&mut copy);
        prop_assert_eq!(copy, object);
    }
}

#[test]
fn a_write_shares_the_field_sets_that_it_leaves_alone() {
    let live = field_manager("a", "now").apply(None, &widget(value("{'labels':{'x':1}}")), false).unwrap();
    let mut object = live.clone();
    object["spec"].set("size", 1);
    field_manager("b", "now").update(Some(&live), &mut object);
    let labels = |object: &Value| {
        object.at("metadata.managedFields")[0].at("fieldsV1.f:spec.f:labels").as_map().cloned().unwrap()
    };
    assert!(labels(&object).is_shared_with(&labels(&live)));
}

#[test]
fn a_write_that_moves_only_a_time_is_no_change() {
    let sized = widget(value("{'size':1}"));
    let [old, mut same] =
        ["earlier", "now"].map(|now| field_manager("a", now).apply(None, &sized, false).unwrap());
    let mut changed = same.clone();
    changed["spec"].set("size", 2);
    ignore_mere_times(&mut same, &old);
    ignore_mere_times(&mut changed, &old);
    assert_eq!(same, old);
    assert_eq!(changed.at("metadata.managedFields")[0]["time"], "now");
}
