//! `cargo xtask protobuf` compares with Go itself. These need nothing but Rust.

use base64::prelude::{BASE64_STANDARD, Engine};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::Map;
use crate::builtin::resources;
use crate::builtin::table::{Class, Form};

fn generate(form: &Form, depth: usize, random: &mut ChaCha8Rng) -> Value {
    let count = if depth < 6 { random.random_range(0..3) } else { 0 };
    let mut one_of = |values: Value| values[random.random_range(0..values.items().len())].clone();
    match &form.class {
        Class::Bool => one_of(list![true, false]),
        Class::Int32 => one_of(list![0, 300, i32::MIN]),
        Class::Int64 => one_of(list![0, -1, i64::MAX]),
        Class::Float => one_of(list![0, -2.5]),
        Class::String => one_of(list!["", "grüß", "long".repeat(40)]),
        Class::Bytes => one_of(list!["", "AP8="]),
        Class::Time => one_of(list!["1969-12-31T23:59:59Z", "9999-12-31T23:59:59Z"]),
        Class::MicroTime => one_of(list!["1969-12-31T23:59:59.000001Z", "1970-01-01T00:00:00.000000Z"]),
        Class::Quantity => one_of(list![0, "1.5Gi"]),
        Class::IntOrString => one_of(list![0, -1, "", "http"]),
        Class::Raw => one_of(list![object! {}, list![1, "two"]]),
        Class::List(item) => (0..count).map(|_| generate(item, depth + 1, random)).collect(),
        Class::Map { value, .. } => (0..count)
            .map(|key| (key.to_string(), generate(value, depth + 1, random)))
            .collect::<Map>()
            .into(),
        Class::Struct(owner) => {
            let mut entries = Map::new();
            for field in owner.members().iter() {
                // Only the envelope names a kind, so an object within another loses that name.
                let names_kind = owner.is_kind() && matches!(field.name.as_str(), "apiVersion" | "kind");
                if !names_kind && depth < 8 && random.random_ratio(2, 2 + depth as u32) {
                    entries.insert(&field.name, generate(&field.form, depth + 1, random));
                }
            }
            entries.into()
        }
        Class::Either(choices) => generate(&choices.fields()[count % 2].form, depth + 1, random),
    }
}

/// Five objects of every resource.
fn objects() -> impl Iterator<Item = (&'static Type, Value)> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    resources().iter().flat_map(|resource| [resource; 5]).map(move |resource| {
        let kind = Type::of(&resource.api_version(), &resource.kind).unwrap();
        let mut object = generate(&kind.form(), 0, &mut random);
        object.set("apiVersion", resource.api_version());
        object.set("kind", &resource.kind);
        (kind, kind.decode(object).unwrap().value)
    })
}

#[test]
fn every_kind_survives_the_round_trip() {
    for (kind, object) in objects() {
        assert_eq!(decode(&encode(kind, &object)).unwrap(), object);
        let again = kind.decode(object.clone()).unwrap().value;
        assert!(again.as_map().unwrap().is_shared_with(object.as_map().unwrap()), "{object} was copied");
    }
}

#[test]
fn a_damaged_message_is_refused_or_gives_a_normal_object() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for (kind, object) in objects() {
        let mut bytes = encode(kind, &object);
        assert!(decode(&bytes[..bytes.len() / 2]).is_err());
        for _ in 0..5 {
            let position = random.random_range(0..bytes.len());
            bytes[position] = random.random();
            if let Ok(damaged) = decode(&bytes) {
                assert_eq!(decode(&encode(kind, &damaged)).unwrap(), damaged);
            }
        }
    }
}

#[test]
fn the_bytes_are_those_of_a_real_server() {
    let real = BASE64_STANDARD.decode("azhzAAoMCgJ2MRIGU3RhdHVzEkUKBgoAEgAaABIHRmFpbHVyZRoTbm9kZXMgIngiIG5vdCBmb3VuZCIITm90Rm91bmQqEAoBeBIAGgVub2RlcygAMgAwlAMaACIA").unwrap();
    let status = decode(&real).unwrap();
    assert_eq!((status["code"].int(), status.at("details.name").text()), (404, "x"));
    assert_eq!(encode(Type::of("v1", "Status").unwrap(), &status), real);
}

#[test]
fn lists_and_watch_events_are_built_from_encoded_objects() {
    let kind = Type::of("v1", "ConfigMap").unwrap();
    let item = object! { "metadata" => object! { "name" => "a" } };
    let metadata = object! { "resourceVersion" => "7" };
    let encoded = message(kind, &item);
    let list = decode(&list("v1", "ConfigMapList", &metadata, |list| {
        (0..2).for_each(|_| list_item(list, &encoded))
    }))
    .unwrap();
    assert_eq!((&list["metadata"], &list["items"]), (&metadata, &list![&item, &item]));

    let frame = watch_event("ADDED", &encode(kind, &item));
    let (event_type, object) = decode_watch_event(&frame).unwrap();
    assert_eq!((event_type.as_str(), object.kind(), object.name()), ("ADDED", "ConfigMap", "a"));
    assert!(matches!(decode_watch_event(&frame[..frame.len() - 1]), Err(Error::Truncated)));
}

#[test]
fn messages_nest_as_deep_as_json() {
    let decoded = |depth| {
        // The schema is the sixth level of its definition.
        let schema = (6..depth).fold(object! {}, |inner, _| object! { "not" => inner });
        let version = object! { "schema" => object! { "openAPIV3Schema" => schema } };
        let definition = object! { "spec" => object! { "versions" => list![version] } };
        decode(&encode(Type::of("apiextensions.k8s.io/v1", "CustomResourceDefinition").unwrap(), &definition))
    };
    assert_eq!(decoded(10_000).unwrap().depth(), 10_000);
    assert!(matches!(decoded(10_001), Err(Error::TooDeep)));
}
