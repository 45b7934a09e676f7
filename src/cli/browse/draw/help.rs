//! All the keys.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::style::{BOLD, PLAIN, Pen};
use crate::cli::browse::keys::{HELP, Section};

const COLUMN: u16 = 40;

/// `top` is how far the person has scrolled, and is brought into range.
pub fn draw(buffer: &mut Buffer, area: Rect, top: &mut usize) {
    let mut columns = HELP.map(|sections| lines(&sections)).to_vec();
    if area.width < 2 * COLUMN {
        columns = vec![columns.concat()];
    }
    columns[0].push((" ^ stands for Ctrl.".into(), false));
    *top = (*top).min(columns[0].len().saturating_sub(area.height.into()));
    for (x, column) in [0, COLUMN].into_iter().zip(&columns) {
        let area = Rect { x, width: area.width - x, ..area };
        for (row, (text, is_heading)) in column.iter().skip(*top).enumerate() {
            Pen::new(buffer, area, row).put(text, if *is_heading { BOLD } else { PLAIN });
        }
    }
}

/// Each with whether it is a heading.
fn lines(sections: &[Section]) -> Vec<(String, bool)> {
    let mut lines = Vec::new();
    for (heading, keys) in sections {
        lines.push((format!(" {heading}"), true));
        lines.extend(keys.iter().map(|(key, what)| (format!("  {key:11}{what}"), false)));
        lines.push((String::new(), false));
    }
    lines
}
