//! What a host is, as one constant.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::install::{Settings, program};
use super::memory::Memory;
use super::protocol::Protocol;
use super::terminal::Terminal;
use super::transcript::{LineDecoder, SummaryFinder, Transcripts, restore};
use super::wire::files::subfolders;
use crate::config::{Config, HostFolders, variable};
use crate::model::app_context::AppContext;
use crate::model::session::HostName;
use crate::platform::process::Process;
use crate::time::Timestamp;

/// A program that runs our hooks. Each states only in what it differs from [`Host::new`].
pub struct Host {
    /// As it is stored, and given to `--host`.
    pub name: HostName,
    /// As people know it.
    pub title: &'static str,
    /// The command that starts a session in a terminal when its first prompt is appended.
    pub start_command: Option<&'static str>,
    /// The command that resumes a session when its id is appended.
    pub resume_command: Option<&'static str>,
    /// The flags that show that a script gives the prompts, where its transcript does not.
    pub script_flags: &'static [&'static str],
    /// The variable in which it tells a hook its process id.
    pub pid_variable: Option<&'static str>,
    /// How the names of its processes begin.
    pub process_names: &'static [&'static str],
    /// Its own folder, from the home folder, and the variable that moves it.
    pub usual_folder: &'static str,
    pub folder_variable: Option<&'static str>,
    /// The folders of its transcripts, from its own. A `*` stands for each folder that is there.
    pub history: &'static [&'static str],
    /// How far below one of those a transcript may lie. Deeper files are others'.
    pub transcript_depth: usize,
    /// The variable that holds the folder in which it was started, if that is to beat a payload's
    /// `cwd`.
    pub project_variable: Option<&'static str>,
    /// The variables that describe one of its sessions. A worker does not inherit them.
    pub session_variables: &'static [&'static str],
    /// The files at the top of a project that it gives its model.
    pub instruction_files: &'static [&'static str],
    /// The kinds of its transcripts' lines that we read, or know to hold nothing for us, with spaces
    /// between. One that ends in a dot stands for all that begin so.
    pub line_kinds: &'static str,
    /// A hook's reply can hold a line for the person.
    pub has_notices: bool,
    /// A session can move to another folder, and its transcript says where each turn ran.
    pub can_change_folder: bool,
    /// It buffers its transcript, so a turn's last lines come after the hook that tells of its end.
    pub writes_transcript_late: bool,
    /// A session can be renamed without a new line in its transcript.
    pub keeps_names_apart: bool,
    /// One process keeps many sessions, and says nothing when the person leaves one for another.
    pub holds_many_sessions: bool,
    /// It is an application that keeps its own sessions in the shared database. Its hooks may
    /// create our tables in an empty one without being asked to.
    pub is_app: bool,
    pub settings: Settings,
    pub protocol: &'static dyn Protocol,
    pub transcripts: &'static dyn Transcripts,
    /// Makes the decoder of its lines, from what an earlier one of the same file saved.
    pub decoder: fn(Option<&Value>) -> Box<dyn LineDecoder>,
    /// For a host that shows a compaction only in its transcript.
    pub summary_finder: Option<SummaryFinder>,
    /// The notes that its agent keeps between sessions.
    pub memory: Option<&'static dyn Memory>,
    /// How to run it as a worker.
    pub terminal: Option<&'static Terminal>,
    /// What its own data adds to every briefing, whichever host asks for it.
    pub app_context: fn(&Config, Timestamp) -> Option<AppContext>,
}

impl Host {
    pub(super) const fn new<Decoder: LineDecoder + DeserializeOwned + Default + 'static>(
        name: &'static str,
        formats: &'static (impl Protocol + Transcripts),
        settings: Settings,
    ) -> Self {
        Self {
            name: HostName::new(name),
            title: name,
            start_command: None,
            resume_command: None,
            script_flags: &[],
            pid_variable: None,
            process_names: &[],
            usual_folder: settings.project_folder,
            folder_variable: None,
            history: &[],
            project_variable: None,
            session_variables: &[],
            instruction_files: &["AGENTS.md"],
            line_kinds: "",
            transcript_depth: 2,
            has_notices: true,
            can_change_folder: false,
            writes_transcript_late: false,
            keeps_names_apart: false,
            holds_many_sessions: false,
            is_app: false,
            settings,
            protocol: formats,
            transcripts: formats,
            decoder: restore::<Decoder>,
            summary_finder: None,
            memory: None,
            terminal: None,
            app_context: |_, _| None,
        }
    }

    pub(super) fn folder(&self, folders: &HostFolders) -> Option<PathBuf> {
        let chosen = self.folder_variable.and_then(|name| folders.chosen(name));
        chosen.or_else(|| folders.in_home(self.usual_folder))
    }

    /// Its own folder, as it was when it wrote this transcript.
    pub(super) fn folder_of<'a>(&self, transcript: &'a Path) -> Option<&'a Path> {
        let up = |folder: &'a Path, name| {
            folder.parent().filter(|_| name == "*" || folder.ends_with(name))
        };
        let mut above = transcript.ancestors().skip(1).take(self.transcript_depth);
        above
            .find_map(|it| self.history.iter().find_map(|place| place.rsplit('/').try_fold(it, up)))
    }

    /// Where `import` looks for its transcripts: folders, or databases.
    pub fn transcript_places(&self, folders: &HostFolders) -> Vec<PathBuf> {
        let mut places = self.transcripts.databases(folders);
        let Some(own) = self.folder(folders) else { return places };
        for place in self.history {
            match place.split_once("/*/") {
                Some((parent, name)) => {
                    places.extend(subfolders(&own.join(parent)).iter().map(|it| it.join(name)))
                }
                None => places.push(own.join(place)),
            }
        }
        places
    }

    /// Whether it is on this computer, so that a plain `install` covers it.
    pub fn is_present(&self, folders: &HostFolders) -> bool {
        let Some(name) = self.start_command.and_then(|it| it.split(' ').next()) else {
            return false;
        };
        let has_settings = (self.settings.user_folder)(self, folders).is_some_and(|it| it.is_dir());
        has_settings || program::locate(name, folders).is_some()
    }

    /// Whether a person will see the notice in this hook's reply.
    pub fn shows_notices(&self) -> bool {
        self.has_notices && !self.protocol.is_headless()
    }

    /// The host's process that ran this hook. A session ends when its process is gone, so a host
    /// needs no event for that.
    pub(super) fn process(&self) -> Option<Process> {
        match self.pid_variable.and_then(variable).and_then(|pid| pid.trim().parse().ok()) {
            Some(pid) => Some(Process::identify(pid)),
            None => self.process_names.iter().find_map(|name| Process::caller_named(name)),
        }
    }

    /// None for a host that has no such flags.
    pub(super) fn has_script_flag(&self, process: Process) -> Option<bool> {
        if self.script_flags.is_empty() {
            return None;
        }
        let words = process.command_line();
        let mut flags = words.iter().filter_map(|word| word.split('=').next());
        Some(flags.any(|flag| self.script_flags.contains(&flag)))
    }

    pub(super) fn launch_dir(&self) -> Option<String> {
        // A settings file may give it as `${name}`, which not every version fills in.
        variable(self.project_variable?).filter(|dir| !dir.starts_with("${"))
    }
}
