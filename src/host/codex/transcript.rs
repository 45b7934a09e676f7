//! Codex's rollout files. Words come from its events, since the messages for the model also hold
//! injected text. Calls come from those messages, since older versions keep no event of them.

use std::borrow::Cow;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::names::Name;
use super::output::{self, Output};
use super::{prompt, subagents, tools};
use crate::host::transcript::LineDecoder;
use crate::host::wire::json::{self, Object, Value};
use crate::host::wire::prompt::with_approved_plan;
use crate::host::wire::{call, edit};
use crate::model::session::entry::{Action, Branching, CallResult, Entry, Record, Speaker};
use crate::model::session::transcript_state::push_bounded;
use crate::text::fingerprint;
use crate::text::redact::Redacted;

const MAX_CALLS: usize = 64;
/// Opens the id of each turn that `/import` has copied from another agent's session.
const COPIED_TURN: &str = "external-import-turn-";

/// What earlier lines said that later ones rely on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Decoder {
    opened: bool,
    of_subagent: bool,
    /// The ordinal of a subagent's first own line. Those before it are copies of its parent's.
    own_from: f64,
    scripted: bool,
    cwd: Option<String>,
    branch: Option<String>,
    turn: TurnProgress,
    calls: Vec<TrackedCall>,
    /// The id of the call that waits for the person's answer.
    question: Option<String>,
    /// The newest turn is a copy. Its own session holds it, unless that was forgotten.
    in_copy: bool,
    name: Name,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct TurnProgress {
    /// None between turns, and in versions that do not mark them.
    id: Option<String>,
    scripted: Option<bool>,
    prompted: bool,
    answered: bool,
    planned: bool,
}

/// A call's end is told up to three times: as its output, as an event, and to a later poll.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct TrackedCall {
    id: String,
    ended: bool,
    /// The process that it left running or, if it `polls`, the one that it asks after.
    process: Option<String>,
    polls: bool,
}

impl LineDecoder for Decoder {
    fn decode(&mut self, line: &Object, _: Option<&str>) -> Vec<Record> {
        Vec::from_iter(self.record(line))
    }

    fn is_in_copy(&self) -> bool {
        self.in_copy
    }

    fn read_beside(&mut self, path: &Path) -> Option<Entry> {
        self.name.read_new(path)
    }
}

impl Decoder {
    fn record(&mut self, line: &Object) -> Option<Record> {
        if line.get("ordinal").and_then(Value::number).is_some_and(|n| n < self.own_from) {
            return None;
        }
        let mut record = match &*line.text("type")? {
            // A fork repeats its parent's header after its own.
            "session_meta" if !self.opened => {
                let header = self.open(&line.object("payload"));
                if self.of_subagent {
                    return Some(header);
                }
                header
            }
            "compacted" => {
                let summary = Redacted::non_empty(&line.object("payload").text("message")?)?;
                Record { entries: vec![Entry::Summary(summary)], ..Record::default() }
            }
            "turn_context" => {
                if let Some(cwd) = line.object("payload").owned("cwd") {
                    self.cwd = Some(cwd);
                }
                Record::default()
            }
            "event_msg" => self.event(&line.object("payload"))?,
            "response_item" => {
                Record { entries: self.response(&line.object("payload"))?, ..Record::default() }
            }
            _ => return None,
        };
        if self.in_copy {
            return None;
        }
        record.at = line.time("timestamp");
        record.cwd = self.cwd.clone();
        record.branch = self.branch.clone();
        Some(if self.of_subagent { record.of_subagent(String::new()) } else { record })
    }

    fn open(&mut self, meta: &Object) -> Record {
        self.opened = true;
        self.name.thread = meta.owned("id");
        self.of_subagent = is_subagent(meta);
        self.scripted = is_scripted(meta);
        self.cwd = meta.owned("cwd");
        self.branch = meta.object("git").owned("branch");
        let mut parent = None;
        if self.of_subagent {
            parent = Some(subagents::parent_in(meta).unwrap_or_default());
            let start = meta.get("subagent_history_start_ordinal").and_then(Value::number);
            self.own_from = start.unwrap_or_default();
        }
        let repository = meta.object("git").owned("repository_url");
        Record { session_id: meta.owned("id"), repository, parent, ..Record::default() }
    }

