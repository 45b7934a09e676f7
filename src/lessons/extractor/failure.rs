//! Why a call failed, and whether waiting is the cure.

use std::fmt;

use crate::text::phrases::Words;
use crate::text::redact::Redacted;

const MAX_REASON_CHARS: usize = 300;
const SIGNS: &str = "429|529|rate limit|rate limited|rate limits|ratelimiterror|\
    too many requests|usage limit|limit reached|hit your limit|quota|overloaded|\
    service unavailable|credit balance|not logged in|connection error|connection refused|\
    unable to connect|could not connect";

/// The model takes no calls for now, whatever it is asked.
#[derive(Debug)]
pub struct Unavailable(Redacted);

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the model takes no calls for now: {}", self.0)
    }
}

impl std::error::Error for Unavailable {}

/// The error for a program that `ended` so and gave this reason. `http_status` is the API's.
pub fn error(ended: &str, reason: &str, http_status: Option<u64>) -> anyhow::Error {
    let reason = Redacted::new(reason);
    let sign = reason.lines().rfind(|line| Words::new(line).has(SIGNS));
    match (http_status, sign) {
        (Some(status @ (401..=403 | 408 | 429 | 500..)), _) => {
            let reason = Redacted::assembled(format!("(HTTP {status}) {reason}"));
            Unavailable(reason.line(MAX_REASON_CHARS)).into()
        }
        (None, Some(line)) => Unavailable(Redacted::assembled(line).line(MAX_REASON_CHARS)).into(),
        _ => anyhow::anyhow!("the extractor failed ({ended}): {}", reason.line(MAX_REASON_CHARS)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_and_outages_are_waited_out_and_other_failures_are_not() {
        let cases = [
            ("Come back at 3pm", Some(429), true),
            ("Internal server error", Some(500), true),
            ("You've hit your limit · resets 3pm", None, true),
            ("Traceback\n  at call\nopenai.RateLimitError: slow down", None, true),
            ("curl: (22) The requested URL returned error: 429", None, true),
            ("Error: rate-limited, try later", None, true),
            ("Prompt is too long", Some(400), false),
            ("sh: ollama: not found", None, false),
            ("panicked after 14290 tokens", None, false),
        ];
        for (reason, status, waits) in cases {
            let error = error("exit status: 1", reason, status);
            assert_eq!(error.is::<Unavailable>(), waits, "{reason}");
            assert!(error.to_string().ends_with(reason.lines().last().unwrap()), "{error}");
        }
    }
}
