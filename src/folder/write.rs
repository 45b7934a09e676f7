//! Writes this store's files: new batches, fewer and larger ones, and ones without erased text.
//!
//! The store holds all that its files do. So whatever happens to them, it can write them again.

use std::cell::RefCell;
use std::path::Path;
use std::slice;

use anyhow::Result;

use super::compaction::{Newest, are_same, without_forgotten};
use super::entries::Entries;
use super::files::{self, Shelf};
use super::format::{Batch, BatchName, Entry};
use super::patience::{Patience, in_steps};
use super::state::{State, write_all_again};
use crate::config::Config;
use crate::store::{OwedItem, Store};
use crate::time::{DAY, Timestamp};

/// A batch ends with the item that takes it to this size.
const FULL_BYTES: usize = 512 << 10;
/// Smaller files are joined once there are this many. Larger ones are left alone, so a compaction
/// costs no more in a large store.
const SMALL_BYTES: u64 = 128 << 10;
const MAX_SMALL_FILES: usize = 32;

pub struct Writer<'a> {
    store: &'a Store,
    config: &'a Config,
    top: &'a Path,
    id: String,
    shelf: Shelf,
}

/// What the store remembers of each file that it has ever written.
fn mark(name: &BatchName) -> String {
    format!("folder {name}")
}

impl<'a> Writer<'a> {
    /// `shelf` has the files that lie under this store's id.
    pub fn open(
        store: &'a Store,
        config: &'a Config,
        top: &'a Path,
        shelf: &Shelf,
    ) -> Result<Self> {
        let state = State::load(store)?;
        let mut writer = Self { store, config, top, id: state.writer, shelf: Shelf::default() };
        for name in shelf.batches.keys().filter(|name| !state.files.contains(name)) {
            if !store.was_sighted(&mark(name))? {
                // This store is an older copy of the one that wrote it, which may still be at work.
                writer.id = State::change(store, |state| {
                    state.take_new_id(store).map(|()| state.writer.clone())
                })?;
                return Ok(writer);
            }
        }
        files::remove(&shelf.drafts)?;
        for (name, copies) in &shelf.batches {
            let kept = match &copies[..] {
                _ if !state.files.contains(name) => None,
                [only] if files::has_full_size(name, only) || files::is_placeholder(only) => {
                    Some(only.clone())
                }
                _ => files::whole_copy(name, copies)?.map(|(path, _)| path),
            };
            files::remove(copies.iter().filter(|copy| Some(*copy) != kept.as_ref()))?;
            writer.shelf.batches.extend(kept.map(|path| (name.clone(), vec![path])));
        }
        if writer.shelf.batches.len() < state.files.len() {
            writer.note_loss()?;
        }
        Ok(writer)
    }

    fn note_loss(&self) -> Result<()> {
        State::change(self.store, |state| {
            state.files.retain(|name| self.shelf.batches.contains_key(name));
            write_all_again(self.store)
        })
    }

    /// Returns how many items it wrote.
    pub fn write(&mut self, owed: &[OwedItem]) -> Result<usize> {
        let (store, config) = (self.store, self.config);
        let (mut rest, mut written) = (owed, 0);
        while !rest.is_empty() {
            let number = State::load(store)?.last_batch + 1;
            let entries = RefCell::new(Entries::new(store, config, number));
            let mut taken = 0;
            let fitting = rest.iter().take_while(|_| entries.borrow().bytes < FULL_BYTES);
            in_steps(store, fitting, Patience::Endless, |item| {
                taken += 1;
                entries.borrow_mut().add(item)
            })?;
            let Entries { list, items, has_excluded, .. } = entries.into_inner();
            if !list.is_empty() {
                self.put(number, list, &[])?;
            }
            State::change(store, |state| {
                if has_excluded {
                    state.excluded.extend(config.exclude.iter().cloned());
                }
                rest[..taken].iter().try_for_each(|item| store.settle_with_folder(item))
            })?;
            (rest, written) = (&rest[taken..], written + items);
        }
        Ok(written)
    }

    /// Lets the others hear of a computer that has nothing to tell.
    pub fn show_presence(&mut self) -> Result<()> {
        let state = State::load(self.store)?;
        if state.files.is_empty() || state.written_at < Timestamp::now() - DAY {
            self.put(state.last_batch + 1, Vec::new(), &[])?;
        }
        Ok(())
    }

    /// Writes a file in the place of others.
    fn put(&mut self, number: u64, entries: Vec<Entry>, replaced: &[BatchName]) -> Result<()> {
        let header = State::load(self.store)?.header(self.config);
        let content = Batch { header, entries }.render()?;
        let name = BatchName::of(number, &content);
        // First, so that a file which a crash leaves behind is not taken for a twin's.
        self.store.sight(&mark(&name))?;
        let path = files::write(self.top, &self.id, &name, &content)?;
        self.shelf.batches.insert(name.clone(), vec![path]);
        State::change(self.store, |state| {
            state.last_batch = state.last_batch.max(number);
            state.written_at = Timestamp::now();
            state.files.insert(name.clone());
            Ok(())
        })?;
        self.retire(&Vec::from_iter(replaced.iter().filter(|old| **old != name).cloned()))
    }

    fn retire(&mut self, names: &[BatchName]) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        State::change(self.store, |state| {
            state.files.retain(|name| !names.contains(name));
            Ok(())
        })?;
        let mut copies = names.iter().filter_map(|name| self.shelf.batches.remove(name));
        copies.try_for_each(|copies| files::remove(&copies))
    }

    /// A file that does not read is given up, and what it held is written again.
    fn entries_of(&mut self, name: &BatchName) -> Result<Vec<Entry>> {
        let Some(copies) = self.shelf.batches.get(name) else { return Ok(Vec::new()) };
        if let Some(batch) = files::read(name, copies)? {
            return Ok(batch.entries);
        }
        write_all_again(self.store)?;
        self.retire(slice::from_ref(name)).map(|()| Vec::new())
    }

    pub fn compact(&mut self) -> Result<()> {
        let mut small = Vec::new();
        for (name, copies) in &self.shelf.batches {
            if name.bytes < SMALL_BYTES && !copies.iter().any(|path| files::is_placeholder(path)) {
                small.push(name.clone());
            }
        }
        if small.len() < MAX_SMALL_FILES {
            return Ok(());
        }
        let mut entries = Vec::new();
        for name in &small {
            entries.extend(self.entries_of(name)?);
        }
        let mut newest = Newest::default();
        entries.iter().for_each(|entry| newest.note(entry));
        let number = State::load(self.store)?.last_batch + 1;
        self.put(number, newest.keep(&entries)?, &small)
    }

    /// Leaves in our files no text that is forgotten, or that a later entry has masked or taken back.
    pub fn scrub(&mut self) -> Result<()> {
        let names: Vec<BatchName> = self.shelf.batches.keys().cloned().collect();
        let mut newest = Newest::default();
        for name in &names {
            self.entries_of(name)?.iter().for_each(|entry| newest.note(entry));
        }
        for name in &names {
            let entries = self.entries_of(name)?;
            let kept = without_forgotten(self.store, newest.keep(&entries)?)?;
            if are_same(&entries, &kept) {
                continue;
            } else if kept.is_empty() {
                self.retire(slice::from_ref(name))?;
            } else {
                self.put(name.number, kept, slice::from_ref(name))?;
            }
        }
        Ok(())
    }
}
