//! The rows of a host's table of events, and the usual hooks for each kind of event.

use crate::host::event::Hook;

/// One of a host's events, and the hooks that it runs.
pub struct EventHooks {
    pub name: &'static str,
    /// The tools that it is limited to.
    pub matcher: Option<&'static str>,
    pub hooks: &'static [TimedHook],
}

pub struct TimedHook {
    pub hook: Hook,
    /// When the host gives up on it. The hook's own deadline is shorter, so this matters only if
    /// a process is stuck.
    pub seconds: u64,
}

pub const START: &[TimedHook] = &[
    timed(Hook::SessionRegister, 5),
    timed(Hook::SessionStartContinuity, 10),
    timed(Hook::SymbolIndex, 15),
];
pub const PROMPT: &[TimedHook] = &[timed(Hook::PromptSubmit, 5)];
pub const NOTIFY: &[TimedHook] = &[timed(Hook::Notify, 5)];
pub const STOP: &[TimedHook] = &[timed(Hook::StopTurn, 5)];
pub const END: &[TimedHook] = &[timed(Hook::EndCleanup, 5), timed(Hook::Outcome, 3)];
pub const PRE_TOOL: &[TimedHook] = &[timed(Hook::PreTool, 5)];
pub const POST_TOOL: &[TimedHook] = &[timed(Hook::PostTool, 5)];
/// For a host that takes context only after a tool has run.
pub const TOOL: &[TimedHook] = &[timed(Hook::PreTool, 5), timed(Hook::PostTool, 5)];

pub const fn timed(hook: Hook, seconds: u64) -> TimedHook {
    TimedHook { hook, seconds }
}

pub const fn on(name: &'static str, hooks: &'static [TimedHook]) -> EventHooks {
    EventHooks { name, matcher: None, hooks }
}

/// An event for the tools that `matcher` names.
pub const fn on_tools(
    name: &'static str,
    matcher: &'static str,
    hooks: &'static [TimedHook],
) -> EventHooks {
    EventHooks { name, matcher: Some(matcher), hooks }
}
