//! The one interface through which the server meets a kind, built-in or custom.

use shakedown_objects::{Problems, Value, list};

use crate::table::{self, Column};

/// The rules of one kind at one version.
///
/// A write passes through `default`, admission, `prepare_*` and `validate_*`, in that order. Objects arrive
/// in the form that Go would encode: zero values are left out where the type says `omitempty`, and structs
/// that are not pointers are present. The server restores that form after `default` and `prepare_*`.
///
/// The server itself does what all kinds share. It fills in and validates `metadata`, and keeps `generation`.
/// Where there is a status subresource, it drops `status` before `prepare_create`, restores the old one before
/// `prepare_update`, and restores all but `status` and `metadata` before `prepare_subresource("status")`.
pub trait Strategy: Send + Sync {
    fn traits(&self) -> Traits {
        Traits::COMMON
    }

    fn default(&self, _object: &mut Value) {}

    fn prepare_create(&self, _object: &mut Value) {}

    fn prepare_update(&self, _object: &mut Value, _old: &Value) {}

    /// For a subresource that takes the whole object, such as `status` or `finalize`.
    fn prepare_subresource(&self, _subresource: &str, _object: &mut Value, _old: &Value) {}

    /// Whether an update raises `generation`, for a kind that has one.
    fn changes_generation(&self, object: &Value, old: &Value) -> bool {
        object["spec"] != old["spec"]
    }

    fn validate_create(&self, _object: &Value, _problems: &mut Problems) {}

    fn validate_update(&self, object: &Value, _old: &Value, problems: &mut Problems) {
        self.validate_create(object, problems);
    }

    fn validate_subresource(
        &self,
        _subresource: &str,
        _object: &Value,
        _old: &Value,
        _problems: &mut Problems,
    ) {
    }

    /// Validates an update of the object or of a subresource. Gives the faults that the kind tolerates because
    /// the object had them before, which become warnings.
    fn validate_change(
        &self,
        subresource: &str,
        object: &Value,
        old: &Value,
        problems: &mut Problems,
    ) -> Problems {
        match subresource {
            "" | "scale" => self.validate_update(object, old, problems),
            _ => self.validate_subresource(subresource, object, old, problems),
        }
        Problems::default()
    }

    /// `Warning` headers for a create, or for an update of `old`.
    fn warnings(&self, _object: &Value, _old: Option<&Value>) -> Vec<String> {
        Vec::new()
    }

    /// `Warning` headers about what `prepare_create` is going to rewrite. They are sent even with a refusal.
    fn warnings_on_arrival(&self, _object: &Value) -> Vec<String> {
        Vec::new()
    }

    /// The seconds that a deleted object gets to shut down, for a kind that is deleted gracefully.
    fn grace_period(&self, _object: &Value, _requested: Option<i64>) -> Option<i64> {
        None
    }

    /// What a field selector sees at `field`, or `None` if the kind cannot be selected by it.
    /// Whether it can must not depend on the object. Name and namespace are the server's business.
    fn selectable(&self, _object: &Value, _field: &str) -> Option<String> {
        None
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::NAME, Column::AGE]
    }

    /// A list with one cell for each column.
    fn cells(&self, object: &Value) -> Value {
        list![object.name(), table::age(object)]
    }

    /// The `conditions` of an object's row in a table, or null.
    fn row_conditions(&self, _object: &Value) -> Value {
        Value::Null
    }

    fn scale_paths(&self) -> Option<ScalePaths<'_>> {
        None
    }

    /// Converts to the version that is stored, `apiVersion` included. See [`Traits::stored_as`].
    fn to_storage(&self, _object: &mut Value) {}

    /// Converts what is stored to this version.
    fn to_served(&self, _object: &mut Value) {}
}

/// The switches by which kinds differ.
#[derive(Clone, Copy, Debug)]
pub struct Traits {
    pub names: Names,
    pub has_generation: bool,
    /// A create may bring a status, although there is a status subresource.
    pub created_with_status: bool,
    /// An update of a missing object creates it.
    pub created_by_update: bool,
    /// An update may leave out `resourceVersion`.
    pub unconditional_update: bool,
    /// A delete answers with the object, and not with a `Status`.
    pub delete_returns_object: bool,
    /// A delete that names no propagation policy orphans the dependents.
    pub orphans_by_default: bool,
    /// A warning for every request about this kind.
    pub deprecation: Option<&'static str>,
    /// The `apiVersion` of the built-in kind whose storage this one shares.
    pub stored_as: Option<&'static str>,
}

impl Traits {
    pub const COMMON: Traits = Traits {
        names: Names::Subdomain,
        has_generation: false,
        created_with_status: false,
        created_by_update: false,
        unconditional_update: true,
        delete_returns_object: false,
        orphans_by_default: false,
        deprecation: None,
        stored_as: None,
    };
}

/// A kind that differs from others by its switches alone.
impl Strategy for Traits {
    fn traits(&self) -> Traits {
        *self
    }
}

/// What an object may be called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Names {
    Subdomain,
    Label,
    /// An RFC 1035 label, which starts with a letter.
    LetterLabel,
    /// Anything that fits in a URL's path.
    PathSegment,
}

/// Dotted paths to what the `scale` subresource shows.
#[derive(Clone, Copy, Debug)]
pub struct ScalePaths<'a> {
    pub spec_replicas: &'a str,
    pub status_replicas: &'a str,
    /// A label selector: as text, as a plain map, or with `matchLabels` and `matchExpressions`.
    pub selector: Option<&'a str>,
}
