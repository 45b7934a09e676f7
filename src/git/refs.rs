//! Where branches stand, read from git's own files, so that a hook need not run git.

use std::cell::OnceCell;
use std::fs;
use std::path::Path;

use super::cache;
use super::command::Git;
use crate::config::Config;
use crate::model::project::Project;
use crate::model::session::commit::is_hash;
use crate::time::Timestamp;

/// Tried in this order where no remote's `HEAD` names a default branch.
pub const USUAL_NAMES: [&str; 4] = ["main", "master", "trunk", "develop"];
const LONG_LIVED: [&str; 4] = ["dev", "development", "staging", "production"];
/// It changes with every ref, in a repository of the reftable format.
const REFTABLE: &str = "reftable/tables.list";
/// Lists refs as `packed-refs` does.
const LISTING: &str =
    "--format=%(if)%(symref)%(then)ref: %(symref)%(else)%(objectname)%(end) %(refname)";

/// The refs of one repository.
pub struct Refs<'a> {
    config: &'a Config,
    root: &'a Path,
    pub git_dir: &'a Path,
    packed: OnceCell<String>,
    remotes: OnceCell<Vec<String>>,
}

/// The branches that work is merged into: the default one, and those such as `develop`.
pub struct Trunks {
    pub default: String,
    /// The local branches and the remotes' copies, as far as they exist; the default one's first.
    pub copies: Vec<Ref>,
}

pub struct Ref {
    /// In full, as `refs/heads/main`.
    pub name: String,
    pub branch: String,
    pub tip: String,
}

impl Trunks {
    pub fn tips(&self) -> Vec<String> {
        let mut tips: Vec<String> = self.copies.iter().map(|copy| copy.tip.clone()).collect();
        tips.dedup();
        tips
    }

    /// Also one that has since been renamed or deleted.
    pub fn has(&self, branch: &str) -> bool {
        has_trunk_name(branch) || self.default == branch
    }
}

impl<'a> Refs<'a> {
    /// None outside git.
    pub fn of(config: &'a Config, project: &'a Project) -> Option<Self> {
        let (root, git_dir) = (&project.root, project.git_dir.as_deref()?);
        Some(Self { config, root, git_dir, packed: OnceCell::new(), remotes: OnceCell::new() })
    }

    /// None if there is no default branch.
    pub fn trunks(&self) -> Option<Trunks> {
        let default = self.default_branch()?;
        let mut copies = self.copies(&default);
        for name in USUAL_NAMES.iter().chain(&LONG_LIVED).filter(|name| **name != default) {
            copies.extend(self.copies(name));
        }
        Some(Trunks { default, copies })
    }

    fn default_branch(&self) -> Option<String> {
        let named = self.remotes().iter().filter_map(|remote| {
            let head = self.value(&format!("refs/remotes/{remote}/HEAD"))?;
            Some(head.strip_prefix(&format!("ref: refs/remotes/{remote}/"))?.to_owned())
        });
        let mut names = named.chain(USUAL_NAMES.map(String::from));
        names.find(|name| self.branch_tip(name).is_some()).or_else(|| self.renamed_default())
    }

    /// The branch that once had one of the usual names.
    fn renamed_default(&self) -> Option<String> {
        let renames = USUAL_NAMES.map(|name| format!("\tBranch: renamed refs/heads/{name} to "));
        let mut logs = fs::read_dir(self.git_dir.join("logs/refs/heads")).ok()?.flatten();
        let found = logs.find(|log| {
            let text = read(&log.path());
            renames.iter().any(|rename| text.contains(rename))
        });
        found?.file_name().into_string().ok()
    }

    /// The project's own remotes. Beside `origin`, any but `upstream` may be a stranger's fork.
    fn remotes(&self) -> &[String] {
        self.remotes.get_or_init(|| {
            let config = read(&self.git_dir.join("config"));
            let sections = config.lines().filter_map(|line| line.trim().strip_prefix("[remote \""));
            let mut names: Vec<&str> = sections.filter_map(|rest| rest.split('"').next()).collect();
            if names.is_empty() || names.contains(&"origin") {
                names.retain(|name| *name == "upstream");
                names.insert(0, "origin");
            }
            names.into_iter().map(String::from).collect()
        })
    }

    /// The local branch first.
    pub fn copies(&self, branch: &str) -> Vec<Ref> {
        let remote = self.remotes().iter().map(|remote| format!("refs/remotes/{remote}/{branch}"));
        let names = [format!("refs/heads/{branch}")].into_iter().chain(remote);
        let copy = |name: String| {
            let tip = self.value(&name).filter(|value| is_hash(value))?;
            Some(Ref { name, branch: branch.into(), tip })
        };
        names.filter_map(copy).collect()
    }

    /// That of the local branch, else of a remote's copy.
    pub fn branch_tip(&self, branch: &str) -> Option<String> {
        Some(self.copies(branch).into_iter().next()?.tip)
    }

    /// A hash, or `ref: ` and the name of another ref.
    fn value(&self, name: &str) -> Option<String> {
        // A branch's name may come from a transcript, and must not lead out of the git directory.
        if name.contains("..") {
            return None;
        }
        if let Ok(loose) = fs::read_to_string(self.git_dir.join(name)) {
            return Some(loose.trim().into());
        }
        let packed = self.packed.get_or_init(|| self.read_packed());
        let end = memchr::memmem::find(packed.as_bytes(), format!(" {name}\n").as_bytes())?;
        packed[..end].rsplit('\n').next().map(String::from)
    }

    fn read_packed(&self) -> String {
        let tables = self.git_dir.join(REFTABLE);
        if !tables.exists() {
            return read(&self.git_dir.join("packed-refs"));
        }
        let question = format!("refs of {}", self.git_dir.display());
        let listing = cache::answer(self.config, &question, |sources, deadline| {
            sources.add(&tables);
            let args = ["for-each-ref", LISTING, "refs/heads", "refs/remotes"];
            Git::new(self.root, deadline)?.output(&args)
        });
        listing.unwrap_or_default()
    }

    /// The ref has not moved since this time.
    pub fn written_at(&self, name: &str) -> Timestamp {
        let mut files = [name, REFTABLE, "packed-refs"].into_iter();
        let time =
            files.find_map(|file| fs::metadata(self.git_dir.join(file)).ok()?.modified().ok());
        time.map_or_else(Timestamp::now, Timestamp::from)
    }
}

pub fn has_trunk_name(branch: &str) -> bool {
    USUAL_NAMES.contains(&branch) || LONG_LIVED.contains(&branch)
}

/// Whether the branch is one that others are merged into.
pub fn is_trunk(config: &Config, project: &Project, branch: &str) -> bool {
    let default = || Refs::of(config, project)?.default_branch();
    has_trunk_name(branch) || default().is_some_and(|default| default == branch)
}

/// Where the trunks stand now; empty if there is none.
pub fn default_tips(config: &Config, project: &Project) -> Vec<String> {
    let trunks = Refs::of(config, project).and_then(|refs| refs.trunks());
    trunks.map(|trunks| trunks.tips()).unwrap_or_default()
}

/// Empty if the file cannot be read.
fn read(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}
