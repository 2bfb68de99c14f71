//! Patches, made from parts of drawn objects.

use shakedown_objects::schema::ListType;
use shakedown_objects::{Map, Schema, Str, Value, list, object};

use super::dice::Dice;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Merge,
    Strategic,
    Apply,
}

impl Dice {
    /// Some of a value, with the nulls and directives that the style knows.
    pub fn part(&mut self, value: &Value, schema: &Schema, style: Style) -> Value {
        let mut part = Map::new();
        for (key, child) in value.entries() {
            let field = schema.field(key).map_or(schema, AsRef::as_ref);
            let deletions = if style == Style::Apply { 3 } else { 12 };
            match child {
                _ if value.entries().count() > 1 && self.chance(35) => {}
                _ if self.chance(deletions) => part.insert(key, Value::Null),
                Value::Map(_) => part.insert(key, self.part(child, field, style)),
                Value::List(items) if style == Style::Strategic && field.patch_merge => {
                    self.add_list_patch(&mut part, key, items, field);
                }
                Value::List(items) if style == Style::Apply => {
                    let keys = if let ListType::Map(keys) = &field.list_type { keys.as_slice() } else { &[] };
                    part.insert(
                        key,
                        items
                            .iter()
                            .map(|item| self.part_of_item(item, keys, field, style))
                            .collect::<Value>(),
                    );
                }
                _ => part.insert(key, child),
            }
        }
        if style == Style::Strategic && !schema.properties.contains_key("metadata") {
            match self.roll() {
                0..2 => part.insert("$patch", self.one(&["replace", "delete"])),
                2..4 => part.insert("$retainKeys", value.entries().map(|(key, _)| key).collect::<Value>()),
                _ => {}
            }
        }
        part.into()
    }

    /// Some of an item, and the keys that identify it.
    fn part_of_item(&mut self, item: &Value, keys: &[Str], list: &Schema, style: Style) -> Value {
        match &list.items {
            Some(schema) if !keys.is_empty() && self.chance(60) => {
                let mut part = self.part(item, schema, style);
                keys.iter().for_each(|key| part.set(key, &item[key.as_str()]));
                part
            }
            _ => item.clone(),
        }
    }

    fn add_list_patch(&mut self, patch: &mut Map, name: &str, items: &[Value], list: &Schema) {
        let Some(key) = &list.patch_merge_key else {
            let directive = self.one(&["", "", "$deleteFromPrimitiveList/", "$setElementOrder/"]);
            return patch.insert(&format!("{directive}{name}"), items.to_vec());
        };
        let (mut changes, mut order) = (list![], list![]);
        for item in items {
            let mut identity = object! { key.clone() => &item[key.as_str()] };
            if self.chance(20) {
                identity.set("$patch", "delete");
                changes.push(identity);
                continue;
            }
            order.push(identity);
            if self.chance(80) {
                changes.push(self.part_of_item(item, std::slice::from_ref(key), list, Style::Strategic));
            }
        }
        match self.roll() {
            0..5 => changes.push(object! { "$patch" => "replace" }),
            5..45 if !order.is_empty() => patch.insert(&format!("$setElementOrder/{name}"), order),
            _ => {}
        }
        patch.insert(name, changes);
    }

    /// A JSON patch whose paths and values come from an object.
    pub fn operations(&mut self, object: &Value) -> Value {
        let mut places = Vec::new();
        collect_places(object, "", &mut places);
        let count = if places.is_empty() { 0 } else { self.one(&[1, 1, 1, 2]) };
        (0..count)
            .map(|_| {
                let (mut path, value) = self.one(&places);
                let parent = path[..path.rfind('/').unwrap_or(0)].to_owned();
                let is_sibling = |(other, value): &&(String, &Value)| {
                    // A struct in the wrong place is many unknown fields, which Go reports in the order of its type.
                    let may_move = *other == path || value.as_map().is_none();
                    may_move && other.rsplit_once('/').is_some_and(|(way, _)| way == parent)
                };
                let siblings: Vec<_> = places.iter().filter(is_sibling).collect();
                if path.ends_with("/0") && self.chance(40) {
                    path = format!("{parent}/{}", self.one(&["-", "-1"]));
                }
                match self.one(&[
                    "add", "add", "add", "replace", "replace", "remove", "remove", "test", "move", "copy",
                ]) {
                    "remove" => object! { "op" => "remove", "path" => path },
                    op @ ("move" | "copy") => {
                        object! { "op" => op, "path" => path, "from" => &self.one(&siblings).0 }
                    }
                    op => object! { "op" => op, "path" => path, "value" => value },
                }
            })
            .collect()
    }
}

/// Every value inside another, with its JSON pointer.
fn collect_places<'a>(value: &'a Value, pointer: &str, places: &mut Vec<(String, &'a Value)>) {
    let fields = value.entries().map(|(key, child)| (key.replace('/', "~1"), child));
    let items = value.items().iter().enumerate().map(|(position, item)| (position.to_string(), item));
    for (token, child) in fields.chain(items).filter(|(_, child)| child.is_set()) {
        let pointer = format!("{pointer}/{token}");
        collect_places(child, &pointer, places);
        places.push((pointer, child));
    }
}
