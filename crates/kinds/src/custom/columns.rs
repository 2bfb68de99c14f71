//! The printer columns of a custom kind.

use shakedown_objects::jsonpath::JsonPath;
use shakedown_objects::{Value, shown};

use crate::table::{self, Column};

const NAME_DESCRIPTION: &str = "Name must be unique within a namespace. Is required when creating resources, \
    although some resources may allow a client to request the generation of an appropriate name automatically. \
    Name is primarily intended for creation idempotence and configuration definition. Cannot be updated. \
    More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names#names";

const CREATION_DESCRIPTION: &str = "CreationTimestamp is a timestamp representing the server time when this \
    object was created. It is not guaranteed to be set in happens-before order across separate operations. \
    Clients may not set this value. It is represented in RFC3339 form and is in UTC.\n\nPopulated by the system. \
    Read-only. Null for lists. More info: \
    https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#metadata";

pub(super) fn name_column() -> Column {
    Column { description: NAME_DESCRIPTION.into(), ..Column::NAME }
}

pub(super) fn creation_column(name: &'static str) -> Column {
    Column { description: CREATION_DESCRIPTION.into(), ..Column::typed(name, "date", "") }
}

/// The columns that follow the name.
#[derive(Clone)]
pub(super) struct PrinterColumns(Vec<(Column, JsonPath)>);

impl PrinterColumns {
    /// From `additionalPrinterColumns`. As on the real server, the table ends before a malformed path.
    pub fn new(declared: &[Value]) -> Self {
        if declared.is_empty() {
            let age =
                JsonPath::parse(".metadata.creationTimestamp").map(|path| (creation_column("Age"), path));
            return PrinterColumns(age.into_iter().collect());
        }
        let columns = declared.iter().map_while(|declared| {
            let (text, path) =
                (|key: &str| declared[key].text().to_owned().into(), declared["jsonPath"].text());
            let column = Column {
                name: text("name"),
                cell_type: text("type"),
                format: text("format"),
                description: match declared["description"].text() {
                    "" => format!("Custom resource definition column (in JSONPath format): {path}").into(),
                    _ => text("description"),
                },
                priority: declared["priority"].int(),
            };
            Some((column, JsonPath::parse(path)?))
        });
        PrinterColumns(columns.collect())
    }

    pub fn columns(&self) -> Vec<Column> {
        std::iter::once(name_column()).chain(self.0.iter().map(|(column, _)| column.clone())).collect()
    }

    pub fn cells(&self, object: &Value) -> Value {
        let cells = self.0.iter().map(|(column, path)| {
            let first = path.find(object).and_then(|found| found.first().copied());
            first.map_or(Value::Null, |value| cell(&column.cell_type, value))
        });
        std::iter::once(object.name().into()).chain(cells).collect()
    }
}

fn cell(cell_type: &str, value: &Value) -> Value {
    match (cell_type, value) {
        ("string", Value::Null) => "<no value>".into(),

        ("string", Value::String(_))
        | ("integer" | "number", Value::Int(_))
        | ("number", Value::Float(_))
        | ("boolean", Value::Bool(_)) => value.clone(),
        ("string", _) => shown(value).into(),
        ("integer", Value::Float(number)) => Value::Int(*number as i64),
        ("date", Value::String(time)) if !time.is_empty() && time.parse::<jiff::Timestamp>().is_err() => {
            "<invalid>".into()
        }
        ("date", Value::String(_)) => table::since(value).into(),
        _ => Value::Null,
    }
}
