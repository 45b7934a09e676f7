//! GitHub Copilot CLI.

mod history;
mod payload;
mod prompt;
mod settings;
mod tools;
mod transcript;

use super::Host;

pub const HOST: Host = Host {
    title: "Copilot CLI",
    start_command: Some("copilot --interactive"),
    resume_command: Some("copilot --resume"),
    script_flags: &["-p", "--prompt"],
    process_names: &["copilot"],
    usual_folder: ".copilot",
    folder_variable: Some("COPILOT_HOME"),
    history: &[history::SESSIONS],
    session_variables: &["COPILOT_CLI", "COPILOT_PROJECT_DIR", "COPILOT_AGENT_SESSION_ID"],
    instruction_files: &["AGENTS.md", ".github/copilot-instructions.md"],
    has_notices: false,
    writes_transcript_late: true,
    line_kinds: "user.message assistant.message assistant.turn_start assistant.turn_end \
        system.message tool.execution_start tool.execution_complete abort session. \
        hook. subagent. permission.",
    ..Host::new::<transcript::Decoder>("copilot", &Copilot, settings::SETTINGS)
};

struct Copilot;
