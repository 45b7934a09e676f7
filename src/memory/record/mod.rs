//! The one form in which a session or a learning leaves the store and comes back: a line of an
//! export or of a sync folder's file, or the columns and the JSON of a shared row.
//!
//! It is a promise to later releases. Fields may be added; anything else needs a new version of the
//! export and of the folder, and a migration of the database.

mod learning;
mod lines;
mod session;

use serde::{Deserialize, Deserializer, Serialize};

use crate::model::project::ProjectKey;
use crate::text::redact::Redacted;
pub use learning::LearningRecord;
pub use lines::{EvidenceRecord, TurnRecord};
pub use session::SessionRecord;

/// As much as the store keeps of any text.
pub const MAX_CHARS: usize = 100_000;
/// The longest e-mail address.
const MAX_NAME_CHARS: usize = 254;

/// Anyone may have written a record, so its text is redacted as it is read.
#[derive(Serialize)]
pub struct Text(pub Redacted);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Redacted::new(&String::deserialize(deserializer)?).cut(MAX_CHARS)))
    }
}

pub fn non_empty(text: Option<Text>) -> Option<Redacted> {
    Some(text?.0).filter(|text| !text.is_empty())
}

/// Of a person or a computer.
fn name(text: Option<String>) -> Option<String> {
    Some(Redacted::non_empty(&text?)?.line(MAX_NAME_CHARS).to_string())
}

fn without_nul(text: &str) -> String {
    text.replace('\0', "")
}

fn project_key(key: Option<String>, project: &str) -> ProjectKey {
    match key {
        Some(key) => ProjectKey(without_nul(&key)).canonical(),
        None => ProjectKey::of_dir(project),
    }
}
