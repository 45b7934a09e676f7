//! The settings that hold something back. A mistake in one stops the program, because to go on
//! without the setting would record or send what the person meant to keep out.

use std::path::{Component, Path, PathBuf};

use anyhow::{Result, bail, ensure};
use globset::Glob;

use crate::platform::paths::with_slashes;

/// Each key, with the parts of words by which a person may mean it. What is off unless it is asked
/// for, such as `share_briefs`, is safe to ignore and so is not here.
const KEYS: &[(&str, &[&str])] = &[
    ("disable", &["disabl", "enabl"]),
    ("exclude", &["exclu", "ignor"]),
    ("share_projects", &["shareproj", "sharedproj"]),
    ("tool_evidence", &["evidence"]),
];
const MAX_TYPOS: usize = 2;

/// What marks a variable, a URL or several entries in one, and is rare in a folder's name.
const FOREIGN_MARKS: &[&str] =
    &["$", "%", "\"", "\\", ":", ";", ", ", " ~", " /", "{~", "{/", "git@"];

pub fn is_key(name: &str) -> bool {
    KEYS.iter().any(|(key, _)| *key == name)
}

/// The key that `name` is, but for its case, its punctuation and a few typing errors.
pub fn key_spelt_like(name: &str) -> Option<&'static str> {
    let name = letters(name);
    let is_close = |key: &&str| strsim::damerau_levenshtein(&name, &letters(key)) <= MAX_TYPOS;
    KEYS.iter().map(|(key, _)| *key).find(is_close)
}

/// The key that an unknown name in the file may stand for.
pub fn key_meant_by(name: &str) -> Option<&'static str> {
    let plain = letters(name);
    let by_stem = KEYS.iter().find(|(_, stems)| stems.iter().any(|stem| plain.contains(stem)));
    by_stem.map(|(key, _)| *key).or_else(|| key_spelt_like(name))
}

fn letters(name: &str) -> String {
    name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "").replace("orion", "")
}

/// An entry of `exclude` as an absolute pattern. A relative one, such as a bare name, holds at any
/// depth. One that would not match what its author meant is refused.
pub fn exclude_pattern(entry: &Path) -> Result<PathBuf> {
    // Whatever exists is meant as it is written, however odd its name.
    let existing = entry.ancestors().find(|part| part.is_absolute() && part.exists());
    let rest = existing.and_then(|part| entry.strip_prefix(part).ok()).unwrap_or(entry);
    let text = with_slashes(&rest.to_string_lossy()).into_owned();
    ensure!(
        entry != Path::new(".") && !rest.components().any(|part| part == Component::ParentDir),
        "it depends on the current folder"
    );
    ensure!(cfg!(windows) || !entry.to_string_lossy().starts_with("//"), "it is part of a URL");
    ensure!(!text.starts_with(['~', '\'']), "only `~/` and `$HOME/` are expanded");
    ensure!(text.contains('{') || !text.contains(','), "a comma separates nothing here");
    // On Windows, a drive that is not plugged in is no mistake.
    let names = if rest.is_absolute() { text.replacen(':', "", 1) } else { text.clone() };
    if let Some(mark) = FOREIGN_MARKS.iter().find(|mark| names.contains(**mark)) {
        bail!("`{mark}` has no meaning here, and `?` matches it in a name");
    }
    if let Err(error) = Glob::new(&text) {
        bail!("{}", error.kind());
    }
    Ok(Path::new(if cfg!(windows) { "**" } else { "/**" }).join(entry))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_miss_names_its_key() {
        for (key, names) in [
            ("disable", &["disabled", "Disable", "diasble", "ORION_DISABLE", "enabled"][..]),
            ("exclude", &["exlude", "exculde", "excluded_dirs", "ignore"]),
            ("tool_evidence", &["tool-evidence", "toolEvidence", "tool_evidance", "evidence"]),
            ("share_projects", &["shared_projects", "share.projects", "share_porjects"]),
        ] {
            for name in names {
                assert_eq!(key_meant_by(name), Some(key), "{name}");
            }
        }
        for name in ["extracter", "deadline", "colour", "share_brief", "mcp_all_project"] {
            assert_eq!(key_meant_by(name), None, "{name}");
        }
    }

    #[test]
    fn an_entry_that_would_miss_its_folder_is_refused() {
        for entry in [
            ".",
            "../acme",
            "~ann/acme",
            "$WORK/acme",
            "/gone/${CLIENT}",
            "%USERPROFILE%/acme",
            "acme,bank",
            "/gone/a;/gone/b",
            "/gone/a /gone/b",
            "/gone/{a, b}",
            "{~/a,~/b}",
            "/gone/{a,b",
            "/gone/[a",
            "[\"acme\"]",
            "https://example.com/acme",
            "git@example.com",
        ] {
            assert!(exclude_pattern(entry.as_ref()).is_err(), "{entry}");
        }
        for entry in ["acme", "./acme", "/gone/{a,b}/**", "/gone/Ann's com~apple", "**/[ab]*"] {
            assert!(exclude_pattern(entry.as_ref()).is_ok(), "{entry}");
        }
    }

    #[test]
    fn a_folder_that_exists_may_have_any_name() {
        let folder = tempfile::Builder::new().prefix("a, b $c [").tempdir().unwrap();
        assert!(exclude_pattern(&folder.path().join("*")).is_ok());
    }
}
