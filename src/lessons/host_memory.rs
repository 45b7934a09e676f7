//! Keeps the learnings of the origin `host` in step with the files of the hosts' own memory.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::learn::{Sighting, new_learning};
use super::twins;
use crate::config::Config;
use crate::git;
use crate::host::memory::{Memory, NotedLesson};
use crate::host::{self, Host, transcript};
use crate::log;
use crate::memory::{self, Admitted, checkouts, learnings};
use crate::model::learning::prerequisites::Prerequisites;
use crate::model::learning::{Kind, Learning, LearningId, LearningScope, Lesson, Origin};
use crate::model::project::Project;
use crate::model::session::{HostName, Session};
use crate::store::{Item, MemoryFile, Scope, Store};
use crate::text::{self, redact::Redacted};
use crate::time::Timestamp;

const MAX_NOTES: usize = 500;
const MAX_NOTE_BYTES: u64 = 32 << 10;
const MAX_SUMMARY: usize = 1000;

/// Before `host` is briefed, reads what the other hosts have noted about the project.
pub fn refresh_for(
    store: &Store,
    config: &Config,
    project: &Project,
    host: HostName,
) -> Result<()> {
    for other in host::ALL.iter().filter(|other| other.name != host) {
        refresh(store, config, project, other, None)?;
    }
    Ok(())
}

/// Reads what a session's host has noted about its project.
pub fn refresh_after(store: &Store, config: &Config, session: &Session) -> Result<()> {
    let Some(host) = session.host.and_then(host::named) else { return Ok(()) };
    if session.remote || host.memory.is_none() {
        return Ok(());
    }
    let project = git::project_of(config, session);
    refresh(store, config, &project, host, session.local.transcript.as_deref())
}

/// Reads what every host has noted about the project.
pub fn refresh_project(store: &Store, config: &Config, project: &Project) -> Result<()> {
    for host in host::ALL {
        refresh(store, config, project, host, None)?;
    }
    Ok(())
}

/// Reads the notes about `here`, and about every project that has had a session.
pub fn refresh_all(store: &Store, config: &Config, here: &Project) -> Result<()> {
    let mut done = HashSet::new();
    for session in &store.sessions(&Scope::ALL, Timestamp(i64::MIN))? {
        let folder = session.local.transcript.as_deref().and_then(Path::parent);
        if done.insert((session.project.clone(), folder.map(Path::to_owned))) {
            refresh_after(store, config, session)?;
        }
    }
    refresh_project(store, config, here)
}

fn refresh(
    store: &Store,
    config: &Config,
    project: &Project,
    host: &Host,
    transcript: Option<&Path>,
) -> Result<()> {
    let Some(memory) = host.memory else { return Ok(()) };
    let Some(project) = &Admitted::new(config, project.clone()) else { return Ok(()) };
    let host = host.name;
    let mut paths = BTreeSet::from_iter(memory.folders(config, project));
    // Only that host's own hooks may have the variable that moves its folder.
    let known = store.memory_folders(host, &memory::scope(store, project)?)?;
    paths.extend(known.into_iter().map(PathBuf::from));
    if let Some(transcript) = transcript
        && let Some(path) = memory.folder_of_transcript(transcript)
        && !paths.contains(&path)
        && path.is_dir()
        && began_in(config, transcript, project)
    {
        paths.insert(path);
    }
    let mut folders: BTreeMap<_, _> =
        paths.into_iter().map(|path| (path, LearningScope::Project)).collect();
    for path in store.memory_folders(host, &Scope::global())? {
        folders.insert(path.into(), LearningScope::Global);
    }
    folders.extend(memory.chosen_folder(config, project));
    for (path, &scope) in &folders {
        match read_notes(memory, path) {
            Ok(mut notes) => {
                if let Some(mut fence) = git::Fence::new(config) {
                    notes.retain(|_, note| !note.names_excluded(&mut fence, &project.dir));
                }
                MemoryFolder { store, project, host, path, scope }.update(notes)?;
            }
            Err(error) => log::warn(error),
        }
    }
    Ok(())
}

/// A session may have moved on from the project whose notes lie beside its transcript.
fn began_in(config: &Config, transcript: &Path, project: &Project) -> bool {
    match transcript::identify(transcript) {
        Ok(Ok(transcript::Identity { cwd: Some(cwd), .. })) => {
            project.keys().contains(&git::project_at(config, cwd).key)
        }
        _ => false,
    }
}

enum Note {
    Lesson {
        noted: NotedLesson,
        written_at: Timestamp,
    },
    /// What it gave earlier stays as it is.
    Unreadable,
}

impl Note {
    fn names_excluded(&self, fence: &mut git::Fence, cwd: &str) -> bool {
        let Self::Lesson { noted, .. } = self else { return false };
        [&noted.summary, &noted.details].iter().any(|text| fence.is_named_in(text, cwd))
    }
}

