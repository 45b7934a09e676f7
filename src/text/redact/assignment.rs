//! A name for a secret, a separator and a value: in code and in settings.

use std::ops::Range;

use super::names::{Kind, Name};
use super::scan::{Word, is_word_char, leading, range_in, strip_prefix_any_case};
use super::sentence::{in_sentence, passphrase, seed_phrase};
use super::value::{Syntax, Value};
use super::{look_alikes, shape};

/// Longer ones first.
const OPERATORS: &[&str] =
    &["===", "!==", "||=", ":=", "=>", "==", "!=", "?=", "<-", ":-", "=", ":", "：", "＝"];

/// Before a default, as in `env.SECRET || "…"`.
const FALLBACKS: &[&str] = &["||", "??", "?:", "or "];

pub fn named_value(word: &Word) -> Option<Range<usize>> {
    let name = Name::at(word)?;
    value_of(name).filter(|value| !look_alikes::is_harmless(&name, &word.text[value.clone()]))
}

fn value_of(name: Name) -> Option<Range<usize>> {
    let rest = without_number(name.word.after());
    // The end of a quoted, indexed or emphasised name.
    let closed = rest.trim_start_matches(['"', '\'', '`', '\\', ']', '*']);
    // A shell's `${PASSWORD:?…}` goes on with a message.
    let is_required = closed.starts_with(":?") && name.word.before().ends_with('{');
    if closed.starts_with("::") || closed.starts_with("://") || is_required {
        return None;
    }
    if let Some(after) = strip_operator(closed.trim_start_matches([' ', '\t', '['])) {
        return assigned(&name, after);
    }
    if let Some(value) = in_markup(&name, closed) {
        return judge(&value, name.kind, Syntax::Assignment);
    }
    if let Some(value) = in_code(&name, closed) {
        if let Some(words) = seed_phrase(name.word.text, value.content) {
            return Some(words);
        }
        let syntax = if shape::of(value.content, true) == shape::Shape::Words {
            Syntax::Nearby
        } else {
            Syntax::Assignment
        };
        return judge(&value, name.kind, syntax);
    }
    if name.word.as_str().starts_with('-') {
        return flag_value(&name);
    }
    in_sentence(&name, closed)
}

/// From the colon on, in `Unseal Key 1: …` or `password #2: …`.
fn without_number(rest: &str) -> &str {
    let Some(number) = rest.strip_prefix(" #").or(rest.strip_prefix(' ')) else { return rest };
    let digits = leading(number, |c| c.is_ascii_digit()).len();
    let after = &number[digits..];
    if matches!(digits, 1 | 2) && after.starts_with(": ") { after } else { rest }
}

fn strip_operator(text: &str) -> Option<&str> {
    let text = text.strip_prefix("] ").unwrap_or(text);
    OPERATORS.iter().find_map(|operator| text.strip_prefix(operator))
}

fn judge(value: &Value, kind: Kind, syntax: Syntax) -> Option<Range<usize>> {
    match value.after_scheme() {
        Some(credentials)
            if credentials.content.ends_with('=')
                || !credentials.content.chars().all(char::is_lowercase) =>
        {
            credentials
                .secret(Kind::Token, Syntax::Assignment)
                .or_else(|| encoded_login(&credentials))
        }
        Some(_) => None,
        None => value.secret(kind, syntax),
    }
}

/// Base64 too short to look random, with more capitals than a name has.
fn encoded_login(value: &Value) -> Option<Range<usize>> {
    let capitals = value.content.matches(char::is_uppercase).count();
    if value.content.len().is_multiple_of(4)
        && capitals >= 3
        && value.content.chars().all(char::is_alphanumeric)
    {
        return value.secret(Kind::Token, Syntax::Setting);
    }
    None
}

/// `after` is what follows the operator.
fn assigned(name: &Name, after: &str) -> Option<Range<usize>> {
    let text = name.word.text;
    let operator = &text[name.word.end..range_in(text, after).start];
    let mut rest = after.strip_prefix("** ").unwrap_or(after).trim_start_matches([' ', '\t']);
    if let Some(words) = seed_phrase(text, value_on_next_line(rest).unwrap_or(rest)) {
        return Some(words);
    }
    if operator == "=" && rest.len() < after.len() && name.is_upper_case() {
        // `PASSWORD= make test` leaves it empty.
        return Value::read(text, rest)?.secret(name.kind, Syntax::Nearby);
    }
    if let Some(line) = value_on_next_line(rest) {
        let value = Value::read(text, line)?;
        let is_alone = value
            .following()
            .trim_start_matches(['"', '\'', '`', ','])
            .lines()
            .next()
            .is_none_or(str::is_empty);
        return if is_alone { value.secret(name.kind, Syntax::Nearby) } else { None };
    }
    if operator.ends_with(':')
        && let Some(initialiser) = after_type(rest)
    {
        rest = initialiser;
    }
    if name.word.as_str().to_ascii_lowercase().ends_with("cookie")
        && let Some(all) = cookies(text, rest)
    {
        return Some(all);
    }
    let value = Value::read(text, inside_conversion(rest))?;
    if operator.ends_with(['=', '>'])
        && operator.contains([' ', '\t'])
        && !value.quoted
        && !name.is_upper_case()
        && is_statement(&value)
    {
        return None;
    }
    // Only a call's arguments have variables after a bare `=`.
    let is_argument =
        value.following().starts_with([',', ')']) || value.content.contains('_') || value.quoted;
    let is_setting = operator == "=" && (name.is_upper_case() || !is_argument);
    let syntax = if is_setting { Syntax::Setting } else { Syntax::Assignment };
    if name.kind == Kind::Key && name.is_upper_case() && is_hexadecimal_key(value.content) {
        return value.secret(Kind::Token, syntax);
    }
    // A shell runs what stands in backticks.
    if operator == "="
        && name.is_upper_case()
        && rest.starts_with('`')
        && value.content.contains(' ')
    {
        return None;
    }
    if name.word.as_str().eq_ignore_ascii_case("mnemonic") {
        return passphrase(name, rest).or_else(|| judge(&value, name.kind, syntax));
    }
    judge(&value, name.kind, syntax).or_else(|| passphrase(name, rest))
}

