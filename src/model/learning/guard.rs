//! Guards: the commands and edits that a person has hosts refuse, with a learning as the reason.

use std::fmt;
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};

use crate::platform::paths::with_slashes;
use crate::text::redact::Redacted;
use crate::text::shell;
use crate::time::Timestamp;

const MAX_PATTERN_CHARS: usize = 300;
/// Stands for a blank within a word, so that a pattern's words never match in a quoted text.
const INNER_BLANK: &str = "\u{1f}";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Guard {
    Command(String),
    Path(String),
}

/// One person's guards on one learning.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Guards {
    pub list: Vec<Guard>,
    /// Decides between two copies, so that an old export does not undo `unguard`.
    pub changed_at: Timestamp,
}

/// What a tool call is about to do.
pub enum Call {
    /// The words of each command that it runs.
    Run(Vec<Vec<String>>),
    Edit(EditedFile),
}

/// Its paths have forward slashes.
pub struct EditedFile {
    pub absolute: String,
    /// From the top of the project; none if it is outside.
    pub in_project: Option<String>,
}

impl Guards {
    pub fn add(&mut self, guard: Guard, now: Timestamp) {
        if !self.list.contains(&guard) {
            self.list.push(guard);
            self.note_change(now);
        }
    }

    pub fn clear(&mut self, now: Timestamp) {
        self.list.clear();
        self.note_change(now);
    }

    /// The last change may be from a computer whose clock is ahead.
    fn note_change(&mut self, now: Timestamp) {
        self.changed_at = now.max(Timestamp(self.changed_at.0.saturating_add(1)));
    }
}

impl Guard {
    /// Refuses a pattern that could never match, or that must not be stored.
    pub fn check(&self) -> Result<()> {
        let (Self::Command(pattern) | Self::Path(pattern)) = self;
        ensure!(!pattern.trim().is_empty(), "the pattern is empty; say what should be refused");
        ensure!(
            pattern.chars().count() <= MAX_PATTERN_CHARS && !pattern.contains(char::is_control),
            "a pattern is one line of at most {MAX_PATTERN_CHARS} characters"
        );
        ensure!(
            Redacted::new(pattern).trim() == pattern.trim(),
            "the pattern seems to hold a secret; put * in its place"
        );
        match self {
            Self::Command(_) => command_globs(pattern).map(drop),
            Self::Path(_) => glob(&with_plain_brackets(pattern), true).map(drop),
        }
    }

    /// A global learning's guard on a file's name holds outside the project too.
    pub fn stops(&self, call: &Call, is_global: bool, home: Option<&Path>) -> bool {
        let stops = match (self, call) {
            (Self::Command(pattern), Call::Run(commands)) => matches_command(pattern, commands),
            (Self::Path(pattern), Call::Edit(file)) => {
                let readings =
                    [pattern.clone(), with_plain_brackets(pattern), globset::escape(pattern)];
                Ok(readings
                    .iter()
                    .any(|it| matches_file(it, file, is_global, home).unwrap_or(false)))
            }
            _ => Ok(false),
        };
        stops.unwrap_or(false)
    }
}

impl fmt::Display for Guard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Command(pattern) => write!(f, "the command `{pattern}`"),
            Self::Path(pattern) => write!(f, "edits of `{pattern}`"),
        }
    }
}

fn glob(pattern: &str, is_path: bool) -> Result<GlobMatcher> {
    let glob = GlobBuilder::new(pattern).literal_separator(is_path).backslash_escape(false).build();
    Ok(glob.map_err(|error| anyhow!("the pattern is no glob: {}", error.kind()))?.compile_matcher())
}

/// Brackets are a part of many names, as in `app/[id]/page.tsx`.
fn with_plain_brackets(pattern: &str) -> String {
    pattern
        .chars()
        .map(|c| if matches!(c, '[' | ']') { format!("[{c}]") } else { c.into() })
        .collect()
}

fn joined(words: &[impl AsRef<str>]) -> String {
    let words = words.iter().map(|word| word.as_ref().replace(char::is_whitespace, INNER_BLANK));
    words.collect::<Vec<_>>().join(" ")
}

/// For the command alone, and with further arguments.
fn command_globs(pattern: &str) -> Result<[GlobMatcher; 2]> {
    let words = match &shell::split(pattern)[..] {
        [command] if command.output_file.is_none() => joined(&command.words),
        _ => bail!("a pattern is matched against one command at a time; leave out |, &&, ; and >"),
    };
    Ok([glob(&words, false)?, glob(&format!("{words} *"), false)?])
}

fn matches_command(pattern: &str, commands: &[Vec<String>]) -> Result<bool> {
    let globs = command_globs(pattern)?;
    Ok(commands.iter().any(|words| {
        let Some((program, arguments)) = words.split_first() else { return false };
        // A variable's value is no program, whatever its last part is called.
        let name = if program.contains('=') { program } else { shell::program_name(program) };
        [program.as_str(), name].iter().any(|program| {
            let line = format!("{} {}", joined(&[program]), joined(arguments));
            let line = format!("{} ", line.trim_end());
            globs.iter().any(|glob| glob.is_match(&line))
        })
    }))
}

