//! Reads many rows by column name, at little more than the cost of reading them by number.
//!
//! rusqlite asks SQLite for the columns' names, one by one, for each value that is read by name.

use std::cell::{Cell, RefCell};

use rusqlite::Row;
use rusqlite::types::FromSql;

use super::columns::Json;

/// What one run of a statement remembers from row to row.
#[derive(Default)]
struct Columns {
    names: Vec<String>,
    /// The columns in the order in which they were read. Most rows are read in the same one.
    order: Vec<(&'static str, usize)>,
}

pub struct NamedRow<'a, 'statement> {
    row: &'a Row<'statement>,
    columns: &'a RefCell<Columns>,
    values_read: Cell<usize>,
}

/// Makes a row reader for one run of one statement.
pub fn by_name<T>(
    read: impl Fn(&NamedRow) -> rusqlite::Result<T>,
) -> impl FnMut(&Row) -> rusqlite::Result<T> {
    let columns = RefCell::default();
    move |row| read(&NamedRow { row, columns: &columns, values_read: Cell::new(0) })
}

impl NamedRow<'_, '_> {
    pub fn get<T: FromSql>(&self, name: &'static str) -> rusqlite::Result<T> {
        self.row.get(self.index(name)?)
    }

    pub fn json<T: serde::de::DeserializeOwned>(&self, name: &'static str) -> rusqlite::Result<T> {
        let Json(value) = self.get(name)?;
        Ok(value)
    }

    fn index(&self, name: &'static str) -> rusqlite::Result<usize> {
        let Columns { names, order } = &mut *self.columns.borrow_mut();
        let position = self.values_read.replace(self.values_read.get() + 1);
        if let Some(&(expected, index)) = order.get(position)
            && std::ptr::eq(expected, name)
        {
            return Ok(index);
        }
        if names.is_empty() {
            names.extend(self.row.as_ref().column_names().map(str::to_owned));
        }
        let index = names.iter().position(|known| known == name);
        let index = index.ok_or_else(|| rusqlite::Error::InvalidColumnName(name.into()))?;
        order.truncate(position);
        order.push((name, index));
        Ok(index)
    }
}
