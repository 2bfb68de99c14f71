//! Parts of a definition as problems print them: in the real server's internal form, with every field.

use shakedown_objects::nesting::deeper;
use shakedown_objects::{Problems, Value, shown_json};

/// The name of a field in the internal form, its name in the API, and how it prints.
type Field = (&'static str, &'static str, Form);

#[derive(Clone, Copy)]
enum Form {
    /// As it is, or as this if it is missing.
    Plain(&'static str),
    /// A structure, a list of them, or null.
    Nested(&'static [Field]),
    /// A schema, a list of them, or null.
    Schema,
    SchemasByName,
    SchemaOrList,
    SchemaOrFlag,
}

const TEXT: Form = Form::Plain("\"\"");
const FLAG: Form = Form::Plain("false");
const OPTIONAL: Form = Form::Plain("null");

const VERSION: &[Field] = &[
    ("Name", "name", TEXT),
    ("Served", "served", FLAG),
    ("Storage", "storage", FLAG),
    ("Deprecated", "deprecated", FLAG),
    ("DeprecationWarning", "deprecationWarning", OPTIONAL),
    ("Schema", "schema", Form::Nested(&[("OpenAPIV3Schema", "openAPIV3Schema", Form::Schema)])),
    (
        "Subresources",
        "subresources",
        Form::Nested(&[("Status", "status", OPTIONAL), ("Scale", "scale", Form::Nested(SCALE))]),
    ),
    ("AdditionalPrinterColumns", "additionalPrinterColumns", Form::Nested(COLUMN)),
    ("SelectableFields", "selectableFields", Form::Nested(&[("JSONPath", "jsonPath", TEXT)])),
];

const SCALE: &[Field] = &[
    ("SpecReplicasPath", "specReplicasPath", TEXT),
    ("StatusReplicasPath", "statusReplicasPath", TEXT),
    ("LabelSelectorPath", "labelSelectorPath", OPTIONAL),
];

const COLUMN: &[Field] = &[
    ("Name", "name", TEXT),
    ("Type", "type", TEXT),
    ("Format", "format", TEXT),
    ("Description", "description", TEXT),
    ("Priority", "priority", Form::Plain("0")),
    ("JSONPath", "jsonPath", TEXT),
];

const RULE: &[Field] = &[
    ("Rule", "rule", TEXT),
    ("Message", "message", TEXT),
    ("MessageExpression", "messageExpression", TEXT),
    ("Reason", "reason", OPTIONAL),
    ("FieldPath", "fieldPath", TEXT),
    ("OptionalOldSelf", "optionalOldSelf", OPTIONAL),
];

const SCHEMA: &[Field] = &[
    ("ID", "id", TEXT),
    ("Schema", "$schema", TEXT),
    ("Ref", "$ref", OPTIONAL),
    ("Description", "description", TEXT),
    ("Type", "type", TEXT),
    ("Nullable", "nullable", FLAG),
    ("Format", "format", TEXT),
    ("Title", "title", TEXT),
    ("Default", "default", OPTIONAL),
    ("Maximum", "maximum", OPTIONAL),
    ("ExclusiveMaximum", "exclusiveMaximum", FLAG),
    ("Minimum", "minimum", OPTIONAL),
    ("ExclusiveMinimum", "exclusiveMinimum", FLAG),
    ("MaxLength", "maxLength", OPTIONAL),
    ("MinLength", "minLength", OPTIONAL),
    ("Pattern", "pattern", TEXT),
    ("MaxItems", "maxItems", OPTIONAL),
    ("MinItems", "minItems", OPTIONAL),
    ("UniqueItems", "uniqueItems", FLAG),
    ("MultipleOf", "multipleOf", OPTIONAL),
    ("Enum", "enum", OPTIONAL),
    ("MaxProperties", "maxProperties", OPTIONAL),
    ("MinProperties", "minProperties", OPTIONAL),
    ("Required", "required", OPTIONAL),
    ("Items", "items", Form::SchemaOrList),
    ("AllOf", "allOf", Form::Schema),
    ("OneOf", "oneOf", Form::Schema),
    ("AnyOf", "anyOf", Form::Schema),
    ("Not", "not", Form::Schema),
    ("Properties", "properties", Form::SchemasByName),
    ("AdditionalProperties", "additionalProperties", Form::SchemaOrFlag),
    ("PatternProperties", "patternProperties", Form::SchemasByName),
    ("Dependencies", "dependencies", OPTIONAL),
    ("AdditionalItems", "additionalItems", Form::SchemaOrFlag),
    ("Definitions", "definitions", Form::SchemasByName),
    (
        "ExternalDocs",
        "externalDocs",
        Form::Nested(&[("Description", "description", TEXT), ("URL", "url", TEXT)]),
    ),
    ("Example", "example", OPTIONAL),
    ("XPreserveUnknownFields", "x-kubernetes-preserve-unknown-fields", OPTIONAL),
    ("XEmbeddedResource", "x-kubernetes-embedded-resource", FLAG),
    ("XIntOrString", "x-kubernetes-int-or-string", FLAG),
    ("XListMapKeys", "x-kubernetes-list-map-keys", OPTIONAL),
    ("XListType", "x-kubernetes-list-type", OPTIONAL),
    ("XMapType", "x-kubernetes-map-type", OPTIONAL),
    ("XValidations", "x-kubernetes-validations", Form::Nested(RULE)),
];

pub(super) fn versions(versions: &Value) -> String {
    print(versions, Form::Nested(VERSION))
}

pub(super) fn rule(rule: &Value) -> String {
    print(rule, Form::Nested(RULE))
}

pub(super) fn schema(schema: &Value) -> String {
    print(schema, Form::Schema)
}

pub(super) fn items(items: &Value) -> String {
    print(items, Form::SchemaOrList)
}

/// The internal names of the keywords that a schema uses.
pub(super) fn keywords(schema: &Value) -> impl Iterator<Item = &'static str> {
    SCHEMA.iter().filter(|(_, key, _)| schema[*key].is_set()).map(|(name, ..)| *name)
}

fn print(value: &Value, form: Form) -> String {
    let mut printer = Printer::default();
    printer.value(value, form);
    printer.text
}

#[derive(Default)]
struct Printer {
    text: String,
}

impl Printer {
    fn value(&mut self, value: &Value, form: Form) {
        match (form, value) {
            // It will not be shown.
            _ if self.text.len() > Problems::LONGEST_VALUE => {}
            (Form::Plain(zero), Value::Null) => self.text += zero,
            (Form::Plain(_), _) | (_, Value::Null) => self.text += &shown_json(value),
            (Form::SchemaOrList, _) => {
                let (one, many) =
                    if value.as_list().is_some() { (&Value::Null, value) } else { (value, &Value::Null) };
                self.object([("Schema", one, Form::Schema), ("JSONSchemas", many, Form::Schema)]);
            }
            (Form::SchemaOrFlag, _) => {
                let (allows, schema) = if value.as_map().is_some() {
                    (&Value::Bool(true), value)
                } else {
                    (value, &Value::Null)
                };
                self.object([("Allows", allows, FLAG), ("Schema", schema, Form::Schema)]);
            }
            (_, Value::List(items)) => {
                self.separated(['[', ']'], items.iter(), |printer, item| printer.value(item, form))
            }
            (Form::Schema, _) => self.value(value, Form::Nested(SCHEMA)),
            (Form::SchemasByName, _) => {
                self.object(value.entries().map(|(name, value)| (name.as_str(), value, Form::Schema)));
            }
            (Form::Nested(fields), _) => {
                self.object(fields.iter().map(|(name, key, form)| (*name, &value[*key], *form)))
            }
        }
    }

    fn object<'a>(&mut self, fields: impl IntoIterator<Item = (&'a str, &'a Value, Form)>) {
        self.separated(['{', '}'], fields, |printer, (name, value, form)| {
            printer.text.extend([&shown_json(&name.into()), ":"]);
            deeper(|| printer.value(value, form));
        });
    }

    fn separated<T>(
        &mut self,
        [opening, closing]: [char; 2],
        parts: impl IntoIterator<Item = T>,
        write: impl Fn(&mut Self, T),
    ) {
        self.text.push(opening);
        for (position, part) in parts.into_iter().enumerate() {
            self.text.extend((position > 0).then_some(','));
            write(self, part);
        }
        self.text.push(closing);
    }
}
