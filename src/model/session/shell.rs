//! What a shell command line does, as far as its words show.

use crate::text::phrases::{Words, is_among};

const CHECKERS: &str = "pytest|jest|vitest|mocha|rspec|phpunit|tox|nox|ctest|unittest|tsc|mypy|pyright|ruff|eslint|\
    flake8|rubocop|golangci-lint|shellcheck";
const RUNNERS: &str = "cargo|go|npm|pnpm|yarn|bun|deno|npx|bunx|make|just|mise|task|rake|mvn|mvnw|gradle|gradlew|dotnet|\
    swift|mix|bazel|zig|uv|uvx|poetry|python|python3|node|bundle|composer";
const CHECK_GOALS: &str = "test|tests|nextest|check|lint|clippy|vet|build|typecheck|verify|ci";

/// A line split wherever one exit code gives way to the next.
/// Only the first line counts once a here-document begins.
fn parts(line: &str) -> impl DoubleEndedIterator<Item = &str> {
    line.split_once("<<").map_or(line, |(before, _)| before).split(['\n', ';', '|'])
}

/// The simple commands of a line, as words, without leading variables and wrappers.
pub fn commands(line: &str) -> Vec<Vec<&str>> {
    parts(line)
        .flat_map(|part| part.split("&&"))
        .map(|command| {
            let is_prefix = |word: &&str| {
                word.contains('=')
                    || is_among(word, "sudo|env|time|exec|timeout")
                    || word.parse::<u32>().is_ok()
            };
            command.split_whitespace().skip_while(is_prefix).collect::<Vec<_>>()
        })
        .filter(|words| !words.is_empty())
        .collect()
}

pub fn program<'a>(words: &[&'a str]) -> &'a str {
    words.first().and_then(|word| word.rsplit('/').next()).unwrap_or_default()
}

/// Tests, a linter, a type checker or a build.
pub fn is_check(line: &str) -> bool {
    commands(line).iter().any(|words| {
        let program = program(words);
        let is_goal = |word: &&str| is_among(word, CHECKERS) || Words::new(word).has(CHECK_GOALS);
        is_among(program, CHECKERS)
            || (is_among(program, RUNNERS)
                && !words.contains(&"install")
                && words.iter().skip(1).take(3).any(is_goal))
            || (words[0].contains('/') && is_goal(&program))
    })
}

/// Whether a check runs tests, as opposed to a linter, a type checker or a build.
pub fn runs_tests(check: &str) -> bool {
    Words::new(check)
        .iter()
        .any(|word| word.contains("test") || is_among(word, "jest|mocha|rspec|phpunit|tox|nox"))
        && !Words::new(check).has("ruff|mypy|eslint|flake8|pyright|clippy|tsc")
}

/// The program whose exit code the line has in place of its check's, as `tail` in `pytest | tail`.
pub fn exit_code_hidden_by(line: &str) -> Option<&str> {
    let last = parts(line).rfind(|part| !part.trim().is_empty())?;
    commands(last).first().filter(|_| !is_check(last)).map(|words| program(words))
}

/// Whether a check's output ends on a pass or on a failure. It may still have JSON's escapes.
pub fn shows_pass(output: &str) -> Option<bool> {
    const TAIL_BYTES: usize = 400;
    let tail = &output[output.ceil_char_boundary(output.len().saturating_sub(TAIL_BYTES))..];
    let mut shown = None;
    for line in tail.split("\\n") {
        let mut before = "";
        for word in line.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
        {
            let is_counted = || before.parse::<u32>().is_ok_and(|count| count > 0);
            match word {
                "FAIL" | "FAILED" | "FAILURE" => return Some(false),
                "failed" | "failing" | "failures" | "errors" if is_counted() => return Some(false),
                _ if before == "error"
                    && word.starts_with(['T', 'E'])
                    && word.ends_with(char::is_numeric) =>
                {
                    return Some(false);
                }
                "passed" | "passing" | "PASS" | "ok" | "OK" | "Finished" => shown = Some(true),
                _ => {}
            }
            before = word;
        }
    }
    shown
}

/// Whether it delivers something by itself, as a commit or a move does.
pub fn has_effect(line: &str) -> bool {
    commands(line).iter().any(|words| match (program(words), &words[1..]) {
        ("git", rest) => rest
            .iter()
            .take(3)
            .any(|verb| is_among(verb, "commit|push|merge|rebase|tag|mv|rm|revert")),
        ("gh" | "glab", [_, verb, ..]) => is_among(verb, "create|edit|merge|comment|ready|close"),
        ("sed" | "perl", rest) => rest.iter().any(|flag| flag.starts_with("-i") || *flag == "-pi"),
        ("cat" | "echo" | "printf", rest) => {
            rest.windows(2).any(|pair| is_among(pair[0], ">|>>") && !pair[1].starts_with('/'))
        }
        ("npm" | "pnpm" | "yarn" | "bun" | "cargo" | "uv" | "poetry", [verb, _, ..]) => {
            is_among(verb, "add|install|remove|uninstall")
        }
        (program, _) => is_among(program, "mv|cp|rm|tee|patch"),
    })
}

/// The subject of the commit that the line makes; empty if it names none.
pub fn commit_subject(line: &str) -> Option<&str> {
    commands(line).iter().find(|words| {
        program(words) == "git" && words.iter().take(4).any(|word| *word == "commit")
    })?;
    let (_, after) = line.split_once(" commit")?;
    let quoted = || {
        let (_, message) = after.split_once("m ")?;
        let message = message.trim_start();
        let quote = message.chars().next().filter(|c| matches!(c, '"' | '\''));
        quote.map_or(message.split(' ').next(), |quote| message[1..].split([quote, '\n']).next())
    };
    let subject = if after.contains("<<") { after.lines().nth(1) } else { quoted() };
    Some(subject.unwrap_or_default().trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checks_are_told_from_other_commands() {
        for line in [
            "cd a && CI=1 npm run test:unit",
            "uv run pytest -q | tail",
            "./run-tests.sh",
            "cargo clippy",
        ] {
            assert!(is_check(line), "{line}");
        }
        for line in
            ["grep test src", "cat tests/a.py", "git commit -m 'make test'", "npm install jest"]
        {
            assert!(!is_check(line), "{line}");
        }
    }

    #[test]
    fn a_checks_output_shows_its_result() {
        for (output, expected) in [
            (r"ran\n2 failed, 10 passed in 1.2s", Some(false)),
            ("test result: ok. 3 passed; 0 failed", Some(true)),
            ("a.ts(3,1): error TS2304: Cannot find name", Some(false)),
            ("Tests run", None),
        ] {
            assert_eq!(shows_pass(output), expected, "{output}");
        }
    }

    #[test]
    fn commit_subjects_come_from_quotes_or_here_documents() {
        assert_eq!(commit_subject("git add . && git commit -am \"Add tax\""), Some("Add tax"));
        assert_eq!(
            commit_subject("git commit -m \"$(cat <<'EOF'\nAdd tax\n\nWhy\nEOF\n)\""),
            Some("Add tax")
        );
        assert_eq!(commit_subject("git log --grep x"), None);
    }
}
