//! The JSON Schema of scenarios.

use schemars::generate::SchemaSettings;
use serde_json::json;

use super::Switches;
use super::format::File;

/// In draft 7, which every editor reads.
pub(crate) fn schema(Switches { faults, checks }: &Switches) -> serde_json::Value {
    let mut schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<File>().to_value();
    for (key, names) in [("disturbances", faults), ("checks", checks)] {
        let switches = &mut schema["properties"][key];
        switches["properties"] =
            names.iter().map(|name| (name.clone(), json!({ "type": "boolean" }))).collect();
        switches["additionalProperties"] = false.into();
    }
    schema
}
