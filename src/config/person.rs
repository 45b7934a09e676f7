//! Who the person is when no setting says so. Git's files are read directly, because starting git
//! would cost a hook more than all its other work.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::variable;
use crate::platform::files;
use crate::text;

/// Stops files that include each other.
const MAX_INCLUDE_DEPTH: usize = 5;

pub fn login_name() -> Option<String> {
    ["USER", "LOGNAME", "USERNAME"].into_iter().find_map(variable)
}

/// Such as `dev@laptop`.
pub fn login_at(computer: &str) -> String {
    match login_name() {
        Some(login) => format!("{login}@{computer}"),
        None => computer.to_owned(),
    }
}

/// Git's global `user.email`. As in git, the last value holds.
pub fn git_email(user_home: Option<&Path>) -> Option<String> {
    let mut email = None;
    for file in global_git_files(user_home) {
        email = email_in(&file, user_home, 0).or(email);
    }
    email.filter(|email| !email.is_empty())
}

/// In the order in which git reads them.
pub fn global_git_files(user_home: Option<&Path>) -> Vec<PathBuf> {
    if let Some(file) = variable("GIT_CONFIG_GLOBAL") {
        return vec![file.into()];
    }
    let Some(home) = user_home else { return Vec::new() };
    let config_dir = match variable("XDG_CONFIG_HOME") {
        Some(dir) => PathBuf::from(dir),
        None => home.join(".config"),
    };
    vec![config_dir.join("git/config"), home.join(".gitconfig")]
}

/// The names under which a store has been used, a line each.
const NAMES_FILE: &str = "names";

/// Who is at work, in lower case.
#[derive(Clone, Debug, Default)]
pub struct Names {
    /// What `--mine` goes by.
    pub present: Vec<String>,
    /// A new git email takes nobody's rows away from them.
    former: Vec<String>,
    /// The present name has yet to be kept.
    is_new: bool,
}

impl Names {
    /// `default` is the name that they would have had without a git email. `ORION_PERSON` may be set
    /// for one run, so it neither inherits nor is kept.
    pub(super) fn load(home: &Path, present: &str, default: Option<String>) -> Self {
        let present: Vec<String> =
            [present].into_iter().chain(default.as_deref()).map(str::to_lowercase).collect();
        if variable("ORION_PERSON").is_some() {
            return Self { present, ..Self::default() };
        }
        let kept = fs::read_to_string(home.join(NAMES_FILE)).unwrap_or_default();
        let former: Vec<String> = kept.lines().map(str::to_owned).collect();
        Self { is_new: !former.contains(&present[0]), present, former }
    }

    pub fn has(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        self.present.contains(&name) || self.former.contains(&name)
    }

    pub fn keep(&self, home: &Path) -> anyhow::Result<()> {
        if !self.is_new {
            return Ok(());
        }
        let names: BTreeSet<String> = self
            .former
            .iter()
            .chain(self.present.first())
            .map(|name| format!("{name}\n"))
            .collect();
        files::replace(&home.join(NAMES_FILE), String::from_iter(names).as_bytes())
    }
}

/// Follows `include`, but not `includeIf`: a person has one name in all their repositories.
fn email_in(file: &Path, user_home: Option<&Path>, depth: usize) -> Option<String> {
    let bytes = fs::read(file).ok()?;
    let content = text::read_text(&bytes);
    let mut section = String::new();
    let mut email = None;
    for line in content.lines() {
        let mut line = line.trim();
        if let Some(header) = line.strip_prefix('[')
            && let Some((name, rest)) = header.split_once(']')
        {
            section = name.to_lowercase();
            line = rest;
        }
        let Some((key, value)) = line.split_once('=') else { continue };
        match (section.as_str(), key.trim().to_lowercase().as_str()) {
            ("user", "email") => email = Some(unquoted(value)),
            ("include", "path") if depth < MAX_INCLUDE_DEPTH => {
                let included = included_file(&unquoted(value), file, user_home);
                email = email_in(&included, user_home, depth + 1).or(email);
            }
            _ => {}
        }
    }
    email
}

fn included_file(path: &str, including: &Path, user_home: Option<&Path>) -> PathBuf {
    match (path.strip_prefix("~/"), user_home) {
        (Some(below_home), Some(home)) => home.join(below_home),
        _ => including.with_file_name(path),
    }
}

/// A value without its quotes, and without a comment after it.
fn unquoted(value: &str) -> String {
    let mut plain = String::new();
    let mut is_quoted = false;
    for c in value.chars() {
        match c {
            '"' => is_quoted = !is_quoted,
            '#' | ';' if !is_quoted => break,
            _ => plain.push(c),
        }
    }
    plain.trim().to_owned()
}
