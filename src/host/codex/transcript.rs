//! Codex's rollout files. Words come from its events, since the messages for the model also hold
//! injected text. Calls come from those messages, since older versions keep no event of them.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::output::{self, Output};
use super::{prompt, tools};
use crate::host::wire::call;
use crate::host::wire::json::{self, Object, Value};
use crate::model::session::entry::{Action, CallResult, Entry, Record, Speaker};
use crate::model::session::transcript_state::push_bounded;
use crate::text::fingerprint;
use crate::text::redact::Redacted;

const MAX_CALLS: usize = 64;

/// What earlier lines said that later ones rely on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Decoder {
    opened: bool,
    of_subagent: bool,
    scripted: bool,
    cwd: Option<String>,
    branch: Option<String>,
    turn: Turn,
    calls: Vec<Call>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Turn {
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
struct Call {
    id: String,
    ended: bool,
    /// The process that it left running or, if it `polls`, the one that it asks after.
    process: Option<String>,
    polls: bool,
}

pub fn is_its_own(line: &Object) -> bool {
    line.get("payload").is_some() && line.get("type").is_some()
}

impl Decoder {
    pub fn record(&mut self, line: &Object) -> Option<Record> {
        let payload = || line.object("payload");
        let mut record = match &*line.text("type").filter(|_| !self.of_subagent)? {
            // A fork repeats its parent's header after its own.
            "session_meta" if !self.opened => self.open(&payload())?,
            "turn_context" => {
                self.cwd = payload().owned("cwd").or(self.cwd.take());
                Record::default()
            }
            "event_msg" => self.event(&payload())?,
            "response_item" => Record { entries: self.response(&payload())?, ..Record::default() },
            _ => return None,
        };
        record.at = line.time("timestamp");
        record.cwd = self.cwd.clone();
        record.branch = self.branch.clone();
        Some(record)
    }

    fn open(&mut self, meta: &Object) -> Option<Record> {
        self.opened = true;
        self.of_subagent = meta
            .get("source")
            .and_then(Value::object)
            .is_some_and(|source| source.get("custom").is_none())
            || meta.is("thread_source", "subagent");
        self.scripted = matches!(meta.text("source").as_deref(), Some("exec" | "mcp"))
            || meta.text("thread_source").is_some_and(|source| source != "user");
        self.cwd = meta.owned("cwd");
        self.branch = meta.object("git").owned("branch");
        (!self.of_subagent).then(|| Record { session_id: meta.owned("id"), ..Record::default() })
    }

    /// Newer versions wrap in `item_completed` what older ones write as events of their own.
    fn event(&mut self, event: &Object) -> Option<Record> {
        let wrapped = event.is("type", "item_completed").then(|| event.object("item"));
        let item = wrapped.as_ref().unwrap_or(event);
        let words = || {
            item.any(&["message", "text", "content"]).map(Value::joined_text).unwrap_or_default()
        };
        let mut uid = item.owned("id");
        let entries = match &*item.text("type")? {
            "task_started" | "turn_started" => return self.start_turn(item),
            "user_message" | "UserMessage" => {
                let words = words();
                uid =
                    uid.or_else(|| Some(fingerprint(format!("{}{words}", self.turn.id.as_ref()?))));
                vec![self.hear(&words)?]
            }
            "agent_message" | "AgentMessage" => {
                vec![self.say(&words(), item.is("phase", "commentary"))?]
            }
            "Plan" => {
                self.turn.planned = true;
                vec![self.say(&words(), true)?]
            }
            "exec_command_end" | "CommandExecution" if !item.is("source", "user_shell") => {
                let command = tools::command_line(item.get("command")?)?;
                self.finish_item(item, call::run(&command))?
            }
            "patch_apply_end" | "FileChange" => self.finish_item(
                item,
                call::edit(item.object("changes").keys(), self.cwd.as_deref()),
            )?,
            "task_complete" | "turn_complete" => vec![self.complete_turn(item)?],
            "turn_aborted" => {
                self.turn = Turn::default();
                vec![item.is("reason", "interrupted").then_some(Entry::Interrupt)?]
            }
            "error" => vec![Entry::Failure(Redacted::new(&words()))],
            "thread_name_updated" => {
                vec![Entry::Title(Redacted::non_empty(&item.text("thread_name")?)?)]
            }
            _ => return None,
        };
        Some(Record { uid, entries, ..Record::default() })
    }

    fn start_turn(&mut self, event: &Object) -> Option<Record> {
        let trigger = event.object("turn_attribution").text("turn_trigger");
        let scripted = trigger.and_then(|trigger| match &*trigger {
            "user" => Some(false),
            "exec" => Some(true),
            _ => None,
        });
        self.turn = Turn { id: event.owned("turn_id"), scripted, ..Turn::default() };
        None
    }

    fn complete_turn(&mut self, event: &Object) -> Option<Entry> {
        let turn = std::mem::take(&mut self.turn);
        if event.get("error").is_some() {
            return Some(Entry::Failure(
                call::text(&event.object("error"), "message").unwrap_or_default(),
            ));
        }
        if turn.planned {
            return Some(Entry::Call { id: "plan".into(), action: Action::ProposePlan });
        }
        let text =
            Redacted::non_empty(&event.text("last_agent_message").filter(|_| !turn.answered)?)?;
        Some(Entry::Say { text, more_follows: false })
    }

    fn hear(&mut self, words: &str) -> Option<Entry> {
        let scripted = self.turn.scripted.unwrap_or(self.scripted);
        let is_mid_turn = self.turn.id.is_some() && self.turn.prompted && !self.turn.answered;
        let entry =
            match prompt::classify(words, if scripted { Speaker::Script } else { Speaker::Person })
            {
                Some(Entry::Prompt { text, speaker: Speaker::Person }) if is_mid_turn => {
                    Entry::Aside(text)
                }
                // Only an image.
                None if words.trim().is_empty() => Entry::Wake,
                entry => entry?,
            };
        (self.turn.prompted, self.turn.answered) = (true, false);
        Some(entry)
    }

    fn say(&mut self, words: &str, more_follows: bool) -> Option<Entry> {
        let text = Redacted::non_empty(words)?;
        self.turn.answered = !more_follows;
        Some(Entry::Say { text, more_follows })
    }

    fn response(&mut self, item: &Object) -> Option<Vec<Entry>> {
        let kind = item.text("type")?;
        let id = item.owned("call_id")?;
        let cwd = self.cwd.as_deref();
        let action = match (&*kind, &*item.text("name").unwrap_or_default()) {
            ("function_call", name) => {
                let arguments = item.text("arguments").unwrap_or_default();
                let input =
                    json::objects(&arguments).next().and_then(Result::ok).unwrap_or_default();
                if name == "write_stdin" {
                    let process =
                        input.get("session_id").and_then(Value::scalar).map(Cow::into_owned);
                    push_bounded(
                        &mut self.calls,
                        Call { id, process, polls: true, ended: false },
                        MAX_CALLS,
                    );
                    return None;
                }
                tools::action(name, &input, cwd)
            }
            ("local_shell_call", _) => tools::action("local_shell", &item.object("action"), cwd),
            ("custom_tool_call", "apply_patch") => tools::patch(&item.text("input")?, cwd),
            ("custom_tool_call", "exec") => {
                return Some(self.begin_script(id, &item.text("input")?));
            }
            ("custom_tool_call", _) => Action::Other,
            ("function_call_output" | "custom_tool_call_output", _) => {
                return self
                    .take_output(&id, &item.get("output")?.joined_text())
                    .map(|entry| vec![entry]);
            }
            _ => return None,
        };
        Some(vec![self.begin(id, action)])
    }

    fn begin(&mut self, id: String, action: Action) -> Entry {
        self.turn.answered = false;
        push_bounded(&mut self.calls, Call { id: id.clone(), ..Call::default() }, MAX_CALLS);
        Entry::Call { id, action }
    }

    /// A script's commands are written down only when they end, and a killed one never is. So they
    /// begin with the script, the first one last: the newest unfinished call is where work stopped.
    fn begin_script(&mut self, id: String, script: &str) -> Vec<Entry> {
        let commands =
            tools::commands_in_script(script).into_iter().rev().map(|command| call::run(&command));
        let calls =
            [(id, Action::Other)].into_iter().chain(commands.map(|run| (id_in_script(&run), run)));
        calls.map(|(id, action)| self.begin(id, action)).collect()
    }

    fn take_output(&mut self, id: &str, text: &str) -> Option<Entry> {
        let mut index = self.calls.iter().rposition(|call| call.id == id && !call.ended)?;
        if self.calls[index].polls {
            let poll = self.calls.remove(index);
            index =
                self.calls.iter().rposition(|call| !call.polls && call.process == poll.process)?;
            // Anything else is about the poll itself.
            text.contains("Process exited").then_some(())?;
        }
        match output::read(text) {
            Output::Ended(result) => self.calls[index].end(result),
            Output::Running(process) => {
                self.calls[index].process = Some(process);
                None
            }
        }
    }

    fn finish_item(&mut self, item: &Object, action: Action) -> Option<Vec<Entry>> {
        let (id, foreseen) = (item.any(&["call_id", "id"])?.text()?, id_in_script(&action));
        let mut entries = Vec::new();
        if !self.calls.iter().any(|call| call.id == id || (call.id == foreseen && !call.ended)) {
            // A script made this call. One left in the background may end long after the answer.
            (self.turn.id.is_some() && !self.turn.answered).then_some(())?;
            entries.push(self.begin(id.to_string(), action));
        }
        let own = self.calls.iter().rposition(|call| call.id == id);
        let index =
            own.or_else(|| self.calls.iter().rposition(|call| call.id == foreseen && !call.ended))?;
        entries.extend(self.calls[index].end(output::of_item(item)));
        Some(entries)
    }
}

impl Call {
    fn end(&mut self, result: CallResult) -> Option<Entry> {
        (!std::mem::replace(&mut self.ended, true))
            .then(|| Entry::Result { id: self.id.clone(), result })
    }
}

fn id_in_script(action: &Action) -> String {
    match action {
        Action::Run { command } => fingerprint(command.as_bytes()),
        _ => String::new(),
    }
}
