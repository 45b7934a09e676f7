//! What Claude Code's screen says about typing into it.

use std::sync::LazyLock;

use regex::Regex;

use crate::host::terminal::{CursorPosition, InputArea, Screen};

const PROMPT_MARKS: [char; 2] = ['❯', '>'];
/// Where the cursor rests in an empty box, whatever suggestion is drawn behind it.
const FIRST_COLUMN: usize = 2;

#[expect(clippy::unwrap_used, reason = "the pattern is fixed, and tested")]
static QUESTION: LazyLock<Regex> = LazyLock::new(|| {
    let signs = [
        r"\b(esc|enter) to (cancel|confirm|continue|select|exit)\b",
        r"[\[(]y(es)?/no?[\])]",
        r"^\W*\d\. (yes|no)\b",
        r"^\W+(yes|no), ",
    ];
    Regex::new(&format!("(?i){}", signs.join("|"))).unwrap()
});

pub fn read(text: &str, cursor: Option<CursorPosition>) -> Screen {
    let mut lines: Vec<&str> = text.lines().map(str::trim_end).collect();
    let mut input = InputArea::Unknown;
    if let Some(cursor) = cursor {
        if let Some(found) = find_input_box(&lines, cursor) {
            lines.truncate(found.bottom_row);
            input = found.input;
        } else {
            input = input_without_box(&lines, cursor);
        }
    }
    lines.dedup_by(|line, before| line.is_empty() && before.is_empty());
    Screen { text: lines.join("\n").trim_matches('\n').to_owned(), input }
}

pub fn mentions_question(screen: &Screen) -> bool {
    if matches!(screen.input, InputArea::Box { .. }) {
        return false;
    }
    screen.text.ends_with('?') || screen.text.lines().any(|line| QUESTION.is_match(line))
}

struct InputBox {
    bottom_row: usize,
    input: InputArea,
}

/// The box is a prompt mark between two rules, with the cursor inside.
fn find_input_box(lines: &[&str], cursor: CursorPosition) -> Option<InputBox> {
    let top_row = lines.get(..cursor.row)?.iter().rposition(|line| is_rule(line))?;
    let bottom_row = cursor.row + lines[cursor.row..].iter().position(|line| is_rule(line))?;
    let first = lines.get(top_row + 1)?.strip_prefix(PROMPT_MARKS)?.trim_start();
    let is_choice = first.starts_with(|c: char| c.is_ascii_digit()) && QUESTION.is_match(first);
    if is_choice {
        return None;
    }
    let is_empty = cursor.row == top_row + 1 && cursor.column == FIRST_COLUMN;
    let draft = if is_empty { None } else { Some(first.to_owned()) };
    let busy = lines[bottom_row..].iter().any(|line| line.contains("esc to interrupt"));
    Some(InputBox { bottom_row, input: InputArea::Box { draft, busy } })
}

fn is_rule(line: &str) -> bool {
    line.starts_with("──")
}

pub fn ends_with_question<'a>(lines: impl DoubleEndedIterator<Item = &'a str>) -> bool {
    for line in lines.rev() {
        if line.contains(|c: char| c.is_alphanumeric() || PROMPT_MARKS.contains(&c)) {
            return QUESTION.is_match(line);
        }
    }
    false
}

fn input_without_box(lines: &[&str], cursor: CursorPosition) -> InputArea {
    if ends_with_question(lines.iter().copied()) {
        return InputArea::Dialog;
    }
    if cursor.visible {
        return InputArea::Line;
    }
    match lines.get(cursor.row) {
        Some(line) if line.trim_start().starts_with('❯') => InputArea::Dialog,
        _ => InputArea::Unknown,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn input(text: &str, column: usize, row: usize, visible: bool) -> InputArea {
        read(text, Some(CursorPosition { column, row, visible })).input
    }

    #[test]
    fn the_input_box_is_read_whatever_was_said_above_it() {
        let screen = |line: &str, hint: &str| {
            format!("● 1. Yes, esc to interrupt\n────\n❯\u{a0}{line}\n────\n  {hint}\n")
        };
        assert_eq!(
            input(&screen("Try \"fix it\"", ""), 2, 2, false),
            InputArea::Box { draft: None, busy: false }
        );
        assert_eq!(
            input(&screen("", "esc to interrupt"), 2, 2, false),
            InputArea::Box { draft: None, busy: true }
        );
        assert_eq!(
            input(&screen("abc", ""), 5, 2, false),
            InputArea::Box { draft: Some("abc".into()), busy: false }
        );
    }

    #[test]
    fn questions_are_dialogs() {
        let permission = "❯ go\n────\n Do you want to proceed?\n ❯ 1. Yes\n   2. No\n\n \
                          tab to amend · esc to cancel\n";
        assert_eq!(input(permission, 1, 3, false), InputArea::Dialog);
        assert_eq!(
            input(
                "────\n Trust this folder?\n ❯ No, exit\n   Yes, I trust this folder\n",
                0,
                4,
                true
            ),
            InputArea::Dialog
        );
        assert_eq!(
            input("────\n Theme\n ❯ Dark\n   Light\n────\n", 1, 2, false),
            InputArea::Dialog
        );
        assert_eq!(input("Overwrite it? [y/N] \n", 20, 0, true), InputArea::Dialog);
    }

    #[test]
    fn only_a_visible_cursor_makes_an_unknown_screen_a_prompt() {
        assert_eq!(input("Overwrite it? [y/N] y\n> \n", 2, 1, true), InputArea::Line);
        assert_eq!(input("Yes, the tests pass.\n\n", 0, 1, true), InputArea::Line);
        assert_eq!(input("────\n! \n────\n", 2, 1, false), InputArea::Unknown);
        assert_eq!(read("> \n", None).input, InputArea::Unknown);
    }
}