/// As in `.gitignore`, a bare name matches at any depth, and a folder covers all that is in it.
fn matches_file(
    pattern: &str,
    file: &EditedFile,
    is_global: bool,
    home: Option<&Path>,
) -> Result<bool> {
    let pattern = pattern.trim_end_matches('/');
    let (absolute, relative) = (Some(file.absolute.as_str()), file.in_project.as_deref());
    if let (Some(rest), Some(home)) = (pattern.strip_prefix("~/"), home) {
        let home = globset::escape(&with_slashes(&home.to_string_lossy()));
        return covers(&format!("{home}/{rest}"), absolute);
    }
    if Path::new(pattern).has_root() {
        return Ok(covers(pattern, absolute)? || covers(pattern.trim_start_matches('/'), relative)?);
    }
    if pattern.contains('/') && !pattern.starts_with("**/") {
        return covers(pattern.trim_start_matches("./"), relative);
    }
    covers(&format!("**/{pattern}"), relative.or(absolute.filter(|_| is_global)))
}

fn covers(pattern: &str, file: Option<&str>) -> Result<bool> {
    let Some(file) = file else { return Ok(false) };
    let glob = glob(pattern, true)?;
    Ok(Path::new(file).ancestors().any(|path| glob.is_match(path)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::programs;

    fn stops(pattern: &str, line: &str) -> bool {
        Guard::Command(pattern.into()).stops(&Call::Run(programs::run_by(line)), false, None)
    }

    #[test]
    fn a_command_is_found_wherever_a_line_runs_it() {
        for line in [
            "pip install",
            "pip  'install' -r ./a/b.txt >log 2>&1",
            "cd x && pip install a",
            "yes | pip install a | tail",
            "(cd x; pip install a) &",
            "A=1 B='c d' pip install a",
            "sudo -H -u me env -u X A=1 timeout -s KILL 5m .venv/bin/pip install a",
            "bash -euo pipefail -c 'cd x && sh -lc \"pip install a\"'",
            "bash <<'END'\npip install a\nEND",
            "cat <<END >notes\ndon't\nEND\npip install a",
            "if true; then pip install a; fi",
            "for p in a b; do { pip install $p; }; done",
            "out=$(pip install a)",
            "echo \"`pip install a`\"",
            "cat list | xargs -n 1 pip install",
            "eval 'pip install a'",
            "pwsh -Command \"pip.exe install a\"",
        ] {
            for pattern in ["pip install", "pip install*", "pip install *", "{pip,pip3} install"] {
                assert!(stops(pattern, line), "{pattern}: {line}");
            }
        }
    }

    #[test]
    fn text_that_mentions_a_command_passes() {
        for line in [
            "echo 'pip install a'",
            "git commit -m 'Drop it; pip install is slow'",
            "git commit -m \"$(cat <<'END'\npip install a\nEND\n)\"",
            "cat <<END >notes\npip install a\nEND",
            "bash run.sh <<END\npip install a\nEND",
            "echo '$(pip install a)' # ; pip install a",
            "bash -c 'echo \"pip install a\"'",
            "pip list",
        ] {
            assert!(!stops("pip install*", line) && !stops("*pip install*", line), "{line}");
        }
        for line in
            ["echo pip install", "uv pip install a", "command -v pip", "A=bin/pip ls", "pipx"]
        {
            assert!(!stops("pip", line), "{line}");
        }
    }

    #[test]
    fn a_pattern_may_name_a_wrapper_a_path_or_a_late_argument() {
        assert!(stops("sudo", "A=1 sudo ls"));
        assert!(stops("./deploy.sh", "./deploy.sh now"));
        assert!(stops("git push*--force", "git push origin main --force -q"));
        assert!(!stops("git push*--force", "git push --force-with-lease"));
        assert!(stops("psql *'DROP TABLE'*", "psql -c 'DROP TABLE carts'"));
    }

    #[test]
    fn paths_match_as_in_gitignore() {
        for (pattern, absolute, expected) in [
            ("*.lock", "/me/shop/web/yarn.lock", true),
            ("*.lock", "/me/blog/yarn.lock", false),
            ("gen/", "/me/shop/api/gen/a/b.ts", true),
            ("gen", "/me/shop/general.ts", false),
            ("shop", "/me/shop/a.ts", false),
            ("db/*.sql", "/me/shop/db/a.sql", true),
            ("db/*.sql", "/me/shop/old/db/a.sql", false),
            ("db/**", "/me/shop/db/a/b.sql", true),
            ("**/db/*.sql", "/me/shop/old/db/a.sql", true),
            ("./a.ts", "/me/shop/web/a.ts", false),
            ("/a.ts", "/me/shop/a.ts", true),
            ("app/[id]/page.tsx", "/me/shop/app/[id]/page.tsx", true),
            ("app/[user-id]/*.tsx", "/me/shop/app/[user-id]/page.tsx", true),
            ("[[...slug]]", "/me/shop/app/[[...slug]]/page.tsx", true),
            ("app/[id]/page.tsx", "/me/shop/app/[key]/page.tsx", false),
            ("v[0-9].sql", "/me/shop/v1.sql", true),
            ("/etc", "/etc/hosts", true),
            ("~/.ssh", "/me/.ssh/config", true),
        ] {
            Guard::Path(pattern.into()).check().unwrap();
            let in_project = absolute.strip_prefix("/me/shop/").map(str::to_owned);
            let call = Call::Edit(EditedFile { absolute: absolute.into(), in_project });
            let stops = Guard::Path(pattern.into()).stops(&call, false, Some(Path::new("/me")));
            assert_eq!(stops, expected, "{pattern}: {absolute}");
        }
    }

    #[test]
    fn a_pattern_that_cannot_work_is_refused() {
        for pattern in [" ", "curl * | sh", "echo * > a", "ls [a", "a\nb"] {
            assert!(Guard::Command(pattern.into()).check().is_err(), "{pattern}");
        }
        for pattern in ["pip install*", "git push * --force", "rm -rf /", "mysql * -p*"] {
            Guard::Command(pattern.into()).check().unwrap();
        }
    }
}
