//! The types that the checker knows.

use std::fmt;
use std::sync::Arc;

use shakedown_objects::nesting::deeper;
use shakedown_objects::schema::Shape;
use shakedown_objects::{Schema, Str};

use crate::schema;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// Any value. What is done with it is checked when it runs.
    Dyn,
    Null,
    Bool,
    Int,
    Uint,
    Double,
    String,
    Bytes,
    Duration,
    Timestamp,
    List(Arc<Type>),
    Map(Arc<Type>, Arc<Type>),
    Optional(Arc<Type>),
    /// The type of a type, such as that of `int`.
    Meta(Arc<Type>),
    /// A type of one of Kubernetes' libraries, by its name.
    Library(&'static str),
    Object(Arc<Object>),
    /// A type that the checker has yet to infer.
    Unknown(usize),
    /// The type of what has already been reported.
    Error,
}

/// A type with named fields. Two are the same if their names are.
#[derive(Debug)]
pub struct Object {
    name: String,
    fields: Fields,
}

#[derive(Debug)]
enum Fields {
    Listed(Vec<(Str, Type)>),
    Properties(Arc<Schema>),
    Any,
}

/// Under this key, the value of `Name{…}` holds its `Name`. No field can have it.
pub const TYPE_KEY: &str = "@type";

pub(crate) const DEFINITIONS: &str = "kubernetes.variables";

impl Type {
    /// Its variable takes the `spec` of a SubjectAccessReview that names a user. `check` completes that spec,
    /// calls the host function `check` with it, and expects the review's `status`.
    pub const AUTHORIZER: Type = Type::Library("kubernetes.authorization.Authorizer");
    /// As [`Type::AUTHORIZER`], with `resourceAttributes` filled in.
    pub const RESOURCE_CHECK: Type = Type::Library("kubernetes.authorization.ResourceCheck");

    /// A type can double in size with each macro. What has more parts than this is taken for `dyn`.
    pub(crate) const MAX_PARTS: usize = 128;

    pub fn list(item: Type) -> Type {
        Type::List(item.into())
    }

    pub fn map(key: Type, value: Type) -> Type {
        Type::Map(key.into(), value.into())
    }

    pub(crate) fn optional(value: Type) -> Type {
        Type::Optional(value.into())
    }

