//! Chooses the learnings to show, among those whose prerequisites hold here.

use std::cell::OnceCell;
use std::path::Path;

use anyhow::Result;

use super::{Fact, Listener, Message, instructions};
use crate::host::install;
use crate::lessons::agents_file;
use crate::memory::related::nearest;
use crate::model::learning::likeness::{Likeness, Stance};
use crate::model::learning::prerequisites::Surroundings;
use crate::model::learning::{Learning, LearningId, Origin, relevance};
use crate::model::session::Session;
use crate::text::terms::{Terms, is_commonplace};
use crate::text::{self};
use crate::time::Timestamp;

const MAX_RECALLED: usize = 3;
const MAX_CANDIDATES: usize = 12;
const MAX_PROMPT_CHARS: usize = 1500;
const MAX_WITHDRAWN_CHARS: usize = 200;
const FEW_TERMS: usize = 5;
/// Pins may go beyond it.
const MAX_TOKENS: usize = 700;
/// The second number is read only where the first leave room.
const ROWS_READ: [usize; 2] = [40, 1000];

/// A resumed session still has what it was told before.
pub fn add_at_start(message: &mut Message, listener: &Listener) -> Result<()> {
    let heard = listener.heard_ids()?;
    add_in_use(message, listener, |id| Ok(heard.iter().any(|heard| heard == id.as_str())))
}

pub fn add_after_compaction(message: &mut Message, listener: &Listener) -> Result<()> {
    add_in_use(message, listener, |_| Ok(false))
}

/// A subagent that is given a further task starts again, and still has what it was told.
pub fn add_for_subagent(message: &mut Message, listener: &Listener) -> Result<()> {
    add_in_use(message, listener, |id| listener.has_heard(&Fact::Learning(id.clone())))
}

fn add_in_use(
    message: &mut Message,
    listener: &Listener,
    has_heard: impl Fn(&LearningId) -> Result<bool>,
) -> Result<()> {
    let Choice { fitting, mut left_out } = Recall::new(listener).choose(Timestamp(i64::MIN))?;
    for (heading, pinned) in [("Pinned Learnings", true), ("Recent Learnings", false)] {
        message.section(heading);
        for learning in fitting.iter().filter(|learning| learning.pinned == pinned) {
            if !has_heard(&learning.id)?
                && !message.tell_learning(
                    Fact::Learning(learning.id.clone()),
                    learning,
                    &line(listener, learning),
                )
            {
                left_out += 1;
            }
        }
    }
    message.learnings_left_out = left_out;
    Ok(())
}

/// A line for the person, if some learnings in use did not fit.
pub fn notice(message: &Message) -> Option<String> {
    (message.learnings_left_out > 0).then(|| {
        format!(
            "No room at the start for {}, told only when a prompt matches; `orion-hook learnings retire ID` makes room",
            text::count(message.learnings_left_out, "learning")
        )
    })
}

/// What has become of those that it was told, those that have come into use since the session
/// began, and those that had no room then and match.
pub fn add_for_prompt(
    message: &mut Message,
    listener: &Listener,
    own: &Session,
    prompt: &str,
) -> Result<()> {
    let mut heard = listener.heard_ids()?;
    for fact in message.facts() {
        if let Fact::Learning(id) = fact {
            heard.push(id.to_string());
        }
    }
    let recall = Recall::new(listener);
    if listener.store.have_learnings_changed(own.started_at)? {
        add_changed(message, listener, own)?;
        message.section("New Learnings");
        // One that was pulled may have been said long before it arrived.
        for since in [own.started_at, Timestamp(i64::MIN)] {
            for learning in recall.choose(since)?.fitting {
                let id = learning.id.to_string();
                if !heard.contains(&id) && !was_said_in(own, &learning) {
                    let mut line = line(listener, &learning);
                    for old in listener.store.learnings_replaced_by(&learning.id)? {
                        if was_said_in(own, &old) {
                            line += &format!(" It replaces: {}", old.content);
                        }
                    }
                    message.tell_learning(Fact::Learning(learning.id.clone()), &learning, &line);
                }
                heard.push(id);
            }
        }
    }
    message.section("Relevant Learnings");
    for learning in recall.for_prompt(prompt, &heard)? {
        message.tell_learning(
            Fact::Learning(learning.id.clone()),
            &learning,
            &line(listener, &learning),
        );
    }
    Ok(())
}

