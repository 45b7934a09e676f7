//! Tokens that are known by their format alone.

use std::ops::Range;

use super::gate::Gate;
use super::scan::{Word, ahead, is_word_char, leading};
use super::shape;
use Alphabet::{Alphanumeric, Base64, Dotted, Hex, Path, Upper, UrlSafe};

#[derive(Clone, Copy)]
enum Alphabet {
    Hex,
    /// Capitals and digits.
    Upper,
    Alphanumeric,
    /// Letters, digits, `_` and `-`.
    UrlSafe,
    /// URL-safe parts with dots between them.
    Dotted,
    Base64,
    /// The rest of a URL, whose start is not secret.
    Path,
}

impl Alphabet {
    fn has(self, c: char) -> bool {
        match self {
            Hex => c.is_ascii_hexdigit(),
            Upper => c.is_ascii_uppercase() || c.is_ascii_digit(),
            Alphanumeric => c.is_ascii_alphanumeric(),
            UrlSafe => is_word_char(c),
            Dotted => is_word_char(c) || matches!(c, '.' | '='),
            Base64 => is_word_char(c) || matches!(c, '+' | '/' | '=' | '%'),
            Path => is_word_char(c) || matches!(c, '/' | '@'),
        }
    }
}

/// One of the prefixes, and then at least `min_length` characters of the alphabet.
struct Format {
    prefixes: &'static [&'static str],
    alphabet: Alphabet,
    min_length: usize,
}

const fn format(
    prefixes: &'static [&'static str],
    alphabet: Alphabet,
    min_length: usize,
) -> Format {
    Format { prefixes, alphabet, min_length }
}

