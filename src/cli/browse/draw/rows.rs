//! The list.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::style::{self, DIM, PLAIN, Pen, SELECTED};
use crate::cli::browse::app::App;
use crate::cli::browse::row::{Row, Tone};
use crate::cli::browse::view::{Tab, View};
use crate::history::search::Marks;
use crate::text;
use crate::time::Timestamp;

const STATUS_COLUMNS: usize = 10;
const AGE_COLUMNS: usize = 5;
const MAX_TITLE: usize = 200;

/// With `has_room`, a match gets a second row.
pub fn draw(buffer: &mut Buffer, area: Rect, app: &mut App, has_room: bool) {
    if app.list.listing.rows.is_empty() && app.has_listed() {
        for (row, line) in nothing(&app.list.listing.view).iter().enumerate() {
            Pen::new(buffer, area, row + 1).put("  ", PLAIN).put(line, PLAIN);
        }
    }
    let has_snippets = has_room && app.list.listing.rows.iter().any(|row| row.hit().is_some());
    let step = 1 + usize::from(has_snippets);
    let visible = app.list.visible(usize::from(area.height) / step);
    let (list, now, unmarked) = (&app.list, Timestamp::now(), Marks::default());
    let rows = &list.listing.rows;
    let width_of = |word: fn(&Row) -> &str, share: usize| {
        let widest = rows.iter().map(|row| word(row).width()).max().unwrap_or(0);
        (widest + 1).min(usize::from(area.width) / share)
    };
    let all_projects = list.listing.view.all_projects;
    let project = if all_projects { width_of(Row::project, 6) } else { 0 };
    let group = if all_projects && !has_room { 0 } else { width_of(Row::group, 5) };
    for (at, index) in visible.enumerate() {
        let (row, is_selected) = (&rows[index], index == list.cursor);
        let styled = |style| if is_selected { SELECTED } else { style };
        let (status, tone) = row.status();
        let mut pen = Pen::new(buffer, area, at * step);
        pen.put(if is_selected { "> " } else { "  " }, styled(PLAIN));
        pen.cell(status, STATUS_COLUMNS, styled(style::of(tone)), &unmarked);
        pen.cell(&format!("{:>3}", age(row.at(), now)), AGE_COLUMNS, styled(DIM), &unmarked);
        let is_out_of_use = matches!(row, Row::Learning(_)) && tone == Tone::Quiet;
        let title = styled(if is_out_of_use { DIM } else { PLAIN });
        let width = pen.room().saturating_sub(project + group + 1);
        pen.cell(&text::line(row.title(), MAX_TITLE), width, title, &list.marks);
        pen.put(" ", styled(PLAIN)).cell(row.project(), project, styled(PLAIN), &unmarked);
        pen.cell(row.group(), group, styled(DIM), &unmarked);
        if has_snippets && let Some(detail) = detail(row, &list.marks) {
            let mut pen = Pen::new(buffer, area, at * step + 1);
            pen.put(&" ".repeat(2 + STATUS_COLUMNS + AGE_COLUMNS), PLAIN);
            let width = pen.room();
            pen.cell(&detail, width, DIM, &list.marks);
        }
    }
}

/// What matched, or the summary if the title shows as much.
fn detail(row: &Row, marks: &Marks) -> Option<String> {
    let Row::Session(it) = row else { return None };
    let snippet = row.hit().map(|hit| hit.text.as_str());
    let tells_more = |snippet: &&str| marks.count_in(snippet) > marks.count_in(row.title());
    let summary =
        it.session.summary.text.as_deref().filter(|_| !snippet.as_ref().is_some_and(tells_more));
    let is_new = |snippet: &&str| !row.title().contains(snippet.trim_matches('…'));
    match summary {
        Some(summary) => Some(text::line(summary, MAX_TITLE)),
        None => snippet.filter(is_new).map(|snippet| from_first_match(snippet, marks)),
    }
}

/// A snippet is longer than a row, so its match might be cut off.
fn from_first_match(snippet: &str, marks: &Marks) -> String {
    let start = marks.ranges(snippet).first().map_or(0, |range| range.start);
    let lead = text::tail(&snippet[..start], 24);
    if lead.len() == start {
        return snippet.to_owned();
    }
    format!("…{}{}", lead.split_once(' ').map_or(lead, |(_, words)| words), &snippet[start..])
}

/// Such as "5m" or "3d".
fn age(then: Timestamp, now: Timestamp) -> String {
    let minutes = now.0.saturating_sub(then.0) / 60_000;
    match (minutes, minutes / 60, minutes / (24 * 60)) {
        (..1, ..) => "now".into(),
        (_, 0, _) => format!("{minutes}m"),
        (_, hours, 0) => format!("{hours}h"),
        (_, _, days @ ..60) => format!("{days}d"),
        (_, _, days @ ..365) => format!("{}w", days / 7),
        (_, _, days) => format!("{}y", days / 365),
    }
}

fn nothing(view: &View) -> [String; 2] {
    let (things, next) = match view.tab {
        _ if !view.query.is_empty() => ("matches", "Try other words."),
        Tab::Sessions => ("sessions", crate::cli::listing::IMPORT_HINT),
        Tab::Learnings => ("learnings", "`orion-hook learnings add TEXT` adds one."),
    };
    let place = if view.all_projects { "" } else { " in this project; ^S covers every project" };
    [format!("No {things}{place}."), next.into()]
}
