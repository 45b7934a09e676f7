//! `show`.

use anyhow::Result;
use serde::Serialize;
use strum::VariantArray;

use super::{listing, output};
use crate::config::Config;
use crate::continuity::review;
use crate::git;
use crate::model::learning::Learning;
use crate::model::session::{Session, SessionId};
use crate::store::{Item, ItemId, ShownItem, Store};
use crate::text::short_id;
use crate::view::{LearningView, SessionView};

#[derive(clap::Args)]
pub struct Args {
    /// Its id, or a unique start of it
    id: String,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct SessionDetails {
    #[serde(flatten)]
    view: SessionView,
    supersedes: Vec<SessionId>,
    shown: Vec<ShownItem>,
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let store = listing::settled_store(config)?;
        match store.resolve(Item::VARIANTS, &self.id)? {
            ItemId { kind: Item::Session, id } => {
                review::one_thread(&store, config, &store.find_session(&id)?)?;
                self.session(&store, config, &store.find_session(&id)?)
            }
            ItemId { kind: Item::Learning, id } => self.learning(&store.find_learning(&id)?),
        }
    }

    fn session(&self, store: &Store, config: &Config, session: &Session) -> Result<()> {
        let details = SessionDetails {
            view: SessionView::new(session, &git::project_at(config, ".").dir),
            supersedes: store
                .predecessors(&session.id)?
                .into_iter()
                .map(|earlier| earlier.id)
                .collect(),
            shown: store.shown(&session.id)?,
        };
        if self.json {
            return output::json(&details);
        }
        let SessionDetails { view, supersedes, shown } = details;
        let shown = shown
            .iter()
            .map(|item| format!("{} {} by {}", item.kind, short_id(&item.id), item.hook));
        output::fields(&[
            ("session", Some(view.id.to_string())),
            ("working on", text(view.working_on)),
            ("project", Some(view.project)),
            ("branch", text(view.branch)),
            ("computer", view.computer),
            ("person", view.person),
            ("host", text(view.host)),
            ("state", text(Some(view.state))),
            ("outcome", text(view.outcome)),
            ("reason", view.reason),
            ("summary", text(view.summary)),
            ("left", text(view.left)),
            ("started", Some(view.started_at)),
            ("last active", Some(view.last_heartbeat)),
            ("thread closed", view.closed_at),
            ("closed because", view.closed_because),
            ("not offered", text(view.stale_because)),
            ("superseded by", text(view.superseded_by)),
            ("supersedes", lines(supersedes)),
            ("was shown", lines(shown)),
            ("resume", view.resume),
        ])
    }

    fn learning(&self, learning: &Learning) -> Result<()> {
        if self.json {
            return output::json(&LearningView::from(learning));
        }
        let line = learning.line.map(|line| format!(", line {line}")).unwrap_or_default();
        let needs = &learning.prerequisites;
        output::fields(&[
            ("learning", Some(learning.id.to_string())),
            ("content", Some(learning.content.to_string())),
            ("context", text(learning.context.as_ref())),
            ("project", Some(learning.project.clone()).filter(|folder| !folder.is_empty())),
            ("person", learning.person.clone()),
            ("scope", Some(learning.scope().to_string())),
            ("kind", Some(format!("{} ({})", learning.kind, learning.origin))),
            ("source", learning.session.as_ref().map(|session| format!("session {session}{line}"))),
            ("times seen", Some(learning.times_seen.to_string())),
            ("last seen", Some(learning.seen_at.to_string())),
            ("rating", Some(learning.rating.to_string())),
            ("status", Some(super::learnings::status(learning).into())),
            ("replaced by", text(learning.replaced_by.as_ref())),
            (
                "reversed here by",
                text(learning.disputed_by.as_ref().filter(|_| !learning.awaits_acceptance())),
            ),
            ("guards", lines(&learning.guards.list)),
            ("only on", lines(&needs.os)),
            ("only with paths", lines(&needs.paths)),
            ("only with servers", lines(&needs.mcp_servers)),
        ])
    }
}

fn text(value: Option<impl ToString>) -> Option<String> {
    value.map(|value| value.to_string())
}

fn lines(values: impl IntoIterator<Item: ToString>) -> Option<String> {
    let text = values.into_iter().map(|value| value.to_string()).collect::<Vec<_>>().join("\n");
    if text.is_empty() { None } else { Some(text) }
}
