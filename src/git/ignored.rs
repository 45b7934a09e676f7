//! Which files git ignores, read from its own files, since starting git for each would slow an import.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::command::Git;
use super::status::file_version;
use crate::model::project::Project;

const GIT_TIMEOUT: Duration = Duration::from_secs(2);

/// The rules of the person's `core.excludesFile`.
static GLOBAL: LazyLock<Gitignore> = LazyLock::new(|| GitignoreBuilder::new("").build_global().0);

/// `name` is a file's path from the top of the work tree. Outside git, nothing is ignored.
pub fn is_ignored(project: &Project, name: &Path) -> bool {
    is_covered_by_rules(project, name) && !is_tracked(project, name)
}

/// No rule holds for a file that git tracks. Few files get this far.
fn is_tracked(project: &Project, name: &Path) -> bool {
    let Ok(git) = Git::new(&project.root, Instant::now() + GIT_TIMEOUT) else { return false };
    let listing = git.output(&["ls-files", "--", &name.to_string_lossy()]);
    matches!(listing, Ok(Some(listing)) if !listing.is_empty())
}

fn is_covered_by_rules(project: &Project, name: &Path) -> bool {
    let Some(git_dir) = &project.git_dir else { return false };
    // Each set of rules with the folder that it is meant from. Later ones overrule earlier ones.
    let mut sets = vec![(PathBuf::new(), rules_in(&git_dir.join("info/exclude")))];
    let mut path = PathBuf::new();
    for part in name {
        sets.push((path.clone(), rules_in(&project.root.join(&path).join(".gitignore"))));
        path.push(part);
        let is_dir = path != name;
        let mut verdict = GLOBAL.matched(&path, is_dir);
        for (folder, rules) in &sets {
            verdict = rules.matched(path.strip_prefix(folder).unwrap_or(&path), is_dir).or(verdict);
        }
        // Nothing below an ignored folder can be brought back.
        if verdict.is_ignore() || part == ".git" {
            return true;
        }
    }
    false
}

/// Compiled again only when the file has changed.
fn rules_in(file: &Path) -> Arc<Gitignore> {
    type Compiled = BTreeMap<PathBuf, (u64, Arc<Gitignore>)>;
    static COMPILED: Mutex<Compiled> = Mutex::new(BTreeMap::new());
    let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    let version = file_version(file);
    if let Some((known, rules)) = compiled.get(file)
        && *known == version
    {
        return rules.clone();
    }
    let mut builder = GitignoreBuilder::new("");
    if file.is_file() {
        // A line that is no pattern is passed over, as in git.
        builder.add(file);
    }
    let rules = Arc::new(builder.build().unwrap_or_else(|_| Gitignore::empty()));
    compiled.insert(file.to_owned(), (version, rules.clone()));
    rules
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::model::project::ProjectKey;

    #[test]
    fn the_nearest_rule_counts_unless_a_folder_above_is_ignored() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path();
        for (file, rules) in [
            (".gitignore", "*.out\n/made/\n!made/kept.txt\n"),
            ("web/.gitignore", "!shown.out\n/local.js\n"),
            (".git/info/exclude", "mine.txt\n"),
        ] {
            fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            fs::write(root.join(file), rules).unwrap();
        }
        let folder = Project::without_checkout(root.to_str().unwrap(), ProjectKey::unknown());
        let project = Project { git_dir: Some(root.join(".git")), ..folder };
        for name in ["a.out", "web/a.out", "made/kept.txt", "web/local.js", "web/mine.txt"] {
            assert!(is_covered_by_rules(&project, name.as_ref()), "{name}");
        }
        for name in ["web/shown.out", "web/made/a.txt", "local.js", "web/lib/local.js"] {
            assert!(!is_covered_by_rules(&project, name.as_ref()), "{name}");
        }
    }
}
