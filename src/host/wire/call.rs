//! Builds tool calls and their results from any host's fields, redacted and bounded.

use std::path::Path;

use super::json::{self, Object, Value};
use crate::model::project;
use crate::model::session::brief::{MAX_ERROR, MAX_QUESTION};
use crate::model::session::entry::{Action, CallResult, Entry, Task};
use crate::model::session::output::{Output, error_lines, is_denial};
use crate::model::session::shell::CommandLine;
use crate::model::session::{commit, shell};
use crate::platform::paths::with_slashes;
use crate::text::redact::Redacted;

const MAX_COMMAND: usize = 2000;
const MAX_TEXT: usize = 500;

pub const DONE: CallResult = done_with(Output::EMPTY);
/// A call that is over, or goes on in the background, and of which no result is known.
pub const UNREPORTED: CallResult = done_with(Output::TO_COME);

/// How a command ended, as its output says.
pub struct Exit<'a> {
    pub code: &'a str,
    pub printed: &'a str,
}

const fn done_with(output: Output) -> CallResult {
    let commits = Vec::new();
    CallResult::Done { task_id: None, shows_pass: None, error: None, commits, output, added: None }
}

pub fn run(command: &str) -> Action {
    // A secret that straddles a cut must be found whole, so a line with a message is cut afterwards.
    if command.len() > MAX_COMMAND && CommandLine::parse(command).first_with_message().is_some() {
        let cut = shell::cut_around_message(&Redacted::new(command), MAX_COMMAND);
        return Action::Run { command: Redacted::assembled(cut) };
    }
    Action::Run { command: Redacted::head(command, MAX_COMMAND) }
}

pub fn read(path: &str, cwd: Option<&str>) -> Action {
    Action::Read { paths: vec![file_name(Path::new(cwd.unwrap_or_default()), path)] }
}

/// Paths are made absolute where `cwd` is known, so that one file has one name in every host.
pub(super) fn file_name(cwd: &Path, path: &str) -> String {
    let absolute = project::tidy(&cwd.join(path));
    Redacted::new(&with_slashes(&absolute.to_string_lossy())).line(MAX_TEXT).to_string()
}

/// A call's `questions`, each of which may have `options`.
pub fn ask(input: &Object) -> Action {
    let questions = input.objects("questions");
    let mut lines = Vec::new();
    for question in &questions {
        lines.extend(question.owned("question").or(question.owned("prompt")));
        for option in question.objects("options") {
            let label = option.text("label").unwrap_or_default();
            match option.text("description") {
                Some(description) => lines.push(format!("- {label}: {description}")),
                None => lines.push(format!("- {label}")),
            }
        }
    }
    let first =
        questions.first().and_then(|first| text(first, "question").or(text(first, "prompt")));
    Action::Ask {
        question: first.unwrap_or_default(),
        in_full: Redacted::non_empty(&lines.join("\n")).map(|text| text.excerpt(MAX_QUESTION)),
    }
}

/// What the person answered, from a result such as `{"answers": {"0": "Redis"}}`. An answer may also
/// be a list, or an object that holds one.
pub fn answers(output: &str) -> Option<Entry> {
    let answers = json::first(output)?.object("answers");
    let mut chosen = Vec::new();
    for answer in answers.keys().filter_map(|key| answers.get(key)) {
        let answer = answer.object().and_then(|inner| inner.get("answers")).unwrap_or(answer);
        chosen.extend(answer.list().unwrap_or(vec![answer]).into_iter().filter_map(Value::text));
    }
    Redacted::non_empty(&chosen.join("; ")).map(Entry::Answer)
}

/// Hosts put the server's name before a tool's, each in its own way.
pub fn is_brief_tool(tool: &str) -> bool {
    let is_named_brief = tool.ends_with("_brief") || tool.ends_with("-brief");
    tool == "brief" || (is_named_brief && tool.contains("orion"))
}

/// None for any tool but our own `brief`.
pub fn fetch_brief(tool: &str, input: &Object) -> Option<Action> {
    if !is_brief_tool(tool) {
        return None;
    }
    Some(Action::FetchBrief { id: text(input, "id")?.to_string() })
}

/// A whole list of tasks, each with its subject under `key`.
pub fn set_tasks(items: &[Object], key: &str) -> Action {
    let mut tasks = Vec::new();
    for item in items {
        if let Some(subject) = text(item, key)
            && let Some(open) = is_open(item)
        {
            tasks.push(Task { id: None, subject, open });
        }
    }
    Action::SetTasks(tasks)
}

pub fn text(object: &Object, key: &str) -> Option<Redacted> {
    Some(Redacted::head(&object.text(key)?, MAX_TEXT))
}

pub fn is_open(task: &Object) -> Option<bool> {
    Some(matches!(&*task.text("status")?, "pending" | "in_progress" | "blocked"))
}

pub fn done(output: &str) -> CallResult {
    let shows_pass = shell::shows_pass(output);
    let error = if shows_pass == Some(false) { Some(error(output)) } else { None };
    CallResult::Done {
        task_id: None,
        shows_pass,
        error,
        commits: commit::announced(output),
        output: Output::plain(output),
        added: None,
    }
}

/// All of the output is redacted, since a secret may begin long before the end that is kept.
pub fn error(output: &str) -> Redacted {
    Redacted::new(output).excerpt(MAX_ERROR)
}

pub fn failed(output: &str) -> CallResult {
    failure(output, is_denial(output))
}

/// For a call that the host itself marks as stopped by a hook, a permission rule or a sandbox.
pub fn denied(output: &str) -> CallResult {
    failure(output, true)
}

fn failure(output: &str, denied: bool) -> CallResult {
    let output = Redacted::new(output);
    CallResult::Failed {
        error: output.excerpt(MAX_ERROR),
        error_lines: error_lines(&output),
        denied,
    }
}

/// A command's result by its exit code. A failure's output has the shape that Claude Code gives it.
pub fn exited(code: &str, output: &str) -> CallResult {
    if code == "0" { done(output) } else { failed(&format!("Exit code {code}\n{output}")) }
}
