//! Values that are no secret under the name that they have, though they would be under another.

use super::names::{Kind, Name};
use super::scan::{is_among, leading};
use super::shape::{self, Shape};

/// With one of these in its name, a setting chooses how a secret is handled.
#[rustfmt::skip]
const SWITCHES: &[&str] = &[
    "force", "use", "prefer", "require", "requires", "ask", "skip", "allow", "enable", "disable",
    "ignore", "verify", "validate", "check", "which", "no", "has", "default", "preferred",
];

/// Who gives a token, where it is kept and how it is sent.
#[rustfmt::skip]
const MODES: &[&str] = &[
    "github", "gitlab", "gitea", "bitbucket", "google", "azure", "amazon", "okta", "keycloak",
    "firebase", "openai", "anthropic", "header", "cookie", "query", "session", "memory", "local",
    "remote", "static", "dynamic", "manual", "automatic", "interactive", "anonymous", "external",
    "internal", "system", "personal", "service", "shared", "strict", "legacy", "opaque", "custom",
    "manager", "helper", "store", "cache", "database", "environment", "production", "staging",
    "development", "refresh", "access", "identity", "managed", "workload", "generate", "random",
];

/// With one of these beside it, a token lets somebody in.
#[rustfmt::skip]
const ACCESS: &[&str] = &[
    "api", "access", "auth", "refresh", "session", "secret", "private", "admin", "bot", "deploy",
    "bearer", "client", "app", "service", "webhook", "verify", "root", "vault", "personal",
];

pub fn is_harmless(name: &Name, value: &str) -> bool {
    match shape::of(value, true) {
        Shape::Words => is_mode(name, value) || is_identifier(name, value),
        Shape::Mixed => is_identifier(name, value),
        _ => false,
    }
}

/// As in `FORCE_TOKEN=gitea` and `--auth=kerberos`.
fn is_mode(name: &Name, value: &str) -> bool {
    let (words, parts) = (shape::parts(value), shape::parts(name.word.as_str()));
    let has = |list: &[&str]| parts.iter().any(|part| is_among(part, list));
    // A webhook's `VERIFY_TOKEN` and Redis's `AUTH` are chosen by a person.
    let is_switch = has(SWITCHES) && !(has(&["verify"]) && name.kind == Kind::Token);
    let is_method = parts.last().is_some_and(|last| is_among(last, &["auth", "credential"]))
        && !has(&["redis"]);
    let is_known = words.iter().all(|word| is_among(word, MODES));
    match name.kind {
        Kind::Password => is_switch && is_known,
        _ => is_known || words.len() <= 2 && (is_switch || is_method),
    }
}

/// Such as `color-primary-500` or `inline_v2`, where a token or a pass may be a part of a program.
fn is_identifier(name: &Name, value: &str) -> bool {
    let written = name.word.as_str();
    let parts = shape::parts(written);
    let earlier = name.word.before().trim_end().rsplit([' ', '\n', '.']).next().unwrap_or_default();
    let is_vague = match parts.last() {
        Some(last) if is_among(last, &["token"]) => {
            !name.is_upper_case()
                && !written.starts_with('-')
                && !parts.iter().chain([&earlier]).any(|part| is_among(part, ACCESS))
        }
        // Only code has spaces around `=` and a name in snake case after it.
        Some(&"pass") => {
            name.word.after().strip_prefix(" = ").is_some_and(|rest| rest.starts_with(value))
                && value.contains('_')
                && !parts.iter().any(|part| is_among(part, &["db", "user", "admin", "smtp"]))
        }
        _ => false,
    };
    let segments: Vec<&str> =
        value.trim_start_matches(['-', '$', '@']).split(['-', '_', '.', '/']).collect();
    is_vague
        && segments.len() >= 2
        && !shape::mentions_name(value)
        && segments.iter().any(|segment| segment.len() >= 4 && shape::is_word(segment))
        && segments.iter().all(|segment| is_segment(segment))
}

/// A word, or a step on a scale such as `500`, `2xl` or `h1`.
fn is_segment(segment: &str) -> bool {
    let is_step = segment.len() <= 3 && segment.chars().all(char::is_alphanumeric);
    let letters = leading(segment, |c| c.is_ascii_alphabetic());
    is_step || letters == segment && shape::parts(segment).into_iter().all(shape::is_word)
}
