//! Splits a shell command line into its simple commands. Nothing is expanded or run.
//!
//! Import splits every command of every transcript, and a full parser such as tree-sitter-bash is
//! too slow for that. This only finds where words and commands end, and `shlex` removes the quotes.
//! It refuses no input: a quote that is never closed runs to the end of the line.

use std::borrow::Cow;

/// Substitutions nested deeper than this run to the end of the line, which bounds the stack.
const MAX_DEPTH: usize = 32;

/// How a command is joined to the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Joint {
    #[default]
    First,
    And,
    Or,
    Pipe,
    /// A `;` or a new line.
    Sequence,
    /// The command before it runs in the background.
    Background,
}

/// A program with its arguments. Keywords such as `if` and `do` count as words.
#[derive(Debug, Default)]
pub struct SimpleCommand<'a> {
    pub joint: Joint,
    /// As it was written, with its quotes and redirections.
    pub text: &'a str,
    /// Without quotes and redirections. A substitution stays in its word as it was written.
    pub words: Vec<Cow<'a, str>>,
    /// The file that `>` or `>>` sends its standard output to.
    pub output_file: Option<Cow<'a, str>>,
    pub here_document: Option<&'a str>,
}

impl<'a> SimpleCommand<'a> {
    /// The first word, without its folder.
    pub fn program(&self) -> &str {
        match self.words.first() {
            Some(word) => program_name(word),
            None => "",
        }
    }

    pub fn arguments(&self) -> &[Cow<'a, str>] {
        self.words.get(1..).unwrap_or_default()
    }
}

/// Such as `pytest` for `.venv/bin/pytest` or `.venv\Scripts\pytest.exe`.
pub fn program_name(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.strip_suffix(".exe").unwrap_or(name)
}

/// The commands of a line in their order, those in subshells among them. Each has a word at least.
pub fn split(line: &str) -> Vec<SimpleCommand<'_>> {
    split_with_substitutions(line).0
}

/// Also gives the text within each outermost `$(…)`, `<(…)` and pair of backticks.
pub fn split_with_substitutions(line: &str) -> (Vec<SimpleCommand<'_>>, Vec<&str>) {
    let mut splitter = Splitter { line, ..Splitter::default() };
    (splitter.read_commands(), splitter.substitutions)
}

/// A here-document whose body begins on the next line.
struct PendingHereDocument<'a> {
    delimiter: Cow<'a, str>,
    command_index: usize,
}

/// All syntax is ASCII, so it steps through bytes and still cuts only between characters.
#[derive(Default)]
struct Splitter<'a> {
    line: &'a str,
    at: usize,
    /// How many substitutions are open.
    depth: usize,
    here_documents: Vec<PendingHereDocument<'a>>,
    substitutions: Vec<&'a str>,
}

