//! Cursor's transcripts: what was said and which tools were called, but not what they returned.
//! A call counts as over when the agent goes on.

use serde::{Deserialize, Serialize};

use super::{prompt, tools};
use crate::host::transcript::LineDecoder;
use crate::host::wire::call;
use crate::host::wire::json::Object;
use crate::host::wire::prompt::spoken;
use crate::model::session::entry::{Action, Entry, Record, Speaker, Task};
use crate::model::session::transcript_state::push_bounded;
use crate::text::redact::Redacted;

const MAX_OPEN_CALLS: usize = 32;
const MAX_TASKS: usize = 50;
/// Stands in for the model's thoughts.
const LEFT_OUT: &str = "[REDACTED]";
/// The error that the Stop button ends a turn with.
pub const STOPPED: &str = "User aborted";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Decoder {
    /// The calls so far. They have no ids, so they are numbered.
    calls: u64,
    /// The ids of the newest message's calls.
    open: Vec<String>,
    /// The newest message asks the person, or proposes a plan.
    awaits_person: bool,
    has_plan: bool,
    /// A change to the list may name only the tasks that it changes.
    tasks: Vec<Task>,
}

impl LineDecoder for Decoder {
    fn decode(&mut self, line: &Object, project_dir: Option<&str>) -> Vec<Record> {
        let message = line.object("message");
        let text = message.get("content").map(|content| content.joined_text()).unwrap_or_default();
        let mut record = Record::default();
        if line.is("role", "user") {
            record.at = prompt::time(&text);
            record.entries = self.prompt(&text);
            if !record.entries.is_empty() {
                self.open.clear();
            }
        } else if line.is("role", "assistant") {
            record.entries = self.answer(&text, &message, project_dir);
        } else if line.is("type", "turn_ended") {
            record.entries = self.end_turn(line);
        }
        vec![record]
    }

    fn forget_words(&mut self) {
        self.tasks.clear();
    }
}

impl Decoder {
    fn prompt(&self, text: &str) -> Vec<Entry> {
        let Some(name) = prompt::plan_to_build(text) else {
            return Vec::from_iter(prompt::classify(text));
        };
        // A plan from another chat is known only by its name.
        let named = if self.has_plan { None } else { spoken(name, Speaker::Person) };
        vec![named.unwrap_or(Entry::Wake), Entry::PlanApproved]
    }

    fn answer(&mut self, text: &str, message: &Object, cwd: Option<&str>) -> Vec<Entry> {
        let mut entries = self.finish_calls();
        let mut uses = message.objects("content");
        uses.retain(|block| block.is("type", "tool_use"));
        if let Some(text) = Redacted::non_empty(text.trim_end().trim_end_matches(LEFT_OUT).trim()) {
            entries.push(Entry::Say { text, more_follows: !uses.is_empty() });
        }
        for tool_use in &uses {
            let (tool, input) = tools::called(tool_use);
            let arguments = input.and_then(|input| input.object()).unwrap_or_default();
            let action = match &*tool {
                "TodoWrite" => self.write_tasks(&arguments),
                tool => tools::action(tool, input, cwd).unwrap_or_default(),
            };
            if action == Action::ProposePlan
                && let Some(plan) = arguments.text("plan")
            {
                entries.push(Entry::Plan(Redacted::new(&plan)));
            }
            self.awaits_person |= matches!(action, Action::ProposePlan | Action::Ask { .. });
            self.has_plan |= action == Action::ProposePlan;
            self.calls += 1;
            let id = self.calls.to_string();
            // A plan is approved by a later prompt, and never by the agent's going on.
            if action != Action::ProposePlan {
                push_bounded(&mut self.open, id.clone(), MAX_OPEN_CALLS);
            }
            entries.push(Entry::Call { id, action });
        }
        entries
    }

    fn end_turn(&mut self, line: &Object) -> Vec<Entry> {
        match &*line.text("status").unwrap_or_default() {
            "success" | "completed" if self.awaits_person || self.open.is_empty() => Vec::new(),
            "success" | "completed" => {
                let mut entries = self.finish_calls();
                entries.push(Entry::Say { text: Redacted::default(), more_follows: false });
                entries
            }
            "aborted" | "cancelled" => vec![Entry::Interrupt],
            "error" if line.text("error").is_some_and(|error| error.contains(STOPPED)) => {
                vec![Entry::Interrupt]
            }
            "error" => vec![Entry::Failure(call::text(line, "error").unwrap_or_default())],
            _ => Vec::new(),
        }
    }

    fn finish_calls(&mut self) -> Vec<Entry> {
        self.awaits_person = false;
        self.open.drain(..).map(|id| Entry::Result { id, result: call::UNREPORTED }).collect()
    }

    fn write_tasks(&mut self, input: &Object) -> Action {
        if !input.flag("merge") {
            self.tasks.clear();
        }
        for item in input.objects("todos") {
            let (id, open) = (item.owned("id"), call::is_open(&item).unwrap_or(true));
            if let Some(task) = self.tasks.iter_mut().find(|task| id.is_some() && task.id == id) {
                task.open = open;
            } else if let Some(subject) = call::text(&item, "content") {
                push_bounded(&mut self.tasks, Task { id, subject, open }, MAX_TASKS);
            }
        }
        Action::SetTasks(self.tasks.clone())
    }
}
