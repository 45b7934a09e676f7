//! Claude Code.

mod front_matter;
mod history;
mod memory;
pub mod oneshot;
mod payload;
mod prompt;
mod settings;
mod subagents;
mod terminal;
mod terminal_screen;
mod tools;
mod transcript;

use anyhow::Result;

use super::Host;
use super::event::{Dialect, PayloadFacts};
use super::protocol::{self, Protocol};
use super::reply::{self, Reply};
use super::wire::json::Object;
use crate::config::variable;

const PROGRAM: &str = "claude";
const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";

/// Others copy its payloads, so they have no mark. It gets those that no other host takes.
pub const HOST: Host = Host {
    title: "Claude Code",
    start_command: Some(PROGRAM),
    resume_command: Some("claude --resume"),
    pid_variable: Some("CLAUDE_PID"),
    process_names: &[PROGRAM],
    folder_variable: Some(FOLDER_VARIABLE),
    // A payload's `cwd` follows the agent's `cd`.
    project_variable: Some("CLAUDE_PROJECT_DIR"),
    session_variables: terminal::SESSION_VARIABLES,
    instruction_files: &["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"],
    can_change_folder: true,
    memory: Some(&Claude),
    terminal: Some(&terminal::ClaudeTerminal),
    line_kinds: "user assistant attachment system progress summary ai-title custom-title pr-link \
        call-started file-history-snapshot file-history-delta permission-mode mode last-prompt \
        queue-operation bridge-session agent-name agent-setting worktree-state api-request \
        api-request-blob api-request-route api-request-shape atis-latch cost-state tools-used",
    ..Host::new("claude", &Claude, settings::SETTINGS)
};

struct Claude;

impl Protocol for Claude {
    fn read_payload(&self, payload: &Object, event: &str) -> Result<PayloadFacts> {
        payload::read(payload, event)
    }

    fn render_reply(&self, reply: &Reply, dialect: &Dialect) -> Option<String> {
        let event = dialect.event.as_str();
        let with_context = protocol::takes_context(event);
        let ignores_flat_keys =
            matches!(event, "SessionStart" | "Stop" | "StopFailure" | "SessionEnd");
        let mut keys = serde_json::Map::new();
        if dialect.hook.is_lifecycle() && ignores_flat_keys {
            keys = reply.flat_keys(with_context);
        }
        keys.extend(reply.nested_keys(event, with_context));
        reply::to_json(keys)
    }

    fn disowns(&self, payload: &Object) -> bool {
        super::sender_of(payload).is_some() || payload::is_foreign(payload)
    }

    /// Under `claude -p` or an SDK.
    fn is_headless(&self) -> bool {
        variable("CLAUDE_CODE_ENTRYPOINT").is_some_and(|entry| entry.starts_with("sdk-"))
    }
}
