//! Where a setting comes from: `ORION_<KEY>` in the environment, else `<key>` in `config.toml`.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{env, fs, io};

use anyhow::{Context, Result, anyhow, bail, ensure};
use toml_edit::{DocumentMut, Item, Value};

use super::shared_projects::{self, SharedProject};
use super::{database, privacy};
use crate::platform::files;
use crate::text;

/// Every key. Hosts that hide variables from our server are told to pass these on.
const KEYS: &[&str] = &[
    "app_db",
    "ask_agent",
    "computer",
    "database_url",
    "deadline_ms",
    "disable",
    "exclude",
    "extractor",
    "extractor_command",
    "extractor_daily_calls",
    "extractor_model",
    "extractor_timeout_ms",
    "log",
    "mcp_all_projects",
    "person",
    "redis_url",
    "relay_key",
    "relay_roots",
    "share_briefs",
    "share_personal",
    "share_projects",
    "sync_folder",
    "tool_evidence",
    "worker_command",
    "worker_depth",
    "worker_grace_ms",
    "worker_limit",
    "worker_message_bytes",
];

/// The names of all variables that a setting may come from.
pub fn setting_variables() -> Vec<String> {
    let mut names: Vec<String> = KEYS.iter().map(|key| variable_name(key)).collect();
    names.extend(["ORION_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"].map(String::from));
    names.extend(database::variables().into_iter().map(String::from));
    names
}

/// A variable that is set and not blank.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// For when the file cannot be read.
pub fn is_disabled_by_variable() -> bool {
    variable(&variable_name("disable")).and_then(|text| parse_bool(&text)) == Some(true)
}