    /// Newer versions wrap in `item_completed` what older ones write as events of their own.
    fn event(&mut self, event: &Object) -> Option<Record> {
        let item = if event.is("type", "item_completed") { &event.object("item") } else { event };
        let mut uid = item.owned("id");
        let mut branching = None;
        let entries = match &*item.text("type")? {
            "task_started" | "turn_started" => {
                self.start_turn(item);
                return None;
            }
            "user_message" | "UserMessage" => {
                let text = message_text(item);
                self.name.hear_prompt(&text);
                if uid.is_none()
                    && let Some(turn_id) = &self.turn.id
                {
                    uid = Some(fingerprint(format!("{turn_id}{text}")));
                }
                let mut entries = with_approved_plan(self.user_message(&text)?, prompt::PLAN);
                if text.trim() == prompt::APPROVAL {
                    entries.push(Entry::PlanApproved);
                }
                branching = Some(Branching::Turn(None));
                entries
            }
            "SubAgentActivity"
            | "sub_agent_activity"
            | "CollabAgentToolCall"
            | "collab_agent_spawn_end" => {
                return Some(Record { started: subagents::named_in(item), ..Record::default() });
            }
            "thread_rolled_back" => {
                self.turn = TurnProgress::default();
                branching = Some(Branching::BackBy(item.get("num_turns")?.number()? as u32));
                Vec::new()
            }
            "agent_message" | "AgentMessage" => {
                vec![self.agent_message(&message_text(item), item.is("phase", "commentary"))?]
            }
            "Plan" => {
                self.turn.planned = true;
                let plan = message_text(item);
                vec![self.agent_message(&plan, true)?, Entry::Plan(Redacted::new(&plan))]
            }
            "exec_command_end" | "CommandExecution" if !item.is("source", "user_shell") => {
                let command = tools::command_line(item.get("command")?)?;
                self.finish_item(item, call::run(&command))?
            }
            "patch_apply_end" | "FileChange" => self.finish_item(
                item,
                tools::file_changes(&item.object("changes"), self.cwd.as_deref()),
            )?,
            "mcp_tool_call_end" => self.finish_mcp_call(item, &item.object("invocation"))?,
            "McpToolCall" => self.finish_mcp_call(item, item)?,
            "thread_goal_updated" => {
                vec![Entry::Title(call::text(&item.object("goal"), "objective")?)]
            }
            "task_complete" | "turn_complete" => vec![self.complete_turn(item)?],
            "turn_aborted" => {
                self.turn = TurnProgress::default();
                if !item.is("reason", "interrupted") {
                    return None;
                }
                vec![Entry::Interrupt]
            }
            "error" => vec![Entry::Failure(Redacted::new(&message_text(item)))],
            "thread_name_updated" => {
                vec![Entry::Title(Redacted::non_empty(&item.text("thread_name")?)?)]
            }
            _ => return None,
        };
        Some(Record { uid, entries, branching, ..Record::default() })
    }

    fn start_turn(&mut self, event: &Object) {
        self.in_copy = event.text("turn_id").is_some_and(|id| id.starts_with(COPIED_TURN));
        let scripted = match event.object("turn_attribution").text("turn_trigger").as_deref() {
            Some("user") => Some(false),
            Some("exec") => Some(true),
            _ => None,
        };
        self.turn =
            TurnProgress { id: event.owned("turn_id"), scripted, ..TurnProgress::default() };
    }

    fn complete_turn(&mut self, event: &Object) -> Option<Entry> {
        let turn = std::mem::take(&mut self.turn);
        // A parent stores the state of each of its subagents.
        self.calls.retain(|call| !self.of_subagent || !call.ended);
        if event.get("error").is_some() {
            return Some(Entry::Failure(
                call::text(&event.object("error"), "message").unwrap_or_default(),
            ));
        }
        if turn.planned {
            return Some(Entry::Call { id: "plan".into(), action: Action::ProposePlan });
        }
        if turn.answered {
            return None;
        }
        let text = Redacted::non_empty(&event.text("last_agent_message")?)?;
        Some(Entry::Say { text, more_follows: false })
    }

    fn user_message(&mut self, words: &str) -> Option<Entry> {
        let scripted = self.turn.scripted.unwrap_or(self.scripted);
        let is_mid_turn = self.turn.id.is_some() && self.turn.prompted && !self.turn.answered;
        let speaker = if scripted { Speaker::Script } else { Speaker::Person };
        let entry = match prompt::classify(words, speaker) {
            Some(Entry::Prompt { text, speaker: Speaker::Person }) if is_mid_turn => {
                Entry::Aside(text)
            }
            // Only an image.
            None if words.trim().is_empty() => Entry::Wake,
            entry => entry?,
        };
        self.turn.prompted = true;
        self.turn.answered = false;
        Some(entry)
    }

    fn agent_message(&mut self, words: &str, more_follows: bool) -> Option<Entry> {
        let text = Redacted::non_empty(words)?;
        self.turn.answered = !more_follows;
        Some(Entry::Say { text, more_follows })
    }

