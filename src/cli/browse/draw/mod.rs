//! Lays the screen out: the preview under the list, or beside it where there is room.

mod footer;
mod header;
mod help;
mod preview;
mod rows;
mod style;

use ratatui::Frame;
use ratatui::layout::Rect;

use super::app::{App, Dialog};
use crate::config;
use style::{DIM, Pen};

const MIN_COLUMNS_SIDE_BY_SIDE: u16 = 130;
const MAX_LIST_COLUMNS: u16 = 120;

pub fn screen(frame: &mut Frame, app: &mut App) {
    let (whole, buffer) = (frame.area(), frame.buffer_mut());
    let (mut body, _) = split(whole, whole.height.saturating_sub(1));
    let mut cursor = None;
    if let Some(Dialog::Help { top }) = &mut app.dialog {
        help::draw(buffer, body, top);
    } else if app.is_reading {
        preview::draw(buffer, body, app, true);
    } else {
        let head;
        (head, body) = split(body, 2);
        cursor = Some(header::draw(buffer, head, app));
        let is_wide = whole.width >= MIN_COLUMNS_SIDE_BY_SIDE;
        let (list, beside) = if is_wide {
            let width = (body.width / 2).min(MAX_LIST_COLUMNS);
            for row in 0..body.height {
                Pen::new(buffer, Rect { x: width, width: 1, ..body }, row.into()).put("│", DIM);
            }
            (Rect { width, ..body }, Rect { x: width + 2, width: body.width - width - 2, ..body })
        } else {
            split(body, (body.height * 2).div_ceil(5))
        };
        rows::draw(buffer, list, app, is_wide);
        preview::draw(buffer, beside, app, is_wide);
    }
    let in_dialog = footer::draw(buffer, whole, app);
    if config::variable("NO_COLOR").is_some() {
        style::remove_colours(buffer);
    }
    let cursor = if app.dialog.is_some() { in_dialog } else { cursor };
    if let Some(cursor) = cursor.filter(|cursor| whole.contains(*cursor)) {
        frame.set_cursor_position(cursor);
    }
}

/// The first rows, and the rest.
fn split(area: Rect, rows: u16) -> (Rect, Rect) {
    let height = rows.min(area.height);
    (Rect { height, ..area }, Rect { y: area.y + height, height: area.height - height, ..area })
}
