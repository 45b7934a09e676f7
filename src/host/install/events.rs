//! The rows of a host's table of events, and the usual hooks for each kind of event.

use crate::host::event::Hook;

/// One of a host's events, and the hooks that it runs.
pub struct EventHooks {
    pub name: &'static str,
    /// The tools that it is limited to.
    pub matcher: Option<&'static str>,
    pub hooks: &'static [TimedHook],
    /// The host may refuse every call while the program is missing or fails.
    pub must_not_fail: bool,
}

pub struct TimedHook {
    pub hook: Hook,
    /// When the host gives up on it.
    pub seconds: u64,
}

pub const START: &[TimedHook] =
    &[usual(Hook::SessionRegister), usual(Hook::SessionStartContinuity), usual(Hook::SymbolIndex)];
pub const PROMPT: &[TimedHook] = &[usual(Hook::PromptSubmit)];
pub const NOTIFY: &[TimedHook] = &[usual(Hook::Notify)];
pub const STOP: &[TimedHook] = &[usual(Hook::StopTurn)];
pub const END: &[TimedHook] = &[usual(Hook::EndCleanup), usual(Hook::Outcome)];
pub const PRE_TOOL: &[TimedHook] = &[usual(Hook::PreTool)];
pub const POST_TOOL: &[TimedHook] = &[usual(Hook::PostTool)];
pub const SUBAGENT: &[TimedHook] = &[usual(Hook::SubagentStart)];
/// For a host that has no start after a compaction.
pub const COMPACTION: &[TimedHook] = &[usual(Hook::SessionStartContinuity)];
/// For a host that takes context only after a tool has run.
pub const TOOL: &[TimedHook] = &[usual(Hook::PreTool), usual(Hook::PostTool)];

pub const fn usual(hook: Hook) -> TimedHook {
    timed(hook, hook.spec().seconds)
}

pub const fn timed(hook: Hook, seconds: u64) -> TimedHook {
    TimedHook { hook, seconds }
}

pub const fn on(name: &'static str, hooks: &'static [TimedHook]) -> EventHooks {
    EventHooks { name, matcher: None, hooks, must_not_fail: false }
}

/// An event for the tools that `matcher` names.
pub const fn on_tools(
    name: &'static str,
    matcher: &'static str,
    hooks: &'static [TimedHook],
) -> EventHooks {
    EventHooks { name, matcher: Some(matcher), hooks, must_not_fail: false }
}

/// The event before a call, in a host that may take a hook's failure for a refusal. Only a POSIX
/// shell is known to hide that failure, so on Windows it runs nothing.
pub const fn before_tools(name: &'static str, matcher: &'static str) -> EventHooks {
    let hooks = if cfg!(windows) { &[] } else { PRE_TOOL };
    EventHooks { name, matcher: Some(matcher), hooks, must_not_fail: true }
}
