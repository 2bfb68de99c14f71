//! An OpenAPI v2 document as the `openapi.v2.Document` message of gnostic, which kubectl and helm ask for.

use shakedown_objects::protobuf::Writer;
use shakedown_objects::{Str, Value};

pub(super) fn encode(document: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    let writer = &mut Writer(&mut bytes);
    scalars(writer, document, &[(1, "swagger")]);
    writer.message(2, |writer| scalars(writer, &document["info"], &[(1, "title"), (2, "version")]));
    writer.message(8, |writer| named(writer, 2, document["paths"].entries(), path_item));
    writer.message(9, |writer| named(writer, 1, document["definitions"].entries(), schema));
    bytes
}

fn path_item(writer: &mut Writer, item: &Value) {
    for (number, method) in [(2, "get"), (3, "put"), (4, "post"), (5, "delete"), (8, "patch")] {
        optional(writer, number, &item[method], operation);
    }
    repeated(writer, 9, &item["parameters"], parameter);
}

fn operation(writer: &mut Writer, operation: &Value) {
    scalars(writer, operation, &[(1, "tags"), (5, "operationId"), (6, "produces"), (7, "consumes")]);
    repeated(writer, 8, &operation["parameters"], parameter);
    writer.message(9, |writer| named(writer, 1, operation["responses"].entries(), response));
    extensions(writer, 13, operation);
}

fn parameter(writer: &mut Writer, parameter: &Value) {
    let plain = |writer: &mut Writer, type_number| {
        scalars(writer, parameter, &[(1, "required"), (2, "in"), (4, "name"), (type_number, "type")]);
    };
    // Each choice among kinds of parameter is a message of its own.
    writer.message(1, |writer| match parameter["in"].text() {
        "body" => writer.message(1, |writer| {
            scalars(writer, parameter, &[(2, "name"), (3, "in"), (4, "required")]);
            optional(writer, 5, &parameter["schema"], schema);
        }),
        "query" => writer.message(2, |writer| writer.message(3, |writer| plain(writer, 6))),
        _ => writer.message(2, |writer| writer.message(4, |writer| plain(writer, 5))),
    });
}

fn response(writer: &mut Writer, response: &Value) {
    writer.message(1, |writer| {
        scalars(writer, response, &[(1, "description")]);
        optional(writer, 2, &response["schema"], |writer, node| optional(writer, 1, node, schema));
    });
}

fn schema(writer: &mut Writer, node: &Value) {
    scalars(writer, node, &[(1, "$ref"), (2, "format"), (3, "title"), (4, "description"), (13, "pattern")]);
    scalars(writer, node, &[(8, "exclusiveMaximum"), (10, "exclusiveMinimum"), (16, "uniqueItems")]);
    scalars(writer, node, &[(11, "maxLength"), (12, "minLength"), (14, "maxItems"), (15, "minItems")]);
    scalars(writer, node, &[(17, "maxProperties"), (18, "minProperties"), (19, "required")]);
    for (number, keyword) in [(6, "multipleOf"), (7, "maximum"), (9, "minimum")] {
        if let Some(bound) = node[keyword].as_float() {
            writer.double(number, bound);
        }
    }
    repeated(writer, 20, &node["enum"], any);
    optional(writer, 21, &node["additionalProperties"], |writer, values| match values {
        Value::Bool(_) => scalar(writer, 2, values),
        _ => optional(writer, 1, values, schema),
    });
    optional(writer, 22, &node["type"], |writer, name| scalar(writer, 1, name));
    optional(writer, 23, &node["items"], |writer, items| optional(writer, 1, items, schema));
    optional(writer, 25, &node["properties"], |writer, properties| {
        named(writer, 1, properties.entries(), schema)
    });
    extensions(writer, 31, node);
}

fn extensions(writer: &mut Writer, number: u32, node: &Value) {
    named(writer, number, node.entries().filter(|(keyword, _)| keyword.starts_with("x-")), any);
}

/// A free-form value travels as YAML, which JSON is.
fn any(writer: &mut Writer, value: &Value) {
    writer.bytes(2, value.to_string());
}

type Write = fn(&mut Writer, &Value);

fn optional(writer: &mut Writer, number: u32, value: &Value, write: Write) {
    if value.is_set() {
        writer.message(number, |writer| write(writer, value));
    }
}

fn repeated(writer: &mut Writer, number: u32, list: &Value, write: Write) {
    for item in list.items() {
        writer.message(number, |writer| write(writer, item));
    }
}

/// A map is a list of names and values.
fn named<'a>(
    writer: &mut Writer,
    number: u32,
    entries: impl Iterator<Item = (&'a Str, &'a Value)>,
    write: Write,
) {
    for (name, value) in entries {
        writer.message(number, |writer| {
            writer.bytes(1, name.as_bytes());
            optional(writer, 2, value, write);
        });
    }
}

fn scalars(writer: &mut Writer, node: &Value, fields: &[(u32, &str)]) {
    for &(number, keyword) in fields {
        scalar(writer, number, &node[keyword]);
    }
}

fn scalar(writer: &mut Writer, number: u32, value: &Value) {
    match value {
        Value::Bool(flag) => writer.integer(number, (*flag).into()),
        Value::Int(integer) => writer.integer(number, *integer),
        Value::String(text) => writer.bytes(number, text.as_bytes()),
        _ => value.items().iter().for_each(|item| scalar(writer, number, item)),
    }
}