/// Whether the session gave it, in words that nobody has edited since.
fn was_said_in(session: &Session, learning: &Learning) -> bool {
    let is_edited =
        learning.curated && learning.id != LearningId::of(&learning.project_key, &learning.content);
    learning.session.as_ref() == Some(&session.id) && !is_edited
}

/// Those in the session's context that were edited or taken out of use.
fn add_changed(message: &mut Message, listener: &Listener, own: &Session) -> Result<()> {
    let store = listener.store;
    message.section("Changed Learnings");
    for id in listener.heard_ids()? {
        let Some(learning) = store.learning(&id.parse()?)? else { continue };
        let told = Fact::Learning(learning.id.clone());
        if !learning.is_active() {
            let successor =
                learning.replaced_by.as_ref().map(|id| format!(", replaced by {}", id.short()));
            let line = format!(
                "No longer holds: {} (id: {}{})",
                learning.content.line(MAX_WITHDRAWN_CHARS),
                learning.id.short(),
                successor.unwrap_or_default()
            );
            message.tell(Fact::Withdrawn(learning.id), &line);
        } else if !message.facts().contains(&told)
            && store.was_told_other_words(&own.id, &learning)?
        {
            message.tell_learning(
                told,
                &learning,
                &format!("Now reads: {}", line(listener, &learning)),
            );
        }
    }
    Ok(())
}

pub fn add_for_edit(message: &mut Message, listener: &Listener, paths: &[String]) -> Result<()> {
    message.section("Relevant Learnings");
    for learning in Recall::new(listener).for_edit(paths)? {
        let fact = Fact::LearningAtCall(learning.id.clone());
        if !listener.has_heard(&fact)? {
            message.tell_learning(fact, &learning, &line(listener, &learning));
        }
    }
    Ok(())
}

/// Its age counts from when it was last said. A colleague's "I" must not be taken for the user.
fn line(listener: &Listener, learning: &Learning) -> String {
    let (age, id) = (learning.seen_at.age(listener.now), learning.id.short());
    let by =
        listener.config.colleague(&learning.person).map(|name| format!("from colleague {name}, "));
    let quote =
        learning.unrelated_quote().map(|said| format!("from the words \"{}\", ", said.line(200)));
    let source = by.unwrap_or_default() + &quote.unwrap_or_default();
    format!("{} ({source}{age}, id: {id})", learning.content)
}

struct Choice {
    fitting: Vec<Learning>,
    left_out: usize,
}

struct Recall<'a> {
    listener: &'a Listener<'a>,
    mcp_servers: OnceCell<Vec<String>>,
    instructions: OnceCell<String>,
}

impl<'a> Recall<'a> {
    fn new(listener: &'a Listener) -> Self {
        Self { listener, mcp_servers: OnceCell::new(), instructions: OnceCell::new() }
    }

    /// A host is not told what it has in its own memory, or in an instruction file.
    fn may_show(&self, learning: &Learning) -> bool {
        let host_has_it = learning.origin == Origin::Host
            && self.listener.host.memory.is_some()
            && self
                .listener
                .store
                .is_in_memory_of(self.listener.host.name, &learning.id)
                .unwrap_or(true);
        let instructions = self.instructions.get_or_init(|| instructions::text(self.listener));
        !host_has_it
            && !agents_file::has(instructions, learning)
            && learning.prerequisites.are_met(self)
    }

    /// Of those in use that were last said since then, as many as fit whole.
    fn choose(&self, since: Timestamp) -> Result<Choice> {
        let Listener { store, scope, .. } = self.listener;
        let mut choice = Choice { fitting: Vec::new(), left_out: 0 };
        for limit in ROWS_READ {
            let mut learnings = store.learnings_in_use(scope, since, limit)?;
            let read = learnings.len();
            learnings.retain(|learning| self.may_show(learning));
            drop_overruled(self.listener, &mut learnings);
            let (wanted, mut spent) = (learnings.len(), 0);
            learnings.retain(|learning| {
                let tokens = text::tokens(&line(self.listener, learning));
                let fits = learning.pinned || spent + tokens <= MAX_TOKENS;
                spent += if fits { tokens } else { 0 };
                fits
            });
            choice = Choice { left_out: wanted - learnings.len(), fitting: learnings };
            if read < limit {
                break;
            }
            if choice.left_out > 0 {
                choice.left_out +=
                    store.count_learnings_in_use(scope, ROWS_READ[1])?.saturating_sub(read);
                break;
            }
        }
        Ok(choice)
    }

