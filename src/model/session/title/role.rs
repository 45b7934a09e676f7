//! What a prompt means in a session that has a task already.

use crate::model::session::request::ParsedPrompt;
use crate::model::session::transcript_state::{LatestTurn, Phase};
use crate::text;

/// How many words must name something in an order, and in any other prompt, for it to count.
const ORDER_WORDS: usize = 2;
pub const STATEMENT_WORDS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// The request stays as it is.
    Nothing,
    /// It needs the task to be understood.
    Step,
    /// It replaces the task.
    Task,
    /// A step until the agent uses a tool for it, which tells work from talk in any language.
    TaskIfWorkedOn,
}

impl Role {
    pub fn of(request: &ParsedPrompt, task: &str, previous: &LatestTurn) -> Self {
        let needed = if request.is_order { ORDER_WORDS } else { STATEMENT_WORDS };
        if request.substance < needed || request.is_pasted {
            Self::Nothing
        } else if (request.substance == ORDER_WORDS && !request.is_vague())
            || request.refers_back
            || is_reply(request, previous)
            || is_remark(request, task, previous)
        {
            Self::Step
        } else if request.is_order {
            Self::Task
        } else {
            Self::TaskIfWorkedOn
        }
    }
}

fn is_reply(request: &ParsedPrompt, previous: &LatestTurn) -> bool {
    let was_asked = previous.answer.lines().rev().take(3).any(text::is_question);
    (was_asked && (!request.is_order || request.substance < STATEMENT_WORDS))
        || (request.is_list && previous.answer.contains(['?', '？']))
        || (previous.phase == Phase::Refused && !request.is_order)
}

/// A statement in the words of the work so far.
fn is_remark(request: &ParsedPrompt, task: &str, previous: &LatestTurn) -> bool {
    let so_far = format!("{task} {} {}", previous.request, previous.answer);
    !request.is_order
        && super::shared_words(&request.text, &so_far) >= (request.substance / 3).max(2)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::redact::Redacted;

    #[test]
    fn a_prompt_is_a_task_if_it_stands_alone() {
        for (answer, prompt, role) in [
            ("Done.", "try the flat one", Role::Nothing),
            ("Done.", "Traceback (most recent call last):\n  File cart.py, line 3", Role::Nothing),
            ("Done.", "Fix the lint errors", Role::Step),
            ("Done.", "Also handle partial refunds", Role::Step),
            ("Shall I round it?", "Fix whatever seems worth fixing", Role::Step),
            (
                "1. Where?\n2. Net?\nThen I\ncan\nstart.",
                "1. Spain, Italy\n2. Gross prices only",
                Role::Step,
            ),
            ("Done.", "The cart total shows negative tax after refunds", Role::Step),
            ("Done.", "Write the release notes", Role::Task),
            ("Done.", "Die Anmeldeseite lädt seit gestern sehr langsam", Role::TaskIfWorkedOn),
        ] {
            let previous = LatestTurn { answer: Redacted::new(answer), ..LatestTurn::default() };
            let request = ParsedPrompt::of(&Redacted::new(prompt), 160).unwrap();
            assert_eq!(
                Role::of(&request, "Add tax to the cart total", &previous),
                role,
                "{prompt}"
            );
        }
    }
}