    fn response(&mut self, item: &Object) -> Option<Vec<Entry>> {
        let kind = item.text("type")?;
        if self.of_subagent && kind == "agent_message" {
            return Some(vec![subagents::task_in(item)?]);
        }
        let id = item.owned("call_id")?;
        let cwd = self.cwd.as_deref();
        let action = match (&*kind, &*item.text("name").unwrap_or_default()) {
            ("function_call", name) => {
                let arguments = item.text("arguments").unwrap_or_default();
                let input = json::first(&arguments).unwrap_or_default();
                if name == "write_stdin" {
                    self.begin_poll(id, &input);
                    return None;
                }
                tools::action(name, &input, cwd).unwrap_or_default()
            }
            ("local_shell_call", _) => {
                tools::action("local_shell", &item.object("action"), cwd).unwrap_or_default()
            }
            ("custom_tool_call", "apply_patch") => edit::patch(&item.text("input")?, cwd),
            ("custom_tool_call", "exec") => {
                return Some(self.begin_script(id, &item.text("input")?));
            }
            ("custom_tool_call", _) => Action::Other,
            ("function_call_output" | "custom_tool_call_output", _) => {
                let output = item.get("output")?.joined_text();
                let result = self.take_output(&id, &output)?;
                let is_answer = self.question.take_if(|asked| *asked == id).is_some();
                let answers = if is_answer { call::answers(&output) } else { None };
                return Some(answers.into_iter().chain([result]).collect());
            }
            _ => return None,
        };
        Some(vec![self.begin(id, action)])
    }

    fn begin(&mut self, id: String, action: Action) -> Entry {
        self.turn.answered = false;
        if matches!(action, Action::Ask { .. }) {
            self.question = Some(id.clone());
        }
        push_bounded(
            &mut self.calls,
            TrackedCall { id: id.clone(), ..TrackedCall::default() },
            MAX_CALLS,
        );
        Entry::Call { id, action }
    }

    fn begin_poll(&mut self, id: String, input: &Object) {
        let process = input.get("session_id").and_then(Value::scalar).map(Cow::into_owned);
        let poll = TrackedCall { id, process, polls: true, ended: false };
        push_bounded(&mut self.calls, poll, MAX_CALLS);
    }

    /// A script's commands are written down only when they end, and a killed one never is. So they
    /// begin with the script, the first one last: the newest unfinished call is where work stopped.
    fn begin_script(&mut self, id: String, script: &str) -> Vec<Entry> {
        let mut entries = vec![self.begin(id, Action::Other)];
        for command in tools::commands_in_script(script).iter().rev() {
            let action = call::run(command);
            entries.push(self.begin(id_in_script(&action), action));
        }
        entries
    }

    fn unfinished_call(&self, id: &str) -> Option<usize> {
        self.calls.iter().rposition(|call| call.id == id && !call.ended)
    }

    fn take_output(&mut self, id: &str, text: &str) -> Option<Entry> {
        let mut index = self.unfinished_call(id)?;
        if self.calls[index].polls {
            let poll = self.calls.remove(index);
            index =
                self.calls.iter().rposition(|call| !call.polls && call.process == poll.process)?;
            // Anything else is about the poll itself.
            if !text.contains("Process exited") {
                return None;
            }
        }
        match output::read(text) {
            Output::Ended(result) => self.calls[index].end(result),
            Output::Running(process) => {
                self.calls[index].process = Some(process);
                None
            }
        }
    }

    /// A script's call of an MCP tool is known only from this event.
    fn finish_mcp_call(&mut self, item: &Object, invocation: &Object) -> Option<Vec<Entry>> {
        let action = call::fetch_brief(&invocation.text("tool")?, &invocation.object("arguments"))?;
        let id = item.any(&["call_id", "id"])?.text()?.into_owned();
        if self.calls.iter().any(|call| call.id == id) || item.is("status", "failed") {
            return None;
        }
        Some(vec![Entry::Call { id: id.clone(), action }, Entry::Result { id, result: call::DONE }])
    }

    fn finish_item(&mut self, item: &Object, action: Action) -> Option<Vec<Entry>> {
        let id = item.any(&["call_id", "id"])?.text()?;
        let mut entries = Vec::new();
        let index = if let Some(index) = self.calls.iter().rposition(|call| call.id == id) {
            index
        } else if let Some(index) = self.unfinished_call(&id_in_script(&action)) {
            index
        } else {
            // A script made this call. One left in the background may end long after the answer.
            if self.turn.id.is_none() || self.turn.answered {
                return None;
            }
            entries.push(self.begin(id.to_string(), action));
            self.calls.len() - 1
        };
        entries.extend(self.calls[index].end(output::of_item(item)));
        Some(entries)
    }
}

impl TrackedCall {
    fn end(&mut self, result: CallResult) -> Option<Entry> {
        if self.ended {
            return None;
        }
        self.ended = true;
        Some(Entry::Result { id: self.id.clone(), result })
    }
}

fn is_subagent(meta: &Object) -> bool {
    if let Some(source) = meta.get("source").and_then(Value::object)
        && source.get("custom").is_none()
    {
        return true;
    }
    meta.is("thread_source", "subagent")
}

pub fn is_scripted(meta: &Object) -> bool {
    matches!(meta.text("source").as_deref(), Some("exec" | "mcp"))
        || !matches!(meta.text("thread_source").as_deref(), None | Some("user"))
}

fn message_text<'a>(item: &Object<'a>) -> Cow<'a, str> {
    item.any(&["message", "text", "content"]).map(Value::joined_text).unwrap_or_default()
}

fn id_in_script(action: &Action) -> String {
    match action {
        Action::Run { command } => fingerprint(command.as_bytes()),
        _ => String::new(),
    }
}
