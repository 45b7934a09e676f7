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

use super::Host;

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
    history: &["projects"],
    // A payload's `cwd` follows the agent's `cd`.
    project_variable: Some("CLAUDE_PROJECT_DIR"),
    session_variables: terminal::SESSION_VARIABLES,
    instruction_files: &["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"],
    can_change_folder: true,
    memory: Some(&Claude),
    terminal: Some(&terminal::TERMINAL),
    line_kinds: "user assistant attachment system progress summary ai-title custom-title pr-link \
        call-started file-history-snapshot file-history-delta permission-mode mode last-prompt \
        queue-operation bridge-session agent-name agent-setting worktree-state api-request \
        api-request-blob api-request-route api-request-shape atis-latch cost-state tools-used",
    ..Host::new::<transcript::Decoder>("claude", &Claude, settings::SETTINGS)
};

struct Claude;
