//! One question to Claude Code, with no hooks, tools, servers, project files or transcript.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::PROGRAM;
use crate::platform::programs;

/// These would tie the new process to the session whose hook started it.
const SESSION_VARIABLES: &[&str] = &[
    "CLAUDECODE",
    "CLAUDE_PID",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_ENV_FILE",
];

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
        .args(["--model", model, "--system-prompt", system_prompt, "--json-schema", schema])
        // Otherwise an `@path` in the text makes the client read that file and send it.
        .env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
    for name in SESSION_VARIABLES {
        command.env_remove(name);
    }
    command
}

/// The structured answer, else the text that the model gave in its place.
pub fn answer(output: &str) -> Result<String> {
    let result: Value = serde_json::from_str(output).context("claude printed no JSON result")?;
    let text = result["result"].as_str().unwrap_or_default();
    ensure!(result["is_error"] != true, "claude failed: {text}");
    match &result["structured_output"] {
        Value::Null => Ok(text.to_owned()),
        answer => Ok(answer.to_string()),
    }
}
