//! Claude Code as a worker.

use std::sync::LazyLock;

use regex::Regex;

use super::terminal_screen;
use crate::host::terminal::Terminal;

/// What Claude Code sets to describe one session to the programs that it starts.
pub const SESSION_VARIABLES: &[&str] = &[
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_NOTES_DIR",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_MESSAGING_SOCKET",
    "CLAUDE_CODE_MESSAGING_TOKEN",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PID",
    "CLAUDE_PLUGIN_DATA",
    "CLAUDE_PLUGIN_ROOT",
    "CLAUDE_PROJECT_DIR",
];

#[expect(clippy::unwrap_used, reason = "the pattern is fixed, and tested")]
static MENTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(^|[^0-9A-Za-z_/\\.+-])@(\S)").unwrap());

#[expect(clippy::unwrap_used, reason = "the pattern is fixed, and tested")]
static IMAGE_PATH: LazyLock<Regex> = LazyLock::new(|| {
    let path = r#"(?:^|[\s"'])(?:[/~]|\.\.?/|file:)[^\n]*?\.(?:png|jpe?g|gif|webp)["']?"#;
    Regex::new(&format!(r"(?im)({path})([^\S\n]*$| +/)")).unwrap()
});

pub const TERMINAL: Terminal = Terminal {
    default_command: super::PROGRAM,
    session_flag: "--session-id",
    model_flag: "--model",
    session_id_variable: "CLAUDE_CODE_SESSION_ID",
    read_screen: terminal_screen::read,
    mentions_question: terminal_screen::mentions_question,
    ends_with_question: |text| terminal_screen::ends_with_question(text.lines()),
    escape_for_input_box,
};

/// The box attaches the file behind an `@path` and an image whose path ends a line, and takes
/// Enter after `\` or `:smi` as an edit.
fn escape_for_input_box(text: &str) -> String {
    let mut escaped = MENTION.replace_all(text, r"$1\@$2").into_owned();
    let note = if escaped == text {
        ""
    } else {
        "\n(orion-hook put a backslash before each at sign that starts a word)"
    };
    // A match uses up the slash that starts the next path, so it takes two passes.
    for _ in 0..2 {
        escaped = IMAGE_PATH.replace_all(&escaped, "$1 (path)$2").into_owned();
    }
    format!("{escaped}{note} ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_would_be_attached_is_changed() {
        let plain = "mail a@example.com about logo.png, node_modules/@types and /tmp/a.png too \\";
        assert_eq!(escape_for_input_box(plain), format!("{plain} "));
        assert!(
            escape_for_input_box("@a @\"b c\"\n@d。@e")
                .starts_with("\\@a \\@\"b c\"\n\\@d。\\@e\n(")
        );
        assert_eq!(
            escape_for_input_box("/a b/c.PNG\n'/d.jpg' /e.gif"),
            "/a b/c.PNG (path)\n'/d.jpg' (path) /e.gif (path) "
        );
    }
}
