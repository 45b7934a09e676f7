//! What git and the code hosts write into the message of a commit that lands work.

use std::fmt;

use super::history::Commit;

/// What opens the subject of a pull request's merge on GitHub, Bitbucket and Azure.
const BEFORE_NUMBER: [&str; 4] =
    ["merge pull request #", "pull request #", "merged pr ", "merge pr #"];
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
        if commit.subject().starts_with("Revert ") {
            return false;
        }
        let in_trailer = |line: &str| {
            let named = line.strip_prefix(GITLAB_TRAILER).and_then(|rest| rest.split_once('!'));
            named.is_some_and(|(path, number)| number == self.number && self.url.contains(path))
        };
        commit.message.lines().any(in_trailer)
            || landed_number(commit.subject(), self.sign()) == Some(self.number)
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

/// The number of the pull request whose merge or squash has this subject.
fn landed_number(subject: &str, sign: char) -> Option<&str> {
    let opens_with =
        |lead: &str| subject.get(..lead.len()).is_some_and(|it| it.eq_ignore_ascii_case(lead));
    let number = match BEFORE_NUMBER.iter().find(|lead| sign == '#' && opens_with(lead)) {
        Some(lead) => subject[lead.len()..].split([' ', ':']).next()?,
        None => {
            // Gitea names the branches after it.
            let is_giteas = subject.starts_with("Merge pull request '");
            let title = subject.rsplit_once(" from ").filter(|_| is_giteas);
            let title = title.map_or(subject, |(title, _)| title).trim_end();
            let (_, note) = title.strip_suffix(')')?.rsplit_once('(')?;
            note.trim_start_matches("pull request ").strip_prefix(sign)?
        }
    };
    number.parse::<u32>().is_ok().then_some(number)
}

pub fn lands_a_pull_request(commit: &Commit) -> bool {
    landed_number(commit.subject(), '#').is_some() || commit.message.contains(GITLAB_TRAILER)
}

/// Those of the earlier commits that a commit takes back. A code host's revert gives only a title.
pub fn reverted_by<'a>(commit: &Commit, earlier: &'a [Commit]) -> Vec<&'a Commit> {
    let mut targets = Vec::new();
    for rest in commit.message.split("This reverts commit ").skip(1) {
        let hash = rest.split(|c: char| !c.is_ascii_hexdigit()).next().unwrap_or_default();
        targets.extend(earlier.iter().find(|it| hash.len() >= 7 && it.hash.starts_with(hash)));
    }
    if !commit.message.contains("This reverts commit ")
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

/// The branch that a subject says was merged.
pub fn merged_branch(subject: &str) -> Option<&str> {
    let leads = ["Merge", "Merged", "Squash", "Squashed", "Squash merge", "Squash-merge"];
    if let Some(rest) =
        leads.iter().find_map(|lead| subject.strip_prefix(lead)?.strip_prefix(" branch '"))
    {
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
}
