//! Adds a lesson to what is known: as a new learning, as one more sighting, or in place of its
//! reverse.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};

use crate::config::Config;
use crate::git;
use crate::model::learning::likeness::{Likeness, Stance};
use crate::model::learning::{Kind, Learning, LearningId, LearningScope, Lesson, Origin};
use crate::model::project::{Project, ProjectKey};
use crate::model::session::SessionId;
use crate::store::{Item, Scope, Store};
use crate::text;
use crate::time::Timestamp;

const MAX_CONTENT: usize = 100_000;
const MAX_CONTEXT: usize = 2000;
const ROWS_A_TERM: usize = 50;
const MAX_TERMS: usize = 32;
const MAX_COMPARED: usize = 8;

/// Where and when a lesson was seen.
#[derive(Clone, Copy)]
pub struct Sighting<'a> {
    pub project: &'a Project,
    pub session: Option<&'a SessionId>,
    pub line: Option<u32>,
    /// The host's id for the line, which a fork's copy shares.
    pub uid: Option<&'a str>,
    pub at: Timestamp,
}

impl<'a> Sighting<'a> {
    pub fn in_turn(
        project: &'a Project,
        session: &'a SessionId,
        line: u32,
        uid: Option<&'a str>,
        at: Option<Timestamp>,
    ) -> Self {
        let now = Timestamp::now();
        Self {
            project,
            session: Some(session),
            line: Some(line),
            uid,
            at: at.unwrap_or(now).min(now),
        }
    }

    /// Names the line, so that reading it twice counts once.
    fn place(&self) -> Option<String> {
        if let Some(uid) = self.uid {
            return Some(uid.to_owned());
        }
        Some(format!("{}:{}", self.session?, self.line.unwrap_or(0)))
    }
}

/// Returns the learning that now holds the lesson; none if it was seen there before, or forgotten.
pub fn learn(store: &Store, lesson: Lesson, seen: Sighting) -> Result<Option<Learning>> {
    store.write(|store| {
        let origin = lesson.origin;
        let mut new = learning(lesson, seen);

        if !is_first_sight(store, seen, origin, &new.id)? {
            return Ok(None);
        }
        if store.is_forgotten(Item::Learning, new.id.as_str())? {
            if origin != Origin::Manual {
                return Ok(None);
            }
            new.id = LearningId::random();
        }
        let stance = Stance::of(&new.content);
        let mut same = store.learning(&new.id)?;
        if let Some(known) = &same
            && was_edited_away(known, &new)
        {
            same = None;
            new.id = LearningId::random();
        }
        let mut reversed = Vec::new();
        for known in nearest(store, &store.scope(seen.project)?, &new.index_terms(), MAX_COMPARED)?
        {
            match stance.compare(&Stance::of(&known.content)) {
                _ if known.id == new.id
                    || (known.kind == Kind::ErrorFix) != (new.kind == Kind::ErrorFix) => {}
                Likeness::Same if same.is_none() => same = Some(known),
                // What holds on one system does not undo what holds elsewhere.
                Likeness::Reverse
                    if new.kind != Kind::ErrorFix
                        && known.prerequisites.os == new.prerequisites.os =>
                {
                    reversed.push(known)
                }
                _ => {}
            }
        }
        let mut kept = match same {
            // A rule and the model may both find it on one line.
            Some(known)
                if known.id != new.id && !is_first_sight(store, seen, origin, &known.id)? =>
            {
                return Ok(None);
            }
            Some(known) if was_counted_before_restore(store, &known, &new)? => return Ok(None),
            Some(known) => seen_again(store, known, &new)?,
            None => new,
        };
        for mut rival in reversed {
            if rival.seen_at > kept.seen_at {
                kept.replaced_by = Some(rival.id);
            } else {
                kept.pinned |= rival.pinned;
                rival.replaced_by = Some(kept.id.clone());
                rival.updated_at = kept.updated_at;
                store.save_learning(&rival)?;
            }
        }
        store.save_learning(&kept)?;
        Ok(Some(kept))
    })
}

/// Adds a lesson that a person or an agent gave outright.
pub fn add(
    store: &Store,
    config: &Config,
    project: &Project,
    session: Option<&SessionId>,
    lesson: Lesson,
    pin: bool,
) -> Result<Learning> {
    ensure!(
        !git::is_excluded(config, project),
        "{} is excluded by the `exclude` setting",
        project.dir
    );
    store.write(|store| {
        store.remember_key(project)?;
        let seen = Sighting { project, session, line: None, uid: None, at: Timestamp::now() };
        let learning = learn(store, lesson, seen)?.context("that learning was forgotten")?;
        if pin {
            change(store, learning.id.as_str(), |learning| learning.pinned = true)
        } else {
            Ok(learning)
        }
    })
}

