//! What a value looks like: a stand-in, code, words, a chosen password or a generated key.

use super::scan::{is_among, leading};
use super::{names, references};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A placeholder, a variable, an expression, a path, a keyword or a message.
    Harmless,
    /// Letters alone, in one word or several.
    Words,
    Number,
    /// Letters with digits or symbols, as people choose them.
    Mixed,
    /// Long, and with few words in it.
    Random,
}

#[rustfmt::skip]
const PLACEHOLDERS: &[&str] = &[
    "your", "here", "example", "placeholder", "changeme", "change", "replace", "replaceme",
    "insert", "redacted", "masked", "hidden", "filtered", "removed", "dummy", "sample", "todo",
    "tbd", "fake",
];

/// Types, literals and states, which stand where a value would.
#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "true", "false", "null", "none", "undefined", "empty", "blank", "unset", "unknown", "default",
    "string", "text", "bytes", "number", "integer", "boolean", "object", "varchar", "array",
    "value", "required", "optional", "enabled", "disabled", "include", "omit", "origin",
    "inherit", "auto", "always", "never", "read", "write", "basic", "bearer", "prompt", "input",
    "stdin", "field", "invalid", "valid", "incorrect", "wrong", "missing", "expired", "error",
    "unchanged", "mandatory", "plaintext", "cleartext", "insecure", "obsolete", "mismatch", "env",
    "await", "async", "function", "keychain", "keyring", "vault",
];

/// Names of algorithms and encodings, which have digits as passwords do.
#[rustfmt::skip]
const TECHNICAL: &[&str] = &[
    "sha", "md", "aes", "rsa", "hs", "rs", "es", "ed", "x", "utf", "base", "argon", "pbkdf",
    "oauth", "pkcs", "uint", "int", "bcrypt", "scrypt", "scram", "hmac", "ipv", "http", "tls",
    "uuid", "auth", "iso", "rfc", "ec", "fido", "v",
];

const UNITS: &[&str] = &["s", "ms", "min", "h", "d", "k", "kb", "mb", "bit", "bits", "bytes"];

/// With one of these, several words are a message and not a passphrase.
#[rustfmt::skip]
const FILLERS: &[&str] = &[
    "the", "a", "an", "is", "are", "be", "must", "not", "no", "to", "of", "or", "and", "for",
    "in", "from", "too", "at", "with", "please", "enter", "see",
];

pub fn of(value: &str, quoted: bool) -> Shape {
    if is_stand_in(value) || value.contains("://") || (!quoted && is_code(value)) {
        return Shape::Harmless;
    }
    // Its mark opens no variable, so it was generated.
    if references::has_mark(value) {
        return if is_random(value) { Shape::Random } else { Shape::Mixed };
    }
    if is_location(value) {
        return Shape::Harmless;
    }
    // An Ethereum address, which is public.
    if value.len() == 42 && value.starts_with("0x") {
        return Shape::Harmless;
    }
    if value.contains(' ') {
        return of_phrase(value);
    }
    if is_random(value) {
        return Shape::Random;
    }
    if is_placeholder(value) || is_technical(value) {
        return Shape::Harmless;
    }
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    if !value.contains(char::is_alphabetic) {
        let is_number = value.chars().all(|c| c.is_ascii_digit());
        return if is_number { Shape::Number } else { Shape::Harmless };
    }
    if has_digit || value.contains(is_symbol) {
        return Shape::Mixed;
    }
    if !value.is_ascii() || parts(value).iter().any(|part| is_among(part, KEYWORDS)) {
        return Shape::Harmless;
    }
    Shape::Words
}

fn of_phrase(value: &str) -> Shape {
    let is_message = value.split([' ', '.', ',', ':']).any(|word| {
        [FILLERS, PLACEHOLDERS, KEYWORDS].iter().any(|list| is_among(word, list))
            || names::is_name(word)
    });
    let is_label =
        value.starts_with(char::is_uppercase) && !value.contains(|c: char| c.is_ascii_digit());
    if is_message || is_label || !value.is_ascii() || value.contains(['(', '{', '=', '$']) {
        Shape::Harmless
    } else {
        Shape::Words
    }
}

pub fn is_symbol(c: char) -> bool {
    c.is_ascii_punctuation() && !matches!(c, '_' | '-' | '.' | '/' | ':' | ',' | '\'')
}

/// Runs of letters, split where `camelCase` starts a word.
pub fn parts(value: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for mut run in value.split(|c: char| !c.is_alphabetic()) {
        while !run.is_empty() {
            let capitals = leading(run, char::is_uppercase).len();
            let length = capitals + leading(&run[capitals..], |c| !c.is_uppercase()).len();
            parts.push(&run[..length]);
            run = &run[length..];
        }
    }
    parts
}

