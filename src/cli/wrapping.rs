//! Fitting printed lines to a terminal, so that it breaks no word.

use unicode_width::UnicodeWidthStr;

use crate::text;
use crate::text::wrap::{LongWords, rows};

/// A lead that is wider leaves too little room beside it.
const MAX_LEAD_COLUMNS: usize = 24;

/// The rows of a line. Those after the first are to stand `indent` columns in. What is between
/// backticks is often a command to copy, and stays on one row if it can.
pub fn prose(line: &str, indent: usize, columns: usize) -> Vec<&str> {
    let width = columns.saturating_sub(indent);
    let is_code = |index: usize, piece: &str| index % 2 == 1 && piece.width() + 4 <= width;
    let pieces = line.split('`').enumerate();
    let glued: Vec<String> = pieces
        .map(|(index, piece)| if is_code(index, piece) { glue(piece) } else { piece.to_owned() })
        .collect();
    rows(&glued.join("`"), width, LongWords::Kept).into_iter().map(|row| &line[row]).collect()
}

/// What a line opens with, and the rest of it: blanks, a list marker, or short columns such as an id.
pub fn split_lead(line: &str) -> (&str, &str) {
    let mut rest = line.trim_start_matches(' ');
    if text::is_list_item(rest) || rest.starts_with("> ") {
        rest = rest.split_once(' ').map_or(rest, |(_, item)| item);
    }
    let columns = line[..line.floor_char_boundary(MAX_LEAD_COLUMNS)].rfind("  ");
    let after_columns = columns.map_or(line, |gap| line[gap..].trim_start_matches(' '));
    line.split_at(line.len() - rest.len().min(after_columns.len()))
}

/// Puts rows after a label, each under the first. A word that is too long there moves to the left.
pub fn hang(label: &str, rows: &[&str], columns: usize, style: impl Fn(&str) -> String) -> String {
    let (mut text, indent) = (label.to_owned(), label.width());
    for (index, row) in rows.iter().enumerate() {
        let fitting = columns.checked_sub(row.width()).map_or(indent, |room| room.min(indent));
        if index > 0 || fitting < indent {
            text += &format!("\n{:fitting$}", "");
        }
        text += &style(row);
    }
    text
}

/// A line break would end a shell's command. So each row is filled with spaces, and the terminal
/// itself goes on to the next.
pub fn shell_line(line: &str, indent: usize, columns: usize) -> String {
    let width = columns.saturating_sub(indent);
    let (mut glued, mut quote) = (String::new(), None);
    for c in line.chars() {
        if matches!(c, '\'' | '"') && quote.is_none_or(|open| open == c) {
            quote = quote.xor(Some(c));
        }
        glued.push(if c == ' ' && quote.is_some() { '_' } else { c });
    }
    let mut filled = String::new();
    for row in rows(&glued, width, LongWords::Kept) {
        if !filled.is_empty() {
            let left = (columns - (indent + filled.width()) % columns) % columns;
            filled += &" ".repeat((left + indent).max(1));
        }
        filled += &line[row];
    }
    filled
}

fn glue(words: &str) -> String {
    words.replace(' ', "_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_command_stays_on_one_row() {
        assert_eq!(
            prose("Then run `make test` again", 2, 18),
            ["Then run", "`make test`", "again"]
        );
        assert_eq!(split_lead("  - Add tax"), ("  - ", "Add tax"));
    }

    #[test]
    fn rows_hang_under_the_last_column_as_far_as_they_fit() {
        assert_eq!(
            split_lead("ok    store      It is whole"),
            ("ok    store      ", "It is whole")
        );
        assert_eq!(split_lead("A sentence that is long enough.  Another").0, "");
        let hung = hang("why  ", &["see", "src/cart.py", "now"], 12, str::to_owned);
        assert_eq!(hung, "why  see\n src/cart.py\n     now");
    }

    #[test]
    fn a_shell_line_means_the_same_when_it_is_filled() {
        let line = "cd '/srv/my shop' && claude --resume 3f2a91c4";
        let filled = shell_line(line, 2, 20);
        assert_eq!(shlex::split(&filled), shlex::split(line));
        assert_eq!(filled, "cd '/srv/my shop'   && claude --resume  3f2a91c4");
    }
}
