//! What the person has chosen to see, and the rows that the store has for it.

use std::collections::HashSet;

use anyhow::Result;

use super::background::Place;
use super::row::Row;
use crate::continuity::overview;
use crate::continuity::status::live_sessions;
use crate::history::search::{Filters, Marks, search};
use crate::history::sessions::Lookup;
use crate::memory;
use crate::model::learning::Status;
use crate::store::{Scope, Store};
use crate::time::Timestamp;

/// How many sessions are fetched at first. More follow when the cursor nears the end.
const FIRST_SESSIONS: usize = 200;
const FIRST_MATCHES: usize = 40;
/// A shorter word is the start of too many ids, and a part of too many branch names.
const MIN_NAME_CHARS: usize = 4;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tab {
    #[default]
    Sessions,
    Learnings,
}

#[derive(Clone, Default, PartialEq)]
pub struct View {
    pub tab: Tab,
    pub all_projects: bool,
    /// Empty, or it starts with no blank.
    pub query: String,
    /// How many times the first number of rows has been doubled.
    pub doublings: u32,
}

impl View {
    /// Whether the two differ at most in length.
    pub fn is_like(&self, other: &Self) -> bool {
        *self == Self { doublings: self.doublings, ..other.clone() }
    }
}

#[derive(Default)]
pub struct Listing {
    pub view: View,
    pub rows: Vec<Row>,
    pub has_more: bool,
    /// The query that was used instead, if the typed one had a mistake.
    pub searched_for: Option<String>,
    /// How many sessions of projects that are not listed need the person.
    pub waiting_elsewhere: usize,
    pub suggestions: usize,
}

impl Listing {
    pub fn query(&self) -> &str {
        self.searched_for.as_ref().unwrap_or(&self.view.query)
    }

    pub fn marks(&self) -> Marks {
        Marks::of(self.query(), true)
    }
}

pub fn list(store: &Store, place: &Place, view: View) -> Result<Listing> {
    let Place { config, project } = place;
    let scope = place.scope(store, view.all_projects)?;
    let with_global = memory::with_global(scope.clone(), config, project.clone());
    let live = live_sessions(store, config, Timestamp::now())?;
    let elsewhere = live.iter().filter(|row| !scope.contains(&row.session.project_key));
    let mut listing = Listing {
        waiting_elsewhere: elsewhere.filter(|row| row.need().is_some()).count(),
        suggestions: store.count_suggestions(&with_global)?,
        view,
        ..Listing::default()
    };
    let (View { tab, query, doublings, .. }, marks) = (listing.view.clone(), listing.marks());
    if tab == Tab::Learnings {
        listing.rows = learnings(store, &with_global, &marks, name_in(&query))?;
        return Ok(listing);
    }
    // The index cannot look up the start of a word from a letter or two, but titles can be read.
    if Marks::is_too_short(&query) {
        let limit = FIRST_SESSIONS << doublings;
        let mut sessions = overview::sessions(store, &scope, project, &live, limit)?;
        listing.has_more = sessions.len() == limit && query.is_empty();
        sessions.retain(|it| marks.are_all_in(it.working_on.text.as_deref().unwrap_or_default()));
        listing.rows = sessions.into_iter().map(|it| Row::of_session(it, &live, None)).collect();
    }
    if !query.is_empty() {
        let lookup = Lookup { store, config, scope: &scope, project, cwd: &project.root };
        let filters = Filters { only_sessions: true, is_typing: true, ..Filters::default() };
        let limit = FIRST_MATCHES << doublings;
        let found = search(&lookup, &filters, None, &query, limit)?;
        (listing.has_more, listing.searched_for) = (found.hits.len() == limit, found.searched_for);
        for hit in found.hits {
            let session = store.session(&hit.id.parse()?)?;
            listing.rows.extend(session.map(|it| Row::of_session(it, &live, Some(hit))));
        }
    }
    if let Some(name) = name_in(&query) {
        let limit = FIRST_MATCHES << doublings;
        let named = store.latest_named(&scope, name, limit)?;
        listing.has_more |= named.len() == limit;
        // A plain word such as "main" is more likely meant as a word than as a branch.
        let is_word = listing.searched_for.is_none() && name.chars().all(char::is_alphabetic);
        let at = if is_word { listing.rows.len() } else { 0 };
        listing.rows.splice(at..at, named.into_iter().map(|it| Row::of_session(it, &live, None)));
    }
    let mut listed = HashSet::new();
    listing.rows.retain(|row| listed.insert(row.id().to_owned()));
    Ok(listing)
}

/// The query, if it could be the start of an id or a part of a branch's name.
fn name_in(query: &str) -> Option<&str> {
    Some(query.trim_end())
        .filter(|word| word.chars().count() >= MIN_NAME_CHARS && !word.contains(' '))
}

/// The index has only those in use, so the query is matched against each.
fn learnings(store: &Store, scope: &Scope, marks: &Marks, id: Option<&str>) -> Result<Vec<Row>> {
    let mut learnings = store.learnings(scope)?;
    learnings.retain(|learning| {
        id.is_some_and(|start| learning.id.as_str().starts_with(start))
            || marks.are_all_in(&learning.full_text())
    });
    learnings.sort_by_key(|learning| match learning.status() {
        Status::Suggested => (0, -i64::from(learning.times_seen)),
        Status::Active => (1, -i64::from(learning.pinned)),
        Status::Retired | Status::Replaced => (2, 0),
    });
    Ok(learnings.into_iter().map(|learning| Row::Learning(Box::new(learning))).collect())
}
