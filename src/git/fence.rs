//! Tells whether a path, a command or some text reaches into an excluded project.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf, is_separator};

use super::{is_excluded, project_named};
use crate::config::Config;
use crate::model::project::tidy;
use crate::model::session::entry::Action;
use crate::text::shell;

const MAX_PATH_BYTES: usize = 1024;
const MAX_REMEMBERED: usize = 50_000;
const HOME_SPELLINGS: [&str; 5] = ["~", "$HOME", "${HOME}", "$env:USERPROFILE", "%USERPROFILE%"];
/// Parts of the names of the arguments that give a tool a place.
const PLACE_KEYS: [&str; 3] = ["dir", "path", "cwd"];

/// Relative paths are meant from the `cwd` that each method is given.
pub struct Fence<'a> {
    config: &'a Config,
    excluded: HashMap<PathBuf, bool>,
    existing: HashMap<PathBuf, bool>,
    /// Those of the excluded folders that were met, in lower case.
    names: BTreeSet<String>,
}

impl<'a> Fence<'a> {
    /// None if nothing is excluded.
    pub fn new(config: &'a Config) -> Option<Self> {
        let (excluded, existing, names) = Default::default();
        (!config.exclude.is_empty()).then_some(Self { config, excluded, existing, names })
    }

    /// The names of the excluded folders that were met since the last call.
    pub fn take_names(&mut self) -> BTreeSet<String> {
        std::mem::take(&mut self.names)
    }

    /// For what is known to be a path, whether or not it exists.
    pub fn covers(&mut self, path: &str, cwd: &str) -> bool {
        let path = self.absolute(path, cwd);
        self.covers_absolute(&path) || self.covers_absolute(&through_links(&path))
    }

    pub fn is_crossed_by(&mut self, action: &Action, cwd: &str) -> bool {
        match action {
            Action::Edit { paths, .. } | Action::Read { paths } => {
                paths.iter().any(|path| self.covers(path, cwd))
            }
            Action::Run { command } => self.is_in_command(command, cwd),
            _ => false,
        }
    }

    /// For what a person or an agent wrote. A folder in `cwd` is named by its bare name too.
    pub fn is_named_in(&mut self, text: &str, cwd: &str) -> bool {
        words(text).any(|word| self.may_be_path(word, cwd))
    }

    /// For a tool's input or output, as JSON. Code and listings hold all sorts of words, so only
    /// those with a slash count, and the arguments that give a place.
    pub fn is_in_json(&mut self, json: &str, cwd: &str) -> bool {
        let mut text = unescaped(json);
        if !cfg!(windows) {
            text = unescaped(&text); // Some hosts give the input as JSON within a string.
        }
        let strings: Vec<&str> = text.split('"').collect();
        let is_place = |key: &str| {
            key.len() < 20 && PLACE_KEYS.iter().any(|part| key.to_lowercase().contains(part))
        };
        strings.windows(3).any(|field| {
            field[1].trim() == ":" && is_place(field[0]) && self.may_be_path(field[2], cwd)
        }) || words(&text).any(|word| {
            word.trim_end_matches(is_separator).contains(is_separator)
                && self.may_be_path(word, cwd)
        })
    }

    fn is_in_command(&mut self, line: &str, cwd: &str) -> bool {
        let mut cwd = cwd.to_owned();
        for command in shell::split(line) {
            let mut operands = command.words.iter().chain(&command.output_file);
            if operands.any(|word| self.may_be_path(word, &cwd))
                || self.is_named_in(command.text, &cwd)
                || self.is_named_in(command.here_document.unwrap_or_default(), &cwd)
            {
                return true;
            }
            if let ("cd" | "pushd", [.., target]) = (command.program(), command.arguments()) {
                if self.covers(target, &cwd) {
                    return true;
                }
                cwd = self.absolute(target, &cwd).to_string_lossy().into_owned();
            }
        }
        false
    }

