//! The values that expressions compute with.

mod collections;
mod compare;
mod data;
mod text;

use std::fmt;
use std::net::IpAddr;
use std::sync::Arc;

pub(crate) use collections::{List, Map};
pub(crate) use data::formatted;
use shakedown_objects::{Str, Value};
pub(crate) use text::{refusal, shortest, to_text};

use crate::scalars::{Amount, Format, network, semver, time, url};

/// A value, or the message of an error.
pub(crate) type Outcome = Result<Val, String>;

pub(crate) const NO_OVERLOAD: &str = "no such overload";

/// Some ways to double a value cost next to nothing, so the cost limit alone does not bound memory or stack.
const MAX_WEIGHT: usize = 64 << 20;
const MAX_DEPTH: usize = 300;

#[derive(Clone, Debug, Default)]
pub(crate) enum Val {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    String(Str),
    Bytes(Arc<[u8]>),
    /// In nanoseconds.
    Duration(i64),
    Timestamp(time::Timestamp),
    Type(Str),
    List(List),
    Map(Map),
    Optional(Option<Arc<Val>>),
    Library(Arc<Library>),
}

/// A value of one of Kubernetes' libraries.
#[derive(Debug)]
pub(crate) enum Library {
    Url(url::Url),
    Quantity(Amount),
    Ip(IpAddr),
    Cidr(network::Cidr),
    Format(&'static Format),
    Semver(semver::Version),
    /// A step of an authorization check: its type, and the review so far.
    Review(&'static str, Value),
    /// A string literal that was compiled as a regular expression, and its length.
    Pattern(regex::Regex, usize),
    /// A policy's `variables`.
    Definitions,
}

/// Roughly how many bytes a value would take if it shared nothing, and how deeply it is nested.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extent {
    weight: usize,
    depth: usize,
}

impl Extent {
    fn include(&mut self, part: &Val) {
        let part = part.extent();
        self.weight += part.weight + size_of::<Val>();
        self.depth = self.depth.max(part.depth + 1);
    }
}

/// For a function to call before it builds something much larger than its arguments.
pub(crate) fn check_weight(bytes: usize) -> Result<(), String> {
    if bytes > MAX_WEIGHT { Err(format!("value is larger than {MAX_WEIGHT} bytes")) } else { Ok(()) }
}

impl Val {
    pub fn some(value: Val) -> Val {
        Val::Optional(Some(value.into()))
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Val::Null => "null_type",
            Val::Bool(_) => "bool",
            Val::Int(_) => "int",
            Val::Uint(_) => "uint",
            Val::Double(_) => "double",
            Val::String(_) => "string",
            Val::Bytes(_) => "bytes",
            Val::Duration(_) => "google.protobuf.Duration",
            Val::Timestamp(_) => "google.protobuf.Timestamp",
            Val::Type(_) => "type",
            Val::List(_) => "list",
            Val::Map(_) => "map",
            Val::Optional(_) => "optional_type",
            Val::Library(library) => match **library {
                Library::Url(_) => "kubernetes.URL",
                Library::Quantity(_) => "kubernetes.Quantity",
                Library::Ip(_) => "net.IP",
                Library::Cidr(_) => "net.CIDR",
                Library::Format(_) => "kubernetes.NamedFormat",
                Library::Semver(_) => "kubernetes.Semver",
                Library::Review(name, _) => name,
                Library::Pattern(..) => "string",
                Library::Definitions => crate::types::DEFINITIONS,
            },
        }
    }

    /// The name of the Go type, which a few of the real server's messages show.
    pub fn go_type(&self) -> String {
        let name = self.type_name().trim_end_matches("_type").rsplit('.').next().unwrap_or_default();
        format!("types.{}{}", name[..1].to_uppercase(), &name[1..])
    }

    /// The string, or `""` for anything else. Functions rely on their signatures for the types.
    pub fn text(&self) -> &str {
        if let Val::String(text) = self { text } else { "" }
    }

    /// The integer, or 0 for anything else.
    pub fn int(&self) -> i64 {
        if let Val::Int(number) = self { *number } else { 0 }
    }

