//! Copilot CLI's `events.jsonl`: one event a line, each with a `type` and its `data`.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{history, prompt, tools};
use crate::host::transcript::LineDecoder;
use crate::host::wire::call;
use crate::host::wire::json::Object;
use crate::model::session::entry::{CallResult, Entry, Record};
use crate::model::session::transcript_state::push_bounded;
use crate::text::fingerprint;
use crate::text::redact::Redacted;

const MAX_OPEN_COMMANDS: usize = 32;
/// What hooks add to a tool's result follows this.
const BEFORE_HOOK_CONTEXT: &str = "\n\nTool \"";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Decoder {
    cwd: Option<String>,
    /// The ids of the shell calls that have no result yet.
    commands: Vec<String>,
    /// The id of the call that waits for the person's answer.
    question: Option<String>,
    /// Its newest instructions are those of a run that a script started.
    scripted: bool,
    /// A hash of the task list as it was last read.
    tasks: String,
}

impl LineDecoder for Decoder {
    fn decode(&mut self, line: &Object, project_dir: Option<&str>) -> Vec<Record> {
        let data = line.object("data");
        let agent = line.owned("agentId").or(data.owned("parentToolCallId"));
        let mut record =
            Record { uid: line.owned("id"), at: line.time("timestamp"), ..Record::default() };
        match &*line.text("type").unwrap_or_default() {
            "session.task_complete" if data.get("success").is_none() || data.flag("success") => {
                let text = Redacted::new(&data.text("summary").unwrap_or_default());
                record.entries.push(Entry::Say { text, more_follows: false });
            }
            "user.message" if agent.is_some() => record.entries.extend(task(&data)),
            kind if agent.is_some() && kind.starts_with("session.") => return Vec::new(),
            "session.compaction_complete" => {
                let summary = data.text("summaryContent").unwrap_or_default();
                record.entries.extend(Redacted::non_empty(&summary).map(Entry::Summary));
            }
            "session.start" | "session.resume" => {
                record.session_id = data.owned("sessionId");
                self.take_context(&data.object("context"), &mut record);
            }
            "session.context_changed" => self.take_context(&data, &mut record),
            "session.title_changed" => {
                record.entries.extend(call::text(&data, "title").map(Entry::Title));
            }
            "user.message" => record.entries.extend(user_message(&data)),
            "assistant.message" => record.entries = self.answer(&data, project_dir),
            "tool.execution_complete" => {
                record.entries.extend(self.answer_of_person(&data));
                record.entries.extend(self.result(&data));
            }
            "permission.completed" => record.entries.push(Entry::Decided(record.at)),
            "abort" => record.entries.push(Entry::Interrupt),
            "session.error" => {
                let cause = call::text(&data, "message").unwrap_or_default();
                record.entries.push(Entry::Failure(cause));
            }
            _ => return Vec::new(),
        }
        record.cwd = self.cwd.clone();
        match agent {
            Some(agent) => vec![record.of_subagent(agent)],
            None => vec![record],
        }
    }

    fn read_beside(&mut self, path: &Path) -> Option<Entry> {
        let tasks = history::tasks(path).ok()?;
        let before = std::mem::replace(&mut self.tasks, fingerprint(format!("{tasks:?}")));
        (before != self.tasks).then_some(Entry::Tasks(tasks))
    }

    fn script_follows(&mut self, path: &Path, offset: u64) -> bool {
        self.scripted = history::instructs_for_script(path, offset).unwrap_or(self.scripted);
        self.scripted
    }
}

impl Decoder {
    fn take_context(&mut self, context: &Object, record: &mut Record) {
        self.cwd = context.owned("cwd").or(self.cwd.take());
        record.branch = context.owned("branch");
    }

    fn answer(&mut self, data: &Object, project_dir: Option<&str>) -> Vec<Entry> {
        let requests = data.objects("toolRequests");
        let mut entries = Vec::new();
        if let Some(text) = Redacted::non_empty(&data.text("content").unwrap_or_default()) {
            entries.push(Entry::Say { text, more_follows: !requests.is_empty() });
        }
        for request in &requests {
            let (Some(id), Some(tool)) = (request.owned("toolCallId"), request.text("name")) else {
                continue;
            };
            if tool == "exit_plan_mode"
                && let Some(plan) = request.object("arguments").text("summary")
            {
                entries.push(Entry::Plan(Redacted::new(&plan)));
            }
            if matches!(&*tool, "bash" | "powershell") {
                push_bounded(&mut self.commands, id.clone(), MAX_OPEN_COMMANDS);
            }
            if tool == "ask_user" {
                self.question = Some(id.clone());
            }
            let cwd = self.cwd.as_deref().or(project_dir);
            let action = tools::action(&tool, request.get("arguments"), cwd).unwrap_or_default();
            entries.push(Entry::Call { id, action });
        }
        entries
    }

    /// The result reads `User selected: Redis`.
    fn answer_of_person(&mut self, data: &Object) -> Option<Entry> {
        self.question.take_if(|id| data.is("toolCallId", id))?;
        let result = data.object("result");
        let content = result.text("content")?;
        let (_, answer) = content.split(BEFORE_HOOK_CONTEXT).next()?.split_once(':')?;
        Redacted::non_empty(answer).map(Entry::Answer)
    }

    fn result(&mut self, data: &Object) -> Option<Entry> {
        let id = data.owned("toolCallId")?;
        let is_command = self.commands.contains(&id);
        self.commands.retain(|open| *open != id);
        let result = if !data.flag("success") {
            failure(&data.object("error"))
        } else if is_command {
            command_result(data)
        } else {
            call::DONE
        };
        Some(Entry::Result { id, result })
    }
}

fn task(data: &Object) -> Option<Entry> {
    if data.text("source").is_some_and(|source| !source.starts_with("agent")) {
        return None;
    }
    prompt::classify(&data.text("content")?)
}

/// `content` is what was typed. One with a `source` is a skill's text or another of the host's own.
fn user_message(data: &Object) -> Option<Entry> {
    if data.text("source").is_some_and(|source| source != "user") {
        return None;
    }
    match prompt::classify(&data.text("content")?)? {
        Entry::Prompt { text, .. } if data.is("delivery", "steering") => Some(Entry::Aside(text)),
        entry => Some(entry),
    }
}

fn failure(error: &Object) -> CallResult {
    let message = error.text("message").unwrap_or_default();
    match &*error.text("code").unwrap_or_default() {
        "rejected" => CallResult::Refused { words: None },
        "denied" => call::denied(&message),
        _ => call::failed(&message),
    }
}

/// A command that fails is a call that succeeded.
fn command_result(data: &Object) -> CallResult {
    let result = data.object("result");
    let content = result.text("content").unwrap_or_default();
    if let Some(exit) = tools::exit_in(&content) {
        return call::exited(exit.code, exit.printed);
    }
    let printed = content.split(BEFORE_HOOK_CONTEXT).next().unwrap_or_default();
    match data.object("shellExecution").get("exitCode") {
        Some(code) => call::exited(code.raw(), printed),
        None => call::UNREPORTED,
    }
}
