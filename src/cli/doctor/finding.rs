//! What one check found.

use std::fmt::{self, Display};

use serde::Serialize;

use crate::text::redact::Redacted;

const MAX_CHARS: usize = 1000;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// Worth knowing, though sessions are recorded.
    Warn,
    Fail,
}

#[derive(Serialize)]
pub struct Finding {
    check: &'static str,
    pub status: Status,
    cause: Redacted,
    fix: Option<String>,
}

impl Finding {
    pub fn ok(state: impl Display) -> Self {
        let cause = Redacted::new(&format!("{state:#}")).line(MAX_CHARS);
        Self { check: "", status: Status::Ok, cause, fix: None }
    }

    pub fn warn(cause: impl Display, fix: impl Display) -> Self {
        Self { status: Status::Warn, fix: Some(fix.to_string()), ..Self::ok(cause) }
    }

    pub fn fail(cause: impl Display, fix: impl Display) -> Self {
        Self { status: Status::Fail, ..Self::warn(cause, fix) }
    }

    /// For our own messages, which read "cause; fix".
    pub fn of_message(message: &str) -> Self {
        let (cause, fix) = message
            .rsplit_once("; ")
            .unwrap_or((message, "correct that, and run `orion-hook doctor` again"));
        Self::fail(cause, fix)
    }

    pub fn of_error(error: &anyhow::Error) -> Self {
        Self::of_message(&format!("{error:#}"))
    }

    pub fn under(self, check: &'static str) -> Self {
        Self { check, ..self }
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let status = match self.status {
            Status::Ok => "ok",
            Status::Warn => "warn",
            Status::Fail => "FAIL",
        };
        write!(f, "{status:<5} {:<10} {}", self.check, self.cause)?;
        self.fix.iter().try_for_each(|fix| write!(f, "\n{:<16} fix: {fix}", ""))
    }
}
