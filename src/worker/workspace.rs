//! A worker's private folder: how to launch it, the messages that wait for it, and its keeper's
//! lock. Messages must arrive unredacted, so they wait here and never enter the store.

use std::convert::Infallible;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{SystemTime, UNIX_EPOCH};
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::prompt::Prompt;
use crate::config::{Config, variable};
use crate::model::session::SessionId;
use crate::platform::files::Lock;
use crate::platform::programs;

const MESSAGE_EXTENSION: &str = "message";
const PASTE_NOTE: &str = "pasted.json";
const MAX_WAITING_MESSAGES: usize = 100;

/// Handed over in a file, since arguments are visible to every user and the environment holds
/// secrets.
#[derive(Serialize, Deserialize)]
pub struct Launch {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub dir: PathBuf,
    pub environment: Vec<(OsString, OsString)>,
}

pub struct Workspace(PathBuf);

impl Workspace {
    pub fn of(config: &Config, worker: &SessionId) -> Self {
        Self(config.home.join("workers").join(worker.as_str()))
    }

    pub fn exists(&self) -> bool {
        self.0.exists()
    }

    /// Whoever holds this lock looks after the worker. Taking it creates the folder.
    pub fn try_lock(&self) -> Result<Option<Lock>> {
        let path = self.0.join("keeper.lock");
        // The folder may be removed between its creation and the lock's.
        Lock::try_take(&path).or_else(|_| Lock::try_take(&path))
    }

    pub fn remove(&self) -> Result<()> {
        match fs::remove_dir_all(&self.0) {
            // Whoever has just made a new lock in it will find the worker ended, and remove it.
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::DirectoryNotEmpty
                ) =>
            {
                Ok(())
            }
            removed => removed.with_context(|| format!("cannot remove {}", self.0.display())),
        }
    }

    pub fn prepare(&self, launch: &Launch) -> Result<()> {
        self.write("launch.json", launch)
    }

    /// Replaces this process, which tmux started, with the agent.
    pub fn launch(&self) -> Result<Infallible> {
        let path = self.0.join("launch.json");
        let launch: Launch =
            serde_json::from_slice(&fs::read(&path).context("this worker was launched already")?)?;
        fs::remove_file(&path)?;
        let mut agent = Command::new(&launch.program);
        agent.args(launch.args).current_dir(&launch.dir).env_clear().envs(launch.environment);
        if let Some(term) = variable("TERM") {
            agent.env("TERM", term);
        }
        Err(programs::exec(&mut agent)).with_context(|| {
            format!("cannot run {} in {}", launch.program.display(), launch.dir.display())
        })
    }

    pub fn add_message(&self, prompt: &Prompt) -> Result<()> {
        ensure!(
            self.messages().len() < MAX_WAITING_MESSAGES,
            "{MAX_WAITING_MESSAGES} messages already wait for this worker; see what holds it up \
             with get_session_data"
        );
        let nanos = SystemTime::now().duration_since(UNIX_EPOCH)?.as_nanos();
        self.write(&format!("{nanos:024}-{}.{MESSAGE_EXTENSION}", uuid::Uuid::new_v4()), prompt)
    }

    /// Oldest first.
    pub fn messages(&self) -> Vec<PathBuf> {
        let Ok(files) = fs::read_dir(&self.0) else { return Vec::new() };
        let mut messages = Vec::new();
        for file in files.flatten() {
            let path = file.path();
            if path.extension() == Some(MESSAGE_EXTENSION.as_ref()) {
                messages.push(path);
            }
        }
        messages.sort();
        messages
    }

    /// Removes the message first, so that none is ever typed twice.
    pub fn take_message(path: &Path) -> Result<Prompt> {
        let bytes = fs::read(path)?;
        fs::remove_file(path)?;
        Ok(serde_json::from_slice(&bytes)?)
    }

    /// Tells the next keeper, should this one die, that a paste waits for its Enter.
    pub fn note_paste(&self, echoes_question: bool) -> Result<()> {
        self.write(PASTE_NOTE, &echoes_question)
    }

    pub fn take_paste_note(&self) -> Option<bool> {
        let path = self.0.join(PASTE_NOTE);
        let note = fs::read(&path).ok()?;
        fs::remove_file(path).ok()?;
        serde_json::from_slice(&note).ok()
    }

    /// Never creates the folder, which would outlive a worker that has just ended.
    fn write(&self, name: &str, content: &impl Serialize) -> Result<()> {
        self.write_json(name, content).with_context(|| {
            format!("cannot write in {}; the worker may have just ended", self.0.display())
        })
    }

    fn write_json(&self, name: &str, content: &impl Serialize) -> Result<()> {
        let draft = tempfile::NamedTempFile::new_in(&self.0)?;
        fs::write(&draft, serde_json::to_vec(content)?)?;
        draft.persist(self.0.join(name))?;
        Ok(())
    }
}
