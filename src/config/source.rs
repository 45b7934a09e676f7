//! Where a setting comes from: `ORION_<KEY>` in the environment, else `<key>` in `config.toml`.

use std::fmt::Display;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{env, fs, io};

use anyhow::{Context, Result, anyhow, ensure};
use toml_edit::{DocumentMut, Item, Value};

use crate::platform::files;
use crate::text;

/// A variable that is set and not blank.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// For when the file cannot be read.
pub fn is_disabled_by_variable() -> bool {
    variable(&variable_name("disable")).and_then(|text| truth(&text)) == Some(true)
}

fn truth(text: &str) -> Option<bool> {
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
        let (file, problems) = match read(path) {
            Ok(file) => (file, Vec::new()),
            Err(error)
                if fs::read(path)
                    .is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains("exclude")) =>
            {
                return Err(error);
            }
            Err(error) => (DocumentMut::new(), vec![format!("{error:#}")]),
        };
        let is_texts =
            |value: &Value| value.as_array().is_some_and(|list| list.iter().all(Value::is_str));
        let is_understood = |key, item: &Item| {
            key == "exclude"
                && item.as_value().is_some_and(|value| value.is_str() || is_texts(value))
        };
        ensure!(
            file.iter().all(|(key, item)| is_understood(key, item) || !may_exclude(key, item)),
            "{} seems to exclude projects, but not as `exclude = [\"~/folder\"]` above any [section]; correct it",
            path.display()
        );
        Ok(Self { path: path.to_owned(), file, user_home: user_home.map(Path::to_owned), problems })
    }

    pub fn text(&mut self, key: &str) -> Option<String> {
        let from_file = self.file.remove(key).and_then(|item| match item.as_value() {
            Some(Value::String(text)) => Some(text.value().clone()),
            Some(Value::Integer(number)) => Some(number.value().to_string()),
            Some(Value::Boolean(flag)) => Some(flag.value().to_string()),
            _ => self.reject(key, "it takes one string, whole number or boolean"),
        });
        variable(&variable_name(key)).or(from_file).filter(|text| !text.trim().is_empty())
    }

    pub fn parsed<T: FromStr<Err: Display>>(&mut self, key: &str) -> Option<T> {
        let text = self.text(key)?;
        text.trim()
            .parse()
            .map_or_else(|error| self.reject(key, format_args!("{text:?}: {error}")), Some)
    }

    pub fn flag(&mut self, key: &str) -> bool {
        let Some(text) = self.text(key) else { return false };
        truth(&text).or_else(|| self.reject(key, "it takes 1, 0, true or false")).unwrap_or(false)
    }

    pub fn path(&mut self, key: &str) -> Option<PathBuf> {
        self.text(key).map(|text| self.expand(&text))
    }

    /// A TOML array, or one colon-separated string.
    pub fn paths(&mut self, key: &str) -> Vec<PathBuf> {
        let listed: Option<Vec<String>> = self.file.get(key).and_then(|item| {
            item.as_array()?.iter().map(|value| value.as_str().map(str::to_owned)).collect()
        });
        if listed.is_some() {
            self.file.remove(key);
        }
        let split = |text: String| text.split(':').map(str::to_owned).collect();
        let texts: Vec<String> = self.text(key).map(split).or(listed).unwrap_or_default();
        texts
            .iter()
            .map(|text| text.trim())
            .filter(|text| !text.is_empty())
            .map(|text| self.expand(text))
            .collect()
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
        let below_home = ["~", "$HOME", "${HOME}"]
            .iter()
            .find_map(|home| Path::new(text).strip_prefix(home).ok());
        match (below_home, &self.user_home) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => text.into(),
        }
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

fn may_exclude(key: &str, item: &Item) -> bool {
    key.to_lowercase().trim_start_matches("orion_").starts_with("exclu")
        || item
            .as_table_like()
            .is_some_and(|table| table.iter().any(|(key, item)| may_exclude(key, item)))
}

/// Sets a key that may hold a password, in a file that only the user can then read.
pub fn store_secret(path: &Path, key: &str, value: String) -> Result<()> {
    if path.exists() {
        fs::set_permissions(path, fs::Permissions::from_mode(0o600))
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
        let line = error
            .span()
            .and_then(|span| text.get(..span.start))
            .map_or(1, |before| before.split('\n').count());
        anyhow!(
            "{} is not valid TOML at line {line} ({}); correct it",
            path.display(),
            error.message().trim()
        )
    })
}
