//! What git and the code hosts write into the message of a commit that lands work.

use std::fmt;

use super::history::Commit;
use super::refs::has_trunk_name;
use crate::text::phrases::Words;

/// What opens the subject of a pull request's merge on GitHub, Bitbucket and Azure, or by bors.
const BEFORE_NUMBER: [&str; 7] = [
    "merge pull request #",
    "pull request #",
    "merged pr ",
    "merge pr #",
    "merge #",
    "auto merge of #",
    "rollup merge of #",
];
/// What they write after the number or the branch. Other words make the subject a mere mention.
const AFTER_NAME: [&str; 7] = [":", " from ", " in ", " into ", " of ", " - ", " ("];
/// The trailers in which Gitea and landing scripts give a request's address.
const BEFORE_ADDRESS: [&str; 5] =
    ["Reviewed-on: ", "PR-URL: ", "Pull Request resolved: ", "Pull-Request: ", GITLAB_TRAILER];
/// A message that takes work back has one of these.
pub(super) const UNDOING: &str =
    "revert|reverts|reverted|undo|back out|backout|backed out|roll back|rollback|rolled back";
const GITLAB_TRAILER: &str = "See merge request ";

pub struct PullRequest<'a> {
    pub number: &'a str,
    url: &'a str,
}

impl<'a> PullRequest<'a> {
    /// From an address that ends in its number.
    pub fn parse(url: &'a str) -> Option<Self> {
        let url = url.trim_end_matches('/');
        let number = url.rsplit('/').next()?;
        number.parse::<u32>().ok()?;
        Some(Self { number, url })
    }

    /// The address of the repository that it was opened in.
    pub fn repository(&self) -> Option<&'a str> {
        let (address, _kind) = self.url.rsplit_once('/')?.0.rsplit_once('/')?;
        Some(address.strip_suffix("/-").unwrap_or(address))
    }

    /// Whether it is on the same host as a remote, `host/owner/name`, but in a repository of another
    /// name. A fork has another owner, and an ssh alias another host.
    pub fn is_foreign_to(&self, remote: &str) -> bool {
        let (Some((host, _)), Some((_, name))) = (remote.split_once('/'), remote.rsplit_once('/'))
        else {
            return false;
        };
        let url = self.url.to_lowercase();
        url.contains(&format!("://{host}/")) && !url.contains(&format!("/{name}/"))
    }

    /// GitLab numbers its issues with `#` and its requests with `!`, each from 1.
    fn is_gitlabs(&self) -> bool {
        self.url.contains("/merge_requests/")
    }

    /// Whether the commit is its merge or its squash. A mention is neither.
    pub fn is_landed_by(&self, commit: &Commit) -> bool {
        if Words::new(commit.subject()).opens_with("revert") {
            return false;
        }
        let mut trailers = commit.message.lines().filter_map(|line| {
            BEFORE_ADDRESS.iter().find_map(|lead| line.trim_end().strip_prefix(lead))
        });
        trailers.any(|name| name == self.url || self.is_called(name))
            || landed_request(commit).is_some_and(|name| self.is_called(&name))
    }

    /// Whether `#7` or `team/shop#7` means this one.
    fn is_called(&self, name: &str) -> bool {
        name.split_once(self.sign()).is_some_and(|(path, number)| {
            number == self.number && (path.is_empty() || self.url.contains(&format!("/{path}/")))
        })
    }

    fn sign(&self) -> char {
        if self.is_gitlabs() { '!' } else { '#' }
    }
}

impl fmt::Display for PullRequest<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.sign(), self.number)
    }
}

