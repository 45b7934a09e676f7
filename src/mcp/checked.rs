//! A tool's arguments.

use std::borrow::Cow;

use anyhow::{Context, Result};
use rmcp::schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

/// Takes any arguments, so that those which do not fit `T` are answered like every other error.
pub struct Checked<T>(pub Result<T>);

impl<'de, T: DeserializeOwned> Deserialize<'de> for Checked<T> {
    fn deserialize<D: Deserializer<'de>>(arguments: D) -> Result<Self, D::Error> {
        Ok(Self(
            serde_json::from_value(Deserialize::deserialize(arguments)?)
                .context("the arguments are wrong"),
        ))
    }
}

impl<T: JsonSchema> JsonSchema for Checked<T> {
    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        T::json_schema(generator)
    }
}
