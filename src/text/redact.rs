//! Removes secrets and `<private>` spans. The store takes free text only as [`Redacted`].

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;
use std::sync::OnceLock;

use regex::bytes::{Captures, Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use crate::text;

pub const MASK: &str = "[REDACTED]";

/// Text that holds no known kind of secret and no control character but newline and tab.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Redacted(String);

impl Redacted {
    pub fn new(raw: &str) -> Self {
        let mut text = text::without_controls(raw);
        let lower = text.to_ascii_lowercase();
        for (rule, compiled) in RULES.iter().zip(&COMPILED) {
            if rule.triggers.iter().any(|trigger| lower.contains(trigger))
                && let Cow::Owned(masked) =
                    compiled.get_or_init(|| rule.compile()).replace_all(text.as_bytes(), mask)
            {
                text = Cow::Owned(String::from_utf8_lossy(&masked).into_owned());
            }
        }
        Self(text.trim().to_owned())
    }

    /// `None` for blank text.
    pub fn non_empty(raw: &str) -> Option<Self> {
        Some(Self::new(raw)).filter(|text| !text.is_empty())
    }

    /// The start of a text that may be huge. A secret that straddles the cut is still found whole.
    pub fn head(raw: &str, max_chars: usize) -> Self {
        const LONGEST_SECRET: usize = 4000;
        Self::new(&text::cut(raw, max_chars + LONGEST_SECRET)).cut(max_chars)
    }

    /// For text put together from redacted parts and our own words, or read back from the store.
    pub fn assembled(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn cut(&self, max_chars: usize) -> Self {
        Self(text::cut(&self.0, max_chars).into_owned())
    }

    /// At most `max_bytes` of it: its start, and more of its end.
    pub fn excerpt(&self, max_bytes: usize) -> Self {
        const GAP: &str = " […] ";
        if self.0.len() <= max_bytes {
            return self.clone();
        }
        let kept = max_bytes.saturating_sub(GAP.len());
        let head = &self.0[..self.0.floor_char_boundary(kept * 2 / 5)];
        let tail = &self.0[self.0.ceil_char_boundary(self.0.len() - kept * 3 / 5)..];
        Self(format!("{head}{GAP}{tail}"))
    }

    pub fn line(&self, max_chars: usize) -> Self {
        Self(text::line(&self.0, max_chars))
    }
}

impl Deref for Redacted {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Redacted {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Masks the first group that matched, or the whole match if the pattern has no group.
fn mask(found: &Captures) -> Vec<u8> {
    let whole = found.get_match();
    let secret = found.iter().skip(1).flatten().next().unwrap_or(whole);
    let bytes = whole.as_bytes();
    [
        &bytes[..secret.start() - whole.start()],
        MASK.as_bytes(),
        &bytes[secret.end() - whole.start()..],
    ]
    .concat()
}

struct Rule {
    /// Lower-case words without which the pattern cannot match. They spare hooks its compilation.
    triggers: &'static [&'static str],
    pattern: &'static str,
    /// Text before a secret, and the secret. Kept apart so that scanners do not take it for a leak.
    #[cfg_attr(not(test), expect(dead_code))]
    sample: (&'static str, &'static str),
}

impl Rule {
    fn compile(&self) -> Regex {
        RegexBuilder::new(self.pattern)
            .unicode(false)
            .build()
            .expect("each pattern is compiled by a test")
    }
}

static COMPILED: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];

const RULES: &[Rule] = &[
    Rule {
        triggers: &["<private>"],
        pattern: r"(?is)<private>.*?(?:</private>|\z)",
        sample: ("<private>", "my diagnosis"),
    },
    Rule {
        triggers: &["private key"],
        pattern: r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\z)",
        sample: ("-----BEGIN RSA PRIVATE KEY-----\n", "MIIEowIBAAKCAQEA"),
    },
    Rule {
        triggers: &["://"],
        pattern: r"://[^/\s:@]*:([^\s/]+|[^\s/0-9][^\s/]*/[^\s/@]+)@|://([\w-]{20,})@",
        sample: ("postgres://app:", "p@ss:w0rd@db"),
    },
    Rule {
        triggers: &["sk-", "k_live_", "k_test_", "whsec_"],
        pattern: r"\b(?:sk-[\w-]{16,}|(?:[sr]k_(?:live|test)|whsec)_\w{10,})",
        sample: ("sk-ant-", "api03-a1B2c3D4e5F6g7H8"),
    },
    Rule {
        triggers: &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-"],
        pattern: r"(?:gh[pousr]_|github_pat_|glpat-)[\w-]{16,}",
        sample: ("ghp_", "a1B2c3D4e5F6g7H8i9J0"),
    },
    Rule {
        triggers: &["xox", "xapp-", "hooks.slack.com"],
        pattern: r"\b(?:xox[a-z]|xapp)-[\w-]{10,}|hooks\.slack\.com/services/([\w/]+)",
        sample: ("xoxb-", "1234567890-abcdef"),
    },
    Rule {
        triggers: &["akia", "asia", "aiza", "ya29."],
        pattern: r"\b(?:A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}|ya29\.[\w-]{20,})",
        sample: ("AKIA", "A1B2C3D4E5F6G7H8"),
    },
    Rule {
        triggers: &["npm_", "hf_", "pypi-", "dop_v1_", "sg.", "gsk_", "xai-", "shpat_", "lin_api_"],
        pattern: r"\b(?:(?:npm_|hf_|dop_v1_|gsk_|xai-|shpat_|lin_api_)[A-Za-z0-9]{30,}|pypi-[\w-]{40,}|SG\.[\w-]{16,}\.[\w-]{16,})",
        sample: ("npm_", "a1B2c3D4e5F6g7H8i9J0a1B2c3D4e5F6g7H8"),
    },
    Rule {
        triggers: &["eyj"],
        pattern: r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
        sample: ("eyJ", "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln"),
    },
    Rule {
        triggers: &["authorization", "bearer "],
        pattern: r#"(?i)authorization["']?[:=] *["']?(?:bearer|basic|token) +([\w.~+/=-]{6,})|bearer +([\w.~+/=-]{20,})"#,
        sample: ("Authorization: Bearer ", "abc.def-123"),
    },
    // A quoted or directly assigned value is a secret; after `name: ` only one that is no plain word.
    Rule {
        triggers: &[
            "pass",
            "pwd=",
            "secret",
            "token",
            "_key",
            "-key",
            "apikey",
            "api key",
            "credential",
        ],
        pattern: r#"(?i)(?:pass(?:word|wd|phrase)|_pass|_pwd|secret|token|(?:api|access|private|secret|relay|signing|encryption|auth)[_ -]?key|credentials?)(?:["']? *[:=] *(?:"([^"\n]{4,})"|'([^'\n]{4,})')|=([^\s"'&=$][^\s"'&]{3,})|(?: *[:=] *| is )([a-z_+/-]{2,}[0-9!@#%^*][^\s"']*|[a-z]?[0-9][^\s"']{5,}|[a-z+/]{24,}))"#,
        sample: ("export DB_PASSWORD=", "correcthorse"),
    },
    // A password may be a plain word, if it is quoted or stands last on its line.
    Rule {
        triggers: &["password"],
        pattern: r#"(?im)password(?: is "([^"\n]{4,})"| *[:=] +([a-z]{9,})$)"#,
        sample: ("the password is \"", "correct horse\""),
    },
    // Under a looser name, a value must look the part.
    Rule {
        triggers: &["_key=", "accountkey=", "secret_", "token_", "token ", "cookie:"],
        pattern: r#"(?:_KEY|SECRET_[A-Z_]+|TOKEN_[A-Z_]+|AccountKey)=["']?([\w+-][\w+/=-]{15,})|[Tt]oken +([A-Za-z]{0,8}[0-9][A-Za-z0-9]{15,})|[Cc]ookie: *[\w.-]+=([^\s"']{12,})"#,
        sample: ("BILLING_KEY=", "a1B2c3D4e5F6g7H8"),
    },
    Rule {
        triggers: &[
            "--password",
            "--token",
            "--api-key",
            "--secret",
            "curl ",
            "mysql",
            "sshpass",
            " login ",
        ],
        pattern: r#"--(?:password|token|api-key|secret) +["']?([^\s"'$<-][^\s"']{5,})|curl [^\n|;]*?(?:-u|--user) +["']?[^\s:]+:([^\s"']+)|mysql\w* [^\n|;]*?\B-p([^\s]{4,})|sshpass +-p *([^\s]+)|(?:docker|podman) login [^\n|;]*?\B-p +([^\s$]\S+)"#,
        sample: ("curl -s -u admin:", "opensesame"),
    },
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_masks_its_sample() {
        for rule in RULES {
            let (lead, secret) = rule.sample;
            let text = format!("see {lead}{secret} ok");
            assert!(rule.compile().is_match(text.as_bytes()), "{text}");
            let redacted = Redacted::new(&text);
            assert!(redacted.contains(MASK) && !redacted.contains(secret), "{redacted}");
        }
    }

    #[test]
    fn assignments_are_masked_in_common_spellings() {
        for text in [
            r#"{"api_key": "hunter two"}"#,
            "password: hunter2",
            "my password is hunter2",
            "?token=hunter&a=1",
            "SECRET_KEY_BASE=hunter2a1B2c3D4e5F6",
            "with the token hunter2a1B2c3D4e5F6g7H8",
            "Cookie: sid=hunter2a1B2c3",
            "PASSWORD = hunterhunter",
            "postgres://app:hunter/2x@db/shop",
            "docker login -u me -p hunter2",
        ] {
            assert!(!Redacted::new(text).contains("hunter"), "{text}");
        }
    }

    #[test]
    fn talk_about_secrets_is_kept() {
        for text in [
            "the token: it expires too early",
            "set max_tokens=4096 in the task-scheduler-configuration-file",
            "the password is wrong, see https://example.com/a:b@c and git@github.com:a/b.git",
            "SORT_KEY=created_at for the token refreshInterceptorFactory",
            "TOKEN=$CI_TOKEN make 密码",
        ] {
            assert_eq!(&*Redacted::new(text), text);
        }
    }

    #[test]
    fn control_characters_cannot_hide_a_secret() {
        assert_eq!(&*Redacted::new("\u{1b}[1mghp_\0a1B2c3D4e5F6g7H8i9J0\u{1b}[0m"), MASK);
    }
}
