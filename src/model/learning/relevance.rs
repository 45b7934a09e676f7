//! Whether a learning bears on a prompt, a file or a command, and how much.

use super::likeness::Stance;
use super::{Kind, Learning};
use crate::model::session::shell::CommandLine;
use crate::text::phrases::is_among;
use crate::text::shell::SimpleCommand;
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

/// None if it does not bear on the prompt. Longer texts share more words by chance, so they must
/// share more.
pub fn to_prompt(learning: &Learning, prompt: &[&str]) -> Option<f64> {
    let terms = learning.index_terms();
    let shared: Vec<&String> =
        terms.iter().filter(|term| prompt.contains(&term.as_str())).collect();
    let score: f64 = shared.iter().map(|term| weight(term)).sum();
    let coverage =
        score / terms.iter().map(|term| weight(term)).sum::<f64>().max(COMMONPLACE_WEIGHT);
    let needed = (((terms.len() * prompt.len()) as f64).sqrt() / 8.0).clamp(1.0, MAX_NEEDED);
    if score >= needed || (shared.len() >= 2 && coverage >= NEAR_WHOLE) {
        return Some((score + coverage) * standing(learning));
    }
    None
}

/// How far ratings and repetition have shown a learning to be right: 1 for a new one.
pub fn standing(learning: &Learning) -> f64 {
    1.2_f64.powi(learning.rating.clamp(-6, 6))
        * (1.0 + 0.1 * f64::from(learning.times_seen.max(1)).ln())
}

/// Whether it names the file, or a folder that holds it. `file` is relative to the project.
pub fn is_tied_to_file(learning: &Learning, file: &str) -> bool {
    let mut words = learning.content.split(|c: char| c.is_whitespace() || "`\"'(),;".contains(c));
    let paths = &learning.prerequisites.paths;
    words.any(|word| covers(word, file))
        || paths.iter().any(|path| covers(path, file) || covers(&format!("{path}/"), file))
}

fn covers(named: &str, file: &str) -> bool {
    let named =
        named.trim_start_matches(['@']).trim_start_matches("./").trim_end_matches(['.', ':']);
    let folder = named.trim_end_matches(['/', '*']);
    let is_path = named.contains(['/', '.']) || named.ends_with("file");
    if !is_path || folder.is_empty() {
        return false;
    }
    format!("/{file}").ends_with(&format!("/{named}")) || file.starts_with(&format!("{folder}/"))
}

/// Whether it mends this command, or speaks against its program or its git verb.
pub fn is_tied_to_command(learning: &Learning, line: &str) -> bool {
    let commands = CommandLine::parse(line).commands;
    if learning.kind != Kind::ErrorFix {
        let stance = Stance::of(&learning.content);
        return commands.iter().any(|command| opposes(&stance, command));
    }
    let spans: Vec<&str> = learning.content.split('`').skip(1).step_by(2).collect();
    let failed = match spans[..] {
        [failed, .., worked] if is_already_fixed(line, failed, worked) => return false,
        [failed, .., _] => failed,
        _ => &*learning.content,
    };
    let failed = spaced(&failed.replace(['`', ',', ':', ';'], " "));
    commands.iter().any(|command| failed.contains(&spaced(&with_subcommand(command))))
}

fn opposes(stance: &Stance, command: &SimpleCommand) -> bool {
    let words = &command.words;
    let named = Terms::of(&words[..words.len().min(3)].join(" "));
    let program = Terms::of(command.program());
    if stance.opposes_first(program.iter().last().unwrap_or_default(), &named.distinct()) {
        return true;
    }
    match &words[..] {
        [git, verb, ..] if git == "git" => {
            stance.forbids(Terms::of(verb).as_str().trim(), &Terms::of(&words.join(" ")).distinct())
        }
        _ => false,
    }
}

fn is_already_fixed(line: &str, failed: &str, worked: &str) -> bool {
    let line = spaced(line);
    let worked = spaced(worked);
    line == worked || (line.contains(&worked) && !spaced(failed).contains(&worked))
}

/// With one space around each word, so that `contains` matches whole words.
fn spaced(text: &str) -> String {
    format!(" {} ", text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// A program with its subcommand, if it has one.
fn with_subcommand(command: &SimpleCommand) -> String {
    let depth = match command.arguments() {
        [first, ..] if first == "run" => 2,
        _ => 1,
    };
    let mut head = command.words[0].to_string();
    for word in command.arguments().iter().take(depth) {
        if word.is_empty() || !word.chars().all(|c| c.is_ascii_lowercase()) {
            break;
        }
        head.push(' ');
        head.push_str(word);
    }
    head
}
