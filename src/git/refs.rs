//! Where branches stand and stood, read from git's own files, so that a hook need not run git.

use std::cell::OnceCell;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::ops::RangeInclusive;
use std::path::Path;

use super::checkout::own_git_dir;
use crate::model::project::Project;
use crate::model::session::commit::{SessionCommit, is_hash};
use crate::text::redact::Redacted;
use crate::time::Timestamp;

/// Tried in this order where `origin/HEAD` names no default branch.
pub(super) const USUAL_NAMES: [&str; 4] = ["main", "master", "trunk", "develop"];
const LONG_LIVED: [&str; 4] = ["dev", "development", "staging", "production"];
const MAX_REFLOG_BYTES: u64 = 512 << 10;
/// Enough for the commits of one turn.
const RECENT_REFLOG_BYTES: u64 = 8 << 10;

/// The refs of one repository.
pub struct Refs<'a> {
    git_dir: &'a Path,
    packed: OnceCell<String>,
}

pub struct DefaultBranch {
    pub name: String,
    /// The local branch and the remotes' copies of it, as far as they exist.
    pub copies: Vec<Ref>,
}

pub struct Ref {
    pub name: String,
    pub tip: String,
}

/// One line of a reflog.
pub struct RefUpdate {
    pub hash: String,
    pub at: Timestamp,
    message: String,
}

impl RefUpdate {
    fn parse(line: &str) -> Option<Self> {
        let (fields, message) = line.split_once('\t').unwrap_or((line, ""));
        let hash = fields.split(' ').nth(1).filter(|hash| is_hash(hash))?;
        let seconds: i64 = fields.rsplit(' ').nth(1)?.parse().ok()?;
        let at = Timestamp(seconds.checked_mul(1000)?);
        Some(Self { hash: hash.into(), at, message: message.into() })
    }

    /// Whether a commit was made here, rather than fetched or checked out.
    fn made_commit(&self) -> bool {
        ["commit", "cherry-pick", "revert"].iter().any(|verb| self.message.starts_with(verb))
    }

    fn checkout(&self) -> Option<Checkout<'_>> {
        let (from, to) = self.message.strip_prefix("checkout: moving from ")?.split_once(" to ")?;
        Some(Checkout { from, to })
    }
}

struct Checkout<'a> {
    from: &'a str,
    to: &'a str,
}

impl DefaultBranch {
    pub fn tips(&self) -> Vec<String> {
        let mut tips: Vec<String> = self.copies.iter().map(|copy| copy.tip.clone()).collect();
        tips.dedup();
        tips
    }
}

impl<'a> Refs<'a> {
    /// None outside git.
    pub fn of(project: &'a Project) -> Option<Self> {
        Some(Self { git_dir: project.git_dir.as_deref()?, packed: OnceCell::new() })
    }

    pub fn default_branch(&self) -> Option<DefaultBranch> {
        let head = fs::read_to_string(self.git_dir.join("refs/remotes/origin/HEAD"));
        let named = head.as_deref().unwrap_or_default().trim();
        let mut places = vec!["refs/heads", "refs/remotes/origin"];
        if self.git_dir.join("refs/remotes/upstream").exists() {
            places.push("refs/remotes/upstream");
        }
        for name in named.strip_prefix("ref: refs/remotes/origin/").into_iter().chain(USUAL_NAMES) {
            let mut copies = Vec::new();
            for place in &places {
                let name = format!("{place}/{name}");
                if let Some(tip) = self.tip(&name) {
                    copies.push(Ref { name, tip });
                }
            }
            if !copies.is_empty() {
                return Some(DefaultBranch { name: name.into(), copies });
            }
        }
        None
    }

    /// The commit that a full ref name points to.
    pub fn tip(&self, name: &str) -> Option<String> {
        if !is_ref_name(name) {
            return None;
        }
        let loose = fs::read_to_string(self.git_dir.join(name));
        let hash = match &loose {
            Ok(text) => text.trim(),
            Err(_) => {
                let packed = self.packed();
                let end = memchr::memmem::find(packed.as_bytes(), format!(" {name}\n").as_bytes())?;
                packed[..end].rsplit('\n').next()?
            }
        };
        if is_hash(hash) { Some(hash.into()) } else { None }
    }

