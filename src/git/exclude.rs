//! Which projects the `exclude` setting covers.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use globset::{GlobBuilder, GlobMatcher};

use super::refs::{Refs, USUAL_NAMES};
use super::{listed_work_trees, project_at, project_named, work_tree_holding};
use crate::config::Config;
use crate::model::project::{Project, ProjectKey, tidy};
use crate::platform::files;
use crate::platform::paths::{IGNORES_CASE, with_slashes};
use crate::{log, text};

const GLOB_CHARACTERS: [char; 4] = ['*', '?', '[', '{'];
/// How far below a pattern's fixed part excluded repositories are looked for.
const SEARCH_DEPTH: usize = 3;

/// Excluding a folder excludes what is below it, and its repository's other work trees.
pub fn is_excluded(config: &Config, project: &Project) -> bool {
    excluding_pattern(config, project).is_some()
}

/// For a session of the past, whose folder may be a work tree that has since been removed.
/// `branch` is the one that it ran on.
pub fn was_excluded(config: &Config, project: &Project, branch: Option<&str>) -> bool {
    if is_excluded(config, project) {
        return true;
    }
    let dir = Path::new(&project.dir);
    if config.exclude.is_empty() || project.git_dir.is_some() {
        return false;
    }
    if project.key.is_folder() && dir.exists() {
        return false;
    }
    for folder in dir.ancestors() {
        if config.exclude.iter().any(|pattern| note_file(config, pattern, folder).exists()) {
            return true;
        }
    }
    excluded_repositories(config).iter().any(|repository| {
        repository.key == project.key
            || work_tree_holding(&listed_work_trees(repository), dir).is_some()
            || (project.key.is_folder() && has_topic_branch(config, repository, branch))
    })
}

/// For a stored, pulled or exported row.
pub fn is_row_excluded(config: &Config, dir: &str, key: &ProjectKey) -> bool {
    if config.exclude.is_empty() {
        return false;
    }
    was_excluded(config, &Project { key: key.clone(), ..project_named(config, dir, None) }, None)
}

/// Remembers an excluded work tree that lies outside its repository, because git forgets one that
/// is removed. The note is an empty file named by a hash, and lapses with the pattern.
pub fn note_excluded(config: &Config, project: &Project) {
    let Some(pattern) = excluding_pattern(config, project) else { return };
    for folder in [project.root.as_path(), project.dir.as_ref()] {
        if !matches_any(pattern, &Vec::from_iter(folder.ancestors()))
            && let Err(error) = files::open_private(&note_file(config, pattern, folder))
        {
            log::warn(error);
        }
    }
}

/// For a removed work tree whose repository has been found. Returns whether that is excluded.
pub fn note_if_of_excluded(config: &Config, folder: &str, repository: &ProjectKey) -> bool {
    let repositories = excluded_repositories(config);
    let git_dir = repositories.iter().find(|it| it.key == *repository).map(|it| it.git_dir.clone());
    let work_tree = Project::without_checkout(folder, repository.clone());
    let work_tree = Project { git_dir: git_dir.flatten(), ..work_tree };
    note_excluded(config, &work_tree);
    is_excluded(config, &work_tree)
}

fn note_file(config: &Config, pattern: &Path, folder: &Path) -> PathBuf {
    let name = text::fingerprint(format!("{}\n{}", pattern.display(), tidy(folder).display()));
    config.home.join("excluded").join(name)
}

fn excluding_pattern<'a>(config: &'a Config, project: &Project) -> Option<&'a PathBuf> {
    let mut folders: Vec<&Path> = Path::new(&project.dir).ancestors().collect();
    folders.extend(project.root.ancestors());
    if let Some(git_dir) = &project.git_dir {
        folders.extend(git_dir.ancestors());
    }
    let mut patterns = config.exclude.iter();
    patterns.find(|pattern| matches_any(pattern, &folders) || names_remote(pattern, &project.key))
}

/// Whether the pattern is a key as `projects` lists it, such as `example.com/acme/*`.
fn names_remote(pattern: &Path, key: &ProjectKey) -> bool {
    let Some((host, _)) = key.0.split_once('/').filter(|_| !key.is_folder()) else { return false };
    let key = Path::new("/").join(&key.0);
    let pattern = pattern.to_string_lossy();
    let pattern = Path::new(pattern.trim_end_matches(".git"));
    pattern.iter().any(|part| part == host)
        && matches_any(
            pattern.to_string_lossy().to_lowercase().as_ref(),
            &Vec::from_iter(key.ancestors()),
        )
}

fn matches_any(pattern: &Path, folders: &[&Path]) -> bool {
    // A session in `acme` itself works on all that `acme/**` or `acme/*` covers.
    let mut pattern: PathBuf = pattern.components().collect();
    while (pattern.ends_with("**") || pattern.ends_with("*")) && pattern.iter().count() > 1 {
        pattern.pop();
    }
    // The part that exists may lead through a link.
    let existing = pattern.ancestors().find(|part| part.exists()).unwrap_or("".as_ref());
    let rest = pattern.strip_prefix(existing).unwrap_or(&pattern);
    let real = dunce::canonicalize(existing).unwrap_or_else(|_| existing.to_owned());
    let name = rest.strip_prefix("**").ok();
    let mut tops = vec![existing, &real];
    tops.dedup();
    tops.into_iter().any(|top| {
        let glob = glob(top, rest);
        folders.iter().any(|folder| {
            is_same_path(folder, &top.join(rest))
                || name.is_some_and(|name| folder.starts_with(top) && folder.ends_with(name))
                || glob.as_ref().is_some_and(|glob| glob.is_match(folder))
        })
    })
}