/// A test makes examples of each row.
const FORMATS: &[Format] = &[
    // Models
    format(&["sk-"], UrlSafe, 16), // Anthropic, OpenAI and others
    format(&["hf_", "api_org_"], Alphanumeric, 30), // Hugging Face
    format(&["gsk_", "xai-", "pplx-", "r8_"], Alphanumeric, 30), // Groq and others
    format(&["nvapi-", "pcsk_", "lsv2_", "tvly-"], UrlSafe, 28), // NVIDIA and others
    format(&["ABSK", "bedrock-api-key-"], Base64, 28), // Bedrock
    // Code and packages
    format(&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], UrlSafe, 16),
    format(&["glpat-", "glrt-", "gldt-", "glptt-", "glcbt-", "glft-"], Dotted, 16), // GitLab
    format(&["gloas-", "glffct-", "glimt-", "glagent-", "glsoat-", "GR1348941"], Dotted, 16),
    format(&["ATATT", "ATCTT", "ATBB", "BBDC-"], Base64, 24), // Atlassian
    format(&["npm_", "CLOJARS_", "rubygems_", "oy2", "cio"], Alphanumeric, 30),
    format(&["pypi-", "dckr_pat_", "dckr_oat_"], UrlSafe, 24), // PyPI, Docker
    format(&["AKCp", "cmVmd"], Alphanumeric, 50),              // Artifactory
    format(&["sgp_", "squ_", "sqp_", "sqa_"], UrlSafe, 36),    // Sourcegraph, Sonar
    format(&["CCIPAT_", "bkua_"], UrlSafe, 36),                // CircleCI, Buildkite
    format(&["pat.", "sat."], Dotted, 60),                     // Harness
    format(&["API-"], Upper, 26),                              // Octopus
    // Clouds
    format(&["AKIA", "ASIA", "ABIA", "ACCA", "A3T"], Upper, 16), // AWS
    format(&["AIza", "GOCSPX-", "1//0"], UrlSafe, 24),           // Google
    format(&["ya29."], Dotted, 20),
    format(&["LTAI", "AKID"], Alphanumeric, 16), // Alibaba, Tencent
    format(&["AQVN", "y0_"], UrlSafe, 35),       // Yandex
    format(&["t1."], Dotted, 86),
    format(&["dop_v1_", "doo_v1_", "dor_v1_"], Alphanumeric, 30), // DigitalOcean
    format(&["v1.0-"], UrlSafe, 100),                             // Cloudflare
    format(&["fo1_", "fm1a_", "fm1r_", "fm2_"], Base64, 40),      // Fly.io
    format(&["HRKU-", "tk-us-", "nfp_", "rnd_"], UrlSafe, 26), // Heroku, Scalingo, Netlify, Render
    format(&["sha256~", "tskey-", "dnkey-"], UrlSafe, 24),     // OpenShift, Tailscale, Defined
    format(&["pul-", "ico-", "pnu_"], Alphanumeric, 32),       // Pulumi, Infracost, Prefect
    // Databases
    format(&["dapi"], Hex, 30), // Databricks
    format(&["pscale_tkn_", "pscale_oauth_", "pscale_pw_"], Dotted, 30), // PlanetScale
    format(&["sbp_", "sb_secret_", "AVNS_"], UrlSafe, 18), // Supabase, Aiven
    // Keepers of secrets
    format(&["hvs.", "hvb.", "hvr."], UrlSafe, 20), // Vault
    format(&["dp.pt.", "dp.st.", "dp.ct.", "dp.sa."], Dotted, 36), // Doppler
    format(&["ops_eyJ", "A3-"], Base64, 34),        // 1Password
    format(&["AGE-SECRET-KEY-1"], Upper, 40),
    format(&["scauth_", "authress_"], Dotted, 50),
    // In base64: a JSON web token, a Grafana key
    format(&["ZXlKaGJHY2lPaU", "ZXlKMGVYQWlPaU", "eyJrIjoi"], Base64, 40),
    // Monitoring
    format(&["glc_", "glsa_", "sntrys_", "sntryu_"], Base64, 30), // Grafana, Sentry
    format(&["NRAK-", "NRII-", "NRJS-"], UrlSafe, 19),            // New Relic
    format(&["dt0c01."], Dotted, 60),                             // Dynatrace
    format(&["phx_"], Alphanumeric, 36),                          // PostHog
    // Payments and shops
    format(&["sk_live_", "sk_test_", "sk_prod_", "rk_live_", "rk_test_", "rk_prod_"], UrlSafe, 10),
    format(&["whsec_"], Base64, 10), // Stripe, as above
    format(&["sk_"], Alphanumeric, 28),
    format(&["shpat_", "shpca_", "shppa_", "shpss_"], Alphanumeric, 28), // Shopify
    format(&["sq0atp-", "sq0csp-"], UrlSafe, 20),                        // Square
    format(&["FLWSECK_TEST-", "FLWSECK-"], UrlSafe, 12),                 // Flutterwave
    format(&["access-sandbox-", "access-development-", "access-production-"], UrlSafe, 36), // Plaid
    format(&["duffel_test_", "duffel_live_", "shippo_test_", "shippo_live_"], UrlSafe, 36),
    format(&["EZAK", "EZTK"], Alphanumeric, 50), // EasyPost
    // Messages
    format(&["xoxa-", "xoxb-", "xoxc-", "xoxe-", "xoxo-", "xoxp-", "xoxr-", "xoxs-"], UrlSafe, 10),
    format(&["xoxe.", "xapp-"], UrlSafe, 16), // Slack, as above
    format(&["SG."], Dotted, 33),             // SendGrid
    format(&["xkeysib-", "xsmtpsib-"], UrlSafe, 60), // Brevo
    format(&["key-"], Hex, 32),               // Mailgun
    format(&["EAAA", "EAAB", "EAAC", "EAAG", "EAAM"], UrlSafe, 50), // Facebook, Square
    format(&["AAAAAAAAAAAAAAAAAAAAA"], Base64, 60), // X
    format(&["hooks.slack.com/services/", "hooks.slack.com/workflows/"], Path, 20),
    format(&["hooks.slack.com/triggers/", "webhook.office.com/webhookb2/"], Path, 20),
    format(&["discord.com/api/webhooks/", "discordapp.com/api/webhooks/"], Path, 30),
    // Other services
    format(&["lin_api_", "ntn_", "secret_"], Alphanumeric, 30), // Linear, Notion
    format(&["PMAK-", "figd_", "fio-u-"], UrlSafe, 36),         // Postman, Figma, Frame.io
    format(&["pat-na1-", "pat-eu1-", "CFPAT-"], UrlSafe, 36),   // HubSpot, Contentful
    format(&["p8e-", "rdme_"], Alphanumeric, 32),               // Adobe, ReadMe
    format(&["sl.", "tfp_", "sk.eyJ"], Dotted, 56),             // Dropbox, Typeform, Mapbox
    format(&["sm_aat_", "sm_pat_", "sm_sat_"], Alphanumeric, 16), // SettleMint
    format(&["s-s4t2ud-", "s-s4t2af-"], Hex, 64),               // 42
];

pub static PREFIXES: Gate = {
    let mut gate = Gate::EMPTY;
    let mut index = 0;
    while index < FORMATS.len() {
        gate.add_starts(FORMATS[index].prefixes);
        index += 1;
    }
    gate
};

/// A token at the start of a word, or glued to something, as in `old_ghp_…` or `%20ghp_…`.
pub fn with_prefix(word: &Word) -> Option<Range<usize>> {
    const SHORTEST_GLUED: usize = 24;
    let bytes = word.text.as_bytes();
    if PREFIXES.has_start_of(&bytes[word.start..])
        && let Some(token) = token_at(word.text, word.start)
    {
        return Some(token);
    }
    if word.end - word.start < SHORTEST_GLUED {
        return None;
    }
    for start in word.start + 1..word.end - 16 {
        let follows_mark =
            matches!(bytes[..start], [.., b'_' | b'-'] | [.., b'\\', _] | [.., b'%', _, _]);
        // `cache-key-…` is a name and a hash.
        if follows_mark
            && PREFIXES.has_start_of(&bytes[start..])
            && !bytes[start..].starts_with(b"key-")
            && let Some(token) = token_at(word.text, start)
        {
            return Some(token);
        }
    }
    None
}