    /// That of the local branch, else of its copy on `origin`.
    pub fn branch_tip(&self, branch: &str) -> Option<String> {
        self.tip(&format!("refs/heads/{branch}"))
            .or_else(|| self.tip(&format!("refs/remotes/origin/{branch}")))
    }

    fn packed(&self) -> &str {
        self.packed.get_or_init(|| read_tail(&self.git_dir.join("packed-refs"), u64::MAX))
    }

    /// The ref has not moved since this time.
    pub fn written_at(&self, name: &str) -> Timestamp {
        let file = fs::metadata(self.git_dir.join(name))
            .or_else(|_| fs::metadata(self.git_dir.join("packed-refs")));
        match file.and_then(|file| file.modified()) {
            Ok(time) => time.into(),
            Err(_) => Timestamp::now(),
        }
    }

    /// Oldest first.
    pub fn reflog(&self, name: &str) -> Vec<RefUpdate> {
        if !is_ref_name(name) {
            return Vec::new();
        }
        read_reflog(&self.git_dir.join("logs").join(name), MAX_REFLOG_BYTES)
    }

    /// The commits made on a branch in this repository, oldest first. A deleted branch takes its
    /// reflog with it, and then that of the work tree's HEAD still tells.
    pub fn commits_made_on(&self, branch: &str, work_tree: &Path) -> Vec<RefUpdate> {
        let mut updates = self.reflog(&format!("refs/heads/{branch}"));
        if updates.is_empty() {
            let mut current = String::new();
            for update in head_reflog(work_tree, MAX_REFLOG_BYTES) {
                if let Some(checkout) = update.checkout() {
                    current = checkout.to.into();
                } else if current == branch {
                    updates.push(update);
                }
            }
        }
        updates.retain(RefUpdate::made_commit);
        updates
    }
}

/// Whether the branch is one that others are merged into.
pub fn is_trunk(project: &Project, branch: &str) -> bool {
    USUAL_NAMES.contains(&branch)
        || LONG_LIVED.contains(&branch)
        || Refs::of(project)
            .and_then(|refs| refs.default_branch())
            .is_some_and(|default| default.name == branch)
}

/// Where the default branch stands now; empty if there is none.
pub fn default_tips(project: &Project) -> Vec<String> {
    match Refs::of(project).and_then(|refs| refs.default_branch()) {
        Some(branch) => branch.tips(),
        None => Vec::new(),
    }
}

/// The commits that were lately made in the project's work tree, oldest first.
pub fn commits_made_in(project: &Project, span: RangeInclusive<Timestamp>) -> Vec<SessionCommit> {
    let mut branch = project.branch.clone();
    let mut commits = Vec::new();
    for update in head_reflog(&project.root, RECENT_REFLOG_BYTES).into_iter().rev() {
        if let Some(checkout) = update.checkout() {
            branch = Redacted::non_empty(checkout.from);
        } else if update.made_commit() && span.contains(&update.at) {
            commits.push(SessionCommit { hash: update.hash, branch: branch.clone() });
        }
    }
    commits.reverse();
    commits
}

/// A branch's name may come from a transcript, and must not lead out of the git directory.
fn is_ref_name(name: &str) -> bool {
    !name.contains("..")
}

fn head_reflog(work_tree: &Path, max_bytes: u64) -> Vec<RefUpdate> {
    match own_git_dir(work_tree) {
        Some(git_dir) => read_reflog(&git_dir.join("logs/HEAD"), max_bytes),
        None => Vec::new(),
    }
}

fn read_reflog(path: &Path, max_bytes: u64) -> Vec<RefUpdate> {
    read_tail(path, max_bytes).lines().filter_map(RefUpdate::parse).collect()
}

/// Empty if the file cannot be read.
fn read_tail(path: &Path, max_bytes: u64) -> String {
    let mut bytes = Vec::new();
    if let Ok(mut file) = File::open(path)
        && let Ok(metadata) = file.metadata()
        && file.seek(SeekFrom::Start(metadata.len().saturating_sub(max_bytes))).is_ok()
    {
        let _ = file.read_to_end(&mut bytes);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