/// Elsewhere this would be taken for a commit or an id.
fn is_hexadecimal_key(value: &str) -> bool {
    value.len() >= 32 && value.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

/// `token = next2;` is code, where an ini file would end the line.
fn is_statement(value: &Value) -> bool {
    value.following().starts_with(';')
        && value.content.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && value.content.matches(char::is_numeric).count() <= 1
        && !shape::is_random(value.content)
}

/// All of `name=value; name=value`, if one value is long.
fn cookies(text: &str, header: &str) -> Option<Range<usize>> {
    const LONGEST: usize = 8192;
    let start = range_in(text, header.trim_start_matches(['"', '\''])).start;
    let header = &text[start..text.floor_char_boundary(start + LONGEST)];
    let header = leading(header, |c| !matches!(c, '\n' | '"' | '\'' | '`' | '\\'));
    for cookie in header.split(';') {
        let (name, content) = cookie.split_once('=')?;
        if !name.trim().contains(' ')
            && let Some(value) = Value::read(text, content)
            && value.content.len() >= 12
            && value.secret(Kind::Token, Syntax::Assignment).is_some()
        {
            return Some(range_in(text, header.trim_end()));
        }
    }
    None
}

/// After YAML's `|` or `>-`, or after nothing.
fn value_on_next_line(rest: &str) -> Option<&str> {
    Some(rest.trim_start_matches(['|', '>', '-']).strip_prefix('\n')?.trim_start())
}

/// What follows `&str = ` or `Optional[str] = `.
fn after_type(rest: &str) -> Option<&str> {
    let rest = rest.strip_prefix("&'static ").unwrap_or(rest);
    let written = leading(rest, |c| c.is_ascii_alphabetic() || "&<>[]?.".contains(c));
    rest[written.len()..].strip_prefix(" = ")
}

/// The string in `[]byte("…")` or `String::from("…")`.
fn inside_conversion(rest: &str) -> &str {
    const CONVERSIONS: &[&str] =
        &["[]byte(", "String::from(", "Some(", "SecretStr(", "Buffer.from(", "new String("];
    for conversion in CONVERSIONS {
        if let Some(inside) = rest.strip_prefix(conversion)
            && inside.starts_with(['"', '\''])
        {
            return inside;
        }
    }
    rest
}

/// `<password>…<`, or a `value` that follows the name in XML, JSON, YAML or Terraform.
fn in_markup<'a>(name: &Name<'a>, closed: &'a str) -> Option<Value<'a>> {
    let text = name.word.text;
    if let Some(content) = closed.strip_prefix('>') {
        let content = content.trim_start();
        if content.starts_with("<![CDATA[") {
            return Value::read(text, content);
        }
        let (content, rest) = content.split_once('<')?;
        if rest.starts_with('/') && !name.word.before().ends_with('/') {
            return Value::exactly(text, content.trim_end());
        }
        return None;
    }
    let next = closed.trim_start_matches([' ', ',', '\n', '\t', '"', '{']);
    let rest = strip_prefix_any_case(next, "value")
        .or(next.strip_prefix("default "))?
        .trim_start_matches(['"', ' ']);
    Value::read(text, rest.strip_prefix([':', '='])?.trim_start_matches(' '))
}

/// A string in `setPassword("…")`, `define("PASSWORD", "…")`, `password string = "…"` or a default.
fn in_code<'a>(name: &Name<'a>, closed: &'a str) -> Option<Value<'a>> {
    let spaced = closed.trim_start_matches([')', ' ']);
    let is_first_argument = name
        .word
        .before()
        .trim_end_matches(|c| is_word_char(c) || c == '.')
        .strip_suffix(['"', '\''])
        .is_some_and(|before| before.ends_with('('));
    let rest = if let Some(argument) = closed.strip_prefix('(') {
        // `getSecret("name")` takes a name.
        let callee = name.word.as_str().to_ascii_lowercase();
        if name.kind != Kind::Password
            && !callee.starts_with("set")
            && !callee.starts_with("with")
            && !callee.ends_with("key")
        {
            return None;
        }
        argument
    } else if is_first_argument && let Some(argument) = closed.strip_prefix(',') {
        argument
    } else if let Some(default) = FALLBACKS.iter().find_map(|mark| spaced.strip_prefix(mark)) {
        default
    } else {
        after_type(closed.strip_prefix(' ')?)?
    };
    let rest = rest.trim_start_matches(' ');
    if rest.starts_with(['"', '\'']) { Value::read(name.word.text, rest) } else { None }
}

/// `--password value`. In help and in prose, plain words follow a flag too.
fn flag_value(name: &Name) -> Option<Range<usize>> {
    let rest = name.word.after().strip_prefix(' ')?;
    if rest.starts_with('-') || name.word.as_str().starts_with("--no-") {
        return None;
    }
    if let Some(words) = seed_phrase(name.word.text, rest) {
        return Some(words);
    }
    let value = Value::read(name.word.text, rest)?;
    if value.is_setting() {
        return None;
    }
    let is_in_command =
        value.following().starts_with(" -") && value.content.contains(char::is_lowercase);
    let syntax = if name.kind == Kind::Password && is_in_command {
        Syntax::Setting
    } else {
        Syntax::Assignment
    };
    judge(&value, name.kind, syntax)
}
