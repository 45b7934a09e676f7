//! The tabs and the query.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use unicode_width::UnicodeWidthStr;

use super::style::{self, BOLD, DIM, PLAIN, Pen, SELECTED};
use crate::cli::browse::app::App;
use crate::cli::browse::row::{Tone, last_part};
use crate::cli::browse::view::Tab;
use crate::text::grouped;

/// Returns where the cursor is in the query.
pub fn draw(buffer: &mut Buffer, area: Rect, app: &App) -> Position {
    tabs(&mut Pen::new(buffer, area, 0), app);
    let mut pen = Pen::new(buffer, area, 1);
    pen.put("> ", BOLD);
    let (mut before, after) = app.input.text.split_at(app.input.cursor);
    while before.width() >= pen.room() && !before.is_empty() {
        before = &before[before.ceil_char_boundary(1)..];
    }
    let cursor = Position::new(pen.put(before, PLAIN).x(), area.y + 1);
    pen.put(after, PLAIN);
    let listing = &app.list.listing;
    if app.input.text.is_empty() {
        pen.put("type to search", DIM);
    } else if let Some(query) = &listing.searched_for {
        pen.put(&format!("  searched for \"{}\"", query.trim()), DIM);
    }
    if !listing.view.is_like(&app.view) || !app.has_listed() {
        pen.put_last("… ", DIM);
    } else if !listing.rows.is_empty() {
        let (length, more) = (listing.rows.len() as u64, if listing.has_more { "+" } else { "" });
        pen.put_last(&format!("{}/{}{more} ", app.list.cursor + 1, grouped(length)), DIM);
    }
    cursor
}

fn tabs(pen: &mut Pen, app: &App) {
    let listing = &app.list.listing;
    for (tab, name) in [(Tab::Sessions, " Sessions "), (Tab::Learnings, " Learnings ")] {
        pen.put(name, if tab == app.view.tab { SELECTED.patch(BOLD) } else { PLAIN });
    }
    if listing.suggestions > 0 {
        pen.put(&format!(" {} suggested", listing.suggestions), style::of(Tone::Open));
    }
    if let waiting @ 1.. = listing.waiting_elsewhere {
        let verb = if waiting == 1 { "needs" } else { "need" };
        pen.put(&format!("  {waiting} {verb} you elsewhere"), style::of(Tone::Urgent));
    }
    let project = &app.background.place.project;
    let name = if app.view.all_projects { "all projects" } else { last_part(project.key.label()) };
    let mut place = format!("{name} ");
    if let Some(branch) = project.branch.as_ref().filter(|_| !app.view.all_projects)
        && place.width() + branch.width() + 4 < pen.room()
    {
        place = format!("{name} · {branch} ");
    }
    pen.put_last(&place, BOLD);
}
