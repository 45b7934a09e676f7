//! The last row names the keys. A message or a dialog grows upwards from there.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::widgets::{Clear, Widget};
use unicode_width::UnicodeWidthStr;

use super::split;
use super::style::{self, BOLD, DIM, PLAIN, Pen, SELECTED};
use crate::cli::browse::app::{App, Dialog};
use crate::cli::browse::input::Input;
use crate::cli::browse::row::{Row, State, Tone};
use crate::model::learning::Status;
use crate::text::wrap::{self, LongWords};

type Hint = (&'static str, &'static str);

/// Returns where the cursor is, if a text is being edited.
pub fn draw(buffer: &mut Buffer, screen: Rect, app: &App) -> Option<Position> {
    let (above, last) = split(screen, screen.height.saturating_sub(1));
    let (width, height) = (usize::from(screen.width).saturating_sub(2), above.height.into());
    name_keys(&mut Pen::new(buffer, last, 0), &hints(app));
    let mut cursor = None;
    let (title, mut rows) = match (&app.dialog, &app.message) {
        (Some(Dialog::Help { .. }), _) | (None, None) => return None,
        (None, Some(message)) => ("", wrapped(&message.lines, width, style::of(message.tone))),
        (Some(Dialog::Forget { plan, .. }), _) => {
            let mut rows = wrapped(plan, width, PLAIN);
            shorten(&mut rows, usize::saturating_sub(height, 2));
            rows.push(("Erase for good? [y/N]".into(), style::of(Tone::Urgent)));
            (" Forget ", rows)
        }
        (Some(Dialog::Agents { hosts, cursor, .. }), _) => {
            let row = |(at, host): (usize, &&crate::host::Host)| {
                (format!("{} {}", at + 1, host.title), if at == *cursor { SELECTED } else { PLAIN })
            };
            (
                " Start a new session from its brief, in ",
                hosts.iter().enumerate().map(row).collect(),
            )
        }
        (Some(Dialog::Edit { input, .. }), _) => {
            let (rows, at) = editor(input, width, height / 2);
            cursor = Some(at);
            (" Edit ", rows)
        }
    };
    shorten(&mut rows, usize::saturating_sub(height, 1));
    let (_, panel) = split(above, above.height.saturating_sub(rows.len() as u16 + 1));
    Clear.render(panel, buffer);
    Pen::new(buffer, panel, 0).put("─", DIM).put(title, BOLD).fill("─", 0, DIM);
    for (at, (text, style)) in rows.iter().enumerate() {
        Pen::new(buffer, panel, at + 1).put(" ", PLAIN).put(text, *style);
    }
    cursor.map(|(column, row)| Position::new(1 + column as u16, panel.y + 1 + row as u16))
}

fn wrapped(lines: &[String], width: usize, style: Style) -> Vec<(String, Style)> {
    let mut rows = Vec::new();
    for line in lines.iter().flat_map(|line| line.lines()) {
        let ranges = wrap::rows(line, width, LongWords::Split);
        rows.extend(ranges.into_iter().map(|range| (line[range].to_owned(), style)));
    }
    rows
}

fn shorten(rows: &mut Vec<(String, Style)>, most: usize) {
    if rows.len() > most {
        let left_out = rows.drain(most.saturating_sub(1)..).count();
        rows.push((format!("… and {left_out} more lines"), PLAIN));
    }
}

/// The rows around the cursor, and its column and row among them.
fn editor(input: &Input, width: usize, most: usize) -> (Vec<(String, Style)>, (usize, usize)) {
    // Each stand-in is as long as what it replaces, so the cursor's offset holds.
    let text = input.text.replace(['\n', '\t'], " ");
    let ranges = wrap::rows(&text, width, LongWords::Split);
    let row = ranges.iter().rposition(|range| range.start <= input.cursor).unwrap_or(0);
    let column = text[ranges[row].start..input.cursor].width().min(width);
    let first = (row + 1).saturating_sub(most.max(1));
    let shown = ranges.into_iter().skip(first).take(most.max(1));
    (shown.map(|range| (text[range].to_owned(), PLAIN)).collect(), (column, row - first))
}

/// The most needed first. The last is kept however narrow the screen is.
fn hints(app: &App) -> Vec<Hint> {
    match app.dialog {
        Some(Dialog::Help { .. }) => return vec![("Esc", "back")],
        Some(Dialog::Agents { .. }) => {
            return vec![("↑↓", "choose"), ("Enter", "start"), ("Esc", "cancel")];
        }
        Some(Dialog::Edit { .. }) => return vec![("Enter", "save"), ("Esc", "cancel")],
        Some(Dialog::Forget { .. }) => return vec![("y", "erase"), ("Esc", "keep")],
        None => {}
    }
    let mut hints = Vec::new();
    if app.is_reading {
        hints.extend([("q", "back"), ("Space b", "page"), ("n N", "match")]);
    }
    let row = app.list.selected();
    match row {
        Some(Row::Session(row)) => {
            hints.push(("Enter", "resume"));
            hints.extend((!app.is_reading).then_some(("^O", "read")));
            hints.push(("^T", if app.shows_brief { "turns" } else { "brief" }));
            match row.state {
                State::Closed => hints.push(("^X", "reopen")),
                State::Open | State::Stale => hints.push(("^X", "close")),
                _ => {}
            }
        }
        Some(Row::Learning(learning)) => {
            let pin = if learning.pinned && learning.is_active() { "unpin" } else { "pin" };
            hints.extend((!learning.is_active()).then_some(("Enter", "accept")));
            hints.extend([("^R", "edit"), ("^T", pin)]);
            hints.extend((learning.status() != Status::Retired).then_some(("^X", "retire")));
        }
        None => {}
    }
    if !app.is_reading {
        hints.push(("^S", if app.view.all_projects { "here" } else { "all" }));
        hints.push(("Tab", "switch"));
    }
    if let Some(Row::Session(_)) = row {
        hints.push(("^R", "other agent"));
    }
    hints.extend(row.map(|_| ("^Y", "copy id")));
    if !app.is_reading {
        hints.extend(row.iter().flat_map(|_| [("^F ^B", "scroll"), ("Del", "forget")]));
        hints.push(("Esc", "quit"));
    }
    hints
        .push((if app.input.may_end_a_question() && !app.is_reading { "F1" } else { "?" }, "keys"));
    hints
}

fn name_keys(pen: &mut Pen, hints: &[Hint]) {
    let Some((last, others)) = hints.split_last() else { return };
    let width = |(key, what): &Hint| key.width() + what.width() + 3;
    let mut room = (pen.room() + 1).saturating_sub(width(last));
    let fits = |hint: &&Hint| room.checked_sub(width(hint)).map(|left| room = left).is_some();
    for (key, what) in others.iter().take_while(fits).chain([last]) {
        pen.put(" ", PLAIN).put(key, BOLD).put(" ", PLAIN).put(what, DIM).put(" ", PLAIN);
    }
}
