//! Whether a learning bears on a prompt, a file or a command, and how much.

use super::likeness::Stance;
use super::{Kind, Learning};
use crate::model::session::shell;
use crate::text::phrases::is_among;
use crate::text::terms::{Terms, is_commonplace};

/// What a word counts for that most programming talk has. Any other counts for 1.
const COMMONPLACE_WEIGHT: f64 = 0.25;
/// Stems of words with so many senses that it takes two to show a shared subject.
const AMBIGUOUS: &str = "main|edit|hand|store|request|port|listen|subject|page|user|data|type|field|form|case|order|messag|open|close|\
    base|key|point|state|place|part|number|level|side|end|top|long|big|full|real|local|singl|doubl|default|app|system|sourc|src|\
    generat|pass|return|send|load|save|leav|turn|live|follow|includ|clean|plain|earli|late|step|note|word|text|item|size|space";
const AMBIGUOUS_WEIGHT: f64 = 0.5;
const MAX_NEEDED: f64 = 3.0;
/// A prompt that has this share of a learning's words is about it, however plain they are.
const NEAR_WHOLE: f64 = 0.6;

fn weight(term: &str) -> f64 {
    match term {
        _ if is_commonplace(term) => COMMONPLACE_WEIGHT,
        _ if is_among(term, AMBIGUOUS) => AMBIGUOUS_WEIGHT,
        _ => 1.0,
    }
}

/// None if it does not bear on the prompt. Longer texts share more words by chance, so they must share more.
pub fn to_prompt(learning: &Learning, prompt: &[&str]) -> Option<f64> {
    let terms = learning.index_terms();
    let shared: Vec<&String> =
        terms.iter().filter(|term| prompt.contains(&term.as_str())).collect();
    let score: f64 = shared.iter().map(|term| weight(term)).sum();
    let coverage =
        score / terms.iter().map(|term| weight(term)).sum::<f64>().max(COMMONPLACE_WEIGHT);
    let needed = (((terms.len() * prompt.len()) as f64).sqrt() / 8.0).clamp(1.0, MAX_NEEDED);
    (score >= needed || (shared.len() >= 2 && coverage >= NEAR_WHOLE))
        .then(|| (score + coverage) * standing(learning))
}

/// How far ratings and repetition have shown a learning to be right: 1 for a new one.
pub fn standing(learning: &Learning) -> f64 {
    1.2_f64.powi(learning.rating.clamp(-6, 6))
        * (1.0 + 0.1 * f64::from(learning.times_seen.max(1)).ln())
}

/// Whether it names the file, or a folder that holds it. `file` is relative to the project.
pub fn is_tied_to_file(learning: &Learning, file: &str) -> bool {
    let covers = |named: &str| {
        let named =
            named.trim_start_matches(['@']).trim_start_matches("./").trim_end_matches(['.', ':']);
        let folder = named.trim_end_matches(['/', '*']);
        let is_path = named.contains(['/', '.']) || named.ends_with("file");
        is_path
            && !folder.is_empty()
            && (format!("/{file}").ends_with(&format!("/{named}"))
                || file.starts_with(&format!("{folder}/")))
    };
    let is_separator = |c: char| c.is_whitespace() || "`\"'(),;".contains(c);
    learning.content.split(is_separator).any(covers)
        || learning
            .prerequisites
            .paths
            .iter()
            .any(|path| covers(path) || covers(&format!("{path}/")))
}

/// Whether it mends this command, or speaks against its program or its git verb.
pub fn is_tied_to_command(learning: &Learning, line: &str) -> bool {
    let commands = shell::commands(line);
    if learning.kind != Kind::ErrorFix {
        let stance = Stance::of(&learning.content);
        let is_opposed = |words: &Vec<&str>| {
            let named = Terms::of(&words[..words.len().min(3)].join(" "));
            let program = Terms::of(shell::program(words));
            let is_git_verb = || {
                let verb = Terms::of(words.get(1).unwrap_or(&""));
                words[0] == "git"
                    && stance.forbids(verb.as_str().trim(), &Terms::of(&words.join(" ")).distinct())
            };
            stance.opposes_first(program.iter().last().unwrap_or_default(), &named.distinct())
                || is_git_verb()
        };
        return commands.iter().any(is_opposed);
    }
    let spans: Vec<&str> = learning.content.split('`').skip(1).step_by(2).collect();
    let spaced =
        |text: &str| format!(" {} ", text.split_whitespace().collect::<Vec<_>>().join(" "));
    let (failed, worked) = match spans[..] {
        [failed, .., worked] => (failed, Some(worked)),
        _ => (&*learning.content, None),
    };
    let is_mended = worked.is_some_and(|worked| {
        spaced(line).contains(&spaced(worked)) && !spaced(failed).contains(&spaced(worked))
            || spaced(line) == spaced(worked)
    });
    let failed = spaced(&failed.replace(['`', ',', ':', ';'], " "));
    !is_mended && commands.iter().any(|words| failed.contains(&spaced(&head(words))))
}

/// A program with its subcommand, if it has one.
fn head(words: &[&str]) -> String {
    let is_subcommand =
        |word: &&&str| word.chars().all(|c| c.is_ascii_lowercase()) && !word.is_empty();
    let depth = if words.get(1) == Some(&"run") { 2 } else { 1 };
    words[..1]
        .iter()
        .chain(words[1..].iter().take(depth).take_while(is_subcommand))
        .copied()
        .collect::<Vec<_>>()
        .join(" ")
}
