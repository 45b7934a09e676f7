//! Cursor: the editor's agent, and `cursor-agent` in a terminal.

mod history;
mod payload;
mod projects;
mod prompt;
mod settings;
mod tools;
mod transcript;

use super::Host;

const PROJECT_VARIABLE: &str = "CURSOR_PROJECT_DIR";

pub const HOST: Host = Host {
    title: "Cursor",
    start_command: Some("cursor-agent"),
    resume_command: Some("cursor-agent --resume"),
    script_flags: &["-p", "--print"],
    process_names: &["cursor", "Cursor", "agent"],
    folder_variable: Some("CURSOR_DATA_DIR"),
    history: &["projects/*/agent-transcripts"],
    project_variable: Some(PROJECT_VARIABLE),
    session_variables: &[PROJECT_VARIABLE, "CURSOR_TRANSCRIPT_PATH"],
    has_notices: false,
    holds_many_sessions: true,
    line_kinds: "user assistant turn_ended metadata",
    ..Host::new::<transcript::Decoder>("cursor", &Cursor, settings::SETTINGS)
};

struct Cursor;