fn parse_bool(text: &str) -> Option<bool> {
    match text.trim().to_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Some(true),
        "0" | "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

/// Hands out each setting once, so that whatever is left in the file is unknown.
pub struct Source {
    path: PathBuf,
    file: DocumentMut,
    user_home: Option<PathBuf>,
    problems: Vec<String>,
    /// A mistake in a privacy setting, with its fix.
    refusal: Option<String>,
}

impl Source {
    /// Fails on a file that cannot be read whole, since any line of it may be a privacy setting.
    pub fn open(path: &Path, user_home: Option<&Path>) -> Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            file: read(path)?,
            user_home: user_home.map(Path::to_owned),
            problems: Vec::new(),
            refusal: None,
        })
    }

    pub fn text(&mut self, key: &str) -> Option<String> {
        debug_assert!(KEYS.contains(&key), "{key} is missing from KEYS");
        let from_file = self.take_from_file(key);
        let text = variable(&variable_name(key)).or(from_file)?;
        if text.trim().is_empty() { None } else { Some(text) }
    }

    fn take_from_file(&mut self, key: &str) -> Option<String> {
        match self.file.remove(key)?.as_value() {
            Some(Value::String(text)) if privacy::is_key(key) && text.value().trim().is_empty() => {
                self.reject(key, "it is empty")
            }
            Some(Value::String(text)) => Some(text.value().clone()),
            Some(Value::Integer(number)) => Some(number.value().to_string()),
            Some(Value::Boolean(flag)) => Some(flag.value().to_string()),
            _ => self.reject(key, "it takes one string, whole number or boolean"),
        }
    }

    pub fn parsed<T: FromStr<Err: Display>>(&mut self, key: &str) -> Option<T> {
        let text = self.text(key)?;
        match text.trim().parse() {
            Ok(value) => Some(value),
            Err(error) => self.reject(key, format_args!("{text:?}: {error}")),
        }
    }

    pub fn flag(&mut self, key: &str) -> bool {
        self.switch(key).unwrap_or(false)
    }

    /// None if it is not set.
    pub fn switch(&mut self, key: &str) -> Option<bool> {
        let text = self.text(key)?;
        parse_bool(&text).or_else(|| self.reject(key, "it takes 1, 0, true or false"))
    }

    pub fn path(&mut self, key: &str) -> Option<PathBuf> {
        self.text(key).map(|text| self.expand(&text))
    }

    /// Hooks run in each project's folder, so a relative path would name many.
    pub fn absolute_path(&mut self, key: &str) -> Option<PathBuf> {
        let path = self.path(key)?;
        if path.is_absolute() { Some(path) } else { self.reject(key, "it takes an absolute path") }
    }

    /// A TOML array, or one string that is separated as `PATH` is.
    pub fn paths(&mut self, key: &str) -> Vec<PathBuf> {
        let from_file = self.paths_in_file(key);
        self.paths_in_variable(key).unwrap_or(from_file)
    }

    /// The file's and the variable's together, so that neither lets in what the other keeps out.
    pub fn exclude_patterns(&mut self) -> Vec<PathBuf> {
        let mut entries = self.paths_in_file("exclude");
        entries.extend(self.paths_in_variable("exclude").unwrap_or_default());
        let pattern = |entry: &PathBuf| match privacy::exclude_pattern(entry) {
            Ok(pattern) => Some(pattern),
            Err(cause) => self.reject(
                "exclude",
                format_args!("{entry:?} is no folder or glob such as \"~/clients/*\": {cause}"),
            ),
        };
        entries.iter().filter_map(pattern).collect()
    }

    pub fn shared_projects(&mut self) -> Option<Vec<SharedProject>> {
        let key = shared_projects::KEY;
        let in_file = self.file.remove(key).map(|item| {
            let texts = item.as_str().map(shared_projects::split).or_else(|| string_array(&item));
            texts.or_else(|| self.reject(key, "it takes a list of strings")).unwrap_or_default()
        });
        let in_variable = variable(&variable_name(key)).map(|text| shared_projects::split(&text));
        let texts = in_variable.or(in_file)?;
        let texts = texts.iter().map(|text| text.trim()).filter(|text| !text.is_empty());
        let list: Result<_> =
            texts.map(|text| SharedProject::parse(text, self.expand(text))).collect();
        Some(list.unwrap_or_else(|cause| self.reject(key, cause).unwrap_or_default()))
    }

    fn paths_in_file(&mut self, key: &str) -> Vec<PathBuf> {
        let Some(item) = self.file.remove(key) else { return Vec::new() };
        match item.as_str().map(split_as_path).or_else(|| string_array(&item)) {
            Some(texts) => self.expand_all(&texts),
            None => self.reject(key, "it takes a list of strings").unwrap_or_default(),
        }
    }

    fn paths_in_variable(&self, key: &str) -> Option<Vec<PathBuf>> {
        Some(self.expand_all(&split_as_path(&variable(&variable_name(key))?)))
    }

    fn expand_all(&self, texts: &[String]) -> Vec<PathBuf> {
        let texts = texts.iter().map(|text| text.trim()).filter(|text| !text.is_empty());
        texts.map(|text| self.expand(text)).collect()
    }

    pub fn reject<T>(&mut self, key: &str, cause: impl Display) -> Option<T> {
        let fix = format!("correct {} or {}", variable_name(key), self.path.display());
        if privacy::is_key(key) {
            self.refusal.get_or_insert(format!("{key} cannot be followed ({cause}); {fix}"));
        } else {
            self.problems.push(format!("{key} is ignored ({cause}); {fix}"));
        }
        None
    }

    /// Adds a problem that is already in words, and hands it back.
    pub fn note(&mut self, problem: String) -> String {
        self.problems.push(problem.clone());
        problem
    }

    /// Everything that was ignored, unknown keys included. Fails if that would be a privacy setting.
    pub fn into_problems(mut self) -> Result<Vec<String>> {
        if let Some(refusal) = self.refusal {
            bail!(refusal);
        }
        check_variables()?;
        let path = self.path.display();
        for (name, item) in self.file.iter() {
            if let Some((name, key)) = misplaced_privacy_key(name, item) {
                bail!(
                    "{path} has an unknown key {name:?}, which may mean `{key}`; \
                     write `{key} = …` above any [section], or remove it"
                );
            }
            self.problems.push(format!("{path} has an unknown key {name:?}; remove or correct it"));
        }
        Ok(self.problems)
    }

    fn expand(&self, text: &str) -> PathBuf {
        expand_home(text.as_ref(), self.user_home.as_deref())
    }
}