/// Whether it could be read aloud.
pub fn is_word(part: &str) -> bool {
    const VOWELS: [char; 12] = ['a', 'e', 'i', 'o', 'u', 'y', 'A', 'E', 'I', 'O', 'U', 'Y'];
    let has_one_case =
        !part.contains(char::is_lowercase) || !part.chars().skip(1).any(char::is_uppercase);
    let letters_per_vowel = if part.contains(char::is_lowercase) { 6 } else { 4 };
    !part.is_ascii()
        || part.len() >= 3
            && has_one_case
            && part.matches(VOWELS).count() * letters_per_vowel >= part.len()
            && part.split(VOWELS).all(|consonants| consonants.len() < 5)
}

/// Whether a person could have typed it as names, such as `DB_PASS2`, `b2sum` or `getKeyV2`.
pub fn is_spelled(text: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric()).all(|run| {
        let numbers = run.split(|c: char| !c.is_ascii_digit()).filter(|n| !n.is_empty()).count();
        let has_one_case = !run.contains(char::is_uppercase) || !run.contains(char::is_lowercase);
        numbers <= 1 && (has_one_case || percent_in_words(run) >= 50)
    })
}

/// How many of a hundred letters and digits are in words.
fn percent_in_words(value: &str) -> usize {
    let in_words: usize = parts(value).into_iter().filter(|part| is_word(part)).map(str::len).sum();
    let all = value.bytes().filter(|byte| !byte.is_ascii_punctuation()).count();
    100 * in_words / all.max(1)
}

pub fn is_random(value: &str) -> bool {
    value.len() >= 16
        && value.contains(|c: char| c.is_ascii_alphabetic())
        && percent_in_words(value) < 55
        && !is_blanked(value)
}

/// Whether what follows a token's prefix is more than a name or a placeholder.
pub fn is_generated(body: &str) -> bool {
    let is_name = body.contains(['-', '_', '.']) && percent_in_words(body) >= 70;
    let is_plain = body.len() < 30 && percent_in_words(body) == 100;
    !is_name && !is_plain && !is_blanked(body) && !body.ends_with("EXAMPLE")
}

/// Such as `xxxxxxxx`, `ab****` or `abc...`.
fn is_blanked(value: &str) -> bool {
    ["xxxxx", "XXXXX", "***", "...", "…", "••"].iter().any(|blank| value.contains(blank))
        || value.trim_matches(['x', 'X', '0', '-', '_', '#', '/', 'T', 'B']).is_empty()
}

/// Such as `your-key-here`. With more digits or a symbol, someone has chosen it.
pub fn is_placeholder(value: &str) -> bool {
    !value.contains(is_symbol)
        && value.matches(char::is_numeric).count() <= 1
        && parts(value).iter().any(|part| is_among(part, PLACEHOLDERS))
}

/// A blank, or something that a shell or a template fills in.
pub fn is_stand_in(value: &str) -> bool {
    if is_blanked(value) || value.contains("[REDA") {
        return true;
    }
    if references::has_mark(value) {
        return references::is_filled_in(value);
    }
    let rest = value.get(1..).unwrap_or_default();
    match value.as_bytes()[0] {
        b'$' => is_variable(rest),
        b'<' | b'[' | b'{' | b'(' => {
            value.ends_with(['>', ']', '}', ')']) || !value.contains(char::is_numeric)
        }
        b'%' => value.ends_with(['%', 's', 'v', 'q', '}']) || rest.starts_with(['s', 'v']),
        b'^' | b'\\' => value.contains(['[', '(', '{', '$']),
        _ => false,
    }
}

/// What follows `$`: a name, unlike in `$ecr3t!` or in a password's hash.
fn is_variable(name: &str) -> bool {
    let word = leading(name, |c| c.is_ascii_alphanumeric() || c == '_');
    let rest = &name[word.len()..];
    let is_spelled = word.len() == 1
        || word.contains('_')
        || !word.contains(char::is_lowercase) && !word.starts_with(|c: char| c.is_ascii_digit())
        || !word
            .trim_end_matches(|c: char| c.is_ascii_digit())
            .contains(|c: char| c.is_ascii_digit());
    is_spelled && (rest.is_empty() || rest.starts_with(['-', '.', '[', ':', '/', '(', ' ']))
}

/// A path, a file's name or a URL.
fn is_location(value: &str) -> bool {
    #[rustfmt::skip]
    const EXTENSIONS: &[&str] = &[
        "txt", "json", "yaml", "yml", "toml", "pem", "key", "crt", "p12", "env", "md", "js",
        "jsx", "ts", "tsx", "py", "rs", "go", "rb", "php", "java", "sh", "html", "conf", "com",
        "org", "io",
    ];
    let file = value.trim_end_matches(|c: char| c.is_ascii_digit() || c == ':');
    let has_extension = [value, file]
        .iter()
        .any(|name| name.rsplit_once('.').is_some_and(|(_, end)| EXTENSIONS.contains(&end)));
    let is_path = value.starts_with('/')
        || value.contains('/') && !value.contains(is_symbol) && !value.contains(char::is_uppercase);
    has_extension
        || value.contains(":\\")
        || ["./", "../", "~/", "/^", "arn:"].iter().any(|start| value.starts_with(start))
        || is_path && !is_random(value)
}

