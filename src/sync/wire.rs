//! How a record lies in a shared table: some fields in columns, and the rest as JSON in `orion`.

use anyhow::{Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::memory::apply::Author;
use crate::memory::record::MAX_CHARS;
use crate::time::Timestamp;

/// More is fetched than is kept, so that the server's cut splits no secret in what is kept.
pub const MAX_FETCHED_CHARS: usize = 2 * MAX_CHARS;

pub type Fields = Map<String, Value>;

/// The row for a record, without the fields that stay `home`.
pub fn split(record: impl Serialize, columns: &[&str], home: &[&str]) -> Result<Value> {
    let Value::Object(mut rest) = serde_json::to_value(record)? else {
        bail!("a record is no object")
    };
    rest.retain(|name, _| !home.contains(&name.as_str()));
    let mut row: Fields =
        columns.iter().filter_map(|name| rest.shift_remove_entry(*name)).collect();
    row.insert("orion".into(), rest.into());
    Ok(row.into())
}

/// A pulled row, which any program may have written. Its columns bear the names of a record's fields.
#[derive(Deserialize)]
pub struct Row {
    pub orion_change: i64,
    pub id: String,
    #[serde(default)]
    pub orion: Value,
    #[serde(flatten)]
    pub columns: Fields,
}

impl Row {
    pub fn text(&self, column: &str) -> Option<&str> {
        self.columns.get(column)?.as_str().filter(|text| !text.trim().is_empty())
    }

    /// `infinity` counts as missing.
    pub fn time(&self, column: &str) -> Option<Timestamp> {
        Timestamp::parse(self.text(column)?)
    }

    /// `writer` is this store's name in the database.
    pub fn author(&self, writer: &str) -> Author {
        match self.orion["writer"].as_str() {
            Some(name) if name == writer => {
                Author::ThisStore { edited_outside: self.orion["edited_outside"] == true }
            }
            Some(_) => Author::OtherStore,
            None => Author::OtherProgram,
        }
    }

    /// Its record: `defaults`, then `orion`, then the columns, then `overrides`. A field of `orion`
    /// that is not understood counts as missing, so that one odd row stops no pull.
    pub fn record<R: DeserializeOwned>(&self, defaults: Value, overrides: Value) -> Option<R> {
        let read = |details: &Fields| {
            let mut fields = defaults.as_object()?.clone();
            fields.extend(details.clone());
            fields.extend(self.columns.clone().into_iter().filter(|(_, value)| value.is_string()));
            fields.insert("id".into(), self.id.clone().into());
            fields.extend(overrides.as_object()?.clone());
            serde_json::from_value(fields.into()).ok()
        };
        let mut details = self.orion.as_object().cloned().unwrap_or_default();
        read(&details).or_else(|| {
            details.retain(|name, value| {
                read(&Fields::from_iter([(name.clone(), value.clone())])).is_some()
            });
            read(&details)
        })
    }
}
