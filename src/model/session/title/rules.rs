//! What a later prompt means for the title, by the first rule of a table that fits.

use crate::model::session::request::ParsedPrompt;
use crate::model::session::transcript_state::{LatestTurn, Phase};
use crate::text;

/// How many words must name something in an order, and in any other prompt, for it to count.
const ORDER_WORDS: usize = 2;
const STATEMENT_WORDS: usize = 5;
/// After a question, a statement with fewer is its answer. So is an order with fewer than
/// [`STATEMENT_WORDS`].
const REPLY_WORDS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// The title stays as it is.
    Nothing,
    /// It is added to the task, after an arrow.
    Step,
    /// It replaces the task.
    Task,
    /// A step until the agent uses a tool for it, which tells work from talk in any language.
    TaskIfWorkedOn,
}

/// A prompt in a session that has a task already.
pub struct LaterPrompt<'a> {
    pub request: &'a ParsedPrompt,
    pub task: &'a str,
    pub previous: &'a LatestTurn,
}

#[cfg_attr(not(test), allow(dead_code))]
struct TitleRule {
    name: &'static str,
    role: Role,
    fits: fn(&LaterPrompt) -> bool,
    example: Example,
}

/// What follows the task "Add tax to the cart total" in a session that the rule decides.
#[cfg_attr(not(test), allow(dead_code))]
struct Example {
    /// None if the person refused the agent's last call.
    answer: Option<&'static str>,
    prompt: &'static str,
}

const RULES: &[TitleRule] = &[
    TitleRule {
        name: "it names too little",
        role: Role::Nothing,
        fits: |prompt| prompt.request.substance < prompt.words_needed(),
        example: Example { answer: Some("Done."), prompt: "try the flat one" },
    },
    TitleRule {
        name: "it is only pasted text",
        role: Role::Nothing,
        fits: |prompt| prompt.request.is_pasted,
        example: Example {
            answer: Some("Done."),
            prompt: "Traceback (most recent call last):\n  File cart.py, line 3",
        },
    },
    TitleRule {
        name: "it answers a list of questions",
        role: Role::Step,
        fits: |prompt| prompt.answers_a_list(),
        example: Example {
            answer: Some("1. Which country?\n2. Net or gross?\nThen I can start."),
            prompt: "1. Germany, Austria and Switzerland come first\n2. Gross prices everywhere",
        },
    },
    TitleRule {
        name: "it is a short reply to a question",
        role: Role::Step,
        fits: |prompt| prompt.is_short_reply(),
        example: Example {
            answer: Some("Shall I round it?"),
            prompt: "Fix whatever seems worth fixing",
        },
    },
    TitleRule {
        name: "it refers back",
        role: Role::Step,
        fits: |prompt| prompt.request.refers_back,
        example: Example { answer: Some("Done."), prompt: "Also handle refunds" },
    },
    TitleRule {
        name: "it is a chore that follows any change",
        role: Role::Step,
        fits: |prompt| prompt.request.is_chore,
        example: Example { answer: Some("Done."), prompt: "Fix the lint errors" },
    },
    TitleRule {
        name: "it is a remark in the words of the work so far",
        role: Role::Step,
        fits: |prompt| prompt.is_remark(),
        example: Example {
            answer: Some("Done."),
            prompt: "The cart total shows negative tax after refunds",
        },
    },
    TitleRule {
        name: "it says what to do after a refused call",
        role: Role::Step,
        fits: |prompt| !prompt.request.is_order && prompt.previous.phase == Phase::Refused,
        example: Example {
            answer: None,
            prompt: "Staging servers need manual approval before restarts",
        },
    },
    TitleRule {
        name: "it orders other work",
        role: Role::Task,
        fits: |prompt| prompt.request.is_order,
        example: Example { answer: Some("Done."), prompt: "Write the release notes" },
    },
    TitleRule {
        name: "it may be other work, or only talk",
        role: Role::TaskIfWorkedOn,
        fits: |_| true,
        example: Example {
            answer: Some("Done."),
            prompt: "Die Anmeldeseite lädt seit gestern sehr langsam",
        },
    },
];

impl LaterPrompt<'_> {
    pub fn role(&self) -> Role {
        match self.rule() {
            Some(rule) => rule.role,
            None => Role::Nothing,
        }
    }

    fn rule(&self) -> Option<&'static TitleRule> {
        RULES.iter().find(|rule| (rule.fits)(self))
    }

    fn words_needed(&self) -> usize {
        if self.request.is_order { ORDER_WORDS } else { STATEMENT_WORDS }
    }

    fn answers_a_list(&self) -> bool {
        self.request.is_list && self.previous.answer.contains(['?', '？'])
    }

    fn is_short_reply(&self) -> bool {
        let was_asked = self.previous.answer.lines().rev().take(3).any(text::is_question);
        let needed = if self.request.is_order { STATEMENT_WORDS } else { REPLY_WORDS };
        was_asked && self.request.substance < needed
    }

    fn is_remark(&self) -> bool {
        let Self { request, task, previous } = self;
        let so_far = format!("{task} {} {}", previous.request, previous.answer);
        !request.is_order
            && super::shared_words(&request.text, &so_far) >= (request.substance / 3).max(2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::redact::Redacted;

    #[test]
    fn each_rule_decides_its_example() {
        for rule in RULES {
            let Example { answer, prompt } = rule.example;
            let previous = LatestTurn {
                phase: if answer.is_some() { Phase::Answered } else { Phase::Refused },
                answer: Redacted::new(answer.unwrap_or_default()),
                ..LatestTurn::default()
            };
            let request = &ParsedPrompt::of(&Redacted::new(prompt), 160).unwrap();
            let later =
                LaterPrompt { request, task: "Add tax to the cart total", previous: &previous };
            assert_eq!(later.rule().unwrap().name, rule.name);
        }
    }
}
