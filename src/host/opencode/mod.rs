//! opencode. It runs no commands on its events, so a plugin of ours does that. Its history is one
//! SQLite database.

mod commands;
mod database;
mod history;
mod payload;
mod plugin;
mod prompt;
mod rows;
mod settings;
mod tools;
mod transcript;

use super::Host;

const FOLDER_VARIABLE: &str = "OPENCODE_CONFIG_DIR";
const PID_VARIABLE: &str = "OPENCODE_PID";

pub const HOST: Host = Host {
    start_command: Some("opencode --prompt"),
    resume_command: Some("opencode --session"),
    pid_variable: Some(PID_VARIABLE),
    usual_folder: ".config/opencode",
    folder_variable: Some(FOLDER_VARIABLE),
    session_variables: &[PID_VARIABLE],
    holds_many_sessions: true,
    line_kinds: "user assistant synthetic idle compaction \
        text reasoning tool step-start step-finish patch file",
    ..Host::new::<transcript::Decoder>("opencode", &Opencode, settings::SETTINGS)
};

struct Opencode;