/// Without the files that hold no lesson. A missing folder has none.
fn read_notes(memory: &dyn Memory, folder: &Path) -> Result<BTreeMap<LearningId, Note>> {
    let mut notes = BTreeMap::new();
    let entries = match fs::read_dir(folder) {
        Ok(entries) => entries,
        Err(error) if is_absent(&error) => return Ok(notes),
        Err(error) => return Err(error).context(format!("cannot read {}", folder.display())),
    };
    let mut names = BTreeSet::new();
    for entry in entries.flatten() {
        names.extend(entry.file_name().into_string().ok().filter(|name| memory.is_note(name)));
    }
    for (number, name) in names.into_iter().enumerate() {
        let path = folder.join(name);
        let note = if number < MAX_NOTES {
            read_note(memory, &path).unwrap_or(Some(Note::Unreadable))
        } else {
            Some(Note::Unreadable)
        };
        if let Some(note) = note {
            notes.insert(LearningId::of_file(&path), note);
        }
    }
    Ok(notes)
}

fn read_note(memory: &dyn Memory, path: &Path) -> io::Result<Option<Note>> {
    // Opening a pipe would block.
    if !path.is_file() {
        return Ok(None);
    }
    let written_at = Timestamp::from(path.metadata()?.modified()?).min(Timestamp::now());
    Ok(memory.lesson(&read_start(path)?).map(|noted| Note::Lesson { noted, written_at }))
}

fn is_absent(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename
    )
}

fn read_start(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_NOTE_BYTES).read_to_end(&mut bytes)?;
    Ok(text::read_text(&bytes).into_owned())
}

struct MemoryFolder<'a> {
    store: &'a Store,
    project: &'a Admitted<'a>,
    host: HostName,
    path: &'a Path,
    /// Global if the host keeps the notes of all projects there.
    scope: LearningScope,
}

impl MemoryFolder<'_> {
    /// Writes nothing unless a note has changed, so a person's edit or rating holds until then.
    fn update(&self, notes: BTreeMap<LearningId, Note>) -> Result<()> {
        let folder = self.path.to_string_lossy();
        let known = self.store.memory_files(&folder)?;
        for gone in known.iter().filter(|file| !notes.contains_key(&file.learning)) {
            self.retire(gone)?;
        }
        for (id, note) in notes {
            let Note::Lesson { noted, written_at } = note else { continue };
            let file = MemoryFile {
                learning: id,
                host: self.host,
                folder: folder.to_string(),
                fingerprint: text::fingerprint(format!("{}\n{}", noted.summary, noted.details)),
            };
            let is_wanted = match known.iter().find(|old| old.learning == file.learning) {
                Some(old) => old.fingerprint != file.fingerprint,
                None => !self.store.has_copy_of(&file, &self.project.key)?,
            };
            if is_wanted {
                self.store.write(|_| self.take_in(&file, &noted, written_at))?;
            }
        }
        Ok(())
    }

    /// A forgotten learning's row stays, so that its note is still known under another name.
    fn retire(&self, file: &MemoryFile) -> Result<()> {
        if self.store.is_forgotten(Item::Learning, file.learning.as_str())? {
            return Ok(());
        }
        self.store.write(|store| {
            store.delete_memory_file(&file.learning)?;
            let Some(mut learning) = store.learning(&file.learning)? else { return Ok(()) };
            learning.retire();
            learning.updated_at = Timestamp::now();
            learnings::save(store, self.project, &learning).map(drop)
        })
    }

    fn take_in(&self, file: &MemoryFile, noted: &NotedLesson, at: Timestamp) -> Result<()> {
        let store = self.store;
        let was_known = store.is_in_memory_of(self.host, &file.learning)?;
        store.save_memory_file(file)?;
        let Some(new) = self.learning(noted, at)? else { return Ok(()) };
        // Its own id comes from the file; `new` has the one that the same words get in a session.
        if store.is_forgotten(Item::Learning, file.learning.as_str())?
            || store.is_forgotten(Item::Learning, new.id.as_str())?
        {
            return Ok(());
        }
        let Some(mut learning) = store.learning(&file.learning)? else {
            checkouts::remember_key(store, self.project)?;
            let new = Learning { id: file.learning.clone(), ..new };
            let saved = learnings::save(store, self.project, &new)?;
            return twins::join_with_note(store, self.project, &saved);
        };
        if !was_known || learning.content != new.content {
            learning.rating = learning.rating.max(0);
            learning.replaced_by = None;
        }
        learning.content = new.content;
        learning.context = new.context;
        learning.prerequisites = new.prerequisites;
        learning.seen_at = new.seen_at;
        learning.updated_at = new.updated_at;
        learnings::save(store, self.project, &learning).map(drop)
    }

    fn learning(&self, noted: &NotedLesson, at: Timestamp) -> Result<Option<Learning>> {
        let Some(mut content) = Redacted::non_empty(&noted.summary) else { return Ok(None) };
        let mut context = Redacted::non_empty(&noted.details);
        // A note does not say which session wrote it.
        for secrets in self.store.latest_secrets(&memory::scope(self.store, self.project)?)? {
            context.iter_mut().chain([&mut content]).for_each(|text| text.remove(&secrets));
        }
        let content = content.line(MAX_SUMMARY);
        let lesson = Lesson {
            context,
            scope: self.scope,
            prerequisites: Prerequisites::named_in(&content),
            ..Lesson::new(content, Kind::Preference, Origin::Host)
        };
        let seen = Sighting { project: self.project, session: None, line: None, uid: None, at };
        Ok(Some(new_learning(lesson, seen)))
    }
}
