//! Passwords in URLs and in other addresses of servers.

use std::ops::Range;

use super::names::Kind;
use super::scan::{Word, is_word_char, leading, range_in};
use super::shape::{self, Shape};
use super::value::{Syntax, Value};

pub fn in_address(word: &Word) -> Option<Range<usize>> {
    if word.next_byte() != b':' {
        return None;
    }
    let rest = leading(&word.after()[1..], |c| !c.is_whitespace() && !matches!(c, '"' | '`'));
    if let Some(url) = rest.strip_prefix("//") {
        return in_url(word.text, url);
    }
    // Go's MySQL driver.
    if let Some((password, _)) = rest.split_once("@tcp(") {
        return unless_stand_in(word.text, password);
    }
    // Oracle's `thin:user/password@host`.
    if word.bytes() == b"thin" {
        let (login, _) = rest.rsplit_once('@')?;
        return unless_stand_in(word.text, login.split_once('/')?.1);
    }
    in_password_file(word, rest)
}

/// `url` starts after `://`. People paste passwords with `@` and `/` unescaped.
fn in_url(text: &str, url: &str) -> Option<Range<usize>> {
    let authority = leading(url, |c| c != '/');
    let user = leading(authority, |c| c != ':');
    let Some(after_user) = url[user.len()..].strip_prefix(':') else {
        return token_as_user(text, authority);
    };
    let end = match authority.rfind('@') {
        Some(at) if at < user.len() => return token_as_user(text, authority),
        Some(at) => at,
        None if is_port(after_user) || user.starts_with('[') => return None,
        None => url.find('@').filter(|&at| !url[..at].ends_with('/'))?,
    };
    let password = &url[user.len() + 1..end];
    if password == "x-oauth-basic" || password.is_empty() {
        return Value::exactly(text, user)?.secret(Kind::Key, Syntax::Setting);
    }
    unless_stand_in(text, password)
}

fn is_port(text: &str) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.len() < text.len() && !rest.starts_with(is_word_char) || text.starts_with(['$', '{', '<'])
}

fn token_as_user(text: &str, authority: &str) -> Option<Range<usize>> {
    let (user, _) = authority.split_once('@')?;
    if shape::is_random(user) { unless_stand_in(text, user) } else { None }
}

/// In this place anything is a password, except what stands in for one.
fn unless_stand_in(text: &str, password: &str) -> Option<Range<usize>> {
    if password.is_empty() || shape::is_stand_in(password) {
        return None;
    }
    let is_described = shape::is_placeholder(password)
        || shape::of(password, true) == Shape::Words
            && shape::mentions_name(password)
            && (password.starts_with("pass") || !password.contains(char::is_lowercase));
    if is_described { None } else { Some(range_in(text, password)) }
}

/// PostgreSQL's `host:port:database:user:password`.
fn in_password_file(word: &Word, rest: &str) -> Option<Range<usize>> {
    if !matches!(word.bytes(), [b'5' | b'6', b'4', b'3', b'0'..=b'9'])
        || !word.before().ends_with(':')
    {
        return None;
    }
    let password = rest.splitn(3, ':').nth(2)?;
    Value::read(word.text, password)?.secret(Kind::Password, Syntax::Setting)
}