fn token_at(text: &str, start: usize) -> Option<Range<usize>> {
    const SHORTEST: usize = 15;
    // Many common words start as some prefix does.
    let first = text.as_bytes().get(start..start + SHORTEST)?;
    if first.iter().any(|byte| matches!(byte, 0..=b'#' | b'('..=b'*' | b',' | b':' | b'`')) {
        return None;
    }
    let near = ahead(text, start);
    for format in FORMATS {
        for prefix in format.prefixes {
            if prefix.as_bytes()[0] != first[0] {
                continue;
            }
            let Some(rest) = near.strip_prefix(prefix) else { continue };
            let body = leading(rest, |c| format.alphabet.has(c)).trim_end_matches('.');
            if body.len() < format.min_length || !shape::is_generated(body) {
                continue;
            }
            let body_start = start + prefix.len();
            let whole = leading(&text[body_start..], |c| format.alphabet.has(c) || is_word_char(c));
            let end = body_start + whole.trim_end_matches('.').len();
            return Some(if matches!(format.alphabet, Path) {
                body_start..end
            } else {
                start..end
            });
        }
    }
    None
}

/// A token that is known by the lengths of its parts, or by a mark in its middle or at its end.
pub fn with_layout(word: &Word) -> Option<Range<usize>> {
    let length = word.end - word.start;
    let may_be_one = match word.next_byte() {
        b'.' => length >= 11 || word.bytes() == b"s",
        b':' | b'|' => length >= 8 && word.bytes()[length - 1].is_ascii_digit(),
        b'~' => true,
        _ => length >= 34,
    };
    if !may_be_one {
        return None;
    }
    let near = ahead(word.text, word.start);
    let length = if let Some(length) = with_account_number(near) {
        length
    } else if has_layout(dotted(near)) {
        dotted(&word.text[word.start..]).len()
    } else {
        return None;
    };
    Some(word.start..word.start + length)
}

fn dotted(text: &str) -> &str {
    leading(text, |c| is_word_char(c) || c == '.' || c == '~').trim_end_matches('.')
}

/// The length of a Telegram or Facebook token, which starts with a number.
fn with_account_number(text: &str) -> Option<usize> {
    let number = text.strip_prefix("bot").unwrap_or(text);
    let rest = number.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = number.len() - rest.len();
    let body = leading(rest.strip_prefix([':', '|'])?, is_word_char);
    let is_telegram = digits >= 8 && rest.starts_with(":A") && body.len() >= 30;
    let is_facebook = digits >= 15 && rest.starts_with('|') && body.len() >= 27;
    if (is_telegram || is_facebook) && shape::is_generated(body) {
        return Some(text.len() - rest.len() + 1 + body.len());
    }
    None
}

fn has_layout(token: &str) -> bool {
    if token.len() < 24 {
        return false;
    }
    // Azure
    if token.get(4..6) == Some("Q~") && token.len() >= 34 {
        return true;
    }
    // A JSON web token's first part may be longer than a rule looks.
    if token.starts_with("eyJ")
        && (token.matches('.').count() >= 2 || token.starts_with("eyJhbGci") && token.len() > 40)
    {
        return true;
    }
    let parts: Vec<&str> = token.split('.').collect();
    match parts[..] {
        // Terraform
        [_, "atlasv1", body] => body.len() >= 40,
        // Discord
        [user, time, body] => {
            user.starts_with(['M', 'N', 'O'])
                && (23..=28).contains(&user.len())
                && (6..=7).contains(&time.len())
                && body.len() >= 27
                && shape::is_random(token)
        }
        // Vault, before 1.10
        ["s", body] => body.len() == 24 && shape::is_random(body),
        // Airtable
        [id, body] => id.len() == 17 && id.starts_with("pat") && is_hex(body, 64),
        [whole] => {
            let is_twilio = whole.strip_prefix("SK").is_some_and(|body| is_hex(body, 32));
            let is_mailchimp = whole.split_once("-us").is_some_and(|(body, _)| is_hex(body, 32));
            let is_maxmind = whole.len() == 40 && whole.ends_with("_mmk");
            let is_clickhouse = whole.len() == 42 && whole.starts_with("4b1d");
            let is_azure = whole.len() == 84 && whole.contains("JQQJ99");
            is_twilio || is_mailchimp || is_maxmind || is_clickhouse || is_azure
        }
        _ => false,
    }
}

fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.chars().all(|c| c.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::redact::{MASK, Redacted};

    #[test]
    fn each_format_is_masked_and_its_placeholders_are_not() {
        for format in FORMATS {
            let body: String = "7B3F90C1E5D2A846".chars().cycle().take(format.min_length).collect();
            for prefix in format.prefixes {
                let kept = if matches!(format.alphabet, Path) { prefix } else { "" };
                let redacted = Redacted::new(&format!("see {prefix}{body}."));
                assert_eq!(&*redacted, format!("see {kept}{MASK}."), "{prefix}");
                for harmless in ["x".repeat(format.min_length), "your-own-token-goes-here".into()] {
                    let text = format!("see {prefix}{harmless}.");
                    assert_eq!(&*Redacted::new(&text), text);
                }
            }
        }
    }
}
