//! Finds the repository of a folder that is gone, as a removed work tree is, by what its sessions
//! did. A session in the wrong repository is worse than one in none, so any doubt leaves it.

mod clues;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::transcript::{TranscriptSource, ingest};
use crate::config::Config;
use crate::continuity::supersede::supersede_imported;
use crate::git;
use crate::log;
use crate::memory::{Admitted, projects, sessions};
use crate::model::project::{Project, ProjectKey, is_of_another_system};
use crate::model::session::Session;
use crate::store::Store;
use clues::Clue;

/// What became of a project whose folder is gone.
pub struct Placing {
    pub folder: String,
    pub sessions: Vec<Session>,
    pub result: Placed,
}

pub enum Placed {
    Moved {
        into: ProjectKey,
        because: String,
    },
    NoEvidence,
    Disputed(Vec<ProjectKey>),
    /// It stays on this computer, and its repository does not.
    WouldBeShared(ProjectKey),
    /// Nothing more of it is read or sent.
    InExcludedRepository,
}

/// This computer's sessions that a folder no longer ties to their repository.
struct Lost {
    key: ProjectKey,
    folder: String,
    sessions: Vec<Session>,
    /// Its key is a repository's already, and only the top of its work tree is not known.
    is_home: bool,
}

/// Tries the repositories that the store knows, and `here`. `would_share` says whether a move from
/// one key to another would send rows that stay home.
pub fn place_all(
    store: &Store,
    config: &Config,
    here: &Project,
    would_share: impl Fn(&ProjectKey, &ProjectKey) -> Result<bool>,
) -> Result<Vec<Placing>> {
    let lost = lost_folders(store, config)?;
    if lost.is_empty() {
        return Ok(Vec::new());
    }
    let clues = clues::gather(store, config, here, &lost)?;
    let (mut placings, mut moved) = (Vec::new(), BTreeSet::new());
    for lost in lost {
        let clues: Vec<&Clue> = clues.iter().filter(|clue| clue.is_about(&lost)).collect();
        let result = match decide(&clues) {
            Ok(clue) if lost.is_home => {
                if let (true, Some(top)) = (clue.repository == lost.key, &clue.top) {
                    set_work_tree(store, config, &lost, top)?;
                }
                continue;
            }
            Err(_) if lost.is_home => continue,
            Err(result) => result,
            Ok(clue) if git::note_if_of_excluded(config, &lost.folder, &clue.repository) => {
                Placed::InExcludedRepository
            }
            Ok(clue) if would_share(&lost.key, &clue.repository)? => {
                Placed::WouldBeShared(clue.repository.clone())
            }
            Ok(clue) => {
                projects::move_own(store, &lost.key, &clue.repository)?;
                let top = clue.top.as_deref().unwrap_or(lost.folder.as_ref());
                set_work_tree(store, config, &lost, top)?;
                moved.extend(lost.sessions.iter().map(|session| session.id.clone()));
                Placed::Moved { into: clue.repository.clone(), because: clue.because.clone() }
            }
        };
        placings.push(Placing { folder: lost.folder, sessions: lost.sessions, result });
    }
    if !moved.is_empty() {
        store.save_tombstones()?;
        supersede_imported(store, config, &moved)?;
    }
    Ok(placings)
}

/// The clue to go by: at best, one that shows the top of the work tree.
fn decide<'a>(clues: &[&'a Clue]) -> Result<&'a Clue, Placed> {
    let named: BTreeSet<&String> = clues.iter().map(|clue| &clue.repository.0).collect();
    if named.len() > 1 {
        return Err(Placed::Disputed(named.into_iter().cloned().map(ProjectKey).collect()));
    }
    let own = clues.iter().filter(|clue| !clue.is_from_elsewhere);
    own.min_by_key(|clue| clue.top.is_none()).copied().ok_or(Placed::NoEvidence)
}

fn lost_folders(store: &Store, config: &Config) -> Result<Vec<Lost>> {
    let mut folders_by_key = BTreeMap::<String, Vec<String>>::new();
    for known in store.known_folders()? {
        if known.sessions > 0 && (is_gone(&known.folder) || was_taken_for_plain(config, &known.key))
        {
            folders_by_key.entry(known.key.0).or_default().push(known.folder);
        }
    }
    let mut all = Vec::new();
    for (key, folders) in folders_by_key {
        let key = ProjectKey(key);
        let mut sessions = store.sessions_under(&key)?;
        sessions.retain(|session| !session.remote);
        let is_admitted = |folder: &str| Admitted::of_row(config, folder, &key).is_some();
        if key.is_folder() && (is_gone(key.label()) || was_taken_for_plain(config, &key)) {
            if folders.iter().all(|folder| is_admitted(folder)) {
                all.push(Lost { folder: key.label().into(), key, sessions, is_home: false });
            }
            continue;
        }
        sessions.retain(|session| session.local.work_tree.is_none());
        for folder in folders.into_iter().filter(|folder| is_admitted(folder)) {
            let sessions = sessions.extract_if(.., |session| session.project == folder).collect();
            all.push(Lost { key: key.clone(), folder, sessions, is_home: true });
        }
    }
    all.retain(|lost| !lost.sessions.is_empty());
    Ok(all)
}

fn is_gone(folder: impl AsRef<Path>) -> bool {
    let folder = folder.as_ref();
    is_of_another_system(&folder.to_string_lossy())
        || (folder.is_absolute() && matches!(folder.try_exists(), Ok(false)))
}

/// Earlier releases took a jj workspace for a folder outside git.
fn was_taken_for_plain(config: &Config, key: &ProjectKey) -> bool {
    *key == ProjectKey::of_dir(key.label()) && jj_workspace(config, key.label()).is_some()
}

fn jj_workspace(config: &Config, folder: &str) -> Option<Project> {
    let project = git::project_named(config, folder, None);
    git::jj::git_dir(&project.root).map(|_| project)
}

/// Paths are stored from the top of the work tree, so a session that had another is read again.
fn set_work_tree(store: &Store, config: &Config, lost: &Lost, top: &Path) -> Result<()> {
    for before in &lost.sessions {
        let Some(old) = Admitted::of_session(config, before) else { continue };
        let Some(session) = store.write(|store| {
            let Some(mut session) = store.session(&before.id)? else { return Ok(None) };
            session.local.work_tree = Some(PathBuf::from(top));
            sessions::save_at_home(store, &old, &session)?;
            Ok(Some(session))
        })?
        else {
            continue;
        };
        if old.root != top
            && let (Some(path), Some(host)) = (&session.local.transcript, session.host)
            && let Some(project) = &Admitted::of_session(config, &session)
        {
            let session = &session.id;
            let source = TranscriptSource { session, host, path, project, extractor: None, config };
            ingest(store, &source, true, |stored| stored).map(drop).unwrap_or_else(log::warn);
        }
    }
    Ok(())
}
