//! What a host's own application knows about the person's work, for the briefing.

use crate::text::redact::Redacted;
use crate::time::Timestamp;

pub struct AppContext {
    pub projects: Vec<ActiveProject>,
    pub contacts: Vec<Contact>,
}

pub struct ActiveProject {
    pub id: Redacted,
    pub name: Redacted,
}

pub struct Contact {
    pub name: Redacted,
    pub email: Option<Redacted>,
    pub last_seen: Timestamp,
}
