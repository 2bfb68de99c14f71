//! The table of types, and how it is read.
//!
//! ```text
//! package apps/v1 io.k8s.api.apps.v1      its apiVersion or Go name, and its name in OpenAPI
//! type DeploymentStrategyType string      another name for a form; a list may be marked `wrapped`
//! type Deployment kind                    also `struct`, and `either` for a value that is one of its fields
//!   ... - meta.k8s.io/v1.TypeMeta         fields that JSON inlines; `-` is for no protobuf number
//!   replicas? 1 *int32 default=1          `?` for left out when empty; then what OpenAPI adds
//! ```
//!
//! Lines are [marked](crate::version::Span) with the versions that have them. A process indexes a version's names once,
//! and reads a type's fields when it first needs them.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::words;
use crate::version::lines_of;
use crate::{Features, Kubernetes, Map, PerVersion, Schema, Str, Value};

pub(super) const META: &str = "meta.k8s.io/v1";

/// Sorted by package and name.
static TYPES: PerVersion<Vec<Type>> = PerVersion::new(|| index(LINES.current()));
static LINES: PerVersion<Vec<&str>> = PerVersion::new(|| lines_of(include_str!("types.txt")).collect());

/// A named Go type of the Kubernetes API.
pub struct Type {
    /// The `apiVersion`, if the package has kinds.
    pub(crate) package: &'static str,
    pub(super) openapi_package: &'static str,
    pub(crate) name: &'static str,
    form: &'static str,
    pub(crate) facts: &'static str,
    field_lines: &'static [&'static str],
    kubernetes: Kubernetes,
    fields: OnceLock<Vec<Field>>,
    members: OnceLock<Members>,
    pub(crate) schema: OnceLock<Arc<Schema>>,
}

pub(crate) struct Field {
    pub name: Str,
    number: Option<u32>,
    pub form: Form,
    pub is_pointer: bool,
    pub omits_empty: bool,
    pub facts: &'static str,
}

/// A struct's fields, arranged for reading and writing.
pub(crate) struct Members {
    /// The fields as JSON sees them, the inlined ones included, sorted by name.
    fields: Vec<&'static Field>,
    /// The struct's zero value, which holds just the fields that are never left out.
    pub zero: Map,
    /// The fields as protobuf sees them, sorted by number.
    pub numbered: Vec<(u32, &'static Field)>,
}

/// The type of a field or an item.
pub(crate) struct Form {
    pub class: Class,
    pub named: Option<&'static Type>,
}

pub(crate) enum Class {
    Bool,
    Int32,
    Int64,
    Float,
    String,
    Bytes,
    Time,
    MicroTime,
    Quantity,
    IntOrString,
    /// Any JSON, which protobuf carries as text.
    Raw,
    List(Box<Form>),
    /// Keys are strings, under some name.
    Map {
        key: Box<Form>,
        value: Box<Form>,
    },
    Struct(&'static Type),
    /// A struct that JSON shows as the one field that is set.
    Either(&'static Type),
}

impl Type {
    /// A built-in kind. `Status`, `DeleteOptions` and the kinds of discovery belong to every `apiVersion`.
    pub fn of(api_version: &str, kind: &str) -> Option<&'static Type> {
        let is_shared = matches!(
            kind,
            "Status" | "DeleteOptions" | "APIGroup" | "APIGroupList" | "APIResourceList" | "APIVersions"
        );
        find(Type::all(), if is_shared { META } else { api_version }, kind).filter(|found| found.is_kind())
    }

    pub fn object_meta() -> &'static Type {
        Type::meta("ObjectMeta")
    }

    pub(crate) fn meta(name: &str) -> &'static Type {
        find(Type::all(), META, name).expect("the table has the types of metadata")
    }

