//! Search over learnings, and over what sessions asked, answered, ran, read and wrote. A query is
//! only ever words, never syntax.

mod candidates;
mod collection;
mod dates;
mod marks;
mod query;
mod rank;
mod snippet;
mod spelling;
mod unfinished;

use std::collections::HashSet;

use anyhow::Result;
use serde::Serialize;

use super::sessions::Lookup;
use crate::config::Config;
use crate::log;
use crate::model::learning::relevance;
use crate::model::session::SessionId;
use crate::store::{Item, SearchItem, Store};
use crate::text;
use crate::text::redact::Redacted;
use crate::time::Timestamp;
use collection::{Collection, Subject};
pub use marks::Marks;
use query::{MAX_QUERY_CHARS, Query};
use rank::Ranked;
use snippet::snippet;
use spelling::Speller;

const SNIPPET_CHARS: usize = 240;
const MAX_LEARNING_CHARS: usize = 1000;
/// What a session on the very day that a query names gains, as a share of the best score.
const DATE_WEIGHT: f64 = 0.6;

#[derive(Default)]
pub struct Filters {
    /// Only what was active or seen since then.
    pub since: Option<Timestamp>,
    /// Only the sessions that read or wrote it, as the person typed it.
    pub file: Option<String>,
    pub only_sessions: bool,
    /// The query's last word may be half typed.
    pub is_typing: bool,
}

#[derive(Serialize)]
pub struct Hit {
    pub kind: Item,
    pub id: String,
    /// A learning's content, or the best part of a session's best passage.
    pub text: String,
    pub score: f64,
    pub title: Option<Redacted>,
    #[serde(serialize_with = "crate::time::as_rfc3339")]
    pub at: Timestamp,
    /// The passage's line in the transcript. None for a learning, or a session with no turns here.
    pub line: Option<u32>,
    /// Whose learning it is, if not this person's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub colleague: Option<String>,
}

pub struct Found {
    pub hits: Vec<Hit>,
    /// The query that was used instead, if the given one had a typing mistake.
    pub searched_for: Option<String>,
}

/// Best first, one hit a session. `caller` is the session that asks, which knows its own words and
/// so comes last. A store that cannot be written to is searched as it was indexed.
pub fn search(
    lookup: &Lookup,
    filters: &Filters,
    caller: Option<&SessionId>,
    typed: &str,
    limit: usize,
) -> Result<Found> {
    lookup.store.briefly(Store::update_index)?.unwrap_or_else(log::warn);
    lookup.store.read(|store| {
        let number = caller.map(|id| store.session_number(id)).transpose()?.flatten();
        let caller = number.map(SearchItem::Session);
        let searched = || Ok(candidates::searched_items(lookup, filters)?.into_keys().collect());
        let as_typed = &Query::parse(typed, filters.is_typing);
        let speller = Speller { store, searched: &searched, caller, as_typed };
        let searched_for = speller.mended(&text::cut(typed, MAX_QUERY_CHARS))?;
        let query = Query::parse(searched_for.as_deref().unwrap_or(typed), filters.is_typing);
        let candidates = candidates::find(lookup, filters, &query, limit)?;
        let collection =
            Collection::read(store, &candidates, limit.saturating_add(caller.iter().len()))?;
        let mut ranked = rank::rank(
            &collection.passages,
            &candidates.terms,
            &collection.places,
            candidates.searched,
        );
        order(&mut ranked, &collection, &query);
        let mut seen = HashSet::new();
        ranked.retain(|each| seen.insert(collection.documents[each.item].id.item()));
        ranked.sort_by_key(|each| Some(collection.documents[each.item].id.item()) == caller);
        let best = ranked.iter().take(limit);
        let hits = best.map(|each| hit(lookup.config, &collection, each, &query)).collect();
        Ok(Found { hits, searched_for })
    })
}

/// Best first, after dates and ratings have had their say.
fn order(ranked: &mut [Ranked], collection: &Collection, query: &Query) {
    let documents = &collection.documents;
    let top = ranked.iter().map(|each| each.score).fold(0.0, f64::max);
    for each in ranked.iter_mut() {
        match &documents[each.item].subject {
            Subject::Session(heading) => {
                if let Some(date) = &query.date {
                    let fit = date.fit(heading.started_at, heading.last_heartbeat);
                    each.score += fit * DATE_WEIGHT * top;
                }
            }
            Subject::Learning(learning) => each.score *= relevance::standing(learning),
        }
    }
    ranked.sort_by(|a, b| {
        b.score.total_cmp(&a.score).then(documents[b.item].id.cmp(&documents[a.item].id))
    });
}

fn hit(config: &Config, collection: &Collection, ranked: &Ranked, query: &Query) -> Hit {
    let score = (ranked.score * 1000.0).round() / 1000.0;
    match &collection.documents[ranked.item].subject {
        Subject::Learning(learning) => Hit {
            kind: Item::Learning,
            id: learning.id.to_string(),
            text: snippet(&learning.content, query, MAX_LEARNING_CHARS),
            score,
            title: None,
            at: learning.seen_at,
            line: None,
            colleague: config.colleague(&learning.person).map(str::to_owned),
        },
        Subject::Session(heading) => {
            let passage = &collection.texts[ranked.best_passage];
            Hit {
                kind: Item::Session,
                id: heading.id.to_string(),
                text: snippet(&passage.text, query, SNIPPET_CHARS),
                score,
                title: heading.title.as_ref().map(|title| title.line(SNIPPET_CHARS)),
                at: heading.last_heartbeat,
                line: passage.line,
                colleague: None,
            }
        }
    }
}
