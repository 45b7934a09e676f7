//! What it takes to run a host as a worker: starting it, reading its screen and typing into it.

use crate::model::session::SessionId;

/// A host's interactive program, as it behaves in a terminal.
pub trait Terminal: Sync {
    /// The command that starts it, unless the user has set another.
    fn default_command(&self) -> &'static str;

    /// The arguments that make it begin a session with this id, and use this model.
    fn arguments(&self, session: &SessionId, model: Option<&str>) -> Vec<String>;

    /// The variable in which it names its session to the programs that it starts.
    fn session_id_variable(&self) -> &'static str;

    /// There is no cursor while tmux itself takes the keys.
    fn read_screen(&self, text: &str, cursor: Option<CursorPosition>) -> Screen;

    /// A looser sign of a dialog, for a screen that holds no conversation yet.
    fn mentions_question(&self, screen: &Screen) -> bool;

    /// Whether a screen that ends with this text would be read as a dialog.
    fn ends_with_question(&self, text: &str) -> bool;

    /// The text as its input box must get it, so that all of it stays text.
    fn escape_for_input_box(&self, text: &str) -> String;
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
