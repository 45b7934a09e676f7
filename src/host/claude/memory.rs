//! Claude Code's memory: a Markdown file for each note, in `projects/<folder with dashes>/memory`.

use std::path::{Path, PathBuf};

use super::front_matter::Document;
use super::{Claude, HOST, settings};
use crate::config::Config;
use crate::host::memory::{Memory, NotedLesson};
use crate::model::learning::LearningScope;
use crate::model::project::Project;

const FOLDER: &str = "memory";
const INDEX: &str = "MEMORY.md";

impl Memory for Claude {
    fn folders(&self, config: &Config, project: &Project) -> Vec<PathBuf> {
        let Some(user_folder) = HOST.folder(&config.hosts) else { return Vec::new() };
        let mut places = vec![project.root.as_path(), Path::new(&project.dir)];
        // A repository's work trees share the memory of its main one.
        if let Some(git_dir) = &project.git_dir {
            places.extend(if git_dir.ends_with(".git") {
                git_dir.parent()
            } else {
                Some(git_dir.as_path())
            });
        }
        let projects = user_folder.join("projects");
        places.into_iter().map(|place| projects.join(with_dashes(place)).join(FOLDER)).collect()
    }

    fn chosen_folder(
        &self,
        config: &Config,
        project: &Project,
    ) -> Option<(PathBuf, LearningScope)> {
        let places = [Path::new(&project.dir), &project.root];
        let (value, scope) =
            settings::text_in_force(&config.hosts, &places, "autoMemoryDirectory")?;
        let folder = match value.strip_prefix("~/").or(value.strip_prefix("~\\")) {
            Some(rest) => config.hosts.in_home(rest)?,
            None => PathBuf::from(value),
        };
        folder.is_absolute().then(|| (folder.components().collect(), scope))
    }

    fn folder_of_transcript(&self, transcript: &Path) -> Option<PathBuf> {
        Some(transcript.parent()?.join(FOLDER))
    }

    fn is_note(&self, file_name: &str) -> bool {
        file_name.ends_with(".md") && file_name != INDEX
    }

    /// The other types hold the state of the work, or facts about the person.
    fn lesson(&self, note: &str) -> Option<NotedLesson> {
        let document = Document::parse(note)?;
        let kind = document.nested_field("metadata", "type").or_else(|| document.field("type"))?;
        if !kind.eq_ignore_ascii_case("feedback") {
            return None;
        }
        let summary = document.field("description").or_else(|| first_paragraph(&document.body))?;
        Some(NotedLesson { summary, details: document.body.join("\n").trim().to_owned() })
    }
}

/// As JavaScript does it, with a dash for each UTF-16 unit that is not a letter or digit.
fn with_dashes(folder: &Path) -> String {
    let mut name = String::new();
    for c in folder.components().as_path().to_string_lossy().chars() {
        if c.is_ascii_alphanumeric() {
            name.push(c);
        } else {
            name.push_str(&"-".repeat(c.len_utf16()));
        }
    }
    name
}

fn first_paragraph(body: &[&str]) -> Option<String> {
    let lines = body.iter().map(|line| line.trim());
    let paragraph: Vec<&str> = lines
        .skip_while(|line| line.is_empty() || line.starts_with('#'))
        .take_while(|line| !line.is_empty())
        .collect();
    if paragraph.is_empty() { None } else { Some(paragraph.join(" ")) }
}
