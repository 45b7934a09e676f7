//! The payloads that our plugin sends. The database adds what opencode does not tell a plugin.

use std::env;
use std::path::PathBuf;

use anyhow::Result;

use super::database::{self, History, SessionRow};
use super::{prompt, tools};
use crate::host::database::transcript_path;
use crate::host::event::{Cause, PayloadFacts};
use crate::host::protocol::{self, Notice};
use crate::host::wire::json::{Object, Value};
use crate::model::session::entry::{Action, Speaker};
use crate::model::session::evidence::Printed;
use crate::model::session::update::TurnEnd;
use crate::model::session::wait::{Dialog, Need};
use crate::text::redact::Redacted;

struct FoundSession {
    history: History,
    row: SessionRow,
    transcript: PathBuf,
}

impl FoundSession {
    fn has_messages(&self) -> bool {
        self.history.outline(&self.row.id).is_ok_and(|messages| !messages.is_empty())
    }
}

pub fn read(payload: &Object, event: &str) -> Result<PayloadFacts> {
    let mut envelope = protocol::envelope(payload)?;
    let mut session = envelope.session.as_deref().and_then(find_session);
    let notice = notice(payload, event);
    // A subagent's dialog holds up the session that it works for.
    if notice.is_some()
        && let Some(parent) = session.as_ref().and_then(|session| session.row.parent.clone())
    {
        session = find_session(&parent);
        envelope.session = Some(parent);
    }
    let row = session.as_ref().map(|session| &session.row);
    Ok(PayloadFacts {
        envelope,
        transcript: session.as_ref().map(|session| session.transcript.display().to_string()),
        prompt: prompt::classify(
            &payload.objects("parts"),
            Speaker::Person,
            payload.text("cwd").as_deref(),
        ),
        cause: match event {
            "session.compacted" => Cause::Compaction,
            "session.start" if session.as_ref().is_some_and(FoundSession::has_messages) => {
                Cause::Resume
            }
            _ => Cause::Other,
        },
        drops_context: false,
        of_subagent: row.is_some_and(|row| row.parent.is_some()),
        agent: row.filter(|row| row.parent.is_some()).map(|row| row.id.clone()),
        // It comes after an error or an interrupt too. The database tells which it was.
        turn_end: if event == "session.idle" { Some(TurnEnd::Answered(None)) } else { None },
        awaits_agent: payload.objects("background").iter().any(|job| job.is("kind", "subagent")),
        tool: action(payload),
        printed: printed(payload),
        notice: notice.unwrap_or(Notice::Idle),
    })
}

/// A database that cannot be read leaves the hook with its payload alone.
fn find_session(id: &str) -> Option<FoundSession> {
    for file in database::files(env::home_dir().as_deref()) {
        let found = History::open(&file).and_then(|history| match history {
            Some(history) => Ok(history.session(id)?.map(|row| (history, row))),
            None => Ok(None),
        });
        match found {
            Ok(Some((history, row))) => {
                return Some(FoundSession {
                    history,
                    row,
                    transcript: transcript_path(&file, id)?,
                });
            }
            Ok(None) => {}
            Err(error) => crate::log::warn(format_args!("cannot read {}: {error}", file.display())),
        }
    }
    None
}

fn action(payload: &Object) -> Option<Action> {
    let tool = payload.text("tool")?;
    Some(tools::action(&tool, &payload.object("args"), payload.text("cwd").as_deref()))
}

fn printed(payload: &Object) -> Option<Printed> {
    let result = payload.object("result");
    Some(Printed::with_exit_code(tools::exit_code(&result)?, &tools::output(&result)?))
}

fn notice(payload: &Object, event: &str) -> Option<Notice> {
    let request = payload.object("properties");
    match event {
        "permission.asked" => {
            let permission = request.text("permission").unwrap_or_default();
            let patterns = request.get("patterns").and_then(Value::list).unwrap_or_default();
            let patterns: Vec<_> = patterns.into_iter().filter_map(Value::text).collect();
            let subject = request.object("metadata").owned("command");
            let subject =
                subject.unwrap_or_else(|| format!("{permission} {}", patterns.join(", ")));
            let reason = Redacted::new(&format!("opencode asks for permission: {permission}"));
            Some(Notice::NeedsInput(reason, Dialog::new(Need::Permission, Some(&subject))))
        }
        "question.asked" => {
            let question = request.objects("questions").first()?.owned("question")?;
            let dialog = Dialog::new(Need::Answer, Some(&question));
            Some(Notice::NeedsInput(Redacted::non_empty(&question)?, dialog))
        }
        "permission.replied" | "question.replied" | "question.rejected" => Some(Notice::Answered),
        _ => None,
    }
}
