//! A session in a tool's listing.

use serde_json::{Value, json};

use crate::config::Config;
use crate::model::project::Project;
use crate::model::session::{Session, State};
use crate::view::{FoundSessionView, SessionView};

const MAX_TEXT: usize = 600;

/// Unless it is to be `full`, it has only what helps an agent choose among sessions.
pub fn session(
    session: &Session,
    found_because: Option<&str>,
    config: &Config,
    here: &Project,
    full: bool,
) -> Value {
    let mut view = SessionView::new(session, &here.dir);
    view.working_on = view.working_on.map(|text| text.cut(MAX_TEXT));
    view.summary = view.summary.map(|text| text.cut(MAX_TEXT));
    let mut listed = json!(FoundSessionView { session: view, found_because });
    let helps = |field: &str| match field {
        "id" | "branch" | "outcome" | "working_on" | "summary" | "left" | "last_heartbeat"
        | "superseded_by" | "stale_because" | "found_because" => true,
        "project" => session.project_key != here.key,
        "person" => config.colleague(&session.person).is_some(),
        "state" => session.state != State::Ended,
        _ => false,
    };
    if !full && let Some(fields) = listed.as_object_mut() {
        fields.retain(|field, value| !value.is_null() && helps(field));
    }
    listed
}
