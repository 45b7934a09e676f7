//! Tells what a shell or a template fills in from a generated value that has the same marks.

use super::scan::leading;
use super::shape::is_spelled;

const MARKS: &[(&str, char)] = &[("${", '}'), ("$(", ')'), ("#{", '}'), ("{{", '}')];

pub fn has_mark(value: &str) -> bool {
    first_mark(value).is_some()
}

/// Where it is, and what closes it.
fn first_mark(value: &str) -> Option<(usize, char)> {
    MARKS.iter().filter_map(|&(mark, closing)| Some((value.find(mark)?, closing))).min()
}

/// Whether it has marks, each before a name, and only plain text around them.
pub fn is_filled_in(value: &str) -> bool {
    if value.contains(' ') {
        return has_mark(value);
    }
    let mut rest = value;
    while let Some((at, closing)) = first_mark(rest) {
        let (before, inside) = (&rest[..at], &rest[at + 2..]);
        let end = closing_of(inside, closing);
        let expression = &inside[..end.unwrap_or(inside.len())];
        // `${dbPw}` may be no word, but nothing about it looks generated either.
        let is_tidy = end.is_some_and(|end| end + 3 == value.len() || !has_digit(value));
        if !is_plain(before) || !is_expression(expression, closing, is_tidy) {
            return false;
        }
        // A value is read only up to a space or a quote, so the closing mark may be missing.
        let Some(end) = end else {
            let name = inside.trim_start_matches(['{', '(', '<', '~', '$']);
            let is_name = name.chars().all(|c| c.is_alphanumeric() || "_-./:=[(".contains(c));
            return is_name && !(before.ends_with(char::is_alphanumeric) && has_digit(rest));
        };
        rest = inside[end..].trim_start_matches(closing);
    }
    rest.len() < value.len() && is_plain(rest)
}

fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

fn closing_of(inside: &str, closing: char) -> Option<usize> {
    let opening = if closing == ')' { '(' } else { '{' };
    let mut depth = 0;
    for (at, c) in inside.char_indices() {
        if c == closing && depth == 0 {
            return Some(at);
        }
        depth += i32::from(c == opening) - i32::from(c == closing);
    }
    None
}

/// A variable or a command, and what may follow one.
fn is_expression(inside: &str, closing: char, is_tidy: bool) -> bool {
    let inside = inside.trim_start_matches(['{', '(', '<', '.', '/', '~', '$', '@', '!', '#', '-']);
    let name = leading(inside, |c| c.is_alphanumeric() || c == '_');
    let rest = &inside[name.len()..];
    // A default may be any text.
    if closing == '}' && name.len() >= 3 && rest.starts_with([':', '-', '=', '?']) {
        return is_tidy || is_spelled(name);
    }
    let is_trimmed = closing == '}' && rest.starts_with(['#', '%', '^', ',']);
    let is_code = |c: char| c.is_alphanumeric() || "_-.:/|[](){}<>$,?+*\\\"'".contains(c);
    (is_trimmed && name.len() >= 3 || rest.chars().all(is_code)) && (is_tidy || is_spelled(inside))
}

/// Such as `user:`, `-v2` or `\`.
fn is_plain(text: &str) -> bool {
    let text = text.trim_end_matches(['!', '?', ')', ']', '}', '$', '#']);
    text.chars().all(|c| c.is_alphanumeric() || "_-.:/@=,;\\\"'(".contains(c)) && is_spelled(text)
}

#[cfg(test)]
mod tests {
    use crate::text::redact::{MASK, Redacted};

    #[test]
    fn nearly_every_generated_password_with_a_mark_is_masked() {
        const ALPHABET: &[u8] =
            b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!@#$%^&*(){}-_+";
        let mut random = fastrand::Rng::with_seed(1);
        let mut missed = Vec::new();
        for round in 0..3000 {
            let length = random.usize(10..24);
            let mut value: String =
                (0..length).map(|_| char::from(ALPHABET[random.usize(..ALPHABET.len())])).collect();
            value.insert_str(random.usize(..=length), ["$(", "${", "#{"][round % 3]);
            if *Redacted::new(&format!("DB_PASSWORD='{value}'")) != format!("DB_PASSWORD='{MASK}'")
            {
                missed.push(value);
            }
        }
        assert!(missed.len() <= 10, "{missed:#?}");
    }
}
