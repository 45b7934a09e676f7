//! Trims the tools' definitions, which a model pays for in every request.

use std::sync::Arc;

use rmcp::model::Tool;
use serde_json::{Map, Value, json};

/// Takes out what the schema's generator adds, and a model has no use for.
pub fn trim(tool: &mut Tool) {
    if let Some(description) = &mut tool.description {
        *description = description.replace('\n', " ").into();
    }
    let schema = Arc::make_mut(&mut tool.input_schema);
    schema.shift_remove("$schema");
    if let Some(Value::Object(arguments)) = schema.get_mut("properties") {
        arguments.values_mut().filter_map(Value::as_object_mut).for_each(trim_argument);
    }
}

fn trim_argument(argument: &mut Map<String, Value>) {
    argument.retain(|key, value| match key.as_str() {
        "format" => false,
        "minimum" => *value != 0,
        "default" => ![Value::Null, json!(false), json!([])].contains(value),
        _ => true,
    });
    // `required` already says which may be left out. A null is still taken.
    if let Some(Value::Array(types)) = argument.get("type")
        && let [only, null] = types.as_slice()
        && null == "null"
    {
        argument["type"] = only.clone();
    }
}
