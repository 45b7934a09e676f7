//! Finds the guard that a tool call breaks, and words the refusal or the reminder.

use anyhow::Result;

use super::{Listener, Message, learnings};
use crate::memory::related::Related;
use crate::model::learning::guard::{Call, Guard};
use crate::model::learning::{Learning, LearningScope};
use crate::text::block::inert;

const MAX_CHARS: usize = 1000;

pub struct Breach {
    learning: Learning,
    guard: Guard,
}

impl Breach {
    /// `guarded` are the learnings whose guards hold, of every project.
    pub fn find(listener: &Listener, guarded: &[Learning], calls: &[Call]) -> Result<Option<Self>> {
        let (scope, home) = (listener.scope.and_global(), listener.config.user_home.as_deref());
        for learning in guarded.iter().filter(|it| scope.contains(&it.project_key)) {
            let is_global = learning.scope() == LearningScope::Global;
            let stops =
                |guard: &&Guard| calls.iter().any(|call| guard.stops(call, is_global, home));
            if let Some(guard) = learning.guards.list.iter().find(stops).cloned()
                && learnings::are_prerequisites_met(listener, learning)
                && !(is_global && is_overruled(listener, learning)?)
            {
                return Ok(Some(Self { learning: learning.clone(), guard }));
            }
        }
        Ok(None)
    }

    /// "Was blocked" also tells a reader of the transcript that no command failed.
    pub fn refusal(&self) -> String {
        format!(
            "This call was blocked by orion-hook. {} Follow the rule, and do not work around the \
             guard. If the task cannot be done that way, ask the user.",
            inert(&self.line())
        )
    }

    /// For a call that has run already.
    pub fn add_reminder(&self, message: &mut Message) {
        message.section("Guarded Learnings");
        message.item(&format!("The last call broke a rule; do not repeat it. {}", self.line()));
    }

    fn line(&self) -> String {
        let Self { learning, guard } = self;
        let (rule, id) = (learning.content.line(MAX_CHARS), learning.id.short());
        let remark = if learning.is_active() {
            ""
        } else {
            " A colleague has withdrawn the rule, but the guard holds until the user removes it."
        };
        format!("The user has put a guard on {guard}, for this rule: {rule} (id: {id}).{remark}")
    }
}

/// A rule that this person gave the project is an exception to a global one.
fn is_overruled(listener: &Listener, global: &Learning) -> Result<bool> {
    let as_if_here = Learning { project_key: listener.project.key.clone(), ..global.clone() };
    let reversed = Related::to(listener.store, &listener.scope, &as_if_here)?.reversed;
    Ok(reversed.iter().any(|rival| {
        !rival.is_personal()
            && !rival.is_agents_own()
            && learnings::may_overrule(listener, rival, global)
    }))
}
