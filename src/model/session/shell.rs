//! What a shell command line does, as far as its words show.

use memchr::memmem;

use crate::text::phrases::{Words, is_among};
use crate::text::shell::{self, Joint, SimpleCommand};

pub(super) const CHECKERS: &str = "pytest|jest|vitest|mocha|rspec|phpunit|tox|nox|ctest|unittest|tsc|mypy|pyright|ruff|eslint|\
    flake8|rubocop|golangci-lint|shellcheck";
pub(super) const RUNNERS: &str = "cargo|go|npm|pnpm|yarn|bun|deno|npx|bunx|make|just|mise|task|rake|mvn|mvnw|gradle|gradlew|dotnet|\
    swift|mix|bazel|zig|uv|uvx|poetry|python|python3|node|bundle|composer";
const CHECK_GOALS: &str = "test|tests|nextest|check|lint|clippy|vet|build|typecheck|verify|ci";

const WRAPPERS: &str = "sudo|env|time|exec|timeout";

/// A line's simple commands, without the variables and wrappers that lead up to each program.
pub struct CommandLine<'a> {
    /// Each has a word at least.
    pub commands: Vec<SimpleCommand<'a>>,
}

impl<'a> CommandLine<'a> {
    pub fn parse(line: &'a str) -> Self {
        let mut commands = shell::split(line);
        for command in &mut commands {
            let prefixes = command.words.iter().take_while(|word| is_prefix(word)).count();
            command.words.drain(..prefixes);
        }
        commands.retain(|command| !command.words.is_empty());
        Self { commands }
    }

    /// Whether it runs tests, a linter, a type checker or a build.
    pub fn is_check(&self) -> bool {
        self.commands.iter().any(is_check)
    }

    /// The program whose exit code the line has in place of its check's: `tail` in `pytest | tail`.
    pub fn exit_code_hidden_by(&self) -> Option<&str> {
        let start = self.commands.iter().rposition(|command| command.joint != Joint::And);
        let last_chain = &self.commands[start.unwrap_or(0)..];
        if last_chain.iter().any(is_check) {
            return None;
        }
        last_chain.first().map(SimpleCommand::program)
    }

    /// Whether it delivers something by itself, as a commit or a move does.
    pub fn has_effect(&self) -> bool {
        self.commands.iter().any(has_effect)
    }

    pub fn opens_pull_request(&self) -> bool {
        self.commands.iter().any(|command| {
            matches!(command.program(), "gh" | "glab")
                && command.arguments().windows(2).take(3).any(|words| {
                    matches!((&*words[0], &*words[1]), ("pr" | "mr", "create" | "new"))
                })
        })
    }

    /// The subject of the commit that it makes; empty if it names none.
    pub fn commit_subject(&self) -> Option<&str> {
        let commit = self.commands.iter().find(|command| is_commit(command))?;
        let message = commit_message(commit).unwrap_or_default();
        Some(message.lines().next().unwrap_or_default().trim())
    }

    /// The title of the pull request that it opens, if it gives one.
    pub fn pull_request_subject(&self) -> Option<&str> {
        let arguments = self.commands.iter().find_map(|command| match command.arguments() {
            [noun, verb, rest @ ..] if is_among(command.program(), "gh|glab") => {
                (is_among(noun, "pr|mr") && verb == "create").then_some(rest)
            }
            _ => None,
        })?;
        match arguments.iter().position(|word| word == "--title" || word == "-t") {
            Some(flag) => arguments.get(flag + 1).map(|title| title.trim()),
            None => arguments.iter().find_map(|word| word.strip_prefix("--title=")),
        }
    }

    /// The first command that holds the text of a commit or a pull request, or writes it to a file
    /// that such a command names.
    pub fn first_with_message(&self) -> Option<&SimpleCommand<'_>> {
        let mut publishers = self.commands.iter().filter(|command| publishes_text(command));
        let publisher = publishers.next()?;
        let named: Vec<_> =
            publishers.chain([publisher]).flat_map(|command| command.arguments()).collect();
        self.commands.iter().find(|command| {
            publishes_text(command)
                || command.output_file.as_ref().is_some_and(|file| named.contains(&file))
        })
    }
}

fn publishes_text(command: &SimpleCommand) -> bool {
    match (command.program(), command.arguments()) {
        ("gh" | "glab", [noun, verb, ..]) => {
            is_among(noun, "pr|mr") && is_among(verb, "create|edit|update")
        }
        _ => is_commit(command),
    }
}

/// `command` cut to `max_chars`, except that the text of a commit or a pull request stays whole.
pub fn cut_around_message(command: &str, max_chars: usize) -> String {
    const MAX_MESSAGE_CHARS: usize = 20_000;
    let may_publish = ["commit", " pr ", " mr "].iter().any(|word| command.contains(word));
    if command.len() > max_chars
        && may_publish
        && let Some(first) = CommandLine::parse(command).first_with_message()
        && let Some(start) = command.find(first.text)
    {
        let (before, message) = command.split_at(start);
        let kept = crate::text::cut(before, max_chars);
        let gap = if kept == before { "" } else { "\n" };
        return format!("{kept}{gap}{}", crate::text::cut(message, MAX_MESSAGE_CHARS));
    }
    crate::text::cut(command, max_chars).into_owned()
}