/// A call, an index, a generic type, a field or a reference.
fn is_code(value: &str) -> bool {
    let name = value.trim_start_matches(['&', '*', '!', '@', ':', '-']);
    let head = leading(name, |c| c.is_ascii_alphanumeric() || c == '_');
    if head.is_empty() {
        return name.starts_with(['[', '(', '|', '=', '>']);
    }
    let rest = &name[head.len()..];
    if references::has_mark(rest) && !rest.starts_with('(') {
        return false;
    }
    let is_applied = is_applied(head, rest);
    let is_identifier =
        !head.contains(|c: char| c.is_ascii_digit()) || is_technical(head) || is_applied;
    if !is_identifier || head.len() >= 16 && is_random(head) && !is_applied {
        return false;
    }
    if rest.starts_with(['(', '[', '<', '{']) {
        return head.len() >= 3 || rest.ends_with([')', ']', '>']);
    }
    if ["::", "->", "?.", "!.", "!(", "!["].iter().any(|mark| rest.starts_with(mark)) {
        return true;
    }
    if let Some(fields) = rest.strip_prefix('.') {
        let is_chosen = fields.ends_with(|c: char| c.is_ascii_digit() || c == '!')
            && !fields.contains('_')
            && !mentions_name(fields);
        let is_generated = is_random(fields) && !fields.contains(['(', '[', '_']);
        return !fields.starts_with(|c: char| c.is_ascii_digit()) && !is_chosen && !is_generated;
    }
    name.len() < value.len() && !name.contains(|c: char| c.is_ascii_digit() || is_symbol(c))
}

/// Whether a name with digits is called or indexed, as in `compile_v2(tree)`, and is not the start
/// of a password such as `Winter24(x` or `hunter2.x`.
fn is_applied(name: &str, rest: &str) -> bool {
    let is_compound = name.contains('_') || parts(name).len() > 1;
    let is_call = rest.strip_prefix('(').is_some_and(|arguments| {
        !arguments.starts_with(char::is_numeric) && !arguments.ends_with(char::is_numeric)
    });
    let is_index = rest.starts_with('[') && rest.ends_with(']');
    is_spelled(name)
        && is_spelled(rest)
        && !rest.contains(['!', '#', '$', '%', '@', '^'])
        && (name.contains('_') && rest.starts_with(['(', '[', '.', ':'])
            || (is_call || is_index) && (is_compound || name.starts_with(char::is_lowercase)))
}

/// Such as `sha256`, `AES-256-GCM`, `Uint8Array`, `v1.2` or `32-byte`.
fn is_technical(value: &str) -> bool {
    if value.contains(is_symbol) {
        return false;
    }
    let letters = leading(value, |c| c.is_ascii_alphabetic());
    let rest = value[letters.len()..].trim_start_matches(['-', '_']);
    let digits = leading(rest, |c| c.is_ascii_digit() || c == '.');
    let tail = &rest[digits.len()..];
    if letters.is_empty() {
        let is_unit =
            is_among(tail, UNITS) || tail.starts_with('-') && !tail.contains(char::is_uppercase);
        return digits.len() <= 4
            && !tail.is_empty()
            && is_unit
            && !tail.contains(char::is_numeric);
    }
    is_among(letters, TECHNICAL)
        && (letters.len() > 2 || tail.is_empty() || percent_in_words(tail) == 100)
        && (!digits.is_empty() || is_technical_part(rest))
}

fn is_technical_part(rest: &str) -> bool {
    is_among(leading(rest, |c| c.is_ascii_alphabetic()), TECHNICAL)
}

/// Whether one of its words is a name for a secret, as in a variable that holds one.
pub fn mentions_name(value: &str) -> bool {
    parts(value).into_iter().any(names::is_name)
}

/// What is named in talk about a secret: a commit, a ticket, an error's code, a date or an id.
pub fn is_reference(value: &str) -> bool {
    let project = value.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_ticket = project.len() < value.len()
        && project.chars().all(|c| c.is_ascii_uppercase() || c == '-' || c == '#');
    let is_date = value.starts_with("20") && value.get(4..5) == Some("-");
    is_commit(value) || is_ticket || is_date
}

pub fn is_commit(value: &str) -> bool {
    matches!(value.len(), 7..=12 | 40) && value.chars().all(|c| matches!(c, '0'..='9' | 'a'..='f'))
}

pub fn is_uuid(value: &str) -> bool {
    value.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}