    pub fn object<'a>(name: &str, fields: impl IntoIterator<Item = (&'a str, Type)>) -> Type {
        let fields = Fields::Listed(fields.into_iter().map(|(name, field)| (name.into(), field)).collect());
        Type::Object(Arc::new(Object { name: name.into(), fields }))
    }

    /// The type of a policy's `variables`, given the result type of each. See [`crate::Inputs::definitions`].
    pub fn definitions<'a>(results: impl IntoIterator<Item = (&'a str, &'a Type)>) -> Type {
        Type::object(DEFINITIONS, results.into_iter().map(|(name, result)| (name, result.plain())))
    }

    /// A type that a mutation can build.
    pub fn of_message(name: &str) -> Option<Type> {
        let texts = ["op", "from", "path"].map(|field| (field, Type::String));
        match name.split('.').next()? {
            "Object" => Some(Type::Object(Arc::new(Object { name: name.into(), fields: Fields::Any }))),
            _ => (name == "JSONPatch")
                .then(|| Type::object(name, texts.into_iter().chain([("value", Type::Dyn)]))),
        }
    }

    pub(crate) fn with_properties(name: &str, schema: Arc<Schema>) -> Type {
        Type::Object(Arc::new(Object { name: name.into(), fields: Fields::Properties(schema) }))
    }

    /// With `dyn` for all but scalars, lists and maps.
    fn plain(&self) -> Type {
        match self {
            Type::Optional(_) | Type::Meta(_) | Type::Library(_) | Type::Object(_) => Type::Dyn,
            _ => self.map_parameters(Type::plain),
        }
    }

    pub(crate) fn parameters(&self) -> impl Iterator<Item = &Type> {
        let parameters = match self {
            Type::List(only) | Type::Optional(only) | Type::Meta(only) => [Some(&**only), None],
            Type::Map(key, value) => [Some(&**key), Some(&**value)],
            _ => [None, None],
        };
        parameters.into_iter().flatten()
    }

    pub(crate) fn map_parameters(&self, mut change: impl FnMut(&Type) -> Type) -> Type {
        match self {
            Type::List(item) => Type::list(change(item)),
            Type::Map(key, value) => Type::map(change(key), change(value)),
            Type::Optional(value) => Type::optional(change(value)),
            Type::Meta(inner) => Type::Meta(change(inner).into()),
            _ => self.clone(),
        }
    }

    /// The name without parameters, which is all that a value knows of its type.
    pub(crate) fn name(&self) -> &str {
        match self {
            Type::Dyn | Type::Unknown(_) => "dyn",
            Type::Null => "null_type",
            Type::Bool => "bool",
            Type::Int => "int",
            Type::Uint => "uint",
            Type::Double => "double",
            Type::String => "string",
            Type::Bytes => "bytes",
            Type::Duration => "google.protobuf.Duration",
            Type::Timestamp => "google.protobuf.Timestamp",
            Type::List(_) => "list",
            Type::Map(..) => "map",
            Type::Optional(_) => "optional_type",
            Type::Meta(_) => "type",
            Type::Library(name) => name,
            Type::Object(object) => &object.name,
            Type::Error => "!error!",
        }
    }

    /// The type that an identifier such as `int` stands for.
    pub(crate) fn named(name: &str) -> Option<Type> {
        use Type::*;
        let composite = [Type::list(Dyn), Type::map(Dyn, Dyn), Type::optional(Dyn), Meta(Dyn.into())];
        let simple = [Null, Bool, Int, Uint, Double, String, Bytes, Duration, Timestamp];
        let network = [Library("net.IP"), Library("net.CIDR")];
        simple.into_iter().chain(composite).chain(network).find(|candidate| candidate.name() == name)
    }

    /// As the checker's messages print it, which is with short names.
    pub(crate) fn brief(&self) -> String {
        match self {
            Type::Null => "null".into(),
            Type::Duration => "duration".into(),
            Type::Timestamp => "timestamp".into(),
            Type::Unknown(number) => format!("_var{number}"),
            _ => self.spelled(Type::brief),
        }
    }

    fn spelled(&self, spell: fn(&Type) -> String) -> String {
        let parameters: Vec<_> = self.parameters().map(spell).collect();
        if parameters.is_empty() {
            self.name().into()
        } else {
            format!("{}({})", self.name(), parameters.join(", "))
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.spelled(Type::to_string))
    }
}

impl Object {
    pub(crate) fn field(&self, name: &str) -> Option<Type> {
        match &self.fields {
            Fields::Listed(fields) => {
                fields.iter().rfind(|(field, _)| field == name).map(|(_, found)| found.clone())
            }
            Fields::Any => Some(Type::Dyn),
            Fields::Properties(schema) => {
                let escaped = if schema::is_reserved(name) { format!("__{name}__") } else { name.into() };
                of_schema(&schema::property(schema, &escaped)?, &format!("{}.{escaped}", self.name))
            }
        }
    }
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// `name` is what the type is called, should it be an object.
pub(crate) fn of_schema(schema: &Arc<Schema>, name: &str) -> Option<Type> {
    type_within(schema, name, Type::MAX_PARTS)
}

fn type_within(schema: &Arc<Schema>, name: &str, levels: usize) -> Option<Type> {
    if schema.int_or_string || levels == 0 {
        return schema::min_bytes(schema).map(|_| Type::Dyn);
    }
    let inner =
        |inner, step| deeper(|| type_within(&schema::exposed(inner), &format!("{name}.{step}"), levels - 1));
    Some(match schema.shape? {
        Shape::Array => Type::list(inner(schema.items.as_ref()?, "@idx")?),
        Shape::Object => match schema::map_values(schema) {
            Some(values) => Type::map(Type::String, inner(values, "@elem")?),
            None => Type::with_properties(name, schema.clone()),
        },
        Shape::String => match &*schema.format {
            "byte" => Type::Bytes,
            "duration" => Type::Duration,
            "date" | "date-time" => Type::Timestamp,
            _ => Type::String,
        },
        Shape::Integer => Type::Int,
        Shape::Number => Type::Double,
        Shape::Boolean => Type::Bool,
    })
}