/// The pull request whose merge or squash a subject says it is, as `#7`, `!7` or `team/shop#7`.
fn landed_request(commit: &Commit) -> Option<String> {
    let subject = commit.subject();
    let opens_with =
        |lead: &str| subject.get(..lead.len()).is_some_and(|it| it.eq_ignore_ascii_case(lead));
    if let Some(lead) = BEFORE_NUMBER.iter().find(|lead| opens_with(lead)) {
        let rest = &subject[lead.len()..];
        let (number, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
        if !number.is_empty() && is_no_mention(commit, rest) {
            return Some(format!("#{number}"));
        }
    }
    // Gitea names the branches after it, and people add marks such as `[skip ci]`.
    let after = if subject.starts_with("Merge pull request '") { " from " } else { ") [" };
    let end = subject.rfind(after).map_or(subject.len(), |at| at + 1);
    let (_, note) = subject[..end].trim_end().strip_suffix(')')?.rsplit_once('(')?;
    let name = note.trim_start_matches("pull request ");
    let (path, number) = name.split_once(['#', '!'])?;
    (!path.contains(' ') && number.parse::<u32>().is_ok()).then(|| name.into())
}

/// `rest` is what follows the name of a request or a branch in the commit's subject.
fn is_no_mention(commit: &Commit, rest: &str) -> bool {
    commit.is_merge() || rest.trim().is_empty() || AFTER_NAME.iter().any(|it| rest.starts_with(it))
}

pub fn lands_a_pull_request(commit: &Commit) -> bool {
    landed_request(commit).is_some() || commit.message.contains(GITLAB_TRAILER)
}

/// Whether its subject says that it takes something back, in whatever words.
pub fn speaks_of_undoing(commit: &Commit) -> bool {
    Words::new(commit.subject()).has(UNDOING)
}

/// Whether it reverts a revert.
pub fn reapplies(commit: &Commit) -> bool {
    Words::new(commit.subject()).opens_with("reapply|reland|revert revert")
}

/// Those of the earlier commits that a commit takes back. A code host's revert gives only a number
/// or a title.
pub fn reverted_by<'a>(commit: &Commit, earlier: &'a [Commit]) -> Vec<&'a Commit> {
    let mut targets = Vec::new();
    for rest in commit.message.split("This reverts commit ").skip(1) {
        let hash = rest.split(|c: char| !c.is_ascii_hexdigit()).next().unwrap_or_default();
        targets.extend(earlier.iter().find(|it| hash.len() >= 7 && it.hash.starts_with(hash)));
    }
    if commit.message.contains("This reverts commit ") {
        return targets;
    }
    let request = commit.message.lines().find_map(|line| line.strip_prefix("Reverts "));
    if let Some((_, number)) = request.and_then(|name| name.trim_end().split_once('#')) {
        let name = Some(format!("#{number}"));
        targets.extend(earlier.iter().find(|it| landed_request(it) == name));
    }
    if targets.is_empty()
        && let Some(quoted) = commit.subject().strip_prefix("Revert \"")
        && let Some((title, _)) = quoted.rsplit_once('"')
    {
        let numbered = format!("{title} (#");
        targets.extend(earlier.iter().find(|it| {
            let mut titles = it.message.lines().take(if it.is_merge() { 3 } else { 1 });
            titles.any(|line| line == title || line.starts_with(&numbered))
        }));
    }
    targets
}

/// Whether a subject says that its branch came from another owner than that of `host/owner/name`.
pub fn merges_a_fork(subject: &str, remote: &str) -> bool {
    let source =
        subject.strip_prefix("Merge pull request #").and_then(|it| it.split_once(" from "));
    let owner = source.and_then(|(_, source)| source.split_once('/'));
    owner.is_some_and(|(owner, _)| !remote.contains(&format!("/{}/", owner.to_lowercase())))
}

/// The branch that a commit says it merged.
pub fn merged_branch(commit: &Commit) -> Option<&str> {
    let subject = commit.subject();
    let leads = ["Merge", "Merged", "Squash", "Squashed", "Squash merge", "Squash-merge"];
    if let Some(rest) =
        leads.iter().find_map(|lead| subject.strip_prefix(lead)?.strip_prefix(" branch '"))
    {
        let (branch, rest) = rest.split_once('\'')?;
        return is_no_mention(commit, rest).then_some(branch);
    }
    if let Some(rest) = subject.strip_prefix("Merge remote-tracking branch '") {
        let (_remote, branch) = rest.split('\'').next()?.split_once('/')?;
        return Some(branch);
    }
    if let Some(rest) = subject.strip_prefix("Merged in ") {
        return rest.split(' ').next();
    }
    if let ["Merge", branch, "into", target] = Vec::from_iter(subject.split(' '))[..] {
        return has_trunk_name(target).then_some(branch);
    }
    let (_, source) = subject.strip_prefix("Merge pull request ")?.rsplit_once(" from ")?;
    match source.split_once(" into ") {
        Some((branch, _target)) => Some(branch),
        None => source.split_once('/').map(|(_owner, branch)| branch),
    }
}

