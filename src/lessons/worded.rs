//! The rules that the agent words for the person. Anything that the agent reads can put words in its
//! mouth, so one comes into use only with a quotation of the person, who is then told of it.

use anyhow::Result;

use super::learn::{self, Sighting};
use crate::memory;
use crate::model::learning::prerequisites::Prerequisites;
use crate::model::learning::remembered::Remembered;
use crate::model::learning::{Kind, Learning, Lesson, Origin};
use crate::model::project::Project;
use crate::model::session::entry::Speaker;
use crate::store::Store;
use crate::text::{quotation, redact::Redacted, typed};

const MAX_ANNOUNCED: usize = 5;
const MAX_ANNOUNCED_CHARS: usize = 1000;

/// `answer` is where the agent said it, in the turn that the person began on the line `turn_start`.
pub fn learn(store: &Store, said: &Remembered, turn_start: u32, answer: Sighting) -> Result<()> {
    let (Some(session), Some(line)) = (answer.session, answer.line) else { return Ok(()) };
    let turns = store.turns(session, turn_start.saturating_sub(1), line)?;
    let quote = said.quote.as_deref().unwrap_or_default();
    let quoted = turns.iter().rfind(|turn| {
        turn.speaker == Speaker::Person
            && quotation::is_typed_in(typed::surely_own(&turn.text), quote)
    });
    let lesson = Lesson {
        context: said.quote.clone().filter(|quote: &Redacted| !quote.is_empty()),
        prerequisites: Prerequisites::named_in(&said.rule),
        suggested: quoted.is_none(),
        ..Lesson::new(said.rule.clone(), Kind::Convention, Origin::Agent)
    };
    let seen = quoted.map_or(answer, |turn| {
        Sighting::in_turn(answer.project, session, turn.line, turn.uid.as_deref(), turn.at)
    });
    let overturned = match &said.replaces {
        Some(prefix) => in_use_as(store, answer.project, prefix)?,
        None => None,
    };
    learn::learn_in_place_of(store, lesson, seen, overturned).map(drop)
}

fn in_use_as(store: &Store, project: &Project, prefix: &str) -> Result<Option<Learning>> {
    let mut named = store.learnings(&memory::scope(store, project)?)?;
    named.retain(|known| known.is_active() && known.id.as_str().starts_with(prefix));
    Ok(named.pop().filter(|_| named.is_empty()))
}

/// A line for each of the project's rules that the person has not been told of yet.
pub fn take_notice(store: &Store, project: &Project) -> Result<Option<String>> {
    let scope = memory::scope(store, project)?;
    let mut lines = Vec::new();
    for id in store.unannounced_learnings()? {
        let learning = store.learning(&id)?.filter(|it| it.is_active() && !it.curated);
        if lines.len() == MAX_ANNOUNCED
            || learning.as_ref().is_some_and(|it| !scope.keys().contains(&it.project_key))
        {
            continue;
        }
        if store.claim_announcement(&id)?
            && let Some(learning) = learning
        {
            let mut replaced = store.learnings_replaced_by(&id)?;
            // A host's note of the same turn says the same.
            replaced.retain(|old| old.origin != Origin::Host || old.seen_at < learning.seen_at);
            let named = |old: &Learning| {
                format!(" It replaces \"{}\".", old.content.line(MAX_ANNOUNCED_CHARS))
            };
            let replaced: String = replaced.iter().map(named).collect();
            lines.push(format!(
                "New rule for later sessions: \"{}\".{replaced} If you did not mean that: `orion-hook learnings retire {}`",
                learning.content.line(MAX_ANNOUNCED_CHARS),
                id.short()
            ));
        }
    }
    Ok((!lines.is_empty()).then(|| lines.join("\n")))
}
