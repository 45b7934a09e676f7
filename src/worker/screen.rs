//! What a worker's screen says about typing into it. What is not understood is not typed into.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    pub column: usize,
    pub row: usize,
    pub visible: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    /// Claude Code's input box, with the first line of what it holds.
    Box { draft: Option<String>, busy: bool },
    /// The cursor of a program that reads lines.
    Line,
    /// A question that keys would answer.
    Dialog,
    /// Another full-screen view, or a person scrolling.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Screen {
    /// Without the status lines below an input box, which change by themselves.
    pub text: String,
    pub input: Input,
}

const PROMPT_MARKS: [char; 2] = ['❯', '>'];
/// Where the cursor rests in an empty box, whatever suggestion is drawn behind it.
const FIRST_COLUMN: usize = 2;

#[expect(clippy::unwrap_used, reason = "the pattern is fixed, and tested")]
static QUESTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(esc|enter) to (cancel|confirm|continue|select|exit)\b|[\[(]y(es)?/no?[\])]|^\W*\d\. (yes|no)\b|^\W+(yes|no), ")
        .unwrap()
});

impl Screen {
    /// There is no cursor while tmux itself takes the keys.
    pub fn new(text: &str, cursor: Option<Cursor>) -> Self {
        let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
        let boxed = cursor.and_then(|cursor| input_box(&lines, cursor));
        let (shown, input) = boxed.unwrap_or_else(|| {
            (lines.len(), cursor.map_or(Input::Unknown, |cursor| unboxed(&lines, cursor)))
        });
        let mut lines = lines[..shown].to_vec();
        lines.dedup_by(|line, before| line.is_empty() && before.is_empty());
        Self { text: lines.join("\n").trim_matches('\n').to_owned(), input }
    }

    /// A looser sign of a dialog, for a screen that holds no conversation yet.
    pub fn mentions_question(&self) -> bool {
        !matches!(self.input, Input::Box { .. })
            && (self.text.ends_with('?') || self.text.lines().any(|line| QUESTION.is_match(line)))
    }
}

/// The box is a prompt mark between two rules, with the cursor inside. Returns the row where it ends.
fn input_box(lines: &[&str], cursor: Cursor) -> Option<(usize, Input)> {
    let is_rule = |line: &&str| line.starts_with("──");
    let top = lines.get(..cursor.row)?.iter().rposition(is_rule)?;
    let bottom = cursor.row + lines[cursor.row..].iter().position(is_rule)?;
    let first = lines.get(top + 1)?.strip_prefix(PROMPT_MARKS)?.trim_start();
    let empty = cursor.row == top + 1 && cursor.column == FIRST_COLUMN;
    let busy = lines[bottom..].iter().any(|line| line.contains("esc to interrupt"));
    let is_choice = first.starts_with(|c: char| c.is_ascii_digit()) && QUESTION.is_match(first);
    (!is_choice).then(|| (bottom, Input::Box { draft: (!empty).then(|| first.to_owned()), busy }))
}

pub fn ends_with_question<'a>(mut lines: impl DoubleEndedIterator<Item = &'a str>) -> bool {
    let last = lines
        .rfind(|line| line.contains(|c: char| c.is_alphanumeric() || PROMPT_MARKS.contains(&c)));
    last.is_some_and(|line| QUESTION.is_match(line))
}

fn unboxed(lines: &[&str], cursor: Cursor) -> Input {
    let on_choice = lines.get(cursor.row).is_some_and(|line| line.trim_start().starts_with('❯'));
    match cursor.visible {
        _ if ends_with_question(lines.iter().copied()) => Input::Dialog,
        false if on_choice => Input::Dialog,
        false => Input::Unknown,
        true => Input::Line,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn input(text: &str, column: usize, row: usize, visible: bool) -> Input {
        Screen::new(text, Some(Cursor { column, row, visible })).input
    }

    #[test]
    fn the_input_box_is_read_whatever_was_said_above_it() {
        let screen = |line: &str, hint: &str| {
            format!("● 1. Yes, esc to interrupt\n────\n❯\u{a0}{line}\n────\n  {hint}\n")
        };
        assert_eq!(
            input(&screen("Try \"fix it\"", ""), 2, 2, false),
            Input::Box { draft: None, busy: false }
        );
        assert_eq!(
            input(&screen("", "esc to interrupt"), 2, 2, false),
            Input::Box { draft: None, busy: true }
        );
        assert_eq!(
            input(&screen("abc", ""), 5, 2, false),
            Input::Box { draft: Some("abc".into()), busy: false }
        );
    }

    #[test]
    fn questions_are_dialogs() {
        let permission = "❯ go\n────\n Do you want to proceed?\n ❯ 1. Yes\n   2. No\n\n tab to amend · esc to cancel\n";
        assert_eq!(input(permission, 1, 3, false), Input::Dialog);
        assert_eq!(
            input(
                "────\n Trust this folder?\n ❯ No, exit\n   Yes, I trust this folder\n",
                0,
                4,
                true
            ),
            Input::Dialog
        );
        assert_eq!(input("────\n Theme\n ❯ Dark\n   Light\n────\n", 1, 2, false), Input::Dialog);
        assert_eq!(input("Overwrite it? [y/N] \n", 20, 0, true), Input::Dialog);
    }

    #[test]
    fn only_a_visible_cursor_makes_an_unknown_screen_a_prompt() {
        assert_eq!(input("Overwrite it? [y/N] y\n> \n", 2, 1, true), Input::Line);
        assert_eq!(input("Yes, the tests pass.\n\n", 0, 1, true), Input::Line);
        assert_eq!(input("────\n! \n────\n", 2, 1, false), Input::Unknown);
        assert_eq!(Screen::new("> \n", None).input, Input::Unknown);
    }
}
