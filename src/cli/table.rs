//! Tables of one line a row. At a terminal they are cut to its width, and into a pipe they are not.

use anyhow::Result;
use console::{Alignment, measure_text_width, pad_str};
use unicode_segmentation::UnicodeSegmentation;

use super::output::{columns, say, verbatim};
use crate::text::{self, wrap};

const GAP: &str = "  ";

/// Prints `when_empty` in place of a table with no rows.
pub fn print(header: &[&str], rows: Vec<Vec<String>>, when_empty: &str) -> Result<()> {
    if rows.is_empty() {
        return say(when_empty);
    }
    let mut lines: Vec<Vec<String>> = Vec::new();
    if !header.is_empty() {
        lines.push(header.iter().map(|heading| heading.to_string()).collect());
    }
    for row in rows {
        lines.push(
            row.iter()
                .map(|cell| text::without_controls(cell).replace(['\n', '\t'], " "))
                .collect(),
        );
    }
    let mut widths = widths(&lines);
    if let Some(columns) = columns() {
        narrow(&mut widths, columns);
    }
    for line in &lines {
        let mut cells = Vec::new();
        for (cell, &width) in line.iter().zip(&widths) {
            let cell = fitted(cell, width);
            let is_last = cells.len() + 1 == line.len();
            cells.push(if is_last {
                cell
            } else {
                pad_str(&cell, width, Alignment::Left, None).into()
            });
        }
        verbatim(cells.join(GAP).trim_end())?;
    }
    Ok(())
}

fn widths(lines: &[Vec<String>]) -> Vec<usize> {
    let mut widths = vec![0; lines.iter().map(Vec::len).max().unwrap_or(0)];
    for line in lines {
        for (width, cell) in widths.iter_mut().zip(line) {
            *width = measure_text_width(cell).max(*width);
        }
    }
    widths
}

/// Takes from the widest column, so that ids and figures stay whole. The last one says the most,
/// and keeps twice the width of another.
fn narrow(widths: &mut [usize], available: usize) {
    const NEVER_CUT: usize = 12;
    let last = widths.len().saturating_sub(1);
    let available = available.saturating_sub(GAP.len() * last);
    for width in widths.iter_mut() {
        *width = available.min(*width);
    }
    while widths.iter().sum::<usize>() > available {
        let widest = (0..widths.len()).max_by_key(|&column| {
            let width = widths[column];
            (width > NEVER_CUT, if column == last { width / 2 } else { width }, width)
        });
        widths[widest.unwrap_or(last)] -= 1;
    }
}

/// A path keeps its end, and any other text its start.
fn fitted(cell: &str, width: usize) -> String {
    let reversed = |text: &str| text.graphemes(true).rev().collect::<String>();
    if cell.contains(['/', '\\']) && !cell.contains(' ') {
        return reversed(&wrap::fit(&reversed(cell), width));
    }
    wrap::fit(cell, width)
}
