//! Reads many rows by column name, at little more than the cost of reading them by number.
//!
//! rusqlite asks SQLite for the columns' names, one by one, for each value that is read by name.

use std::cell::RefCell;

use rusqlite::Row;
use rusqlite::types::FromSql;

use super::columns::Json;

struct Column {
    name: &'static str,
    index: usize,
}

/// A row whose statement remembers the columns that earlier rows have looked up.
pub struct NamedRow<'a, 'statement> {
    row: &'a Row<'statement>,
    known: &'a RefCell<Vec<Column>>,
}

/// Makes a row reader for one run of one statement.
pub fn by_name<T>(
    read: impl Fn(&NamedRow) -> rusqlite::Result<T>,
) -> impl FnMut(&Row) -> rusqlite::Result<T> {
    let known = RefCell::default();
    move |row| read(&NamedRow { row, known: &known })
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
        let mut known = self.known.borrow_mut();
        if let Some(column) = known.iter().find(|column| column.name == name) {
            return Ok(column.index);
        }
        let index = self.row.as_ref().column_index(name)?;
        known.push(Column { name, index });
        Ok(index)
    }
}
