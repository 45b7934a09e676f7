//! One question to Claude Code, with no hooks, tools, servers, project files or transcript.

use std::process::Command;

use serde_json::Value;

use super::{HOST, PROGRAM};
use crate::platform::programs;
use crate::text;

pub fn command(model: &str, system_prompt: &str, schema: &str) -> Command {
    let mut command = programs::command(PROGRAM);
    command
        .args([
            "-p",
            "--safe-mode",
            "--strict-mcp-config",
            "--tools",
            "",
            "--no-session-persistence",
            "--output-format",
            "json",
        ])
        .args(["--model", model])
        // On Windows the program may be a `.cmd` file, which cannot be given a line break.
        .args(["--system-prompt", &text::line(system_prompt, usize::MAX)])
        .args(["--json-schema", &text::line(schema, usize::MAX)])
        // Its own retries would outlast our deadline, and the reason would be lost.
        .env("CLAUDE_CODE_MAX_RETRIES", "0")
        // Otherwise an `@path` in the text makes the client read that file and send it.
        .env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
    // These would tie the new process to the session whose hook started it.
    for name in HOST.session_variables {
        command.env_remove(name);
    }
    command
}

#[derive(Debug, PartialEq)]
pub enum Reply {
    /// The structured answer, else the text that the model gave in its place.
    Answer(String),
    Failed {
        reason: String,
        http_status: Option<u64>,
    },
}

/// None if the output holds no result. With `verbose` in the settings, it is one of a list of events.
pub fn reply(output: &str) -> Option<Reply> {
    let result = match serde_json::from_str(output).ok()? {
        Value::Array(events) => events.into_iter().rfind(|event| event["type"] == "result")?,
        result => result,
    };
    let text = result["result"].as_str().map(str::to_owned);
    if result["is_error"] == true {
        let reason = text.unwrap_or_else(|| format!("{} {}", result["subtype"], result["errors"]));
        return Some(Reply::Failed { reason, http_status: result["api_error_status"].as_u64() });
    }
    match &result["structured_output"] {
        Value::Null => text.map(Reply::Answer),
        answer => Some(Reply::Answer(answer.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_result_is_read_alone_or_among_events() {
        let failed = Reply::Failed { reason: "Later".into(), http_status: Some(429) };
        let cases = [
            (r#""result":"Done","structured_output":{"a":1}"#, Reply::Answer(r#"{"a":1}"#.into())),
            (r#""result":"Text""#, Reply::Answer("Text".into())),
            (r#""is_error":true,"api_error_status":429,"result":"Later""#, failed),
        ];
        for (fields, expected) in cases {
            let result = format!(r#"{{"type":"result",{fields}}}"#);
            let events = format!(r#"[{{"type":"system"}},{result},{{"type":"system"}}]"#);
            assert_eq!(reply(&result), reply(&events));
            assert_eq!(reply(&result), Some(expected));
        }
        assert_eq!([reply(r#"{"learnings":[]}"#), reply("[]"), reply("no")], [None, None, None]);
    }
}
