//! The rules. Each says which sentences it finds, and which of those are meant to last.

use super::sentence::Sentence;
use super::{Finding, alone, forms};
use crate::model::learning::Kind;

#[cfg_attr(not(test), allow(dead_code))]
struct Rule {
    kind: Kind,
    fits: fn(&Sentence) -> bool,
    /// Whether a sentence that fits is a standing rule.
    lasts: fn(&Sentence) -> bool,
    /// Examples of what it puts to use, and of what it only suggests.
    in_use: &'static [&'static str],
    suggested: &'static [&'static str],
}

const RULES: &[Rule] = &[
    Rule {
        kind: Kind::Correction,
        fits: forms::is_choice,
        lasts: |sentence| sentence.is_general() || forms::is_bare_choice(sentence),
        in_use: &["Use pnpm, not npm", "No, use uv", "Use a logger instead of print everywhere"],
        suggested: &["Use blue instead of green for the save button", "Tabs, not spaces."],
    },
    Rule {
        kind: Kind::Correction,
        fits: forms::is_ban,
        lasts: |sentence| sentence.is_general() || forms::bans_a_practice(sentence),
        in_use: &[
            "Please don't use default exports",
            "Don't add emoji in this repo",
            "Stop adding emoji to commit messages",
        ],
        suggested: &["Don't use the cache for the totals", "Stop adding borders"],
    },
    Rule {
        kind: Kind::Preference,
        fits: |sentence| sentence.words.has(forms::LIKINGS),
        lasts: forms::likes_a_kind_of_thing,
        in_use: &["I prefer early returns"],
        suggested: &["I'd rather have the logo on the left"],
    },
    Rule {
        kind: Kind::Convention,
        fits: forms::is_absolute,
        lasts: forms::is_absolute_order,
        in_use: &[
            "Never push to main here.",
            "In this repo always use dbmate",
            "When you touch the schema, always add a migration",
        ],
        suggested: &[
            "Tests should never use the network",
            "The dialog must always close on escape",
            "Always show the sidebar",
            "Always run those first on staging",
        ],
    },
    Rule {
        kind: Kind::Convention,
        fits: forms::looks_ahead,
        lasts: forms::orders_for_the_future,
        in_use: &[
            "From now on, when you add a route, document it",
            "Whenever you change the schema, regenerate the types",
        ],
        suggested: &["Sort those imports too, and in future as well"],
    },
    Rule {
        kind: Kind::Convention,
        fits: forms::is_reminder,
        lasts: |sentence| sentence.words.opens_with("remember to"),
        in_use: &["Remember to lint before every commit"],
        suggested: &["Remember that I restarted the server", "Keep in mind that staging is shared"],
    },
    Rule {
        kind: Kind::Convention,
        fits: forms::is_habit,
        lasts: |sentence| sentence.says_that_it_lasts() || forms::is_a_way_of_working(sentence),
        in_use: &["We use tabs here", "For releases we use tags"],
        suggested: &["We store the token in the header", "We don't handle empty carts"],
    },
    Rule {
        kind: Kind::Convention,
        fits: forms::describes_the_project,
        lasts: forms::states_a_house_rule,
        in_use: &["This repo uses conventional commits", "In this project, prices are in cents"],
        suggested: &["In this project the build is slow", "This project seems broken"],
    },
    Rule {
        kind: Kind::Convention,
        fits: forms::names_a_place,
        lasts: |sentence| sentence.words.has(forms::HOMES),
        in_use: &["The fixtures live in ../testdata"],
        suggested: &["The backend is in ../core"],
    },
    Rule {
        kind: Kind::Decision,
        fits: forms::tells_of_a_change,
        lasts: |_| false,
        in_use: &[],
        suggested: &["We renamed the package to shop", "We moved the meeting to Friday."],
    },
];

pub fn judge(sentence: &Sentence) -> Option<Finding> {
    let rule = deciding_rule(sentence)?;
    Some(Finding {
        kind: rule.kind,
        content: sentence.text.to_owned(),
        in_use: (rule.lasts)(sentence) && alone::can_stand(sentence),
    })
}

/// The first rule by which it lasts, or else the first that it fits.
fn deciding_rule(sentence: &Sentence) -> Option<&'static Rule> {
    if sentence.is_doubtful() {
        return None;
    }
    let fitting: Vec<&Rule> = RULES.iter().filter(|rule| (rule.fits)(sentence)).collect();
    fitting.iter().find(|rule| (rule.lasts)(sentence)).or(fitting.first()).copied()
}

#[cfg(test)]
mod tests {
    use super::super::sentence::Setting;
    use super::super::{find, would_be_in_use};
    use super::*;

    #[test]
    fn each_rule_decides_its_examples() {
        let setting = Setting { objects: false, within_a_task: false };
        for rule in RULES {
            for example in rule.in_use.iter().chain(rule.suggested) {
                let decided_by = deciding_rule(&Sentence::new(example, setting));
                assert_eq!(
                    decided_by.map(|rule| rule.suggested),
                    Some(rule.suggested),
                    "{example}"
                );
                let [found] = &find(example, false)[..] else { panic!("{example}") };
                assert_eq!(found.in_use, rule.in_use.contains(example), "{example}");
                assert_eq!(would_be_in_use(found.kind, &found.content), found.in_use, "{example}");
            }
        }
    }
}
