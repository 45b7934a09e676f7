//! The payloads that our plugin sends. The database adds what opencode does not tell a plugin.

use std::env;
use std::path::PathBuf;

use anyhow::Result;

use super::database::{self, History, SessionRow};
use super::{HOST, Opencode, prompt, tools};
use crate::host::database::transcript_path;
use crate::host::event::{Cause, Dialect, PayloadFacts};
use crate::host::protocol::{self, Notice, Protocol};
use crate::host::reply::{self, Reply};
use crate::host::wire::json::{Object, Value};
use crate::model::session::entry::Speaker;
use crate::model::session::evidence::Printed;
use crate::model::session::update::TurnEnd;
use crate::model::session::wait::{Dialog, Need};
use crate::text::redact::Redacted;

struct FoundSession {
    history: History,
    row: SessionRow,
    file: PathBuf,
}

impl FoundSession {
    fn has_messages(&self) -> bool {
        self.history.outline(&self.row.id).is_ok_and(|messages| !messages.is_empty())
    }
}

impl Protocol for Opencode {
    fn read_payload(&self, payload: &Object, event: &str) -> Result<PayloadFacts> {
        let mut envelope = protocol::usual_facts(payload, event)?.envelope;
        let (tool, notice) = (protocol::action(payload, tools::action), notice(payload, event));
        let session = envelope.session.as_deref().and_then(find_session);
        let subagent = session.as_ref().filter(|session| session.row.parent.is_some());
        // A subagent's calls and dialogs count for the session that it works for.
        let is_for_top = tool.is_some() || notice.is_some();
        if is_for_top && let Some(FoundSession { history, row, .. }) = subagent {
            envelope.session = history.top_of(&row.id).ok().or(row.parent.clone());
        }
        let transcript = session.as_ref().zip(envelope.session.as_ref());
        let transcript = transcript.and_then(|(found, id)| transcript_path(&found.file, id));
        let cwd = payload.text("cwd");
        Ok(PayloadFacts {
            envelope,
            transcript: transcript.map(|path| path.display().to_string()),
            scripted: is_scripted(payload).filter(|_| subagent.is_none()),
            prompt: prompt::classify(&payload.objects("parts"), Speaker::Person, cwd.as_deref()),
            cause: match event {
                "session.compacted" => Cause::Compaction,
                "session.start" if session.as_ref().is_some_and(FoundSession::has_messages) => {
                    Cause::Resume
                }
                _ => Cause::Other,
            },
            of_subagent: subagent.is_some() && !is_for_top,
            agent: subagent.filter(|_| notice.is_none()).map(|found| found.row.id.clone()),
            // It comes after an error or an interrupt too. The database tells which it was.
            turn_end: (event == "session.idle").then_some(TurnEnd::Answered(None)),
            awaits_agent: payload.objects("background").iter().any(|it| it.is("kind", "subagent")),
            tool,
            printed: printed(payload),
            notice: notice.unwrap_or_default(),
            ..PayloadFacts::default()
        })
    }

    /// The plugin keeps any event's context until the model can be given it.
    fn render_reply(&self, reply: &Reply, dialect: &Dialect) -> Option<String> {
        reply::to_json(reply.nested_keys(&dialect.event, true))
    }
}

/// In version 2 the process is a server, so the plugin tells.
fn is_scripted(payload: &Object) -> Option<bool> {
    let is_run = HOST.process()?.command_line().get(1).is_some_and(|word| word == "run");
    Some(is_run || payload.flag("scripted"))
}

/// A database that cannot be read leaves the hook with its payload alone.
fn find_session(id: &str) -> Option<FoundSession> {
    database::files(env::home_dir().as_deref()).into_iter().find_map(|file| {
        let warn =
            |error| crate::log::warn(format_args!("cannot read {}: {error}", file.display()));
        let history = History::open(&file).map_err(warn).ok()??;
        let row = history.session(id).map_err(warn).ok()??;
        Some(FoundSession { history, row, file })
    })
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
