//! Which of our hooks each host runs on which of its events.

use crate::model::session::HostName;

pub struct Event {
    pub name: &'static str,
    /// The tools that it is limited to.
    pub matcher: Option<&'static str>,
    /// Each subcommand, with the seconds after which the host gives up on it. The hooks' own
    /// deadlines are shorter, so these matter only if a process is stuck.
    pub hooks: Hooks,
}

type Hooks = &'static [(&'static str, u64)];

const START: Hooks =
    &[("session-register", 5), ("session-start-continuity", 10), ("symbol-index", 15)];
const PROMPT: Hooks = &[("prompt-submit", 5)];
const TOOL: Hooks = &[("pre-tool", 5)];
const NOTIFY: Hooks = &[("notify", 5)];
const STOP: Hooks = &[("stop-turn", 5)];
const END: Hooks = &[("end-cleanup", 5), ("outcome", 3)];

const CLAUDE: &[Event] = &[
    on("SessionStart", START),
    on("UserPromptSubmit", PROMPT),
    Event { matcher: Some("Edit|MultiEdit|Write|NotebookEdit|Bash"), ..on("PreToolUse", TOOL) },
    on("Notification", NOTIFY),
    on("Stop", STOP),
    on("StopFailure", STOP),
    on("SessionEnd", END),
];

const CODEX: &[Event] = &[
    on("SessionStart", START),
    on("UserPromptSubmit", PROMPT),
    Event { matcher: Some("^(apply_patch|Bash)$"), ..on("PreToolUse", TOOL) },
    on("PermissionRequest", NOTIFY),
    on("Stop", STOP),
    // Codex warns at every start about more than 3 seconds for these.
    on("Interrupt", &[("notify", 3)]),
    on("SessionEnd", &[("end-cleanup", 3), ("outcome", 3)]),
];

const GEMINI: &[Event] = &[
    on("SessionStart", START),
    on("BeforeAgent", PROMPT),
    // Context given before a tool runs never reaches the model.
    Event { matcher: Some("^(replace|write_file|run_shell_command)$"), ..on("AfterTool", TOOL) },
    on("Notification", NOTIFY),
    on("AfterAgent", STOP),
    on("SessionEnd", END),
];

const ORION: &[Event] =
    &[on("SessionStart", START), on("UserPromptSubmit", PROMPT), on("Stop", END)];

const fn on(name: &'static str, hooks: Hooks) -> Event {
    Event { name, matcher: None, hooks }
}

pub fn of(host: HostName) -> &'static [Event] {
    match host {
        HostName::Claude => CLAUDE,
        HostName::Codex => CODEX,
        HostName::Gemini => GEMINI,
        HostName::Orion => ORION,
    }
}

/// Each event's name with each of its hooks.
pub fn pairs(host: HostName) -> impl Iterator<Item = (&'static str, &'static str)> {
    of(host).iter().flat_map(|event| event.hooks.iter().map(|(hook, _)| (event.name, *hook)))
}

pub fn is_hook(subcommand: &str) -> bool {
    pairs(HostName::Claude).any(|(_, hook)| hook == subcommand)
}
