//! The one representation of every object, built-in or custom.

pub(crate) mod map;

pub use self::map::Map;
use std::ops::{Index, IndexMut};

use crate::Shared;
use crate::nesting::deeper;

/// An immutable string that is cheap to clone and needs no allocation when short.
pub type Str = smol_str::SmolStr;

/// A JSON value whose children are shared: a clone is a pointer copy, and a write copies only its path.
///
/// Reads are forgiving, as Go's zero values are: `pod["spec"]["nodeName"].text()` is `""` whatever is
/// missing on the way. Writes through `[]` create the maps that they need.
#[derive(Clone, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(Str),
    List(Shared<Value>),
    Map(Map),
}

static NULL: Value = Value::Null;

impl Value {
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    /// Whether there is a value: the opposite of [`Value::is_null`].
    #[inline]
    pub fn is_set(&self) -> bool {
        !self.is_null()
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Value::Bool(true))
    }

    /// Whether this is null, or an empty string, list or map.
    pub fn is_empty(&self) -> bool {
        match self {
            Value::Null => true,
            Value::String(text) => text.is_empty(),
            Value::List(items) => items.is_empty(),
            Value::Map(map) => map.is_empty(),
            Value::Bool(_) | Value::Int(_) | Value::Float(_) => false,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(flag) = self { Some(*flag) } else { None }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Value::Int(number) = self { Some(*number) } else { None }
    }

    /// Any number, as a float.
    pub fn as_float(&self) -> Option<f64> {
        match self {
            Value::Int(number) => Some(*number as f64),
            Value::Float(number) => Some(*number),
            _ => None,
        }
    }

    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        if let Value::String(text) = self { Some(text) } else { None }
    }

    #[inline]
    pub fn as_list(&self) -> Option<&[Value]> {
        if let Value::List(items) = self { Some(items) } else { None }
    }

    #[inline]
    pub fn as_map(&self) -> Option<&Map> {
        if let Value::Map(map) = self { Some(map) } else { None }
    }

    pub fn as_list_mut(&mut self) -> Option<&mut Vec<Value>> {
        if let Value::List(items) = self { Some(items.to_mut()) } else { None }
    }

    pub fn as_map_mut(&mut self) -> Option<&mut Map> {
        if let Value::Map(map) = self { Some(map) } else { None }
    }

    /// The string, or `""` for anything else.
    #[inline]
    pub fn text(&self) -> &str {
        self.as_str().unwrap_or("")
    }

    /// The integer, or 0 for anything else.
    pub fn int(&self) -> i64 {
        self.as_int().unwrap_or(0)
    }

    /// The items of a list, or none for anything else.
    #[inline]
    pub fn items(&self) -> &[Value] {
        self.as_list().unwrap_or(&[])
    }

    pub fn items_mut(&mut self) -> &mut [Value] {
        self.as_list_mut().map_or(&mut [], Vec::as_mut_slice)
    }

    /// The items of a list of strings.
    pub fn texts(&self) -> impl Iterator<Item = &str> + Clone {
        self.items().iter().map(Value::text)
    }

    /// The entries of a map in key order, or none for anything else.
    pub fn entries(&self) -> impl Iterator<Item = (&Str, &Value)> + Clone {
        self.as_map().into_iter().flat_map(Map::iter)
    }

    /// Unlike `[]`, tells a missing key from a null.
    #[inline]
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.as_map()?.get(key)
    }

    /// Unlike `[]`, creates nothing.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        self.as_map_mut()?.get_mut(key)
    }

    /// Follows a dotted path of keys, such as `spec.nodeName`.
    pub fn at(&self, path: &str) -> &Value {
        // For such short texts, the standard search costs more than the lookups.
        let (mut value, mut start) = (self, 0);
        for (dot, _) in path.bytes().enumerate().filter(|(_, byte)| *byte == b'.') {
            (value, start) = (&value[&path[start..dot]], dot + 1);
        }
        &value[&path[start..]]
    }

    /// Follows a dotted path of keys, and creates nothing.
    pub fn at_mut(&mut self, path: &str) -> Option<&mut Value> {
        path.split('.').try_fold(self, Value::get_mut)
    }

    /// The items of the list at a dotted path, or none. Creates nothing.
    pub fn each_mut(&mut self, path: &str) -> &mut [Value] {
        self.at_mut(path).map_or(&mut [], Value::items_mut)
    }

    pub fn remove(&mut self, key: &str) -> Option<Value> {
        self.as_map_mut()?.remove(key)
    }

    /// Sets a key, or removes it when the value is null.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        match value.into() {
            Value::Null => drop(self.remove(key)),
            // What does not change stays shared.
            Value::String(text) if self[key] == *text.as_str() => {}
            value => self[key] = value,
        }
    }

    /// Sets a key that is missing or null.
    pub fn set_default(&mut self, key: &str, value: impl Into<Value>) {
        if self[key].is_null() {
            self.set(key, value);
        }
    }

    /// Appends to a list. Anything else becomes a list first.
    pub fn push(&mut self, item: impl Into<Value>) {
        match self.as_list_mut() {
            Some(items) => items.push(item.into()),
            None => *self = vec![item.into()].into(),
        }
    }

    /// The name that JSON Schema gives to this value's type.
    pub fn type_name(&self) -> &'static str {
        match self {
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Value::Int(_) => "integer",
            Value::Float(_) => "number",
            Value::String(_) => "string",
            Value::List(_) => "array",
            Value::Map(_) => "object",
        }
    }
}