    /// A word that only looks like a path, such as a URL's or a package's, leads to no folder.
    fn may_be_path(&mut self, word: &str, cwd: &str) -> bool {
        let is_on_network = word.starts_with("//") || word.starts_with(r"\\");
        if word.len() > MAX_PATH_BYTES || is_on_network {
            return false;
        }
        let spelled = self.with_home(word);
        let mut parts = spelled.components().filter(|part| *part != Component::CurDir);
        let top: PathBuf = match parts.next() {
            Some(first @ (Component::Normal(_) | Component::ParentDir)) => {
                Path::new(cwd).join(first)
            }
            Some(first) => [first].into_iter().chain(parts.next()).collect(),
            None => return false,
        };
        if !self.exists(&top) {
            return false;
        }
        let path = self.absolute(word, cwd);
        if spelled.has_root() && !self.exists(&path) {
            return self.covers(word, cwd);
        }
        let real = through_links(&path);
        [path, real].iter().any(|path| {
            let folder = path.ancestors().find(|folder| folder.is_dir());
            folder.is_some_and(|folder| self.covers_absolute(folder))
        })
    }

    fn covers_absolute(&mut self, path: &Path) -> bool {
        if !self.is_excluded(path) {
            return false;
        }
        let project = project_named(self.config, &path.to_string_lossy(), None);
        let mut tops: Vec<&Path> = path.ancestors().take_while(|up| self.is_excluded(up)).collect();
        // Below `clients/*`, the name that matters is the next one down.
        let is_open_ended = self.config.exclude.iter().any(|pattern| pattern.ends_with("*"));
        tops.drain(..tops.len().saturating_sub(if is_open_ended { 2 } else { 1 }));
        if project.git_dir.is_some() && self.is_excluded(&project.root) {
            tops.push(&project.root);
        }
        let names = tops.iter().filter_map(|folder| folder.file_name());
        self.names.extend(names.map(|name| name.to_string_lossy().to_lowercase()));
        true
    }

    fn is_excluded(&mut self, path: &Path) -> bool {
        let config = self.config;
        remembered(&mut self.excluded, path, || {
            is_excluded(config, &project_named(config, &path.to_string_lossy(), None))
        })
    }

    fn exists(&mut self, path: &Path) -> bool {
        remembered(&mut self.existing, path, || path.exists())
    }

    fn absolute(&self, path: &str, cwd: &str) -> PathBuf {
        tidy(&Path::new(cwd).join(self.with_home(path)))
    }

    fn with_home<'w>(&self, path: &'w str) -> Cow<'w, Path> {
        let (first, rest) = path.split_once(is_separator).unwrap_or((path, ""));
        match &self.config.user_home {
            Some(home) if HOME_SPELLINGS.contains(&first) => home.join(rest).into(),
            _ => Path::new(path).into(),
        }
    }
}

fn remembered(known: &mut HashMap<PathBuf, bool>, path: &Path, ask: impl FnOnce() -> bool) -> bool {
    if known.len() > MAX_REMEMBERED {
        known.clear();
    }
    *known.entry(path.to_owned()).or_insert_with(ask)
}

/// With the links resolved in the part that exists.
fn through_links(path: &Path) -> PathBuf {
    let resolved = |top| Some(dunce::canonicalize(top).ok()?.join(path.strip_prefix(top).ok()?));
    tidy(&path.ancestors().find_map(resolved).unwrap_or_else(|| path.to_owned()))
}

/// The stretches of a text that could be paths, without the punctuation around them.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let ends_word = |c: char| {
        c.is_whitespace() || "\"'`()[]<>,;|&=!?*’“”".contains(c) || (c == ':' && !cfg!(windows))
    };
    text.split(ends_word).map(|word| {
        let word = word.trim_start_matches('@').trim_end_matches(':');
        // `file:///home` is a path, unlike `https://host`.
        let word = word.strip_prefix("//").filter(|rest| rest.starts_with('/')).unwrap_or(word);
        if word.ends_with("..") { word } else { word.trim_end_matches('.') }
    })
}

fn unescaped(json: &str) -> String {
    let mut text = String::with_capacity(json.len());
    let mut characters = json.chars();
    while let Some(character) = characters.next() {
        text.push(match character {
            '\\' => characters.next().filter(|c| matches!(c, '\\' | '/' | '"')).unwrap_or('\n'),
            _ => character,
        });
    }
    text
}
