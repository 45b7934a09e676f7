//! The notes that a host's agent keeps for itself between sessions. They are only ever read.

use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::model::learning::LearningScope;
use crate::model::project::Project;

pub trait Memory: Sync {
    /// The folders in which a project's notes may be. They need not exist.
    fn folders(&self, config: &Config, project: &Project) -> Vec<PathBuf>;

    /// The folder that the host's settings name in their place, and whether all projects share it.
    fn chosen_folder(&self, config: &Config, project: &Project)
    -> Option<(PathBuf, LearningScope)>;

    /// The folder with the notes of the project in which that transcript began.
    fn folder_of_transcript(&self, transcript: &Path) -> Option<PathBuf>;

    fn is_note(&self, file_name: &str) -> bool;

    /// None if the note is of a kind that holds no lesson.
    fn lesson(&self, note: &str) -> Option<NotedLesson>;
}

/// Not yet redacted.
pub struct NotedLesson {
    pub summary: String,
    pub details: String,
}
