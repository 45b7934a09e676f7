//! What git and the code hosts write into the message of a commit that lands work.

use super::history::Commit;

/// What stands before a pull request's number in a subject. A bare `#12` may be any mention.
const BEFORE_NUMBER: [&str; 4] = ["(#", "pull request #", "pr #", "merged pr "];
/// What stands before it anywhere in the message.
const CLOSING_KEYWORDS: [&str; 3] = ["closes #", "fixes #", "resolves #"];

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

    pub fn is_named_by(&self, commit: &Commit) -> bool {
        let subject = commit.subject().to_lowercase();
        let message = commit.message.to_lowercase();
        let is_gitlab_trailer = |line: &str| {
            line.starts_with("see merge request ") && line.ends_with(&format!("!{}", self.number))
        };
        BEFORE_NUMBER.iter().any(|lead| has_numbered(&subject, &format!("{lead}{}", self.number)))
            || CLOSING_KEYWORDS
                .iter()
                .any(|lead| has_numbered(&message, &format!("{lead}{}", self.number)))
            || message.lines().any(is_gitlab_trailer)
    }
}

/// Whether `text` holds `part`, and no further digit follows it.
fn has_numbered(text: &str, part: &str) -> bool {
    text.split(part).skip(1).any(|rest| !rest.starts_with(|next: char| next.is_ascii_digit()))
}

/// The branch that a subject says was merged.
pub fn merged_branch(subject: &str) -> Option<&str> {
    if let Some(rest) = subject.strip_prefix("Merge branch '") {
        return rest.split('\'').next();
    }
    if let Some(rest) = subject.strip_prefix("Merge remote-tracking branch '") {
        let (_remote, branch) = rest.split('\'').next()?.split_once('/')?;
        return Some(branch);
    }
    if let Some(rest) = subject.strip_prefix("Merged in ") {
        return rest.split(' ').next();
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
