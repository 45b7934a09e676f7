//! Adds a lesson to what is known: as a new learning or suggestion, as one more sighting, or in
//! place of its reverse.

use anyhow::{Context, Result};

use super::{curate, twins};
use crate::config::Config;
use crate::memory::related::Related;
use crate::memory::{self, Admitted, checkouts, forget, learnings, sparing};
use crate::model::learning::likeness::Stance;
use crate::model::learning::{Learning, LearningId, LearningScope, Lesson, Origin, Status};
use crate::model::project::ProjectKey;
use crate::model::session::SessionId;
use crate::store::{Counter, Store};
use crate::text;
use crate::time::Timestamp;

const MAX_CONTENT: usize = 100_000;
const MAX_CONTEXT: usize = 2000;

/// Where and when a lesson was seen.
#[derive(Clone, Copy)]
pub struct Sighting<'a> {
    pub project: &'a Admitted<'a>,
    pub session: Option<&'a SessionId>,
    pub line: Option<u32>,
    /// The host's id for the line, which a fork's copy shares.
    pub uid: Option<&'a str>,
    pub at: Timestamp,
}

impl<'a> Sighting<'a> {
    pub fn in_turn(
        project: &'a Admitted<'a>,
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

/// Who gave a lesson. Only a person's command may change what is pinned or was rejected.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Command,
    Session,
    /// An agent, with no word of the person to show for it.
    Agent,
}

/// Returns the learning that now holds the lesson; none if it was seen there before, or forgotten.
pub fn learn(store: &Store, lesson: Lesson, seen: Sighting) -> Result<Option<Learning>> {
    learn_in_place_of(store, lesson, seen, None)
}

/// As [`learn`], for a lesson that is said to overturn a learning, whatever their words are.
pub(super) fn learn_in_place_of(
    store: &Store,
    lesson: Lesson,
    seen: Sighting,
    overturned: Option<Learning>,
) -> Result<Option<Learning>> {
    store.write(|store| merge(store, new_learning(lesson, seen), seen, Source::Session, overturned))
}

/// Adds a lesson that was given with a command. Within a session, it may be the agent that runs it.
pub fn add(
    store: &Store,
    project: &Admitted,
    mut lesson: Lesson,
    is_in_session: bool,
) -> Result<Learning> {
    if is_in_session {
        let seen = Sighting { project, session: None, line: None, uid: None, at: Timestamp::now() };
        let related = Related::to(
            store,
            &memory::scope(store, project)?,
            &new_learning(lesson.clone(), seen),
        )?;
        lesson.suggested = !related.reversed.is_empty();
    }
    add_outright(store, project, None, lesson, Source::Command)
}

/// Adds a lesson that an agent gave. One for every project waits for the person.
pub fn add_for_agent(
    store: &Store,
    project: &Admitted,
    session: Option<&SessionId>,
    mut lesson: Lesson,
) -> Result<Learning> {
    lesson.suggested = lesson.scope == LearningScope::Global;
    add_outright(store, project, session, lesson, Source::Agent)
}

fn add_outright(
    store: &Store,
    project: &Admitted,
    session: Option<&SessionId>,
    lesson: Lesson,
    source: Source,
) -> Result<Learning> {
    lesson.prerequisites.check_systems()?;
    store.write(|store| {
        if lesson.scope == LearningScope::Project {
            checkouts::follow(store, project)?;
        }
        let seen = Sighting { project, session, line: None, uid: None, at: Timestamp::now() };
        merge(store, new_learning(lesson, seen), seen, source, None)?
            .context("that learning was forgotten")
    })
}

fn merge(
    store: &Store,
    mut new: Learning,
    seen: Sighting,
    source: Source,
    overturned: Option<Learning>,
) -> Result<Option<Learning>> {
    new.id = learnings::id_in(store, &new.project_key, &new.content)?;
    let lesson_id = new.id.clone();
    let mut is_new_sighting = is_first_sight(store, seen, new.origin, &lesson_id)?;
    // The model may confirm what a rule only guessed on the same line.
    if !is_new_sighting && !new.origin.is_quoting() {
        return Ok(None);
    }
    let config = seen.project.config();
    let Some(id) = sparing::id_to_learn(store, config, &new)? else { return Ok(None) };
    new.id = id;
    let mut related = Related::to(store, &memory::scope(store, seen.project)?, &new)?;
    if let Some(old) = overturned.filter(|old| old.id != new.id) {
        related.leave_out(&old.id);
        related.reversed.push(old);
    }
    let twin = twin_of(store, &new, seen)?;
    if let Some(twin) = &twin {
        related.leave_out(&twin.id);
    }
    for rival in &related.reversed {
        new.suggested |= needs_consent(config, &new, source, rival)
            || (new.origin == Origin::Agent && is_beyond_an_agent(rival))
            || (new.origin.is_quoting() && was_typed_there(store, seen, rival)?);
    }
    let same = match (find_same(store, config, &mut new, &related)?, &twin) {
        (Some(known), Some(twin)) if known.id != twin.id && twin.origin == Origin::Rule => {
            forget::taken_back(store, twin)?;
            Some(known)
        }
        (same, twin) => same.or(twin.clone()),
    };
    let was_announced = same.as_ref().is_some_and(|it| it.origin == Origin::Agent && !it.suggested);
    if let Some(known) = &same {
        if known.id != lesson_id {
            is_new_sighting &= is_first_sight(store, seen, new.origin, &known.id)?;
        }
        is_new_sighting &= !was_counted_before_restore(store, known, &new)?;
    }
    let is_guess = new.suggested;
    let given = new.clone();
    let mut kept = match same {
        Some(known) if is_new_sighting => seen_again(store, known, &new, source)?,
        Some(known)
            if new.origin.is_quoting()
                && (confirms(&new, &known, source) || rewords(&new, &known)) =>
        {
            confirmed(known, &new)
        }
        // The rules may have found it first, but not what it overturns.
        Some(known) if twin.is_some() && !related.reversed.is_empty() => known,
        None if is_new_sighting => new,
        _ => return Ok(None),
    };
    kept.curated |= source == Source::Command && !kept.suggested;
    if !is_guess && kept.is_active() && !related.reversed.is_empty() {
        // First, since a suggestion can replace nothing.
        learnings::save(store, seen.project, &kept)?;
        curate::settle_rivals(store, seen.project, &mut kept, related.reversed)?;
    }
    let kept = learnings::save(store, seen.project, &kept)?;
    if given.origin == Origin::Manual && !is_guess {
        learnings::note_added(store, &kept.id)?;
    }
    if !is_guess && kept.content == given.content {
        learnings::claim(store, seen.project, &kept, &given)?;
    }
    if kept.is_agents_wording() && kept.is_active() && !was_announced {
        store.owe_announcement(&kept.id, seen.at)?;
    }
    if given.origin.is_quoting() && kept.is_active() {
        twins::join_with_note(store, seen.project, &kept)?;
    }
    if kept.scope() == LearningScope::Project {
        store.note_seen_in(&kept.id, seen.project)?;
    }
    Ok(Some(kept))
}

/// What another finder has made of the message that a model quotes.
fn twin_of(store: &Store, new: &Learning, seen: Sighting) -> Result<Option<Learning>> {
    match seen.place() {
        Some(place) if new.origin.is_quoting() && !new.suggested => {
            let was_seen_there = |known: &Learning| store.was_sighted(&sighting(&place, &known.id));
            twins::in_message(store, seen.project, new, was_seen_there)
        }
        _ => Ok(None),
    }
}

/// A model's words are clear by themselves, so they take the place of those that the rules cut out
/// of the same message.
fn rewords(new: &Learning, known: &Learning) -> bool {
    (known.origin, &known.session, known.line) == (Origin::Rule, &new.session, new.line)
        && known.is_active()
        && !(new.suggested || known.curated || known.is_held())
}

/// An agent's line overturns only what was found for the person, and that they have not taken up.
fn is_beyond_an_agent(rival: &Learning) -> bool {
    !rival.origin.is_found() || rival.curated || rival.is_held()
}

/// A message is no evidence against a rule that it states itself.
fn was_typed_there(store: &Store, seen: Sighting, rival: &Learning) -> Result<bool> {
    seen.place().map_or(Ok(false), |place| store.was_sighted(&sighting(&place, &rival.id)))
}

/// Whether a lesson must wait as a suggestion, and not take the place of its reverse.
fn needs_consent(config: &Config, new: &Learning, source: Source, rival: &Learning) -> bool {
    let is_by_agent = source == Source::Agent
        || (new.origin == Origin::Payload && rival.origin != Origin::Payload);
    // Until its computer is upgraded, a learning that a person gave may not name them.
    let is_unnamed = rival.person.is_none() && rival.origin != Origin::Payload;
    let is_another_persons = config.colleague(&rival.person).is_some() || is_unnamed;
    (rival.is_held() && source != Source::Command) || is_by_agent || is_another_persons
}

/// The learning that holds the lesson already. `new` gets another id if its own is taken.
fn find_same(
    store: &Store,
    config: &Config,
    new: &mut Learning,
    related: &Related,
) -> Result<Option<Learning>> {
    // A colleague's learning can be neither brought back nor reworded.
    let stance = Stance::of(&new.content);
    let falls_short = |known: &Learning| {
        config.colleague(&known.person).is_some()
            && (matches!(known.as_shared().status(), Status::Retired | Status::Replaced)
                || stance.forbids_more_than(&Stance::of(&known.content)))
    };
    if let Some(known) = store.learning(&new.id)? {
        // A guess cannot bring a replaced learning back, so it waits beside it.
        let waits_beside = new.suggested
            && known.status() == Status::Replaced
            && !was_counted_before_restore(store, &known, new)?;
        if !waits_beside && !falls_short(&known) && !was_edited_away(&known, new) {
            return Ok(Some(known));
        }
        new.id = LearningId::random();
    }
    for known in &related.same {
        // A personal learning makes a guess needless, but the team still needs a rule of its own.
        let is_apart = known.scope() != new.scope() || known.origin == Origin::Host;
        if !falls_short(known) && (!is_apart || (new.suggested && known.is_active())) {
            return Ok(Some(known.clone()));
        }
    }
    Ok(None)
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
        Some(place) if origin != Origin::Manual => store.sight(&sighting(&place, id)),
        _ => Ok(true),
    }
}

