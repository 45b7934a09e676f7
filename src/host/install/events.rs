//! The rows of a host's table of events.

use strum::VariantArray;

use crate::host::event::{Hook, Moment};

/// One of a host's events, and the moments whose hooks it runs.
pub struct EventHooks {
    pub name: &'static str,
    moments: &'static [Moment],
    only: Option<Hook>,
    max_seconds: u64,
    /// The tools that it is limited to.
    pub matcher: Option<&'static str>,
    /// The host may refuse every call while the program is missing or fails.
    pub must_not_fail: bool,
}

pub struct TimedHook {
    pub hook: Hook,
    /// When the host gives up on it.
    pub seconds: u64,
}

pub const fn on(name: &'static str, moments: &'static [Moment]) -> EventHooks {
    let max_seconds = u64::MAX;
    EventHooks { name, moments, only: None, max_seconds, matcher: None, must_not_fail: false }
}

/// For a host that has no start after a compaction.
pub const fn on_compaction(name: &'static str) -> EventHooks {
    on(name, &[Moment::Start]).only(Hook::SessionStartContinuity)
}

/// The event before a call, in a host that may take a hook's failure for a refusal. Only a POSIX
/// shell is known to hide that failure, so on Windows it runs nothing.
pub const fn before_tools(name: &'static str, matcher: &'static str) -> EventHooks {
    let moments: &[Moment] = if cfg!(windows) { &[] } else { &[Moment::BeforeTool] };
    EventHooks { must_not_fail: true, ..on(name, moments).matching(matcher) }
}

impl EventHooks {
    pub const fn matching(self, matcher: &'static str) -> Self {
        Self { matcher: Some(matcher), ..self }
    }

    pub const fn only(self, hook: Hook) -> Self {
        Self { only: Some(hook), ..self }
    }

    pub const fn within(self, max_seconds: u64) -> Self {
        Self { max_seconds, ..self }
    }

    pub fn hooks(&self) -> impl Iterator<Item = TimedHook> {
        Hook::VARIANTS
            .iter()
            .filter(|hook| self.moments.contains(&hook.moment()))
            .filter(|&&hook| self.only.is_none_or(|only| only == hook))
            .map(|&hook| TimedHook { hook, seconds: hook.spec().seconds.min(self.max_seconds) })
    }
}
