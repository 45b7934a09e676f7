//! The rows on show, and the cursor among them.

use super::row::Row;
use super::view::Listing;
use crate::history::search::Marks;

#[derive(Default)]
pub struct List {
    pub listing: Listing,
    pub marks: Marks,
    pub cursor: usize,
    /// The first row that is drawn, and how many are.
    top: usize,
    pub height: usize,
    /// The rows that the person has changed, and their places. They stay there until the view
    /// changes, so that the same key undoes the change and the next row is still the next.
    held: Vec<(usize, String)>,
}

impl List {
    pub fn selected(&self) -> Option<&Row> {
        self.listing.rows.get(self.cursor)
    }

    /// In the same view the cursor stays on its row, so that no key acts on one that slid under it.
    pub fn replace(&mut self, mut listing: Listing) {
        if !listing.view.is_like(&self.listing.view) {
            (self.cursor, self.top, self.held) = (0, 0, Vec::new());
        } else if let Some(selected) = self.selected() {
            let rows = &mut listing.rows;
            let place_of = |rows: &[Row], id: &str| rows.iter().position(|row| row.id() == id);
            let mut held = Vec::new();
            for (place, id) in &self.held {
                held.extend(place_of(rows, id).map(|at| (*place, rows.remove(at))));
            }
            for (place, row) in held {
                rows.insert(place.min(rows.len()), row);
            }
            let last = rows.len().saturating_sub(1);
            self.cursor = place_of(rows, selected.id()).unwrap_or(self.cursor.min(last));
        }
        (self.marks, self.listing) = (listing.marks(), listing);
    }

    pub fn hold_selected(&mut self) {
        let Some(id) = self.selected().map(|row| row.id().to_owned()) else { return };
        self.held.retain(|(_, held)| *held != id);
        self.held.push((self.cursor, id));
        self.held.sort();
    }

    pub fn move_by(&mut self, rows: isize) {
        let last = self.listing.rows.len().saturating_sub(1);
        self.cursor = self.cursor.saturating_add_signed(rows).min(last);
    }

    pub fn needs_more(&self) -> bool {
        self.listing.has_more && self.cursor + self.height.min(20) >= self.listing.rows.len()
    }

    /// The rows that fit, with their places. The cursor's is among them.
    pub fn visible(&mut self, height: usize) -> std::ops::Range<usize> {
        let length = self.listing.rows.len();
        self.height = height.max(1);
        self.top = self.top.min(length.saturating_sub(self.height));
        self.top = self.top.clamp((self.cursor + 1).saturating_sub(self.height), self.cursor);
        self.top..length.min(self.top + height)
    }
}
