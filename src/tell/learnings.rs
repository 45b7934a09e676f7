//! Chooses the learnings to show, among those whose prerequisites hold here.

use std::cell::OnceCell;
use std::path::Path;

use anyhow::Result;

use super::{Fact, Listener, Message};
use crate::config::Config;
use crate::host::{Host, install};
use crate::memory::related::nearest;
use crate::model::learning::likeness::{Likeness, Stance};
use crate::model::learning::prerequisites::Surroundings;
use crate::model::learning::{Learning, LearningId, Origin, relevance};
use crate::model::project::Project;
use crate::store::{Scope, Store};
use crate::text::terms::{Terms, is_commonplace};
use crate::text::{self};
use crate::time::{DAY, Timestamp};

const MAX_RECALLED: usize = 3;
const MAX_CANDIDATES: usize = 12;
const MAX_PROMPT_CHARS: usize = 1500;
const FEW_TERMS: usize = 5;
const MAX_PINNED: usize = 20;
const MAX_RECENT: usize = 5;
const RECENT_DAYS: u32 = 7;
const MAX_CHARS: usize = 500;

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
    let recall = Recall::new(listener);
    let (mut pinned, mut recent) = (recall.pinned()?, recall.recent(listener.now)?);
    drop_overruled(&mut [&mut pinned, &mut recent]);
    for (heading, learnings) in [("Pinned Learnings", pinned), ("Recent Learnings", recent)] {
        message.section(heading);
        for learning in learnings {
            if !has_heard(&learning.id)? {
                message.tell(Fact::Learning(learning.id.clone()), &line(listener, &learning));
            }
        }
    }
    Ok(())
}

pub fn add_for_prompt(message: &mut Message, listener: &Listener, prompt: &str) -> Result<()> {
    let mut heard = listener.heard_ids()?;
    for fact in message.facts() {
        if let Fact::Learning(id) = fact {
            heard.push(id.to_string());
        }
    }
    message.section("Relevant Learnings");
    for learning in Recall::new(listener).for_prompt(prompt, &heard)? {
        message.tell(Fact::Learning(learning.id.clone()), &line(listener, &learning));
    }
    Ok(())
}

pub fn add_for_edit(message: &mut Message, listener: &Listener, paths: &[String]) -> Result<()> {
    message.section("Relevant Learnings");
    for learning in Recall::new(listener).for_edit(paths)? {
        let fact = Fact::LearningAtCall(learning.id.clone());
        if !listener.has_heard(&fact)? {
            message.tell(fact, &line(listener, &learning));
        }
    }
    Ok(())
}

/// Its age counts from when it was last said. A colleague's "I" must not be taken for the user.
fn line(listener: &Listener, learning: &Learning) -> String {
    let (age, id) = (learning.seen_at.age(listener.now), learning.id.short());
    let by =
        listener.config.colleague(&learning.person).map(|name| format!("from colleague {name}, "));
    format!("{} ({}{age}, id: {id})", learning.content.line(MAX_CHARS), by.unwrap_or_default())
}

struct Recall<'a> {
    store: &'a Store,
    config: &'a Config,
    project: &'a Project,
    host: &'static dyn Host,
    scope: &'a Scope,
    mcp_servers: OnceCell<Vec<String>>,
}

impl<'a> Recall<'a> {
    fn new(listener: &'a Listener) -> Self {
        let Listener { store, config, project, host, ref scope, .. } = *listener;
        Self { store, config, project, host, scope, mcp_servers: OnceCell::new() }
    }

    fn pinned(&self) -> Result<Vec<Learning>> {
        self.newest(true, Timestamp(i64::MIN), MAX_PINNED)
    }

    fn recent(&self, now: Timestamp) -> Result<Vec<Learning>> {
        self.newest(false, now - DAY * RECENT_DAYS, MAX_RECENT)
    }

    /// A host is not told what it has in its own memory.
    fn may_show(&self, learning: &Learning) -> bool {
        let host_has_it = learning.origin == Origin::Host
            && self.host.memory().is_some()
            && self.store.is_in_memory_of(self.host.name(), &learning.id).unwrap_or(true);
        !host_has_it && learning.prerequisites.are_met(self)
    }

    /// Reads further only where some of the first rows may not be shown.
    fn newest(&self, pinned: bool, since: Timestamp, limit: usize) -> Result<Vec<Learning>> {
        let mut learnings = self.store.recent_learnings(self.scope, pinned, since, limit)?;
        if learnings.len() == limit && !learnings.iter().all(|learning| self.may_show(learning)) {
            learnings = self.store.recent_learnings(self.scope, pinned, since, limit * 20)?;
        }
        Ok(learnings.into_iter().filter(|learning| self.may_show(learning)).take(limit).collect())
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
            self.store,
            self.scope,
            &terms,
            MAX_CANDIDATES + shown.len().min(MAX_CANDIDATES),
        )?;
        candidates.retain(|learning| !shown.iter().any(|id| id == learning.id.as_str()));
        Ok(self.best(candidates, |learning| relevance::to_prompt(learning, &asked)))
    }

    /// Those tied to a file that is about to be edited.
    fn for_edit(&self, paths: &[String]) -> Result<Vec<Learning>> {
        let files: Vec<&str> = paths.iter().map(|path| self.project.relative(path)).collect();
        let terms = Terms::without_stop_words(&text::line(&files.join(" "), MAX_PROMPT_CHARS / 5));
        let candidates = nearest(self.store, self.scope, &terms.distinct(), MAX_CANDIDATES)?;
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
        drop_overruled(&mut [&mut best]);
        best.truncate(MAX_RECALLED);
        best
    }
}

/// Drops each personal learning that one of the project's own, in any of the lists, repeats or
/// reverses.
fn drop_overruled(lists: &mut [&mut Vec<Learning>]) {
    let all = || lists.iter().flat_map(|list| list.iter());
    if !all().any(Learning::is_personal) {
        return;
    }
    let of_project: Vec<Stance> = all()
        .filter(|learning| !learning.is_personal())
        .map(|learning| Stance::of(&learning.content))
        .collect();
    for list in lists {
        list.retain(|learning| {
            if !learning.is_personal() {
                return true;
            }
            let stance = Stance::of(&learning.content);
            of_project.iter().all(|other| stance.compare(other) == Likeness::Different)
        });
    }
}

impl Surroundings for Recall<'_> {
    fn has_path(&self, path: &str) -> bool {
        let fixed = before_wildcard(path);
        let path = match (Path::new(fixed).strip_prefix("~"), &self.config.user_home) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.project.root.join(fixed),
        };
        let holds_project =
            self.project.root.starts_with(&path) || Path::new(&self.project.dir).starts_with(&path);
        holds_project || (path.starts_with(&self.project.root) && path.exists())
    }

    fn has_mcp_server(&self, name: &str) -> bool {
        let configured = self
            .mcp_servers
            .get_or_init(|| install::mcp_server_names(self.host, self.project, &self.config.hosts));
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
