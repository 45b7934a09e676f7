//! The selected row's heading, and its document.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::split;
use super::style::{self, BOLD, DIM, PLAIN, Pen};
use crate::cli::browse::app::App;
use crate::cli::browse::row::{Row, Tone};
use crate::history::search::Marks;
use crate::text;
use crate::text::wrap::{self, LongWords};

const MAX_HEADING_CHARS: usize = 400;
const MIN_LABEL_COLUMNS: usize = 8;

/// Without `has_room`, the title is left to the list and the note gets one row.
pub fn draw(buffer: &mut Buffer, area: Rect, app: &mut App, has_room: bool) {
    let Some(row) = app.list.selected() else { return };
    let (rule, below) = split(area, 1);
    let gutter = app.pager.gutter.max(MIN_LABEL_COLUMNS);
    let (_, body) = split(below, heading(buffer, below, row, gutter, &app.list.marks, has_room));
    app.pager.resize(body.width.into(), body.height.into());

    let mut pen = Pen::new(buffer, rule, 0);
    let mut place = app.pager.percent().map(|percent| format!(" {percent}% ")).unwrap_or_default();
    if app.shows_brief && matches!(row, Row::Session(_)) {
        place = format!(" brief{}", if place.is_empty() { " " } else { &place });
    }
    let facts = format!(" {}", row.facts(&app.background.place.config).join(" · "));
    pen.put("─", DIM);
    let room = pen.room().saturating_sub(place.len() + 3);
    pen.put(&wrap::fit(&facts, room), PLAIN).put(" ", PLAIN);
    pen.fill("─", place.len() + 1, DIM).put(&place, PLAIN).put("─", DIM);

    for (at, slice) in app.pager.visible().into_iter().enumerate() {
        let paragraph = slice.paragraph;
        let has_label = at == 0 || (paragraph.opens && slice.range.start == 0);
        let label_style =
            if paragraph.tone == Tone::Person { style::of(Tone::Live).patch(BOLD) } else { DIM };
        let label = if has_label { paragraph.label } else { "" };
        Pen::new(buffer, body, at)
            .cell(label, app.pager.gutter, label_style, &Marks::default())
            .put_marked(&paragraph.text[slice.range], style::of(paragraph.tone), &app.list.marks);
    }
}

/// Returns how many rows it took.
fn heading(
    buffer: &mut Buffer,
    area: Rect,
    row: &Row,
    gutter: usize,
    marks: &Marks,
    has_room: bool,
) -> u16 {
    let mut parts = Vec::new();
    if has_room && matches!(row, Row::Session(_)) {
        parts.push(("task", row.title().to_owned(), BOLD));
    }
    let tone = Some(row.status().1).filter(|tone| *tone != Tone::Quiet).unwrap_or(Tone::Plain);
    parts.extend(row.note().map(|(label, note)| (label, note, style::of(tone))));
    let (width, mut used) = (usize::from(area.width).saturating_sub(gutter), 0);
    for (label, text, style) in parts {
        let text = text::line(&text, MAX_HEADING_CHARS);
        let mut rows = wrap::rows(&text, width, LongWords::Split);
        rows.truncate(if has_room { 3 } else { 1 });
        // The last row takes all that is left, and is cut.
        rows.iter_mut().rev().take(1).for_each(|last| last.end = text.len());
        for (at, range) in rows.into_iter().enumerate() {
            let label = if at == 0 { label } else { "" };
            Pen::new(buffer, area, used).cell(label, gutter, style, &Marks::default()).put_marked(
                &text[range],
                style,
                marks,
            );
            used += 1;
        }
    }
    used as u16 + u16::from(has_room && used > 0)
}
