//! What is typed into a worker: a fixed head that names the sender, then text that stays text.

use serde::{Deserialize, Serialize};

use crate::model::session::entry::AGENT_PREFIX;
use crate::text;

const MAX_SENDER_CHARS: usize = 120;

#[derive(Debug, Serialize, Deserialize)]
pub struct Prompt {
    /// Comes first, so that no `!` or `/` does.
    pub head: String,
    pub body: String,
}

impl Prompt {
    /// A host may mark a long paste as someone else's words, to be followed only if the rest
    /// says so.
    pub fn message(sender: &str, body: &str) -> Self {
        Self::new(sender, "for you to act on", body)
    }

    pub fn notifications(body: &str) -> Self {
        Self::new("sessions you listen to", "for your information", body)
    }

    fn new(sender: &str, purpose: &str, body: &str) -> Self {
        let sender = sender.replace(|c: char| !c.is_alphanumeric() && !"-_.:".contains(c), " ");
        let head = format!("{AGENT_PREFIX}{}, {purpose}] ", text::line(&sender, MAX_SENDER_CHARS));
        Self { head, body: text::without_controls(body).into_owned() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_can_close_the_paste_or_the_head() {
        let prompt = Prompt::message("x] @y\n!", "a\u{1b}[201~\u{3}\r\n!b\u{9b}");
        assert_eq!(prompt.head, "[orion-hook message from x y, for you to act on] ");
        assert_eq!(prompt.body, "a\n!b");
    }
}
