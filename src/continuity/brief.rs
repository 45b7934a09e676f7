//! A session's brief: gathering its parts, and writing them out for an agent.

use anyhow::Result;

use super::review;
use crate::config::Config;
use crate::model::session::brief::{Brief, FailedCheck, Since};
use crate::model::session::entry::{BRIEF_MARK, Speaker};
use crate::model::session::transcript_state::{Phase, TranscriptState};
use crate::model::session::{Outcome, Session};
use crate::store::{Scope, Store};
use crate::text::block::Block;
use crate::text::redact::Redacted;
use crate::text::{self, count};
use crate::{git, log};

/// Each part has its own limit, and together they fit in this.
const MAX_TOKENS: usize = 14_000;
/// How many sessions back the task and the plan are looked for.
const MAX_HANDOVERS: usize = 8;
const MAX_FACT: usize = 400;
const MAX_SUMMARY: usize = 4000;

/// All that is known, with what git shows of its work by now.
pub fn gather(store: &Store, config: &Config, session: &Session) -> Result<Brief> {
    gather_in(store, config, &Scope::ALL, session)
}

/// As [`gather`], with nothing of a session outside the scope.
pub fn gather_in(
    store: &Store,
    config: &Config,
    scope: &Scope,
    session: &Session,
) -> Result<Brief> {
    let since = review::since(store, config, session).map_err(log::warn).unwrap_or_default();
    Ok(Brief { since, ..stored(store, config, scope, session)? })
}

/// Its own parts, with the task and plan of the sessions from whose briefs it was started.
pub fn stored(store: &Store, config: &Config, scope: &Scope, session: &Session) -> Result<Brief> {
    let mut brief = own_parts(store, config, session)?;
    for _ in 0..MAX_HANDOVERS {
        let Some(Ok(id)) = brief.continues.take().map(|id| id.parse()) else { break };
        let Some(earlier) = store.session(&id)? else { break };
        if earlier.id == session.id || !scope.contains(&earlier.project_key) {
            break;
        }
        brief.inherit(own_parts(store, config, &earlier)?);
    }
    Ok(brief)
}

/// What the session's transcript showed, and what its hooks have told since.
pub fn own_parts(store: &Store, config: &Config, session: &Session) -> Result<Brief> {
    let state = store.transcript_state(&session.id)?.unwrap_or_default();
    let mut brief = match store.brief(&session.id)? {
        Some(brief) => brief,
        None => from_turns(store, config, session, &state)?,
    };
    brief.take_commits(&session.commits(&state));
    let pending = &session.local.pending;
    if let Some(prompt) = pending.unwritten_text(&state) {
        brief.begin_turn(prompt, false);
    }
    let told = pending.overlay(&state, None);
    if told.turn.phase == Phase::Answered
        && told.turn.answer != state.turn.answer
        && !told.turn.answer.is_empty()
    {
        brief.set_answer(&told.turn.answer);
    }
    Ok(brief)
}

/// For a session that was stored without a brief, and whose transcript is gone.
fn from_turns(
    store: &Store,
    config: &Config,
    session: &Session,
    state: &TranscriptState,
) -> Result<Brief> {
    let mut brief = Brief::default();
    for turn in store.messages(&session.id, 0, u32::MAX)? {
        match turn.speaker {
            Speaker::Agent => brief.set_answer(&turn.text),
            _ => brief.begin_turn(&turn.text, false),
        }
    }
    brief.take_state(state, &git::project_of(config, session));
    if let Some(check) = &state.check
        && let Some(command) = check.failed()
    {
        let check = FailedCheck { command: command.clone(), ..FailedCheck::default() };
        brief.failing_checks.push(check);
    }
    Ok(brief)
}

/// The first prompt of a session that is to carry the work on.
pub fn prompt(session: &Session, brief: &Brief) -> String {
    // Hosts attach the file that follows an `@` in a prompt.
    let record = render(session, brief).replace('@', "\\@");
    format!(
        "{BRIEF_MARK}{}]\nCarry on the work of that session, which the record below describes. \
         Look at the files first, since they may have changed. If a question or a plan still \
         waits for my answer, ask me.\n\n{record}",
        session.id
    )
}

