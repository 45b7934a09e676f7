//! What opencode's tool calls do, and how they ended.

use std::borrow::Cow;

use crate::host::wire::json::{Object, Value};
use crate::host::wire::prompt::{opens_with, without_blocks};
use crate::host::wire::{call, edit};
use crate::model::session::entry::{self, Action, CallResult, Entry};
use crate::text::block::RECORD_TAG;
use crate::text::redact::Redacted;

const SHELLS: [&str; 2] = ["bash", "shell"];
/// opencode's own notes follow a command's output, inside this tag.
const SHELL_NOTES: &str = "<shell_metadata>";
const COMMAND_ABORTED: &str = "User aborted the command";
const CALL_ABORTED: &[&str] = &["Tool execution aborted", "Tool execution interrupted"];
const REFUSALS: &[&str] =
    &["The user rejected permission", "The user declined", "The user dismissed this question"];
const BEFORE_REFUSAL_WORDS: &str = "with the following feedback: ";
const QUOTES: [char; 3] = ['"', '\'', '`'];
const DENIAL: &str = "The user has specified a rule which prevents";

pub fn name<'a>(part: &Object<'a>) -> Option<Cow<'a, str>> {
    part.any(&["tool", "name"])?.text()
}

pub fn call_id(part: &Object) -> Option<String> {
    part.owned("callID").or_else(|| part.owned("id"))
}

/// None for another tool, or for an input that lacks a field.
pub fn action(tool: &str, input: &Object, cwd: Option<&str>) -> Option<Action> {
    let path = || input.any(&["filePath", "path"])?.text();
    match tool {
        "edit" | "multiedit" | "write" => Some(edit::of_file(&path()?, input, cwd)),
        "apply_patch" | "patch" => Some(edit::patch(&input.text("patchText")?, cwd)),
        "read" => Some(call::read(&path()?, cwd)),
        _ if SHELLS.contains(&tool) => Some(call::run(&input.text("command")?)),
        "todowrite" => Some(call::set_tasks(&input.objects("todos"), "content")),
        "plan_exit" => Some(Action::ProposePlan),
        "question" => Some(call::ask(input)),
        "execute" => brief_in(&input.text("code")?),
        _ => call::fetch_brief(tool, input),
    }
}

/// Version 2 calls MCP tools from a script, as in `tools["orion-hook"].brief({id: "3f2a"})`.
fn brief_in(code: &str) -> Option<Action> {
    let (before, arguments) = code.split_once(".brief(")?;
    let value = arguments.split(')').next()?.split_once(':')?.1.trim_start();
    let id = value.strip_prefix(QUOTES)?.split(QUOTES).next()?;
    let is_ours = before.rsplit("tools").next()?.contains("orion");
    is_ours.then(|| Action::FetchBrief { id: Redacted::new(id).to_string() })
}

/// How the call in a part ended. An aborted one has no result: its message tells of the interrupt.
pub fn results(part: &Object) -> Vec<Entry> {
    let state = part.object("state");
    let (Some(id), Some(result)) = (call_id(part), result(part, &state)) else {
        return Vec::new();
    };
    let mut entries = vec![Entry::Result { id, result }];
    if name(part).is_some_and(|name| name == "question") {
        entries.extend(choice(&state));
    }
    entries
}

fn result(part: &Object, state: &Object) -> Option<CallResult> {
    match &*state.text("status")? {
        "completed" if SHELLS.contains(&&*name(part)?) => command_result(state),
        "completed" => Some(call::DONE),
        "error" => error_result(state),
        _ => None,
    }
}

/// A command completes as a call whatever its exit code. It has none if it was stopped.
fn command_result(state: &Object) -> Option<CallResult> {
    if state.object("metadata").is("status", "running") {
        return Some(call::UNREPORTED);
    }
    let output = output(state).unwrap_or_default();
    let output = without_blocks(&output, &[RECORD_TAG]);
    if let Some(code) = exit_code(state) {
        return Some(call::exited(code, &output));
    }
    match output.rsplit_once(SHELL_NOTES) {
        Some((_, notes)) if notes.contains(COMMAND_ABORTED) => None,
        _ => Some(call::failed(&output)),
    }
}

/// `result` is a call's state, or what the plugin is given after the call.
pub fn output<'a>(result: &Object<'a>) -> Option<Cow<'a, str>> {
    // In version 2, opencode's own notes are further parts.
    result.text("output").or_else(|| result.objects("content").first()?.text("text"))
}

pub fn exit_code<'a>(result: &Object<'a>) -> Option<&'a str> {
    result.object("metadata").get("exit").map(Value::raw)
}

fn error_result(state: &Object) -> Option<CallResult> {
    let details = state.object("error");
    let error = state.text("error").or_else(|| details.text("message")).unwrap_or_default();
    let error = error.trim_start_matches("Error: ");
    if opens_with(error, CALL_ABORTED) {
        return None;
    }
    if opens_with(error, REFUSALS) {
        let words = error.split_once(BEFORE_REFUSAL_WORDS);
        let words = words.and_then(|(_, words)| Redacted::non_empty(words));
        return Some(CallResult::Refused { words });
    }
    let is_denied = error.starts_with(DENIAL) || details.is("type", "permission.rejected");
    Some(if is_denied { call::denied(error) } else { call::failed(error) })
}

/// Each question has a list of the labels that were chosen.
fn choice(state: &Object) -> Option<Entry> {
    let answers = state.object("metadata").get("answers")?.list()?;
    let mut answered = Vec::new();
    for (question, labels) in state.object("input").objects("questions").iter().zip(answers) {
        let labels: Vec<_> = labels.list()?.into_iter().filter_map(Value::text).collect();
        let question = question.text("question").unwrap_or_default();
        answered.push((question.into_owned(), labels.join(", ")));
    }
    (!answered.is_empty()).then(|| Entry::Choice(entry::choice(&answered)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_fetches_a_brief_only_with_our_tool() {
        let fetch = Some(Action::FetchBrief { id: "3f2a".into() });
        assert_eq!(brief_in(r#"return await tools["orion-hook"].brief({ id: '3f2a' })"#), fetch);
        assert_eq!(brief_in(r#"tools.news.brief({"id": "3f2a"})"#), None);
        assert_eq!(brief_in(r#"tools["orion-hook"].brief({ id: found.id })"#), None);
    }
}