fn sighting(place: &str, id: &LearningId) -> String {
    text::fingerprint(format!("{place}\n{id}"))
}

/// An edit keeps the id of the old text, which can then be said or added anew.
fn was_edited_away(known: &Learning, new: &Learning) -> bool {
    let is_only_reworded = known.origin.is_quoting() && !known.curated && new.origin.is_found();
    !is_only_reworded
        && LearningId::of(&new.project_key, &known.content)
            != LearningId::of(&new.project_key, &new.content)
        && (new.origin == Origin::Manual || known.updated_at <= new.seen_at)
}

/// Whether `new` puts a suggestion in use.
fn confirms(new: &Learning, known: &Learning, source: Source) -> bool {
    known.suggested
        && !new.suggested
        && (known.status() != Status::Retired || source == Source::Command)
}

/// The words that were meant as a rule are better than those of the guess.
fn confirmed(suggestion: Learning, new: &Learning) -> Learning {
    Learning {
        suggested: false,
        content: new.content.clone(),
        context: new.context.clone().or(suggestion.context),
        kind: new.kind,
        origin: new.origin,
        prerequisites: new.prerequisites.clone(),
        rating: suggestion.rating.max(0),
        updated_at: new.updated_at,
        ..suggestion
    }
}

fn seen_again(
    store: &Store,
    mut known: Learning,
    new: &Learning,
    source: Source,
) -> Result<Learning> {
    known.times_seen += 1;
    let was_said =
        source == Source::Session && !matches!(new.origin, Origin::Payload | Origin::Host);
    if was_said && known.is_active() && known.created_at < new.seen_at {
        store.count(Counter::RulesRepeated, &new.project_key, 1, new.seen_at)?;
    }
    if new.session.is_some() && new.session == known.session {
        sparing::note_repeated(store, &known)?;
    }
    known.seen_at = known.seen_at.max(new.seen_at);
    known.updated_at = new.updated_at;
    if confirms(new, &known, source) {
        known = confirmed(known, new);
    }
    if new.suggested || known.suggested {
        return Ok(known);
    }
    known.disputed_by = None;
    known.retired_here &= source != Source::Command;
    if !known.is_held() || source == Source::Command {
        restate(&mut known, new, source);
    }
    let rival = match &known.replaced_by {
        Some(id) => store.learning(id)?,
        None => None,
    };
    if known.replaced_by.is_some() && rival.is_none_or(|rival| rival.seen_at <= known.seen_at) {
        known.replaced_by = None;
        // Its pin went to what replaced it.
        known.pinned = false;
    }
    Ok(known)
}

/// Takes over what a new statement of the same lesson adds.
fn restate(known: &mut Learning, new: &Learning, source: Source) {
    let (before, now) = (Stance::of(&known.content), Stance::of(&new.content));
    let is_by_hand =
        source == Source::Command || (source == Source::Agent && known.is_agents_own());
    if is_by_hand {
        known.rating = known.rating.max(0);
    }
    // A narrower ban does not set the conditions of a wider one.
    if is_by_hand && !before.forbids_more_than(&now) {
        known.prerequisites.restate(&new.prerequisites);
    } else {
        known.prerequisites.widen(&new.prerequisites);
    }
    let may_reword = is_by_hand || (known.origin != Origin::Manual && new.origin != Origin::Agent);
    if may_reword && now.forbids_more_than(&before) {
        known.content = new.content.clone();
    }
}

pub(super) fn new_learning(lesson: Lesson, seen: Sighting) -> Learning {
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
        person: Some(seen.project.config().person.clone()),
        remote: false,
        curated: false,
        retired_here: false,
        disputed_by: None,
        guards: Default::default(),
    }
}