/// Whether a message repeats an earlier commit's subject, as a rebase does, or a squash in its list.
pub fn repeats_subject(commit: &Commit, subject: &str) -> bool {
    // Anyone might write "wip" or "fix tests".
    if subject.split_whitespace().count() < 3 {
        return false;
    }
    commit.message.lines().any(|line| {
        let line = line.trim_start_matches(['*', ' ']);
        match subject.strip_suffix('…') {
            Some(start) => line.starts_with(start),
            None => line == subject || line.starts_with(&format!("{subject} (#")),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const GITHUB: &str = "https://example.com/team/shop/pull/7";
    const GITLAB: &str = "https://example.com/team/shop/-/merge_requests/7";

    #[test]
    fn a_merge_or_a_squash_lands_a_request_and_a_mention_does_not() {
        for (url, message, expected) in [
            (GITHUB, "Add tax (#7)", true),
            (GITHUB, "Merge pull request #7 from team/tax", true),
            (GITHUB, "Merge pull request 'Add tax' (#7) from tax into main", true),
            (GITHUB, "Merged in tax (pull request #7)", true),
            (GITHUB, "Merged PR 7: Add tax", true),
            (GITLAB, "Add tax\n\nSee merge request team/shop!7", true),
            (GITLAB, "Add tax (!7)", true),
            (GITHUB, "Pull request #7: Add tax", true),
            (GITHUB, "Auto merge of #7 - team:tax, r=ann", true),
            (GITHUB, "Add tax (#7) [skip ci]", true),
            (GITHUB, "Add tax (team/shop#7)", true),
            (GITHUB, "Add tax\n\nReviewed-on: https://example.com/team/shop/pull/7", true),
            (GITHUB, "Add tax\n\nPR-URL: https://example.com/team/shop/pull/70", false),
            (GITHUB, "Add maps (team/maps#7)", false),
            (GITHUB, "Prepare the docs (see #7)", false),
            (GITHUB, "Pull request #7 needs this helper", false),
            (GITHUB, "Merge PR #7 feedback into the notes", false),
            (GITHUB, "revert: add tax (#7)", false),
            (GITLAB, "Add maps\n\nSee merge request team/sh!7", false),
            (GITHUB, "Add tax (#70)", false),
            (GITHUB, "Prepare for PR #7", false),
            (GITHUB, "Rename a helper for pull request #7", false),
            (GITHUB, "Follow up on tax (#7) (#9)", false),
            (GITHUB, "Tidy up\n\nCloses #7", false),
            (GITHUB, "Revert \"Add tax (#7)\"", false),
            (GITLAB, "Fix the footer (#7)\n\nCloses #7", false),
            (GITLAB, "Prepare for !7", false),
            (GITLAB, "Add maps\n\nSee merge request team/maps!7", false),
        ] {
            let commit = Commit { message: message.into(), ..Commit::default() };
            let request = PullRequest::parse(url).unwrap();
            assert_eq!(request.is_landed_by(&commit), expected, "{message}");
        }
    }

    #[test]
    fn a_merge_names_a_branch_and_a_mention_does_not() {
        for (message, expected) in [
            ("Merge branch 'tax' into 'main'", Some("tax")),
            ("Merge tax into main", Some("tax")),
            ("Merge tax into totals", None),
            ("Merge branch 'tax' once the tests pass", None),
        ] {
            let commit = Commit { message: message.into(), ..Commit::default() };
            assert_eq!(merged_branch(&commit), expected, "{message}");
        }
    }
}
