//! Our hooks, and the one table that describes them.

use strum::VariantArray;

use crate::named::named;

/// Our subcommands that hosts run on their events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(serde::Serialize, serde::Deserialize)]
#[derive(strum::Display, strum::EnumIter, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Hook {
    SessionRegister,
    SessionStartContinuity,
    SymbolIndex,
    PromptSubmit,
    PreTool,
    PostTool,
    SubagentStart,
    Notify,
    StopTurn,
    EndCleanup,
    Outcome,
}

named!(Hook, "hook");

/// When in a session a hook runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    Start,
    Prompt,
    Tool,
    Subagent,
    Wait,
    /// Of a turn, or of the session.
    End,
}

pub struct HookSpec {
    pub moment: Moment,
    /// What most hosts call its event. It is assumed if a payload names none.
    pub event: &'static str,
    /// When a host gives up on it. The hook's own deadline is shorter, so this matters only if a
    /// process is stuck.
    pub seconds: u64,
    /// For `--help`.
    pub about: &'static str,
}

impl Hook {
    #[rustfmt::skip]
    pub const fn spec(self) -> HookSpec {
        use Moment::{End, Prompt, Start, Subagent, Tool, Wait};
        let (moment, event, seconds, about) = match self {
            Self::SessionRegister =>
                (Start, "SessionStart", 5, "Record that a session has started"),
            Self::SessionStartContinuity =>
                (Start, "SessionStart", 10, "Tell a session what is open and what was learned"),
            Self::SymbolIndex =>
                (Start, "SessionStart", 15, "Update the symbol index, in the background"),
            Self::PromptSubmit =>
                (Prompt, "UserPromptSubmit", 5, "Note a prompt, and recall what bears on it"),
            Self::PreTool =>
                (Tool, "PreToolUse", 5, "Refuse a guarded call, and recall learnings about a file"),
            Self::PostTool =>
                (Tool, "PostToolUseFailure", 5, "Recall how a command's error was overcome"),
            Self::SubagentStart =>
                (Subagent, "SubagentStart", 5, "Tell a subagent what was learned"),
            Self::Notify =>
                (Wait, "Notification", 5, "Note that a session waits for the person"),
            Self::StopTurn =>
                (End, "Stop", 5, "Note the end of a turn, and have it read"),
            Self::EndCleanup =>
                (End, "SessionEnd", 5, "End a session, and store its summary"),
            Self::Outcome =>
                (End, "SessionEnd", 3, "End a session, and record its outcome"),
        };
        HookSpec { moment, event, seconds, about }
    }

    /// The first hook whose usual event has this name.
    pub fn of_event(event: &str) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|hook| hook.spec().event == event)
    }

    pub fn moment(self) -> Moment {
        self.spec().moment
    }

    pub fn is_at_start(self) -> bool {
        self.moment() == Moment::Start
    }

    /// Whether it is one of the start, stop and end hooks.
    pub fn is_lifecycle(self) -> bool {
        matches!(self.moment(), Moment::Start | Moment::End)
    }
}
