//! Reads the value after a name, and decides whether it is a secret.

use std::ops::Range;

use super::names::Kind;
use super::references;
use super::scan::{ahead, is_among, is_word_char, leading, range_in};
use super::shape::{self, Shape};

/// How a value is given. The further down, the more it must look like a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Syntax {
    /// `NAME=value`, a flag, or a part of a URL: no quotes are needed there.
    Setting,
    /// `name: value` or `name = value`, where a bare word may be a variable.
    Assignment,
    /// "The password is …"
    Sentence,
    /// Only near the name.
    Nearby,
}

pub struct Value<'a> {
    text: &'a str,
    pub content: &'a str,
    pub quoted: bool,
}

const SCHEMES: &[&str] = &["bearer", "basic", "token", "apikey", "api-key", "bot", "ssws", "ntlm"];

impl<'a> Value<'a> {
    /// The value with which `rest`, a slice of `text`, starts.
    pub fn read(text: &'a str, rest: &str) -> Option<Self> {
        let near = ahead(text, range_in(text, rest).start);
        let value = match quoted(near) {
            Some(content) => Self { text, content, quoted: true },
            None => {
                let content = bare(near.trim_start_matches(['"', '\'', '`']));
                Self { text, content, quoted: false }
            }
        };
        let is_between_strings = value.content.starts_with([' ', ',', ')', ';', '\t'])
            && !references::has_mark(value.content)
            || near.trim_start_matches('\\').starts_with(['"', '\'', '`']) && value.is_joined_on();
        if value.content.is_empty() || is_between_strings { None } else { Some(value) }
    }

    /// Whether the quote before it ends a string, to which code adds: `"Bearer "+token`.
    fn is_joined_on(&self) -> bool {
        const JOINS: [char; 5] = ['+', '.', '&', '|', '%'];
        let code = self.content.trim_start_matches(JOINS);
        let name = leading(code.trim_start_matches([' ', '$', '(']), is_word_char);
        let goes_on = code.ends_with(JOINS) || code.ends_with(['(', '[', ',', ' ', ':', '=', '{']);
        code.len() < self.content.len()
            && (!self.quoted || goes_on)
            && (name.starts_with(|c: char| c.is_alphabetic() || c == '_') || code.is_empty())
            && !code.contains(['#', '^', '@', '!'])
            && !references::has_mark(code)
            && shape::is_spelled(name)
    }

    /// A slice of `text` whose ends the caller has found.
    pub fn exactly(text: &'a str, content: &'a str) -> Option<Self> {
        if content.is_empty() { None } else { Some(Self { text, content, quoted: true }) }
    }

    /// What follows `Bearer`, `Basic` or the like, if the value starts with that.
    pub fn after_scheme(&self) -> Option<Self> {
        let near = ahead(self.text, range_in(self.text, self.content).start);
        let scheme = leading(near, is_word_char);
        let rest = near[scheme.len()..].strip_prefix(' ')?;
        if is_among(scheme, SCHEMES) { Self::read(self.text, rest) } else { None }
    }

    /// Whether it is itself `name=…`, and so not the value of the word before it.
    pub fn is_setting(&self) -> bool {
        !self.quoted
            && starts_setting(self.content)
            && !self.content.ends_with("==")
            && leading(self.content, |c| c != '=').len() < 32
    }

    pub fn following(&self) -> &'a str {
        ahead(self.text, range_in(self.text, self.content).end)
    }

    pub fn secret(&self, kind: Kind, syntax: Syntax) -> Option<Range<usize>> {
        if !self.is_secret(kind, syntax) {
            return None;
        }
        let mut range = range_in(self.text, self.content);
        // Only the start of a long value has been read.
        if self.content.len() > 200 {
            range.end +=
                leading(&self.text[range.end..], |c| is_word_char(c) || "+/=.%".contains(c)).len();
        }
        Some(range)
    }

    fn is_secret(&self, kind: Kind, syntax: Syntax) -> bool {
        let mut value = self.content;
        if !self.quoted && syntax > Syntax::Setting && !value.contains(char::is_numeric) {
            value = value.trim_end_matches(['!', '?']);
        }
        if value.len() < 4 || syntax >= Syntax::Sentence && is_named_in_talk(value, kind, syntax) {
            return false;
        }
        if kind == Kind::Pin {
            let is_number = value.len() <= 8 && value.chars().all(|c| c.is_ascii_digit());
            return is_number && syntax < Syntax::Nearby;
        }
        let is_literal = self.quoted && syntax <= Syntax::Assignment;
        let is_password = kind == Kind::Password;
        match shape::of(value, is_literal) {
            Shape::Harmless => false,
            Shape::Random if kind == Kind::Key => is_key(value),
            Shape::Random => true,
            _ if kind == Kind::Key => false,
            Shape::Number if is_password => syntax < Syntax::Nearby,
            Shape::Number => syntax <= Syntax::Assignment && value.len() >= 12,
            Shape::Mixed if !is_literal && syntax != Syntax::Setting && is_variable(value) => false,
            Shape::Mixed => match syntax {
                Syntax::Setting | Syntax::Assignment => is_password || value.len() >= 6,
                Syntax::Sentence => value.len() >= if is_password { 5 } else { 8 },
                Syntax::Nearby => is_password && value.len() >= 6 && is_chosen(value),
            },
            Shape::Words => self.are_secret_words(value, kind, syntax),
        }
    }

    fn are_secret_words(&self, value: &str, kind: Kind, syntax: Syntax) -> bool {
        let parts = shape::parts(value).len();
        let is_constant = value.contains('_') && !value.contains(char::is_lowercase);
        if is_constant || syntax == Syntax::Nearby || kind != Kind::Password && value.len() < 6 {
            return false;
        }
        if shape::mentions_name(value) {
            let lower = value.to_ascii_lowercase();
            let is_boast =
                ["super", "very", "topsecret", "mysecret"].iter().any(|word| lower.contains(word));
            return (self.quoted || syntax == Syntax::Setting)
                && (is_boast || parts >= 4 && value.contains('-'));
        }
        if syntax == Syntax::Setting {
            return true;
        }
        if syntax == Syntax::Sentence && parts == 1 && is_adjective(value) {
            return false;
        }
        if self.quoted {
            return kind == Kind::Password || kind == Kind::Secret && syntax == Syntax::Assignment;
        }
        if kind != Kind::Password {
            return false;
        }
        let is_passphrase = parts >= 3 && value.contains('-');
        let rest = self.following().trim_start_matches([' ', '.']);
        let is_last = rest.is_empty() || rest.starts_with(['\n', '#']);
        is_passphrase || is_last && parts == 1 && value.len() >= 7 && !is_adjective(value)
    }
}

