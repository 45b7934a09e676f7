//! What it takes to run a host as a worker: starting it, reading its screen and typing into it.

/// A host's interactive program, as it behaves in a terminal.
pub struct Terminal {
    /// The command that starts it, unless the user has set another.
    pub default_command: &'static str,
    /// The flags that make it begin a session with a given id, and use a given model.
    pub session_flag: &'static str,
    pub model_flag: &'static str,
    /// The variable in which it names its session to the programs that it starts.
    pub session_id_variable: &'static str,
    /// There is no cursor while tmux itself takes the keys.
    pub read_screen: fn(&str, Option<CursorPosition>) -> Screen,
    /// A looser sign of a dialog, for a screen that holds no conversation yet.
    pub mentions_question: fn(&Screen) -> bool,
    /// Whether a screen that ends with this text would be read as a dialog.
    pub ends_with_question: fn(&str) -> bool,
    /// The text as its input box must get it, so that all of it stays text.
    pub escape_for_input_box: fn(&str) -> String,
}

#[derive(Clone, Copy, Debug)]
pub struct CursorPosition {
    pub column: usize,
    pub row: usize,
    pub visible: bool,
}

/// Where typed keys would go. What is not understood is not typed into.
#[derive(Clone, Debug, PartialEq)]
pub enum InputArea {
    /// The host's input box, with the first line of what it holds.
    Box { draft: Option<String>, busy: bool },
    /// The cursor of a program that reads lines.
    Line,
    /// A question that keys would answer.
    Dialog,
    /// Another full-screen view, or a person scrolling.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Screen {
    /// Without the status lines below an input box, which change by themselves.
    pub text: String,
    pub input: InputArea,
}