pub fn expand_home(path: &Path, home: Option<&Path>) -> PathBuf {
    let rest = ["~", "$HOME", "${HOME}"].iter().find_map(|name| path.strip_prefix(name).ok());
    home.zip(rest).map_or_else(|| path.to_owned(), |(home, rest)| home.join(rest))
}

/// Sets keys in the file, keeping its comments and other keys.
pub fn store_settings(path: &Path, settings: &[(&str, String)]) -> Result<()> {
    let mut file = read(path)?;
    for (key, value) in settings {
        file[key] = toml_edit::value(value);
    }
    files::replace(path, file.to_string().as_bytes())
}

pub(super) fn store_list<'a>(
    path: &Path,
    key: &str,
    texts: impl Iterator<Item = &'a str>,
) -> Result<()> {
    let mut file = read(path)?;
    file[key] = toml_edit::value(toml_edit::Array::from_iter(texts));
    files::replace(path, file.to_string().as_bytes())
}

fn string_array(item: &Item) -> Option<Vec<String>> {
    let mut strings = Vec::new();
    for value in item.as_array()? {
        strings.push(value.as_str()?.to_owned());
    }
    Some(strings)
}

fn split_as_path(text: &str) -> Vec<String> {
    env::split_paths(text).map(|path| path.display().to_string()).collect()
}

/// The full name of an unknown key, at any depth, and the privacy setting that it may mean.
fn misplaced_privacy_key(name: &str, item: &Item) -> Option<(String, &'static str)> {
    let last_part = name.rsplit('.').next().unwrap_or(name);
    if let Some(key) = privacy::key_meant_by(name).or_else(|| privacy::key_meant_by(last_part)) {
        return Some((name.to_owned(), key));
    }
    let tables = match item.clone().into_array_of_tables() {
        Ok(tables) => tables.into_iter().collect(),
        Err(item) => Vec::from_iter(item.into_table()),
    };
    let mut members = tables.iter().flat_map(|table| table.iter());
    members.find_map(|(member, item)| misplaced_privacy_key(&format!("{name}.{member}"), item))
}

/// Other programs have variables that start with `ORION_` too, so only a close spelling counts.
fn check_variables() -> Result<()> {
    for (name, value) in env::vars_os() {
        if let Some(name) = name.to_str().filter(|name| name.starts_with("ORION_"))
            && !value.is_empty()
            && let Some(meant) = privacy::key_spelt_like(name).map(variable_name)
        {
            ensure!(name == meant, "{name} is unknown, and may mean {meant}; rename or unset it");
            ensure!(value.to_str().is_some(), "{name} is not UTF-8; correct it");
        }
    }
    Ok(())
}

/// Sets a key that may hold a password, in a file that only the user can then read.
pub fn store_secret(path: &Path, key: &str, value: String) -> Result<()> {
    if path.exists() {
        files::make_private(path)
            .with_context(|| format!("cannot make {} private", path.display()))?;
    }
    store_settings(path, &[(key, value)])
}

fn variable_name(key: &str) -> String {
    format!("ORION_{}", key.to_uppercase())
}

fn read(path: &Path) -> Result<DocumentMut> {
    let bytes = match fs::read(path) {
        // A link to a file that is gone, as on a disk that is not mounted, is no empty file.
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
                && !path.ancestors().take(2).any(|part| part.is_symlink() && !part.exists()) =>
        {
            return Ok(DocumentMut::new());
        }
        Err(error) => bail!("cannot read {} ({error}); make it readable", path.display()),
        Ok(bytes) => bytes,
    };
    let text = text::read_text(&bytes);
    ensure!(
        !text.contains(char::REPLACEMENT_CHARACTER),
        "{} is not UTF-8; save it as that",
        path.display()
    );
    // The parser's own message would quote the line, which may hold a password.
    text.parse().map_err(|error: toml_edit::TomlError| {
        let start = error.span().unwrap_or_default().start;
        let line = text.get(..start).unwrap_or_default().split('\n').count();
        anyhow!(
            "{} is not valid TOML at line {line} ({}); correct it",
            path.display(),
            error.message().trim()
        )
    })
}
