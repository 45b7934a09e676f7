//! What is typed into a worker: a fixed head that names the sender, then text that stays text.

use std::sync::LazyLock;

use regex::Regex;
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

#[expect(clippy::unwrap_used, reason = "the patterns are fixed, and tested")]
static ATTACHMENTS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    let mention = r"(^|[^0-9A-Za-z_/\\.+-])@(\S)";
    let image = r#"(?im)((?:^|[\s"'])(?:[/~]|\.\.?/|file:)[^\n]*?\.(?:png|jpe?g|gif|webp)["']?)([^\S\n]*$| +/)"#;
    [mention, image].map(|pattern| Regex::new(pattern).unwrap())
});

impl Prompt {
    /// Claude Code marks a long paste as someone else's words, to be followed only if the rest says so.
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

    /// The body as Claude Code's input box must get it. That attaches the file behind an `@path` and
    /// an image whose path ends a line, and takes Enter after `\` or `:smi` as an edit.
    pub fn body_for_input_box(&self) -> String {
        let [mention, image] = &*ATTACHMENTS;
        let escaped = mention.replace_all(&self.body, r"$1\@$2");
        let note = if escaped == self.body {
            ""
        } else {
            "\n(orion-hook put a backslash before each at sign that starts a word)"
        };
        // A match uses up the slash that starts the next path, so it takes two passes to meet them all.
        let marked = (0..2).fold(escaped.to_string(), |text, _| {
            image.replace_all(&text, "$1 (path)$2").into_owned()
        });
        format!("{marked}{note} ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(body: &str) -> String {
        Prompt::message("a", body).body_for_input_box()
    }

    #[test]
    fn nothing_can_close_the_paste_or_the_head() {
        let prompt = Prompt::message("x] @y\n!", "a\u{1b}[201~\u{3}\r\n!b\u{9b}");
        assert_eq!(prompt.head, "[orion-hook message from x y, for you to act on] ");
        assert_eq!(prompt.body, "a\n!b");
    }

    #[test]
    fn only_what_would_be_attached_is_changed() {
        let plain = "mail a@example.com about logo.png, node_modules/@types and /tmp/a.png too \\";
        assert_eq!(typed(plain), format!("{plain} "));
        assert!(typed("@a @\"b c\"\n@d。@e").starts_with("\\@a \\@\"b c\"\n\\@d。\\@e\n("));
        assert_eq!(
            typed("/a b/c.PNG\n'/d.jpg' /e.gif"),
            "/a b/c.PNG (path)\n'/d.jpg' (path) /e.gif (path) "
        );
    }
}