    pub(super) fn all() -> &'static [Type] {
        TYPES.current()
    }

    pub(crate) fn is_kind(&self) -> bool {
        self.form == "kind"
    }

    /// In the order of declaration.
    pub(crate) fn fields(&self) -> &[Field] {
        self.fields.get_or_init(|| self.field_lines.iter().map(|line| self.read_field(line)).collect())
    }

    pub(crate) fn members(&'static self) -> &'static Members {
        self.members.get_or_init(|| {
            let mut fields = Vec::new();
            for field in self.fields() {
                match field.inlined() {
                    Some(inner) => fields.extend(&inner.members().fields),
                    None => fields.push(field),
                }
            }
            fields.sort_by_key(|field| &field.name);
            let kept = fields.iter().filter(|field| !field.omits_empty);
            let zero = kept.map(|field| (field.name.clone(), field.zero())).collect();
            let mut numbered: Vec<_> =
                self.fields().iter().filter_map(|field| Some((field.number?, field))).collect();
            numbered.sort_by_key(|(number, _)| *number);
            Members { fields, zero, numbered }
        })
    }

    /// The field of an [`Class::Either`] that a value stands for.
    pub(crate) fn choice(&self, value: &Value) -> Option<&Field> {
        self.fields().iter().find(|field| {
            matches!(
                (&field.form.class, value),
                (Class::Bool, Value::Bool(_))
                    | (Class::List(_), Value::List(_))
                    | (Class::Struct(_), Value::Map(_))
            )
        })
    }

    pub(crate) fn form(&'static self) -> Form {
        let class = match self.form {
            "kind" | "struct" => Class::Struct(self),
            "either" => Class::Either(self),
            other => self.read_form(other).class,
        };
        Form { class, named: Some(self) }
    }

    fn read_field(&self, line: &'static str) -> Field {
        let [name, number, form, facts] = words(line);
        Field {
            name: name.trim_end_matches('?').into(),
            number: number.parse().ok(),
            form: self.read_form(form.trim_start_matches('*')),
            is_pointer: form.starts_with('*'),
            omits_empty: name.ends_with('?'),
            facts,
        }
    }

    fn read_form(&self, text: &str) -> Form {
        let inner = |text| Box::new(self.read_form(text));
        let class = match text {
            "bool" => Class::Bool,
            "int32" => Class::Int32,
            "int64" => Class::Int64,
            "float64" => Class::Float,
            "string" => Class::String,
            "bytes" => Class::Bytes,
            "time" => Class::Time,
            "microtime" => Class::MicroTime,
            "quantity" => Class::Quantity,
            "int-or-string" => Class::IntOrString,
            "raw" | "any" => Class::Raw,
            _ => match text.split_once(']') {
                Some(("[", item)) => Class::List(inner(item)),
                Some((key, value)) => Class::Map { key: inner(&key["map[".len()..]), value: inner(value) },
                None => {
                    let (package, name) = text.rsplit_once('.').unwrap_or((self.package, text));
                    let named = find(TYPES.of(self.kubernetes), package, name);
                    return named.expect("the table has every type that it names").form();
                }
            },
        };
        Form { class, named: None }
    }
}

impl Field {
    pub fn inlined(&self) -> Option<&'static Type> {
        self.form.named.filter(|_| self.name == "...")
    }

    /// Whether JSON leaves this field out when it holds that value.
    pub fn omits(&self, value: &Value) -> bool {
        let is_zero = || matches!(value, Value::Bool(false) | Value::Int(0)) || value.as_str() == Some("");
        self.omits_empty && (value.is_null() || !self.is_pointer && is_zero())
    }

    fn zero(&self) -> Value {
        if self.is_pointer { Value::Null } else { self.form.zero() }
    }
}

impl Members {
    pub fn get(&self, name: &str) -> Option<&'static Field> {
        let position =
            self.fields.binary_search_by(|field| crate::value::map::order(&field.name, name)).ok()?;
        Some(self.fields[position])
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static Field> {
        self.fields.iter().copied()
    }
}

impl Form {
    /// Whether this is a list that protobuf wraps in a message of its own.
    pub fn is_wrapped(&self) -> bool {
        matches!(self.class, Class::List(_)) && self.named.is_some_and(|named| named.facts == "wrapped")
    }

    /// Go's zero value, in JSON.
    pub fn zero(&self) -> Value {
        match self.class {
            Class::Bool => false.into(),
            Class::Int32 | Class::Int64 | Class::Float | Class::IntOrString => 0.into(),
            Class::String => "".into(),
            Class::Quantity => "0".into(),

            Class::Struct(fields) => fields.members().zero.clone().into(),
            _ => Value::Null,
        }
    }
}

/// As Go prints it: `v1.Pod`.
impl fmt::Debug for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", crate::split_api_version(self.package).1, self.name)
    }
}

/// As Go prints it: `[]v1.Container`.
impl fmt::Display for Form {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.named, &self.class) {
            (Some(named), _) => write!(formatter, "{named:?}"),
            (_, Class::List(item)) => write!(formatter, "[]{item}"),
            (_, Class::Map { key, value }) => write!(formatter, "map[{key}]{value}"),
            (_, Class::Bool) => formatter.write_str("bool"),
            (_, Class::Int32) => formatter.write_str("int32"),
            (_, Class::Int64) => formatter.write_str("int64"),
            (_, Class::Float) => formatter.write_str("float64"),
            (_, Class::Bytes) => formatter.write_str("[]uint8"),
            _ => formatter.write_str("string"),
        }
    }
}

fn find(among: &'static [Type], package: &str, name: &str) -> Option<&'static Type> {
    let position = among.binary_search_by(|known| (known.package, known.name).cmp(&(package, name))).ok()?;
    Some(&among[position])
}

fn index(lines: &'static [&'static str]) -> Vec<Type> {
    let (mut types, kubernetes) = (Vec::new(), Features::current().kubernetes);
    let (mut package, mut openapi_package) = ("", "");
    for entry in lines.chunk_by(|_, next| next.starts_with(' ')) {
        let ([keyword, name, form, facts], field_lines) = (words(entry[0]), &entry[1..]);
        if keyword == "package" {
            (package, openapi_package) = (name, form);
            continue;
        }
        let (fields, members, schema) = Default::default();
        types.push(Type {
            package,
            openapi_package,
            name,
            form,
            facts,
            field_lines,
            kubernetes,
            fields,
            members,
            schema,
        });
    }
    types
}