    /// Any number, as a double.
    pub fn as_double(&self) -> Option<f64> {
        match *self {
            Val::Int(number) => Some(number as f64),
            Val::Uint(number) => Some(number as f64),
            Val::Double(number) => Some(number),
            _ => None,
        }
    }

    /// A number without a fraction, of any of the three types.
    pub fn as_whole(&self) -> Option<i128> {
        match *self {
            Val::Int(number) => Some(number.into()),
            Val::Uint(number) => Some(number.into()),
            Val::Double(number) => (number.fract() == 0.0 && number.abs() < 2e19).then_some(number as i128),
            _ => None,
        }
    }

    pub fn list(&self) -> Result<&List, String> {
        if let Val::List(list) = self { Ok(list) } else { Err(NO_OVERLOAD.into()) }
    }

    pub fn library(&self) -> Option<&Library> {
        if let Val::Library(library) = self { Some(library) } else { None }
    }

    /// What `size()` gives.
    pub fn size(&self) -> Option<usize> {
        match self {
            Val::String(text) => Some(text.chars().count()),
            Val::Bytes(bytes) => Some(bytes.len()),
            Val::List(list) => Some(list.len()),
            Val::Map(map) => Some(map.len()),
            _ => None,
        }
    }

    pub fn check_as_key(&self) -> Result<(), String> {
        match self {
            Val::String(_) | Val::Bool(_) | Val::Int(_) | Val::Uint(_) | Val::Double(_) => Ok(()),
            _ => Err(format!("invalid qualifier type: {}", self.go_type())),
        }
    }

    /// What a list holds at an index, or a map under a key. Anything else holds nothing.
    pub fn find(&self, key: &Val) -> Result<Option<Val>, String> {
        match (self, key) {
            (Val::Map(map), _) => map.find(key),
            (Val::List(list), _) if let Some(index) = key.as_whole() => usize::try_from(index)
                .ok()
                .filter(|index| *index < list.len())
                .map(|index| list.get(index))
                .transpose(),
            (Val::List(_), Val::Double(_)) => Err(format!("unsupported index value {key} in list")),
            (Val::List(_), _) => Err(format!("unsupported index type '{}' in list", key.type_name())),
            _ => Ok(None),
        }
    }

    fn extent(&self) -> Extent {
        match self {
            Val::String(text) => Extent { weight: text.len(), depth: 0 },
            Val::Bytes(bytes) => Extent { weight: bytes.len(), depth: 0 },
            Val::List(list) => list.extent(),
            Val::Map(map) => map.extent(),
            Val::Optional(Some(value)) => {
                let mut extent = Extent::default();
                extent.include(value);
                extent
            }
            _ => Extent::default(),
        }
    }

    pub fn within_limits(self) -> Outcome {
        let Extent { weight, depth } = self.extent();
        check_weight(weight)?;
        if depth > MAX_DEPTH { Err(format!("value is nested more than {MAX_DEPTH} deep")) } else { Ok(self) }
    }
}

/// As messages show a value.
impl fmt::Display for Val {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (to_text(self), self.to_data()) {
            (Ok(text), _) => formatter.write_str(&text),
            (_, Ok(data)) => data.fmt(formatter),
            _ => formatter.write_str(self.type_name()),
        }
    }
}

macro_rules! conversions {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Val {
            fn from(source: $source) -> Self {
                Val::$variant(source.into())
            }
        }
    )*};
}

conversions!(bool => Bool, i32 => Int, i64 => Int, &str => String, String => String, Library => Library);

impl From<usize> for Val {
    fn from(count: usize) -> Self {
        Val::Int(count as i64)
    }
}

impl From<Option<Val>> for Val {
    fn from(value: Option<Val>) -> Self {
        Val::Optional(value.map(Arc::new))
    }
}

/// Collects into a list.
impl<T: Into<Val>> FromIterator<T> for Val {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Val::List(items.into_iter().map(Into::into).collect::<Vec<Val>>().into())
    }
}