    /// Best first, without those whose ids are in `shown`.
    fn for_prompt(&self, prompt: &str, shown: &[String]) -> Result<Vec<Learning>> {
        let asked = Terms::without_filler(&text::cut(prompt, MAX_PROMPT_CHARS));
        let mut terms = asked.distinct();
        // Each term costs a query, and commonplace ones decide only for a prompt that has few others.
        if terms.len() > FEW_TERMS {
            terms.retain(|term| !is_commonplace(term));
        }
        let mut candidates = nearest(
            self.listener.store,
            &self.listener.scope,
            &terms,
            MAX_CANDIDATES + shown.len().min(MAX_CANDIDATES),
        )?;
        candidates.retain(|learning| !shown.iter().any(|id| id == learning.id.as_str()));
        Ok(self.best(candidates, |learning| relevance::to_prompt(learning, &asked)))
    }

    /// Those tied to a file that is about to be edited.
    fn for_edit(&self, paths: &[String]) -> Result<Vec<Learning>> {
        let files: Vec<&str> =
            paths.iter().map(|path| self.listener.project.relative(path)).collect();
        let terms = Terms::without_stop_words(&text::line(&files.join(" "), MAX_PROMPT_CHARS / 5));
        let candidates =
            nearest(self.listener.store, &self.listener.scope, &terms.distinct(), MAX_CANDIDATES)?;
        Ok(self.best(candidates, |learning| {
            files
                .iter()
                .any(|file| relevance::is_tied_to_file(learning, file))
                .then(|| relevance::standing(learning))
        }))
    }

    fn best(
        &self,
        candidates: Vec<Learning>,
        score: impl Fn(&Learning) -> Option<f64>,
    ) -> Vec<Learning> {
        let mut scored: Vec<(f64, Learning)> = candidates
            .into_iter()
            .filter_map(|learning| Some((score(&learning)?, learning)))
            .collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        let allowed = scored
            .into_iter()
            .map(|(_, learning)| learning)
            .filter(|learning| self.may_show(learning));
        let mut best: Vec<Learning> = allowed.collect();
        drop_overruled(self.listener, &mut best);
        best.truncate(MAX_RECALLED);
        best
    }
}

/// Drops each personal learning that one of the project's own repeats or reverses.
fn drop_overruled(listener: &Listener, learnings: &mut Vec<Learning>) {
    if !learnings.iter().any(Learning::is_personal) {
        return;
    }
    let of_project = learnings.iter().filter(|learning| !learning.is_personal());
    let stances: Vec<_> = of_project.map(|it| (Stance::of(&it.content), it.clone())).collect();
    learnings.retain(|learning| {
        !learning.is_personal() || {
            let stance = Stance::of(&learning.content);
            stances.iter().all(|(other, rule)| match stance.compare(other) {
                Likeness::Different => true,
                Likeness::Same => false,
                Likeness::Reverse => !may_overrule(listener, rule, learning),
            })
        }
    });
}

/// An agent's words do not overrule what the person took up, nor a colleague's what they guarded.
pub(super) fn may_overrule(listener: &Listener, rule: &Learning, personal: &Learning) -> bool {
    if rule.is_agents_wording() && (personal.curated || personal.is_held()) {
        return false;
    }
    !personal.is_guarded() || listener.store.is_user(&rule.person)
}

impl Surroundings for Recall<'_> {
    fn has_path(&self, path: &str) -> bool {
        let fixed = before_wildcard(path);
        let path = match (Path::new(fixed).strip_prefix("~"), &self.listener.config.user_home) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.listener.project.root.join(fixed),
        };
        let holds_project = self.listener.project.root.starts_with(&path)
            || Path::new(&self.listener.project.dir).starts_with(&path);
        holds_project || (path.starts_with(&self.listener.project.root) && path.exists())
    }

    fn has_mcp_server(&self, name: &str) -> bool {
        let configured = self.mcp_servers.get_or_init(|| {
            install::mcp_server_names(
                self.listener.host,
                self.listener.project,
                &self.listener.config.hosts,
            )
        });
        configured.iter().any(|known| known.eq_ignore_ascii_case(name))
    }
}

pub(super) fn are_prerequisites_met(listener: &Listener, learning: &Learning) -> bool {
    learning.prerequisites.are_met(&Recall::new(listener))
}

/// Of a pattern, the folder before its first wildcard. Any other path is returned whole.
fn before_wildcard(path: &str) -> &str {
    let Some(wildcard) = path.find(['*', '?']) else { return path };
    match path[..wildcard].rsplit_once('/') {
        Some((folder, _)) => folder,
        None => "",
    }
}
