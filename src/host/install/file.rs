//! One of a host's settings files: read once, edited in memory, then replaced with a backup.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use toml_edit::DocumentMut;

use super::json::{Document, Object};
use crate::platform::files;
use crate::text::{byte_order_mark, read_text};

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Json,
    JsonWithComments,
    /// And with comments.
    JsonWithTrailingCommas,
    Toml,
}

pub struct SettingsFile {
    pub path: PathBuf,
    /// The project that it lies in, if it is not the user's.
    pub(super) project: Option<PathBuf>,
    /// If none, its backups lie beside it.
    pub(super) backup_folder: Option<PathBuf>,
    syntax: Syntax,
    /// None if there is no such file.
    on_disk: Option<String>,
    text: String,
    is_deleted: bool,
}

impl SettingsFile {
    pub fn read(path: &Path, syntax: Syntax) -> Result<Self> {
        let on_disk = read_if_present(path)?;
        let text = read_text(on_disk.as_deref().unwrap_or_default().as_bytes()).into_owned();
        let (path, project, backup_folder) = (path.to_owned(), None, None);
        Ok(Self { path, project, backup_folder, syntax, on_disk, text, is_deleted: false })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// For a file that is all ours, such as a plugin.
    pub fn set_text(&mut self, text: String) {
        self.text = text;
    }

    /// For a file that is all ours. No backup is kept of it.
    pub fn delete(&mut self) {
        self.is_deleted = self.on_disk.is_some();
    }

    pub(super) fn is_blank(&self) -> bool {
        self.text.chars().all(|c| c.is_whitespace() || c == '{' || c == '}')
    }

    pub fn is_deleted(&self) -> bool {
        self.is_deleted
    }

    /// Its content as JSON, whatever its syntax.
    pub fn content(&self) -> Result<Value> {
        match self.syntax {
            Syntax::Toml => {
                toml_edit::de::from_document(self.toml()?).with_context(|| self.refusal())
            }
            _ => Ok(Value::Object(self.json()?.root)),
        }
    }

    pub fn edit_json(&mut self, edit: impl FnOnce(&mut Object) -> Result<()>) -> Result<()> {
        let document = self.json()?;
        let mut root = document.root.clone();
        edit(&mut root).with_context(|| self.refusal())?;
        if root != document.root {
            self.text = document.with_root(root).with_context(|| self.refusal())?;
        }
        Ok(())
    }

    pub fn edit_toml(&mut self, edit: impl FnOnce(&mut DocumentMut) -> Result<()>) -> Result<()> {
        let mut document = self.toml()?;
        let before = document.to_string();
        edit(&mut document).with_context(|| self.refusal())?;
        let after = document.to_string();
        if after != before {
            let is_crlf = self.text.contains("\r\n");
            self.text =
                if is_crlf { after.replace("\r\n", "\n").replace('\n', "\r\n") } else { after };
        }
        Ok(())
    }

    pub fn is_changed(&self) -> bool {
        self.is_deleted || self.text != read_text(self.old_bytes())
    }

    fn old_bytes(&self) -> &[u8] {
        self.on_disk.as_deref().unwrap_or_default().as_bytes()
    }

    /// Whether it lies, or a link leads, where nothing can be replaced, as in a Nix store.
    pub fn is_read_only(&self) -> bool {
        let Ok(real) = dunce::canonicalize(&self.path) else { return false };
        let Some(folder) = real.parent() else { return false };
        // The superuser can write anywhere, but a store's permissions still say what is meant.
        let is_marked =
            cfg!(unix) && fs::metadata(folder).is_ok_and(|dir| dir.permissions().readonly());
        is_marked || !files::is_writable(folder)
    }

    /// What the edits add, in the file's own syntax. The rest may hold secrets.
    pub fn additions(&self) -> Result<String> {
        let (Ok(old), Ok(new)) = (Self::read(&self.path, self.syntax)?.content(), self.content())
        else {
            return Ok(self.text.clone());
        };
        let added = added(&old, &new);
        match self.syntax {
            Syntax::Toml => Ok(toml_edit::ser::to_string_pretty(&added)?),
            _ => Ok(serde_json::to_string_pretty(&added)?),
        }
    }

    /// Returns where the old content was kept, if there was any.
    pub fn save(&self) -> Result<Option<PathBuf>> {
        if self.is_deleted {
            return self.remove_from_disk().map(|()| None);
        }
        let backup = self.on_disk.as_deref().map(|old| self.back_up(old)).transpose()?;
        // A running host rewrites these files too.
        let path = self.path.display();
        ensure!(
            read_if_present(&self.path)? == self.on_disk,
            "{path} changed meanwhile; run this command again"
        );
        let mark = byte_order_mark(self.old_bytes());
        files::replace(&self.path, &[mark, self.text.as_bytes()].concat())?;
        Ok(backup)
    }

    fn remove_from_disk(&self) -> Result<()> {
        fs::remove_file(&self.path)
            .with_context(|| format!("cannot remove {}", self.path.display()))?;
        // The folders that were made for it go too. This fails if anything else is in them.
        let top = self.project.as_deref().or(self.path.ancestors().nth(2));
        for folder in self.path.ancestors().skip(1).take_while(|folder| Some(*folder) != top) {
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }

    /// Backups are numbered, so that a later run never overwrites the user's original.
    fn back_up(&self, content: &str) -> Result<PathBuf> {
        let mut number = 0;
        loop {
            number += 1;
            let backup = self.backup_path(number);
            match fs::read(&backup) {
                Ok(kept) if kept == content.as_bytes() => return Ok(backup),
                Ok(_) => {}
                Err(_) => return files::replace(&backup, content.as_bytes()).map(|()| backup),
            }
        }
    }

    /// Oldest first.
    pub fn backups(&self) -> Vec<Self> {
        let mut backups = Vec::new();
        while let Ok(backup) = Self::read(&self.backup_path(backups.len() + 1), self.syntax)
            && backup.on_disk.is_some()
        {
            backups.push(backup);
        }
        backups
    }

    fn backup_path(&self, number: usize) -> PathBuf {
        let beside = self.path.with_added_extension(format!("orion-hook-{number}.bak"));
        let moved = self.backup_folder.as_ref().zip(beside.file_name());
        moved.map(|(folder, name)| folder.join(name)).unwrap_or(beside)
    }

    fn json(&self) -> Result<Document<'_>> {
        Document::parse(&self.text, self.syntax)
            .map_err(|error| self.invalid("a valid JSON object", error))
    }

    fn toml(&self) -> Result<DocumentMut> {
        // The parser's own message would quote the line, which may hold a key.
        self.text.parse().map_err(|error: toml_edit::TomlError| {
            let before =
                error.span().and_then(|span| self.text.get(..span.start)).unwrap_or_default();
            let line = before.split('\n').count();
            self.invalid("valid TOML", format_args!("{} at line {line}", error.message().trim()))
        })
    }

    fn invalid(&self, expected: &str, cause: impl std::fmt::Display) -> anyhow::Error {
        anyhow!("{} is not {expected} ({cause}); correct it", self.path.display())
    }

    fn refusal(&self) -> String {
        format!("cannot use {}", self.path.display())
    }
}

fn added(old: &Value, new: &Value) -> Value {
    match (old, new) {
        (Value::Object(_), Value::Object(members)) => {
            let changed = members.iter().filter(|(key, member)| old[key] != **member);
            changed.map(|(key, member)| (key.clone(), added(&old[key], member))).collect()
        }
        (Value::Array(before), Value::Array(items)) => {
            items.iter().filter(|item| !before.contains(item)).cloned().collect()
        }
        _ => new.clone(),
    }
}

fn read_if_present(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            Err(anyhow!("{} is not UTF-8; save it as that", path.display()))
        }
        text => text.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}
