//! The one merge. Whatever comes from a database, a sync folder, an export or a damaged store meets
//! our copy here.

mod folder;
mod learning;
mod session;
mod tombstone;

use anyhow::Result;

use super::Admitted;
use crate::config::Config;
use crate::model::learning::LearningId;
use crate::model::project::ProjectKey;
use crate::model::version::{Revision, ServerClock, Stamp};
use crate::store::Store;
use crate::text::redact::MASK;
pub use tombstone::Buried;

#[derive(Clone, Copy)]
pub struct Merge<'a> {
    pub store: &'a Store,
    pub config: &'a Config,
    pub source: Source,
}

#[derive(Clone, Copy)]
pub enum Source {
    Database(SharedRow),
    /// The revision counts only for a session.
    Folder(Revision),
    Export,
    DamagedStore,
}

/// What a database tells of a row, beside its record.
#[derive(Clone, Copy, Default)]
pub struct SharedRow {
    pub clock: ServerClock,
    pub author: Author,
    /// That of a session's newest work.
    pub stamp: Stamp,
    /// Our copy has changes that wait to be sent.
    pub is_outdated: bool,
    /// It is the session whose hook is pulling.
    pub is_running: bool,
}

/// Who last saved a shared row.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Author {
    ThisStore {
        edited_outside: bool,
    },
    OtherStore,
    #[default]
    OtherProgram,
}

/// What came of a record that is neither excluded nor forgotten.
#[derive(Default)]
pub struct Merged {
    pub is_changed: bool,
    /// Our copy has something that the source lacks.
    pub is_ahead: bool,
    /// A learning that must now [`meet`](super::rivals::meet) its rivals.
    pub contender: Option<LearningId>,
}

impl Merge<'_> {
    /// A repair adds nothing new, so it also keeps what was stored before a project was excluded.
    fn admits(&self, dir: &str, key: &ProjectKey) -> bool {
        matches!(self.source, Source::DamagedStore)
            || Admitted::of_row(self.config, dir, key).is_some()
    }

    /// A text may be replaced because its writer has since found a secret in it.
    fn scrub_if_masked(&self, old: Option<String>, new: &str) -> Result<()> {
        match old {
            Some(old) if new.matches(MASK).count() > old.matches(MASK).count() => {
                self.store.owe_scrub()
            }
            _ => Ok(()),
        }
    }

    fn is_from_folder(&self) -> bool {
        matches!(self.source, Source::Folder(_))
    }

    fn shared_row(&self) -> Option<SharedRow> {
        match self.source {
            Source::Database(row) => Some(row),
            Source::Folder(_) | Source::Export | Source::DamagedStore => None,
        }
    }
}
