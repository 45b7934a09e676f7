//! Where a setting comes from: `ORION_<KEY>` in the environment, else `<key>` in `config.toml`.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{env, fs, io};

use anyhow::{Context, Result, anyhow, ensure};
use toml_edit::{DocumentMut, Item, Value};

use super::database;
use crate::platform::files;
use crate::text;

/// Every key. Hosts that hide variables from our server are told to pass these on.
const KEYS: &[&str] = &[
    "app_db",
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
}

impl Source {
    /// A broken file is a problem to report, unless it may exclude projects: recording those
    /// would be worse than recording nothing.
    pub fn open(path: &Path, user_home: Option<&Path>) -> Result<Self> {
        let mut problems = Vec::new();
        let file = match read(path) {
            Ok(file) => file,
            Err(error) if mentions_exclude(path) => return Err(error),
            Err(error) => {
                problems.push(format!("{error:#}"));
                DocumentMut::new()
            }
        };
        ensure!(
            file.iter().all(|(key, item)| is_valid_exclude(key, item) || !may_exclude(key, item)),
            "{} seems to exclude projects, but not as `exclude = [\"~/folder\"]` \
             above any [section]; correct it",
            path.display()
        );
        Ok(Self { path: path.to_owned(), file, user_home: user_home.map(Path::to_owned), problems })
    }

    pub fn text(&mut self, key: &str) -> Option<String> {
        debug_assert!(KEYS.contains(&key), "{key} is missing from KEYS");
        let from_file = self.take_from_file(key);
        let text = variable(&variable_name(key)).or(from_file)?;
        if text.trim().is_empty() { None } else { Some(text) }
    }

    fn take_from_file(&mut self, key: &str) -> Option<String> {
        match self.file.remove(key)?.as_value() {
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

    /// A TOML array, or one string that is separated as `PATH` is.
    pub fn paths(&mut self, key: &str) -> Vec<PathBuf> {
        let listed = self.file.get(key).and_then(string_array);
        if listed.is_some() {
            self.file.remove(key);
        }
        let texts = match self.text(key) {
            Some(text) => env::split_paths(&text).map(|path| path.display().to_string()).collect(),
            None => listed.unwrap_or_default(),
        };
        let mut paths = Vec::new();
        for text in texts {
            if !text.trim().is_empty() {
                paths.push(self.expand(text.trim()));
            }
        }
        paths
    }

    pub fn reject<T>(&mut self, key: &str, cause: impl Display) -> Option<T> {
        let (variable, path) = (variable_name(key), self.path.display());
        self.problems.push(format!("{key} is ignored ({cause}); correct {variable} or {path}"));
        None
    }

    /// Adds a problem that is already in words, and hands it back.
    pub fn note(&mut self, problem: String) -> String {
        self.problems.push(problem.clone());
        problem
    }

    /// Everything that was wrong, unknown keys included.
    pub fn into_problems(mut self) -> Vec<String> {
        for (key, _) in self.file.iter() {
            self.problems.push(format!(
                "{} has an unknown key {key:?}; remove or correct it",
                self.path.display()
            ));
        }
        self.problems
    }

    fn expand(&self, text: &str) -> PathBuf {
        let Some(home) = &self.user_home else { return text.into() };
        for spelling in ["~", "$HOME", "${HOME}"] {
            if let Ok(rest) = Path::new(text).strip_prefix(spelling) {
                return home.join(rest);
            }
        }
        text.into()
    }
}

/// Sets keys in the file, keeping its comments and other keys.
pub fn store_settings(path: &Path, settings: &[(&str, String)]) -> Result<()> {
    let mut file = read(path)?;
    for (key, value) in settings {
        file[key] = toml_edit::value(value);
    }
    files::replace(path, file.to_string().as_bytes())
}

fn string_array(item: &Item) -> Option<Vec<String>> {
    let mut strings = Vec::new();
    for value in item.as_array()? {
        strings.push(value.as_str()?.to_owned());
    }
    Some(strings)
}

fn mentions_exclude(path: &Path) -> bool {
    let Ok(bytes) = fs::read(path) else { return false };
    String::from_utf8_lossy(&bytes).contains("exclude")
}

fn is_valid_exclude(key: &str, item: &Item) -> bool {
    key == "exclude" && (item.is_str() || string_array(item).is_some())
}

fn may_exclude(key: &str, item: &Item) -> bool {
    if key.to_lowercase().trim_start_matches("orion_").starts_with("exclu") {
        return true;
    }
    let Some(table) = item.as_table_like() else { return false };
    table.iter().any(|(key, item)| may_exclude(key, item))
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
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            return Ok(DocumentMut::new());
        }
        bytes => bytes.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let text = text::decode(&bytes)
        .with_context(|| format!("{} is not UTF-8; save it as that", path.display()))?;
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
