//! The rules of the verdict, in the order in which they are tried.

use super::evidence::Evidence;
use crate::model::session::Outcome;
use crate::model::session::transcript_state::Phase;
use Step::*;

pub const UNANSWERED: &str = "cut off before the last prompt was answered";

pub struct VerdictRule {
    /// The rule's name, which people see as the reason.
    pub reason: &'static str,
    pub outcome: Outcome,
    basis: Basis,
    fits: fn(&Evidence) -> bool,
    /// What follows the prompt "Add tax to the cart total" in a session that this rule decides.
    #[cfg_attr(not(test), allow(dead_code))]
    example: &'static [Step],
}

/// What a rule goes by. A model may overrule a wording, but not what happened.
#[derive(PartialEq)]
enum Basis {
    Structure,
    Wording,
}

/// What happens in an example.
#[cfg_attr(not(test), allow(dead_code))]
enum Step {
    Person(&'static str),
    Agent(&'static str),
    Edit,
    RefusedEdit,
    FailedCheck,
    OpenTask,
    Plan,
    Question,
    Interrupt,
    ApiError,
    BackgroundAgent,
}

pub fn first_that_fits(evidence: &Evidence) -> Option<&'static VerdictRule> {
    RULES.iter().find(|rule| (rule.fits)(evidence))
}

pub fn first_structural_that_fits(evidence: &Evidence) -> Option<&'static VerdictRule> {
    RULES.iter().find(|rule| rule.basis == Basis::Structure && (rule.fits)(evidence))
}