pub fn render(session: &Session, brief: &Brief) -> String {
    let mut block = Block::new(MAX_TOKENS);
    add_facts(&mut block, session);
    add_since(&mut block, &brief.since);
    add_requests(&mut block, brief);
    add_quote(&mut block, "The agent's answer before the last turn", &brief.previous_answer);
    add_quote(&mut block, "The agent's last words", &brief.last_answer);
    add_quote(&mut block, "Its question, which has no answer yet", &brief.question);
    block.section("Checks that failed");
    for check in &brief.failing_checks {
        let note = if check.edited_since { " (files were edited after it ran)" } else { "" };
        block.item(&format!("`{}`{note}", check.command));
        block.quote(&check.error);
    }
    add_list(&mut block, "Open tasks", &brief.open_tasks);
    if let Some(plan) = &brief.plan {
        block.section(if plan.approved { "The approved plan" } else { "The plan, as proposed" });
        block.quote(&plan.text);
    }
    add_list(&mut block, "Edited files, the latest first", &brief.files);
    add_list(&mut block, "Commits, the latest first", &brief.commits);
    if !brief.commit_hashes.is_empty() {
        let hashes: Vec<&str> = brief.commit_hashes.iter().map(|hash| &**hash).collect();
        block.item(&format!("Hashes: {}", hashes.join(", ")));
    }
    add_list(&mut block, "Pull request", brief.pull_request.as_slice());
    block.finish().unwrap_or_default()
}

fn add_facts(block: &mut Block, session: &Session) {
    block.section("Session");
    let facts = [
        ("Id", Some(session.id.to_string())),
        ("Task", session.working_on.text.as_ref().map(Redacted::to_string)),
        ("Folder", Some(session.project.clone())),
        ("Branch", session.branch.as_ref().map(Redacted::to_string)),
        ("Person", session.person.clone()),
        ("Computer", session.computer.clone()),
        ("Host", session.host.map(|host| host.to_string())),
        ("Last active", Some(session.last_heartbeat.to_string())),
        ("Status", Some(status(session))),
        ("Thread closed", session.closure.as_ref().map(|closure| closure.explanation())),
        ("No longer offered", session.local.stale.as_ref().map(Redacted::to_string)),
        ("Left", session.left().map(Redacted::to_string)),
    ];
    for (label, value) in facts {
        if let Some(value) = value {
            block.item(&format!("{label}: {}", text::line(&value, MAX_FACT)));
        }
    }
    if let Some(summary) = &session.summary.text {
        block.item(&format!("Summary: {}", summary.excerpt(MAX_SUMMARY)));
    }
}

fn status(session: &Session) -> String {
    let word = match session.outcome() {
        Some(outcome) => outcome.to_string(),
        None if session.is_stopped_by_error() => Outcome::Error.to_string(),
        None => session.state.to_string(),
    };
    match session.reason() {
        Some(reason) => format!("{word} ({reason})"),
        None => word,
    }
}

fn add_since(block: &mut Block, since: &Since) {
    add_list(block, "Where its work is now", since.whereabouts.as_slice());
    add_list(block, "Committed on its branch since, the latest first", &since.commits);
    if since.commits_left_out > 0 {
        block.item(&format!("And {}.", count(since.commits_left_out, "earlier commit")));
    }
}

fn add_requests(block: &mut Block, brief: &Brief) {
    block.section("What was asked, in order");
    for (index, request) in brief.requests.iter().enumerate() {
        if index > 0 {
            block.line("");
        }
        block.quote(&request.text);
    }
    if brief.requests_left_out > 0 {
        let requests = count(brief.requests_left_out as usize, "request");
        block.line(&format!("\nLeft out from among these: {requests}."));
    }
}

fn add_quote(block: &mut Block, heading: &'static str, text: &Option<Redacted>) {
    if let Some(text) = text {
        block.section(heading);
        block.quote(text);
    }
}

fn add_list(block: &mut Block, heading: &'static str, items: &[Redacted]) {
    block.section(heading);
    for item in items {
        block.item(item);
    }
}
