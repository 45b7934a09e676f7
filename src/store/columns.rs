//! How the domain's types are kept in columns.

use std::str::FromStr;

use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Counter, Item, PendingSync};
use crate::config::DatabaseKind;
use crate::model::learning::{Kind, LearningId, Origin};
use crate::model::project::{CheckoutId, ProjectKey};
use crate::model::session::added_lines::AddedLines;
use crate::model::session::entry::Speaker;
use crate::model::session::evidence::{EvidenceKind, RunResult};
use crate::model::session::{HostName, Outcome, SessionId, State};
use crate::text::redact::Redacted;
use crate::time::Timestamp;

/// For types with `as_str`, and with `FromStr` or the function that is named.
macro_rules! text_columns {
    ($($name:ty),+) => { text_columns!($($name),+; from_str); };
    ($($name:ty),+; $parse:ident) => {$(
        impl ToSql for $name {
            fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
                self.as_str().to_sql(slot)
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef) -> FromSqlResult<Self> {
                let parsed: anyhow::Result<Self> = Self::$parse(value.as_str()?);
                parsed.map_err(|error| FromSqlError::Other(error.into()))
            }
        }
    )+};
}

text_columns!(super::NotificationKind, super::Why);
text_columns!(SessionId, LearningId, HostName, Item, Counter);
text_columns!(DatabaseKind, PendingSync);
text_columns!(Outcome, State, Speaker, Kind, Origin, EvidenceKind, RunResult; from_stored);

/// For types that wrap one value.
macro_rules! wrapper_column {
    ($name:ty, $wrap:expr, |$value:ident| $inner:expr) => {
        impl ToSql for $name {
            fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
                let $value = self;
                $inner.to_sql(slot)
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef) -> FromSqlResult<Self> {
                FromSql::column_result(value).map($wrap)
            }
        }
    };
}

wrapper_column!(Timestamp, Timestamp, |time| time.0);
wrapper_column!(ProjectKey, ProjectKey, |key| key.0);
wrapper_column!(CheckoutId, CheckoutId, |id| id.0);
wrapper_column!(Redacted, |text: String| Redacted::assembled(text), |text| **text);
wrapper_column!(AddedLines, |bytes: Vec<u8>| AddedLines::from_bytes(&bytes), |added| added
    .to_bytes());

pub struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        let text = serde_json::to_string(&self.0);
        text.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?.to_sql(slot)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}
