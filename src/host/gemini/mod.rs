//! Gemini CLI.

mod chats;
mod compression;
mod history;
mod payload;
mod policy;
mod prompt;
mod settings;
mod tools;
mod transcript;

use super::Host;

pub const HOST: Host = Host {
    title: "Gemini CLI",
    start_command: Some("gemini --prompt-interactive"),
    resume_command: Some("gemini --resume"),
    script_flags: &["-p", "--prompt"],
    process_names: &["gemini"],
    usual_folder: "",
    folder_variable: Some("GEMINI_CLI_HOME"),
    history: &[".gemini/tmp/*/chats"],
    session_variables: &["GEMINI_PROJECT_DIR", "GEMINI_SESSION_ID"],
    instruction_files: &["GEMINI.md"],
    line_kinds: "user gemini info warning error sessionId $set $patch $rewindTo",
    transcript_depth: 1,
    summary_finder: Some(compression::last_summary),
    ..Host::new::<transcript::Decoder>("gemini", &Gemini, settings::SETTINGS)
};

struct Gemini;
