//! Whether a learning bears on a prompt, a file or a command, and how much.

use super::Learning;
use crate::text;
use crate::text::phrases::is_among;
use crate::text::terms::{Terms, is_commonplace};

/// Stems of words that come up in work on any subject, or that have many senses. It takes two of
/// them to show a shared subject.
const EVERYDAY: &str = "\
    accept|access|action|allow|answer|app|appli|applic|approach|argument|array|ask|automat|base|\
    behavior|behaviour|best|better|big|block|bodi|break|build|button|case|caus|class|clean|clear|\
    click|client|close|come|command|comment|common|complet|compon|config|configur|constant|contain|\
    content|context|convert|copi|correct|count|current|custom|data|default|defin|describ|detail|\
    differ|directori|doc|document|doubl|draw|drop|earli|easi|edit|element|empti|enabl|end|enough|\
    entri|even|event|exampl|exist|expect|fast|field|folder|follow|form|format|full|generat|hand|\
    handler|happen|hard|head|header|helper|high|hold|idea|import|includ|index|inform|inlin|input|\
    insid|instanc|item|key|kind|known|label|languag|larg|late|later|least|leav|left|less|level|\
    librari|link|listen|live|load|local|logic|long|loop|low|main|mani|manual|match|mean|memori|\
    mention|messag|method|minut|miss|mode|model|modul|much|natur|nest|note|number|object|onc|open|\
    option|order|output|packag|page|paramet|pars|part|pass|path|pattern|peopl|person|pick|place|\
    plain|plan|point|port|possibl|print|process|proper|provid|pull|question|quick|real|reason|\
    refactor|refer|renam|replac|report|request|requir|respons|result|return|review|rule|save|scope|\
    screen|script|second|section|select|send|separ|server|servic|share|side|sinc|singl|size|skip|\
    slow|sort|sourc|space|specif|split|src|standard|state|statement|status|step|store|straight|\
    string|structur|style|subject|switch|system|tabl|ten|text|three|through|tool|top|touch|turn|\
    type|under|unless|until|user|util|variabl|verifi|version|view|wait|warn|whole|word|\
    archivo|arquivo|codigo|datei|fichier|projekt|proyecto|код|кода|проект|проекте|тест|тесты|фаил|\
    фаила|фаилы|代码|文件|项目|修改|添加|测试|코드|파일";
const EVERYDAY_WEIGHT: f64 = 0.5;
const FRAGMENT_WEIGHT: f64 = 0.35;
/// Words that most talk about code has count for little, however many there are.
const COMMONPLACE_WEIGHT: f64 = 0.2;
const MAX_FROM_COMMONPLACE: f64 = 0.4;
/// Two words count for this much more if they stand side by side in both texts.
const PHRASE_WEIGHT: f64 = 0.3;
const MAX_NEEDED: f64 = 3.0;
/// A prompt that has this share of a learning's words is about it, however plain they are.
const NEAR_WHOLE: f64 = 0.6;

/// An uncommon word counts for 1, which is enough in a short prompt.
fn weight(term: &str) -> f64 {
    if is_commonplace(term) {
        COMMONPLACE_WEIGHT
    } else if is_fragment(term) {
        FRAGMENT_WEIGHT
    } else if is_among(term, EVERYDAY) {
        EVERYDAY_WEIGHT
    } else {
        1.0
    }
}

/// A small number, or a pair of katakana, which is only a syllable or two of a word.
fn is_fragment(term: &str) -> bool {
    term.parse::<u8>().is_ok() || term.starts_with(|c| ('\u{30a0}'..='\u{30ff}').contains(&c))
}

/// None if it does not bear on the prompt: that takes two shared words, or one uncommon word.
/// Longer texts share more words by chance, so they must share more.
pub fn to_prompt(learning: &Learning, prompt: &Terms) -> Option<f64> {
    let (terms, asked) = (learning.index_terms(), prompt.distinct());
    let shared: Vec<&str> =
        terms.iter().map(String::as_str).filter(|term| asked.contains(term)).collect();
    let mut score = total_weight(&shared);
    if shares_a_phrase(&terms, prompt) {
        score += PHRASE_WEIGHT;
    }
    let coverage = shared.len() as f64 / terms.len().max(1) as f64;
    let needed = (((terms.len() * asked.len()) as f64).sqrt() / 9.0).clamp(1.0, MAX_NEEDED);
    let overlaps = score >= needed || (shared.len() >= 2 && coverage >= NEAR_WHOLE);
    overlaps.then(|| (score + coverage) * standing(learning))
}

fn total_weight(terms: &[&str]) -> f64 {
    let (mut commonplace, mut others) = (0.0, 0.0);
    for term in terms {
        if is_commonplace(term) {
            commonplace += weight(term);
        } else {
            others += weight(term);
        }
    }
    others + f64::min(commonplace, MAX_FROM_COMMONPLACE)
}

fn shares_a_phrase(terms: &[String], prompt: &Terms) -> bool {
    let asked: Vec<&str> = prompt.iter().collect();
    // In a script without spaces, terms overlap, and so always stand side by side.
    let mut phrases = terms.windows(2).filter(|pair| !pair[0].starts_with(text::is_unspaced));
    phrases.any(|pair| asked.windows(2).any(|theirs| pair == theirs))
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