impl<'a> Splitter<'a> {
    /// Reads to the end of the line, or past the `)` that closes the open substitution.
    fn read_commands(&mut self) -> Vec<SimpleCommand<'a>> {
        let mut commands = Vec::new();
        let mut joint = None;
        let mut subshells = 0_usize;
        while let Some(byte) = self.peek() {
            if let Some(operator) = self.read_joint() {
                // A new line after `&&` or `|` only continues the list.
                joint = joint.or(Some(operator));
                if byte == b'\n' {
                    self.read_here_documents(&mut commands);
                }
            } else if self.eat("(") {
                subshells += 1;
            } else if self.eat(")") {
                if subshells == 0 && self.depth > 0 {
                    break;
                }
                subshells = subshells.saturating_sub(1);
            } else {
                let mut command = self.read_command(commands.len());
                if command.words.is_empty() {
                    continue;
                }
                if !commands.is_empty() {
                    command.joint = joint.unwrap_or(Joint::Sequence);
                }
                joint = None;
                commands.push(command);
            }
        }
        commands
    }

    fn read_joint(&mut self) -> Option<Joint> {
        let (joint, length) = match self.rest() {
            [b'&', b'&', ..] => (Joint::And, 2),
            [b'|', b'|', ..] => (Joint::Or, 2),
            [b'|', b'&', ..] => (Joint::Pipe, 2),
            [b'|', ..] => (Joint::Pipe, 1),
            [b';' | b'\n', ..] => (Joint::Sequence, 1),
            [b'&', b'>', ..] => return None,
            [b'&', ..] => (Joint::Background, 1),
            _ => return None,
        };
        self.advance(length);
        Some(joint)
    }

    fn read_command(&mut self, index: usize) -> SimpleCommand<'a> {
        let mut command = SimpleCommand::default();
        self.skip_blanks();
        let start = self.at;
        loop {
            match self.rest() {
                [b'#', ..] => {
                    self.skip_to(b'\n');
                    return command;
                }
                [b'<' | b'>', b'(', ..] => command.words.push(self.read_word()),
                [b'<' | b'>', ..] | [b'&', b'>', ..] | [b'0'..=b'9', b'<' | b'>', ..] => {
                    self.read_redirection(&mut command, index);
                }
                [] | [b'\n' | b';' | b'|' | b'&' | b'(' | b')', ..] => return command,
                _ => command.words.push(self.read_word()),
            }
            command.text = &self.line[start..self.at];
            self.skip_blanks();
        }
    }

    fn read_redirection(&mut self, command: &mut SimpleCommand<'a>, command_index: usize) {
        let start = self.at;
        self.advance(1);
        while matches!(self.peek(), Some(b'<' | b'>')) {
            self.advance(1);
        }
        match (&self.line[start..self.at], self.peek()) {
            (_, Some(b'&')) | ("<<", Some(b'-')) | (">", Some(b'|')) => self.advance(1),
            _ => {}
        }
        let operator = &self.line[start..self.at];
        self.skip_blanks();
        let target = self.read_word();
        match operator {
            "<<" | "<<-" => {
                self.here_documents.push(PendingHereDocument { delimiter: target, command_index });
            }
            ">" | ">>" | ">|" | "1>" | "1>>" | "&>" | "&>>" => command.output_file = Some(target),
            _ => {}
        }
    }

    fn read_here_documents(&mut self, commands: &mut [SimpleCommand<'a>]) {
        for pending in std::mem::take(&mut self.here_documents) {
            let start = self.at;
            let mut end = start;
            for line in self.line[start..].split_inclusive('\n') {
                self.advance(line.len());
                if line.trim() == pending.delimiter {
                    break;
                }
                end = self.at;
            }
            if let Some(command) = commands.get_mut(pending.command_index) {
                command.here_document = Some(&self.line[start..end]);
            }
        }
    }

    fn read_word(&mut self) -> Cow<'a, str> {
        let start = self.at;
        let mut in_double_quotes = false;
        let mut has_quotes = false;
        let mut has_substitution = false;
        loop {
            match self.rest() {
                [] => break,
                [b'\\', ..] => {
                    has_quotes = true;
                    self.advance(2);
                }
                [b'"', ..] => {
                    has_quotes = true;
                    in_double_quotes = !in_double_quotes;
                    self.advance(1);
                }
                [b'`', ..] => {
                    has_substitution = true;
                    let inside = self.at + 1;
                    self.skip_escaped_to(b'`', 1);
                    self.note_substitution(inside, '`');
                }
                [b'$', b'(', ..] => {
                    has_substitution = true;
                    self.skip_substitution();
                }
                [b'$', b'{', ..] => self.skip_escaped_to(b'}', 2),
                _ if in_double_quotes => self.advance(1),
                [b'$', b'\'', ..] => self.skip_escaped_to(b'\'', 2),
                [b'\'', ..] => {
                    has_quotes = true;
                    self.advance(1);
                    self.skip_to(b'\'');
                    self.advance(1);
                }
                // A process substitution, or the list of an array.
                [b'<' | b'>' | b'=', b'(', ..] => {
                    has_substitution = true;
                    self.skip_substitution();
                }
                [b' ' | b'\t' | b'\r' | b'\n', ..] => break,
                [b';' | b'|' | b'&' | b'(' | b')' | b'<' | b'>', ..] => break,
                _ => self.advance(1),
            }
        }
        let word = &self.line[start..self.at];
        if has_substitution {
            Cow::Borrowed(without_outer_quotes(word))
        } else if has_quotes {
            unquote(word)
        } else {
            Cow::Borrowed(word)
        }
    }

    /// Steps over `$(…)` or its like, which may hold quotes and here-documents of its own.
    fn skip_substitution(&mut self) {
        if self.depth == MAX_DEPTH {
            self.at = self.line.len();
            return;
        }
        let mut inner =
            Self { line: self.line, at: self.at, depth: self.depth + 1, ..Self::default() };
        let is_array = self.peek() == Some(b'=');
        inner.advance(2);
        let inside = inner.at;
        inner.read_commands();
        self.at = inner.at;
        if is_array {
            self.substitutions.append(&mut inner.substitutions);
        } else {
            self.note_substitution(inside, ')');
        }
    }

    fn note_substitution(&mut self, start: usize, closing: char) {
        let text = self.line.get(start..self.at).and_then(|text| text.strip_suffix(closing));
        self.substitutions.extend(text);
    }

    /// Steps over an opening mark, and past the first `closing` that has no backslash before it.
    fn skip_escaped_to(&mut self, closing: u8, opening_length: usize) {
        self.advance(opening_length);
        while let Some(byte) = self.peek() {
            self.advance(if byte == b'\\' { 2 } else { 1 });
            if byte == closing {
                return;
            }
        }
    }

    fn skip_to(&mut self, byte: u8) {
        self.advance(memchr::memchr(byte, self.rest()).unwrap_or(self.line.len()));
    }

    fn skip_blanks(&mut self) {
        loop {
            match self.rest() {
                [b' ' | b'\t' | b'\r', ..] => self.advance(1),
                [b'\\', b'\n', ..] => self.advance(2),
                [b'\\', b'\r', b'\n', ..] => self.advance(3),
                _ => return,
            }
        }
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.rest().starts_with(text.as_bytes());
        if is_next {
            self.advance(text.len());
        }
        is_next
    }

    fn advance(&mut self, bytes: usize) {
        self.at = self.line.len().min(self.at + bytes);
    }

    fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    fn rest(&self) -> &'a [u8] {
        &self.line.as_bytes()[self.at..]
    }
}

