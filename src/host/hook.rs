//! Our hooks, and the one table that describes them.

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

/// When in a session a hook runs. A host's table of events names moments, and so gets every hook.
#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    Start,
    Prompt,
    BeforeTool,
    AfterTool,
    Subagent,
    Wait,
    TurnEnd,
    End,
}

impl Moment {
    /// What most hosts call its event. It is assumed if a payload names none.
    pub fn event(self) -> &'static str {
        match self {
            Self::Start => "SessionStart",
            Self::Prompt => "UserPromptSubmit",
            Self::BeforeTool => "PreToolUse",
            Self::AfterTool => "PostToolUseFailure",
            Self::Subagent => "SubagentStart",
            Self::Wait => "Notification",
            Self::TurnEnd => "Stop",
            Self::End => "SessionEnd",
        }
    }
}

pub struct HookSpec {
    pub moment: Moment,
    /// When a host gives up on it. The hook's own deadline is shorter, so this matters only if a
    /// process is stuck.
    pub seconds: u64,
    /// For `--help`.
    pub about: &'static str,
}

impl Hook {
    #[rustfmt::skip]
    pub const fn spec(self) -> HookSpec {
        use Moment::{AfterTool, BeforeTool, End, Prompt, Start, Subagent, TurnEnd, Wait};
        let (moment, seconds, about) = match self {
            Self::SessionRegister =>
                (Start, 5, "Record that a session has started"),
            Self::SessionStartContinuity =>
                (Start, 10, "Tell a session what is open and what was learned"),
            Self::SymbolIndex =>
                (Start, 15, "Update the symbol index, in the background"),
            Self::PromptSubmit =>
                (Prompt, 5, "Note a prompt, and recall what bears on it"),
            Self::PreTool =>
                (BeforeTool, 5, "Refuse a guarded call, and recall learnings about a file"),
            Self::PostTool =>
                (AfterTool, 5, "Recall how a command's error was overcome"),
            Self::SubagentStart =>
                (Subagent, 5, "Tell a subagent what was learned"),
            Self::Notify =>
                (Wait, 5, "Note that a session waits for the person"),
            Self::StopTurn =>
                (TurnEnd, 5, "Note the end of a turn, and have it read"),
            Self::EndCleanup =>
                (End, 5, "End a session, and store its summary"),
            Self::Outcome =>
                (End, 3, "End a session, and record its outcome"),
        };
        HookSpec { moment, seconds, about }
    }

    pub fn moment(self) -> Moment {
        self.spec().moment
    }

    pub fn is_at_start(self) -> bool {
        self.moment() == Moment::Start
    }

    /// Whether it is one of the start, stop and end hooks.
    pub fn is_lifecycle(self) -> bool {
        matches!(self.moment(), Moment::Start | Moment::TurnEnd | Moment::End)
    }
}