/// Whether it is the name of a well-known build tool, test runner or linter.
pub fn is_known_tool(name: &str) -> bool {
    let is_plain_word = is_among(name, "go|make|just|task|mix|node|bundle");
    !is_plain_word && (is_among(name, RUNNERS) || is_among(name, CHECKERS))
}

pub(super) fn is_prefix(word: &str) -> bool {
    word.contains('=') || is_among(word, WRAPPERS) || word.parse::<u32>().is_ok()
}

fn is_check(command: &SimpleCommand) -> bool {
    let program = command.program();
    let arguments = command.arguments();
    if is_among(program, CHECKERS) {
        return true;
    }
    if is_among(program, RUNNERS) {
        return !arguments.iter().any(|word| word == "install")
            && arguments.iter().take(3).any(|word| is_check_goal(word));
    }
    command.words[0].contains('/') && is_check_goal(program)
}

/// A word with spaces is a script or a message, whatever it mentions.
pub(super) fn is_check_goal(word: &str) -> bool {
    !word.contains(char::is_whitespace)
        && (is_among(word, CHECKERS) || Words::new(word).has(CHECK_GOALS))
}

fn has_effect(command: &SimpleCommand) -> bool {
    match (command.program(), command.arguments()) {
        ("git", rest) => rest
            .iter()
            .take(3)
            .any(|verb| is_among(verb, "commit|push|merge|rebase|tag|mv|rm|revert")),
        ("gh" | "glab", [_, verb, ..]) => is_among(verb, "create|edit|merge|comment|ready|close"),
        ("sed" | "perl", rest) => rest.iter().any(|flag| flag.starts_with("-i") || flag == "-pi"),
        ("cat" | "echo" | "printf", _) => {
            command.output_file.as_ref().is_some_and(|file| !file.starts_with('/'))
        }
        ("npm" | "pnpm" | "yarn" | "bun" | "cargo" | "uv" | "poetry", [verb, _, ..]) => {
            is_among(verb, "add|install|remove|uninstall")
        }
        (program, _) => is_among(program, "mv|cp|rm|tee|patch"),
    }
}

fn is_commit(command: &SimpleCommand) -> bool {
    command.program() == "git" && command.arguments().iter().take(3).any(|word| word == "commit")
}

fn commit_message<'a>(commit: &'a SimpleCommand) -> Option<&'a str> {
    for pair in commit.arguments().windows(2) {
        let (flag, message) = (&pair[0], &pair[1]);
        if !(flag.starts_with('-') && flag.ends_with('m')) {
            continue;
        }
        // As in `-m "$(cat <<EOF`, with the message on the lines below.
        if let Some(substitution) = message.trim_start_matches('"').strip_prefix("$(")
            && let Some(command) = shell::split(substitution).first()
            && let Some(body) = command.here_document
        {
            return Some(body);
        }
        return Some(message);
    }
    commit.here_document
}

/// Whether a check runs tests, as opposed to a linter, a type checker or a build.
pub fn runs_tests(check: &str) -> bool {
    let words = Words::new(check);
    words
        .iter()
        .any(|word| word.contains("test") || is_among(word, "jest|mocha|rspec|phpunit|tox|nox"))
        && !words.has("ruff|mypy|eslint|flake8|pyright|clippy|tsc")
}

/// Whether a task on a list, such as "Run lint and tests", asks for no more than this check.
pub fn check_fulfils(check: &str, task: &str) -> bool {
    let words = Words::new(task);
    let names_a_check = words.has(CHECK_GOALS) || words.has(CHECKERS);
    let only_runs_it = words.opens_with("run|verify") || words.iter().count() == 1;
    names_a_check && only_runs_it && (runs_tests(check) || !runs_tests(task))
}

/// Whether a check's output ends on a pass or on a failure. It may still have JSON's escapes.
pub fn shows_pass(output: &str) -> Option<bool> {
    const TAIL_BYTES: usize = 400;
    // Another command may have printed much after the check.
    if counts_failures(output) {
        return Some(false);
    }
    let tail = &output[output.ceil_char_boundary(output.len().saturating_sub(TAIL_BYTES))..];
    let mut shown = None;
    for line in tail.split("\\n") {
        let mut before = "";
        for word in line.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
        {
            match word {
                "FAIL" | "FAILED" | "FAILURE" => return Some(false),
                "failed" | "failing" | "failures" | "errors" if is_count(before) => {
                    return Some(false);
                }
                _ if before == "error"
                    && word.starts_with(['T', 'E'])
                    && word.ends_with(char::is_numeric) =>
                {
                    return Some(false);
                }
                "passed" | "passing" | "PASS" | "ok" | "OK" | "Finished" => shown = Some(true),
                "pass" if is_count(before) => shown = Some(true),
                "SUCCESS" | "SUCCESSFUL" if before == "BUILD" => shown = Some(true),
                _ => {}
            }
            before = word;
        }
    }
    shown
}