/// A word that `shlex` cannot read as one stays as it was written.
fn unquote(word: &str) -> Cow<'_, str> {
    match shlex::split(word) {
        Some(mut words) if words.len() == 1 => Cow::Owned(words.remove(0)),
        _ => Cow::Borrowed(word),
    }
}

fn without_outer_quotes(word: &str) -> &str {
    match word.strip_prefix('"') {
        Some(rest) => rest.strip_suffix('"').unwrap_or(word),
        None => word,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The line again, with each word in brackets.
    fn outline(line: &str) -> String {
        let mut outline = String::new();
        for command in split(line) {
            let operator = match command.joint {
                Joint::First => "",
                Joint::And => "&&",
                Joint::Or => "||",
                Joint::Pipe => "|",
                Joint::Sequence => ";",
                Joint::Background => "&",
            };
            outline += &format!("{operator}[{}]", command.words.join("]["));
        }
        outline
    }

    #[test]
    fn lines_are_split_as_a_shell_splits_them() {
        for (line, expected) in [
            (r#"grep -E "a|b" 'c; d' e\ f"#, "[grep][-E][a|b][c; d][e f]"),
            ("a&&b || c|d; e & f\r\ng", "[a]&&[b]||[c]|[d];[e]&[f];[g]"),
            ("a \\\n b &&\n c # d; e", "[a][b]&&[c]"),
            ("(cd a && b) 2>&1 |& c <in >out &>all", "[cd][a]&&[b]|[c]"),
            ("a $(b | c \")\") `d; e` <(f|g)", "[a][$(b | c \")\")][`d; e`][<(f|g)]"),
            ("cat <<-'END' | a\ndon't; b\n\tEND\nc <<< 'd'", "[cat]|[a];[c]"),
            ("a 'b; c", "[a]['b; c]"),
        ] {
            assert_eq!(outline(line), expected, "{line}");
        }
    }

    #[test]
    fn redirections_are_kept_beside_the_words() {
        let commands = split("cat <<END >'a b' 2>log\nbody\nEND");
        assert_eq!(commands[0].text, "cat <<END >'a b' 2>log");
        assert_eq!(commands[0].output_file.as_deref(), Some("a b"));
        assert_eq!(commands[0].here_document, Some("body\n"));
    }

    #[test]
    fn any_text_is_split_and_quoted_words_come_back_whole() {
        let pieces: Vec<char> = "ab2é語 \t\r\n\\'\"`$(){}<>|&;#=-".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let text: String =
                (0..random.usize(..16)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert!(split(&text).iter().all(|command| !command.words.is_empty()), "{text:?}");
            let line = format!("echo {}", crate::text::shell_word(&text));
            assert_eq!(outline(&line), format!("[echo][{text}]"), "{line:?}");
        }
        assert_eq!(split(&"$(".repeat(100_000)).len(), 1);
    }
}