/// Generated, and neither an id nor a name with a hash in it.
fn is_key(value: &str) -> bool {
    let value = value.strip_prefix("base64:").unwrap_or(value);
    let first = leading(value, |c| c.is_ascii_lowercase());
    let is_labelled = first.len() >= 3 && value[first.len()..].starts_with(['-', ':', '/']);
    !is_labelled && !shape::is_uuid(value) && !shape::is_reference(value)
}

fn is_named_in_talk(value: &str, kind: Kind, syntax: Syntax) -> bool {
    let is_number = value.chars().all(|c| c.is_ascii_digit());
    let is_stated =
        syntax == Syntax::Sentence && (is_number || value.len() == 40 || kind == Kind::Password);
    !is_stated && (shape::is_reference(value) || syntax == Syntax::Nearby && shape::is_uuid(value))
}

/// Such as `oauth2_token` or `newPassword1`.
fn is_variable(value: &str) -> bool {
    value.chars().all(is_word_char)
        && value.matches(|c: char| c.is_ascii_digit()).count() <= 2
        && (value.starts_with(char::is_lowercase) || !value.contains(char::is_lowercase))
        && shape::parts(value).len() >= 2
        && shape::mentions_name(value)
}

/// Whether it looks like a password with no help from what stands before it.
fn is_chosen(value: &str) -> bool {
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let is_slug = value.contains(['-', '_', '/', ':', '.']) && !value.contains(char::is_uppercase);
    has_digit && (value.contains(shape::is_symbol) || !is_slug)
}

/// Such as "hashed" or "configurable", which say something about a password.
fn is_adjective(word: &str) -> bool {
    const ENDINGS: &[&str] = &[
        "ed", "ing", "ly", "ble", "al", "ive", "ent", "ant", "ory", "ary", "less", "ous", "ic",
        "ect", "ate", "ten", "ion", "where", "ough", "lich", "ire", "ido", "ida", "rio", "ria",
    ];
    ENDINGS.iter().any(|ending| word.ends_with(ending))
}

/// What stands between the quotes with which `text` starts, if they close on the same line.
fn quoted(text: &str) -> Option<&str> {
    const QUOTES: &[(&str, &str)] = &[
        ("\"\"\"", "\"\"\""),
        ("\"", "\""),
        ("'", "'"),
        ("`", "`"),
        ("\\\"", "\\\""),
        ("**", "**"),
        ("“", "”"),
        ("„", "“"),
        ("‘", "’"),
        ("«", "»"),
        ("「", "」"),
        ("<![CDATA[", "]]>"),
    ];
    // A string's prefix in Python, C# or SQL.
    let text = match text.as_bytes() {
        [b'b' | b'r' | b'f' | b'u' | b'N' | b'@', b'"' | b'\'', ..] => &text[1..],
        _ => text,
    };
    let (opening, closing) = QUOTES.iter().find(|(opening, _)| text.starts_with(opening))?;
    let line = leading(&text[opening.len()..], |c| c != '\n');
    let (end, _) = line.match_indices(closing).find(|(at, _)| !line[..*at].ends_with('\\'))?;
    Some(&line[..end])
}

/// A value without quotes, up to a space or the next setting.
fn bare(text: &str) -> &str {
    let mut end = text.len();
    for (at, c) in text.char_indices() {
        let rest = &text[at + c.len_utf8()..];
        let ends_here = match c {
            '"' | '\'' | '`' => true,
            '&' | ';' | ',' => starts_setting(rest) || c == '&' && rest.starts_with('&'),
            '<' => rest.starts_with('/'),
            '\\' => rest.starts_with(['"', 'n', 'r']),
            '…' | '•' => false,
            _ => c.is_whitespace() || c.len_utf8() > 2 || !c.is_ascii() && !c.is_alphabetic(),
        };
        if ends_here {
            end = at;
            break;
        }
    }
    let mut value = &text[..end];
    while let Some(shorter) = value.strip_suffix(['.', ',', ';', ':', ')', ']', '}']) {
        let closes_own = value.ends_with([')', ']', '}']) && shorter.contains(['(', '[', '{']);
        if closes_own || value.ends_with("...") {
            break;
        }
        value = shorter;
    }
    value
}

/// Such as `port=` or `User Id=`.
fn starts_setting(text: &str) -> bool {
    let name = leading(text, |c| c.is_ascii_alphabetic() || matches!(c, '_' | '-' | ' '));
    !name.is_empty() && text[name.len()..].starts_with('=')
}