/// Whether it has a runner's tally, such as `1 fail` or `Failures: 2`, as opposed to a sentence.
fn counts_failures(output: &str) -> bool {
    let places = |text: &'static str| memmem::find_iter(output.as_bytes(), text);
    let is_digit = |c: char| c.is_ascii_digit();
    let follows_count = |at: usize| {
        let before = output[..at].trim_end_matches(is_digit);
        let lead = before.strip_suffix(' ').unwrap_or_default();
        let is_in_sentence = lead.ends_with(char::is_alphabetic) && !lead.ends_with("\\n");
        let after =
            output[at + 1..].trim_start_matches(char::is_alphabetic).trim_start_matches(' ');
        let goes_on = after.starts_with(char::is_alphabetic) && !after.starts_with("in ");
        is_count(&output[before.len()..at]) && !is_in_sentence && !goes_on
    };
    let precedes_count = |label: &'static str| {
        places(label).any(|at| {
            output[at + label.len()..].split(|c| !is_digit(c)).next().is_some_and(is_count)
        })
    };
    places(" fail").any(follows_count)
        || ["# fail ", "ℹ fail ", "Failures: "].into_iter().any(precedes_count)
}

fn is_count(word: &str) -> bool {
    matches!(word.parse::<u32>(), Ok(1..))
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
            "cat > a.py <<EOF\nprint()\nEOF\nNAME='a b' pytest",
        ] {
            assert!(CommandLine::parse(line).is_check(), "{line}");
        }
        for line in [
            "grep test src",
            "cat tests/a.py",
            "git commit -m 'make test'",
            "npm install jest",
            r#"grep -E "jest|vitest" package.json"#,
            "echo 'done; make test'",
            "python -c 'import os; check()'",
            "make > build.log",
            "ls # && pytest",
        ] {
            assert!(!CommandLine::parse(line).is_check(), "{line}");
        }
    }

    #[test]
    fn a_checks_output_shows_its_result() {
        for (output, expected) in [
            (r"ran\n2 failed, 10 passed in 1.2s", Some(false)),
            ("test result: ok. 3 passed; 0 failed", Some(true)),
            ("a.ts(3,1): error TS2304: Cannot find name", Some(false)),
            ("Tests run", None),
            (r" 7 pass\n 0 fail", Some(true)),
            ("BUILD SUCCESSFUL in 2s", Some(true)),
            (r" 7 pass\n 1 fail\nRan 8 tests", Some(false)),
            (
                &format!("Tests  2 failed | 5 passed\n{}ok", "modified: a.ts\n".repeat(40)),
                Some(false),
            ),
            ("# pass 3\n# fail 1\nok", Some(false)),
            ("Tests run: 4, Failures: 1, Errors: 0", Some(false)),
            (&format!("gives up after 3 failures\n{}\n 0 fail\nok", ".".repeat(400)), Some(true)),
        ] {
            assert_eq!(shows_pass(output), expected, "{output}");
        }
    }

    #[test]
    fn a_cut_spares_the_text_of_a_commit_or_a_pull_request() {
        let long = "word ".repeat(40);
        for line in [
            format!("git add . && git commit -m 'Add tax\n\n{long}'"),
            format!("git commit -F - <<EOF\nAdd tax\n\n{long}\nEOF"),
            format!("gh pr create --title Tax --body \"$(cat <<'EOF'\n{long}\nEOF\n)\""),
            format!("cat > /tmp/b <<EOF\n{long}\nEOF\ngh pr edit 7 --body-file /tmp/b"),
        ] {
            assert_eq!(cut_around_message(&line, 30), line);
        }
        let cut = cut_around_message(&format!("echo {long} > a.py; git commit -m Tax"), 30);
        assert!(cut.len() < 60 && cut.ends_with("git commit -m Tax"), "{cut}");
        assert!(cut_around_message(&format!("echo commit {long}"), 30).len() < 40);
    }

    #[test]
    fn commit_subjects_come_from_quotes_or_here_documents() {
        for (line, expected) in [
            ("git add . && git commit -am \"Add tax\"", Some("Add tax")),
            (
                "git commit -m \"$(cat <<'EOF'\nAdd \"tax\"\n\nIt's due :)\nEOF\n)\"",
                Some("Add \"tax\""),
            ),
            ("git commit -F - <<EOF\nAdd tax\nEOF", Some("Add tax")),
            ("git commit --amend && rm a", Some("")),
            ("git log --grep x", None),
        ] {
            assert_eq!(CommandLine::parse(line).commit_subject(), expected, "{line}");
        }
    }
}