/// The shape of the turn comes first, and holds in any language. Wordings only refine a turn that
/// ended normally.
const RULES: &[VerdictRule] = &[
    VerdictRule {
        reason: "the last turn died on an error",
        outcome: Outcome::Error,
        basis: Basis::Structure,
        fits: |evidence| evidence.turn.phase == Phase::Failed,
        example: &[ApiError],
    },
    VerdictRule {
        reason: "a plan was proposed but not carried out",
        outcome: Outcome::Abandoned,
        basis: Basis::Structure,
        fits: |evidence| evidence.stopped_at_a_plan(),
        example: &[Plan],
    },
    VerdictRule {
        reason: "a question to the person is unanswered",
        outcome: Outcome::Abandoned,
        basis: Basis::Structure,
        fits: |evidence| evidence.stopped_at_a_question(),
        example: &[Question],
    },
    VerdictRule {
        reason: "the person refused or stopped the last tool call",
        outcome: Outcome::Abandoned,
        basis: Basis::Structure,
        fits: |evidence| evidence.turn.phase == Phase::Refused,
        example: &[RefusedEdit],
    },
    VerdictRule {
        reason: "the person interrupted the last turn",
        outcome: Outcome::Abandoned,
        basis: Basis::Structure,
        fits: |evidence| evidence.turn.phase == Phase::Interrupted,
        example: &[Edit, Interrupt],
    },
    VerdictRule {
        reason: UNANSWERED,
        outcome: Outcome::Abandoned,
        basis: Basis::Structure,
        fits: |evidence| evidence.turn.phase == Phase::Asked,
        example: &[],
    },
    VerdictRule {
        reason: "cut off in the middle of a turn",
        outcome: Outcome::Abandoned,
        basis: Basis::Structure,
        fits: |evidence| evidence.turn.phase == Phase::Working,
        example: &[Edit],
    },
    VerdictRule {
        reason: "cut off after announcing a next step",
        outcome: Outcome::Abandoned,
        basis: Basis::Wording,
        fits: |evidence| evidence.announces_a_step(),
        example: &[Edit, Agent("Now let me run the tests.")],
    },
    VerdictRule {
        reason: "an agent was still at work in the background",
        outcome: Outcome::Abandoned,
        basis: Basis::Structure,
        fits: |evidence| evidence.turn.awaits_agent,
        example: &[Agent("It is under way."), BackgroundAgent],
    },
    VerdictRule {
        reason: "the last check failed",
        outcome: Outcome::Abandoned,
        basis: Basis::Structure,
        fits: |evidence| evidence.has_unexcused_failure(),
        example: &[Edit, FailedCheck, Agent("Tax is added.")],
    },
    VerdictRule {
        reason: "tasks on its list are still open",
        outcome: Outcome::Abandoned,
        basis: Basis::Structure,
        fits: |evidence| evidence.has_open_tasks(),
        example: &[Edit, OpenTask, Agent("The field is in.")],
    },
    VerdictRule {
        reason: "the agent is waiting on something",
        outcome: Outcome::Abandoned,
        basis: Basis::Wording,
        fits: |evidence| evidence.is_waiting(),
        example: &[Edit, Agent("Once you have logged in, I'll deploy it.")],
    },
    VerdictRule {
        reason: "the agent said that work remains",
        outcome: Outcome::Abandoned,
        basis: Basis::Wording,
        fits: |evidence| evidence.remaining_work().is_some(),
        example: &[Edit, Agent("Tax is in. I still need to round it.")],
    },
    VerdictRule {
        reason: "the agent asked which way to go",
        outcome: Outcome::Abandoned,
        basis: Basis::Wording,
        fits: |evidence| evidence.asks_which_way(),
        example: &[Edit, Agent("The field is in. Which rate applies?")],
    },
    VerdictRule {
        reason: "the agent asked whether to go on",
        outcome: Outcome::Abandoned,
        basis: Basis::Wording,
        fits: |evidence| evidence.asks_whether_to_go_on(),
        example: &[Edit, Agent("Step 1 is done. Shall I proceed with step 2?")],
    },
    VerdictRule {
        reason: "the request was carried out",
        outcome: Outcome::Completed,
        basis: Basis::Wording,
        fits: |evidence| evidence.turn.delivered,
        example: &[Edit, Agent("Done. Shall I tidy the rest?")],
    },
    VerdictRule {
        reason: "nothing was asked for yet",
        outcome: Outcome::Completed,
        basis: Basis::Wording,
        fits: |evidence| evidence.only_greets(),
        example: &[Person("say hello"), Agent("Hello! How can I help?")],
    },
    VerdictRule {
        reason: "the agent listed questions for the person",
        outcome: Outcome::Abandoned,
        basis: Basis::Wording,
        fits: |evidence| evidence.lists_questions(),
        example: &[Agent("1. Netto oder brutto?\n2. Welches Land?\nDann fange ich an.")],
    },
    VerdictRule {
        reason: "the agent asked for a decision",
        outcome: Outcome::Abandoned,
        basis: Basis::Wording,
        fits: |evidence| evidence.asks_for_a_decision(),
        example: &[Person("How would we add tax?"), Agent("By country. What do you think?")],
    },
    VerdictRule {
        reason: "a change was only proposed",
        outcome: Outcome::Abandoned,
        basis: Basis::Wording,
        fits: |evidence| evidence.only_proposes(),
        example: &[Agent("I would add a field. If this looks good, I'll go ahead.")],
    },
    VerdictRule {
        reason: "the request was answered, with an optional offer",
        outcome: Outcome::Completed,
        basis: Basis::Wording,
        fits: |evidence| evidence.offers_an_extra(),
        example: &[Agent("It has tax already. Shall I also test it?")],
    },
    VerdictRule {
        reason: "only small talk followed the work",
        outcome: Outcome::Completed,
        basis: Basis::Wording,
        fits: |evidence| evidence.is_small_talk(),
        example: &[Edit, Agent("Fertig."), Person("Vielen Dank"), Agent("Gern. Sonst noch etwas?")],
    },
    VerdictRule {
        reason: "a change was asked for, and the agent only asked back",
        outcome: Outcome::Abandoned,
        basis: Basis::Wording,
        fits: |evidence| evidence.only_asks_back(),
        example: &[Agent("税率はどれを使いますか？")],
    },
    VerdictRule {
        reason: "the request was answered",
        outcome: Outcome::Completed,
        basis: Basis::Wording,
        fits: |_| true,
        example: &[Person("Why is it off?"), Agent("It rounds. Want me to fix it?")],
    },
];

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::session::entry::{Action, CallResult, Entry, Speaker};
    use crate::model::session::output::Output;
    use crate::model::session::transcript_state::TranscriptState;
    use crate::text::redact::Redacted;

    fn done() -> CallResult {
        CallResult::Done {
            added: None,
            task_id: None,
            shows_pass: None,
            error: None,
            commits: Vec::new(),
            output: Output::EMPTY,
        }
    }

    fn call(action: Action, result: Option<CallResult>) -> Vec<Entry> {
        let mut entries = vec![Entry::Call { id: "1".into(), action }];
        if let Some(result) = result {
            entries.push(Entry::Result { id: "1".into(), result });
        }
        entries
    }

    fn play(step: &Step, state: &mut TranscriptState) {
        let edit = Action::Edit { paths: vec!["cart.py".into()], added: Default::default() };
        let entries = match step {
            Person(text) => {
                vec![Entry::Prompt { text: Redacted::new(text), speaker: Speaker::Person }]
            }
            Agent(text) => vec![Entry::Say { text: Redacted::new(text), more_follows: false }],
            Edit => call(edit, Some(done())),
            RefusedEdit => call(edit, Some(CallResult::Refused { words: None })),
            FailedCheck => call(
                Action::Run { command: Redacted::new("pytest") },
                Some(CallResult::Failed {
                    error: Redacted::default(),
                    error_lines: None,
                    denied: false,
                }),
            ),
            OpenTask => call(Action::AddTask { subject: Redacted::new("Round it") }, Some(done())),
            Plan => call(Action::ProposePlan, None),
            Question => {
                call(Action::Ask { question: Redacted::new("Which rate?"), in_full: None }, None)
            }
            Interrupt => vec![Entry::Interrupt],
            ApiError => vec![Entry::Failure(Redacted::new("API Error: 500"))],
            BackgroundAgent => {
                state.turn.awaits_agent = true;
                Vec::new()
            }
        };
        for entry in &entries {
            state.apply(entry, 0);
        }
    }

    #[test]
    fn each_rule_decides_its_example() {
        for rule in RULES {
            let mut state = TranscriptState::default();
            play(&Person("Add tax to the cart total"), &mut state);
            for step in rule.example {
                play(step, &mut state);
            }
            assert_eq!(first_that_fits(&Evidence::new(&state)).unwrap().reason, rule.reason);
        }
    }
}