impl Index<&str> for Value {
    type Output = Value;

    #[inline]
    fn index(&self, key: &str) -> &Value {
        self.get(key).unwrap_or(&NULL)
    }
}

impl IndexMut<&str> for Value {
    /// Anything but a map becomes one, and a missing key is added as null.
    fn index_mut(&mut self, key: &str) -> &mut Value {
        if self.as_map().is_none() {
            *self = Value::Map(Map::new());
        }
        self.as_map_mut().expect("it was just made a map").slot(key)
    }
}

impl Index<usize> for Value {
    type Output = Value;

    fn index(&self, position: usize) -> &Value {
        self.items().get(position).unwrap_or(&NULL)
    }
}

macro_rules! conversions {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Self {
                Value::$variant(source.into())
            }
        }
    )*};
}

conversions!(
    bool => Bool, i32 => Int, u16 => Int, u32 => Int, i64 => Int, f64 => Float, Map => Map, Vec<Value> => List,
    &str => String, String => String, &String => String, Str => String
);

impl From<&Str> for Value {
    fn from(text: &Str) -> Self {
        Value::String(text.clone())
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Value::Int(i64::try_from(count).unwrap_or(i64::MAX))
    }
}

impl From<&Value> for Value {
    fn from(value: &Value) -> Self {
        value.clone()
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Self {
        option.map_or(Value::Null, Into::into)
    }
}

/// Collects into a list. Collect pairs into a [`Map`].
impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        items.into_iter().map(Into::into).collect::<Vec<Value>>().into()
    }
}

impl PartialEq<&str> for Value {
    fn eq(&self, text: &&str) -> bool {
        self.as_str() == Some(text)
    }
}

impl PartialEq<str> for Value {
    fn eq(&self, text: &str) -> bool {
        self.as_str() == Some(text)
    }
}

/// Builds a map. Entries whose value is null (or `None`) are left out.
///
/// ```
/// # use shakedown_objects::{list, object};
/// let port = object! { "port" => 80, "name" => None::<&str>, "protocols" => list!["TCP"] };
/// assert_eq!(port.to_string(), r#"{"port":80,"protocols":["TCP"]}"#);
/// ```
#[macro_export]
macro_rules! object {
    ($($key:expr => $value:expr),* $(,)?) => {
        $crate::Value::Map($crate::Map::without_nulls(
            vec![$(($crate::Str::from($key), $crate::Value::from($value))),*]
        ))
    };
}

/// Builds a list.
#[macro_export]
macro_rules! list {
    ($($item:expr),* $(,)?) => {
        $crate::Value::List(vec![$($crate::Value::from($item)),*].into())
    };
}

impl Value {
    /// The most lists and maps that lie within one another, this one included.
    pub fn depth(&self) -> usize {
        match self {
            Value::List(items) => 1 + deeper(|| items.iter().map(Value::depth).max().unwrap_or(0)),
            Value::Map(map) => 1 + deeper(|| map.iter().map(|(_, value)| value.depth()).max().unwrap_or(0)),
            _ => 0,
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_write_leaves_clones_alone() {
        let original = object! { "spec" => object! { "replicas" => 1 } };
        let mut copy = original.clone();
        copy["spec"].set("replicas", 2);
        copy["status"]["conditions"].push("Ready");
        assert_eq!(original.to_string(), r#"{"spec":{"replicas":1}}"#);
        assert_eq!(copy.to_string(), r#"{"spec":{"replicas":2},"status":{"conditions":["Ready"]}}"#);
    }

    #[test]
    fn paths_create_nothing() {
        let mut pod = object! {};
        assert!(pod.each_mut("spec.containers").is_empty());
        assert_eq!(pod.at("spec.nodeName").text(), "");
        assert_eq!(pod, object! {});
    }
}