fn is_same_path(one: &Path, other: &Path) -> bool {
    one == other || (IGNORES_CASE && tidy(one).as_os_str().eq_ignore_ascii_case(tidy(other)))
}

/// `None` for a plain path. The name of `top`, which exists, is taken as it is.
fn glob(top: &Path, rest: &Path) -> Option<GlobMatcher> {
    if !rest.to_string_lossy().contains(GLOB_CHARACTERS) {
        return None;
    }
    let top = globset::escape(&with_slashes(&top.to_string_lossy()));
    let pattern = Path::new(&top).join(rest);
    let pattern = with_slashes(pattern.to_str()?);
    Some(GlobBuilder::new(&pattern).case_insensitive(IGNORES_CASE).build().ok()?.compile_matcher())
}

/// Looked for again only when the setting has changed.
pub fn excluded_repositories(config: &Config) -> Arc<[Project]> {
    type Found = (Vec<PathBuf>, Arc<[Project]>);
    static FOUND: Mutex<Option<Found>> = Mutex::new(None);
    let mut known = FOUND.lock().unwrap_or_else(PoisonError::into_inner);
    known.take_if(|(patterns, _)| *patterns != config.exclude);
    known.get_or_insert_with(|| (config.exclude.clone(), search(config).into())).1.clone()
}

fn search(config: &Config) -> Vec<Project> {
    let mut found = Vec::new();
    for pattern in &config.exclude {
        let fixed =
            pattern.ancestors().find(|part| !part.to_string_lossy().contains(GLOB_CHARACTERS));
        // A pattern that holds anywhere is looked for in the home folder.
        let top = fixed.filter(|top| top.parent().is_some()).or(config.user_home.as_deref());
        if let Some(top) = top {
            find_excluded(config, top, SEARCH_DEPTH, &mut found);
        }
    }
    found
}

fn find_excluded(config: &Config, folder: &Path, depth: usize, found: &mut Vec<Project>) {
    if folder.join(".git").exists() {
        let project = project_at(config, folder);
        if is_excluded(config, &project) {
            found.push(project);
        }
    }
    if depth == 0 {
        return;
    }
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_hidden = entry.file_name().to_string_lossy().starts_with('.');
        if !is_hidden && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            find_excluded(config, &entry.path(), depth - 1, found);
        }
    }
}

/// A work tree's branch outlives it. Names that every repository has tell nothing.
fn has_topic_branch(config: &Config, repository: &Project, branch: Option<&str>) -> bool {
    let (Some(branch), Some(refs)) = (branch, Refs::of(config, repository)) else { return false };
    !USUAL_NAMES.contains(&branch) && refs.branch_tip(branch).is_some()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn covers(pattern: impl AsRef<Path>, folder: impl AsRef<Path>) -> bool {
        matches_any(pattern.as_ref(), &Vec::from_iter(folder.as_ref().ancestors()))
    }

    #[test]
    fn each_spelling_covers_the_folder_and_what_is_below_but_not_its_neighbour() {
        for pattern in [
            "/w/acme/**",
            "/w/acme/**/",
            "/w/acme/*",
            "/w/acme/**/*",
            "/w//acme/.",
            "/w/./a?me/",
            "/**/./acme",
            "/**/**/acme/**",
            "/w/{acme,bank}/**",
        ] {
            assert!(covers(pattern, "/w/acme") && covers(pattern, "/w/acme/api"), "{pattern}");
            assert!(!covers(pattern, "/w/acme2") && !covers(pattern, "/w"), "{pattern}");
        }
        assert!(covers("/**/[old] acme", "/w/[old] acme/api"));
    }

    #[test]
    fn a_glob_holds_below_a_link_and_below_a_name_with_brackets() {
        let scratch = tempfile::tempdir().unwrap();
        let real = dunce::canonicalize(scratch.path()).unwrap().join("[old]");
        fs::create_dir(&real).unwrap();
        std::os::unix::fs::symlink(&real, scratch.path().join("link")).unwrap();
        for top in [&real, &scratch.path().join("link")] {
            assert!(covers(top.join("a*"), real.join("acme")));
            assert!(!covers(top.join("a*"), real.join("bank")));
        }
    }

    #[test]
    fn a_key_is_matched_only_by_a_pattern_that_names_its_host() {
        let key = ProjectKey("example.com/acme/api".into());
        assert!(names_remote("/**/example.com/Acme/*".as_ref(), &key));
        assert!(!names_remote("/**/example.com/bank".as_ref(), &key));
        assert!(!names_remote("/**/acme".as_ref(), &key));
        assert!(names_remote("/**/example.com/acme/api.git".as_ref(), &key));
    }
}