/// Changes the learning whose id starts with `prefix`.
pub fn change(store: &Store, prefix: &str, edit: impl FnOnce(&mut Learning)) -> Result<Learning> {
    store.write(|store| {
        let mut learning = store.find_learning(prefix)?;
        edit(&mut learning);
        learning.updated_at = Timestamp::now();
        store.save_learning(&learning)?;
        Ok(learning)
    })
}

/// Adds a rating, from -3 to 3, and notes it in the audit of the session that gave it.
pub fn rate(store: &Store, by: Option<&SessionId>, prefix: &str, score: i32) -> Result<Learning> {
    ensure!(
        (-3..=3).contains(&score),
        "a score runs from -3 (wrong and harmful) to 3 (it helped a lot)"
    );
    store.write(|store| {
        let learning = change(store, prefix, |learning| learning.rate(score))?;
        if let Some(session) = by {
            store.mark_rated(session, learning.id.as_str(), score)?;
        }
        Ok(learning)
    })
}

/// The active learnings that share the most, and the rarest, of these terms.
pub fn nearest(
    store: &Store,
    scope: &Scope,
    terms: &[impl AsRef<str>],
    limit: usize,
) -> Result<Vec<Learning>> {
    let mut weights = HashMap::new();
    for term in terms.iter().take(MAX_TERMS) {
        let numbers = store.learnings_with(scope, term.as_ref(), ROWS_A_TERM)?;
        for number in &numbers {
            *weights.entry(*number).or_insert(0.0) += 1.0 / (numbers.len() as f64).sqrt();
        }
    }
    let mut ranked: Vec<_> = weights.into_iter().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
    ranked
        .into_iter()
        .take(limit)
        .filter_map(|(number, _)| store.learning_by_number(number).transpose())
        .collect()
}

/// A restored session's transcript may be read once more, though its lessons came with it.
fn was_counted_before_restore(store: &Store, known: &Learning, new: &Learning) -> Result<bool> {
    match &new.session {
        Some(id) if new.seen_at <= known.seen_at => store.is_restored(id),
        _ => Ok(false),
    }
}

/// Notes the sighting. A lesson that was added by hand counts each time.
fn is_first_sight(store: &Store, seen: Sighting, origin: Origin, id: &LearningId) -> Result<bool> {
    match seen.place() {
        Some(place) if origin != Origin::Manual => {
            store.sight(&text::fingerprint(format!("{place}\n{id}")))
        }
        _ => Ok(true),
    }
}

/// An edit keeps the id of the old text, which can then be said or added anew.
fn was_edited_away(known: &Learning, new: &Learning) -> bool {
    LearningId::of(&new.project_key, &known.content) != new.id
        && (new.origin == Origin::Manual || known.updated_at <= new.seen_at)
}

fn seen_again(store: &Store, mut known: Learning, new: &Learning) -> Result<Learning> {
    known.times_seen += 1;
    known.seen_at = known.seen_at.max(new.seen_at);
    known.updated_at = new.updated_at;
    if new.origin == Origin::Manual {
        known.rating = known.rating.max(0);
    }
    known.prerequisites.widen(&new.prerequisites);
    let may_reword =
        new.origin == Origin::Manual || (known.origin != Origin::Manual && !known.pinned);
    if may_reword && Stance::of(&new.content).forbids_more_than(&Stance::of(&known.content)) {
        known.content = new.content.clone();
    }
    let rival = match &known.replaced_by {
        Some(id) => store.learning(id)?,
        None => None,
    };
    if rival.is_none_or(|rival| rival.seen_at <= known.seen_at) {
        known.replaced_by = None;
    }
    Ok(known)
}

fn learning(lesson: Lesson, seen: Sighting) -> Learning {
    let content = lesson.content.cut(MAX_CONTENT);
    let (project, project_key) = match lesson.scope {
        LearningScope::Project => (seen.project.dir.clone(), seen.project.key.clone()),
        LearningScope::Global => (String::new(), ProjectKey::global()),
    };
    Learning {
        id: LearningId::of(&project_key, &content),
        project,
        project_key,
        content,
        context: lesson.context.map(|context| context.cut(MAX_CONTEXT)),
        kind: lesson.kind,
        origin: lesson.origin,
        suggested: lesson.suggested,
        pinned: false,
        times_seen: 1,
        session: seen.session.cloned(),
        line: seen.line,
        prerequisites: lesson.prerequisites.cleaned(),
        rating: 0,
        replaced_by: None,
        created_at: seen.at,
        seen_at: seen.at,
        updated_at: Timestamp::now(),
    }
}
