//! Which key does what: fzf's in the list, and less's while reading.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::input::Input;
use super::view;

#[derive(Clone, Copy, PartialEq)]
pub enum Chord {
    Plain(KeyCode),
    Shift(KeyCode),
    Ctrl(char),
    Alt(KeyCode),
}

pub fn chord(key: KeyEvent) -> Chord {
    let has = |modifier| key.modifiers.contains(modifier);
    match (key.code, has(KeyModifiers::CONTROL), has(KeyModifiers::ALT)) {
        // Windows reports AltGr as both.
        (KeyCode::Char(_), true, true) => Chord::Plain(key.code),
        (KeyCode::Char(c), true, false) => Chord::Ctrl(c.to_ascii_lowercase()),
        (code, true, _) | (code, _, true) => Chord::Alt(code),
        (code @ (KeyCode::Up | KeyCode::Down), ..) if has(KeyModifiers::SHIFT) => {
            Chord::Shift(code)
        }
        (code, ..) => Chord::Plain(code),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Command {
    Quit,
    Help,
    Repaint,
    Suspend,
    OtherTab,
    OtherScope,
    /// Between the list, and the preview on the whole screen.
    ToggleReading,
    ToggleBrief,
    Move(isize),
    MovePages(isize),
    Scroll(isize),
    ScrollHalfPages(isize),
    ScrollToStart,
    ScrollToEnd,
    Find {
        forward: bool,
    },
    Row(Verb),
}

/// What a key does to the selected row.
#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Resume,
    ResumeElsewhere,
    CloseOrReopen,
    Accept,
    Edit,
    TogglePin,
    Retire,
    Copy,
    Forget,
}

impl Command {
    /// Whether it must wait for the rows of what was typed before it.
    pub fn needs_rows(self) -> bool {
        matches!(self, Self::Move(_) | Self::MovePages(_) | Self::ToggleReading | Self::Row(_))
    }
}

/// None for a key that edits the query. Some do that only where there is something to edit.
pub fn in_list(chord: Chord, tab: view::Tab, query: &Input) -> Option<Command> {
    use {Chord::*, KeyCode::*};
    let is_empty = query.text.is_empty();
    match chord {
        Plain(Char('?')) if query.may_end_a_question() => None,
        Plain(Delete) if query.cursor < query.text.len() => None,
        Ctrl('d') if is_empty => Some(Command::Quit),
        Plain(Home) if is_empty => Some(Command::Move(isize::MIN)),
        Plain(End) if is_empty => Some(Command::Move(isize::MAX)),
        _ => anywhere(chord, tab),
    }
}

fn anywhere(chord: Chord, tab: view::Tab) -> Option<Command> {
    use {Chord::*, KeyCode::*};
    let by_tab = |session, learning| if tab == view::Tab::Sessions { session } else { learning };
    let row = Command::Row;
    Some(match chord {
        Plain(Esc) | Ctrl('c' | 'g' | 'q') => Command::Quit,
        Plain(Char('?') | F(1)) => Command::Help,
        Ctrl('l') => Command::Repaint,
        Ctrl('z') => Command::Suspend,
        Plain(Tab | BackTab) => Command::OtherTab,
        Ctrl('s') => Command::OtherScope,
        Ctrl('o') => Command::ToggleReading,
        Plain(Up) | Ctrl('p' | 'k') => Command::Move(-1),
        Plain(Down) | Ctrl('n' | 'j') => Command::Move(1),
        Plain(PageUp) => Command::MovePages(-1),
        Plain(PageDown) => Command::MovePages(1),
        Shift(Up) => Command::Scroll(-1),
        Shift(Down) => Command::Scroll(1),
        Ctrl('b') => Command::ScrollHalfPages(-2),
        Ctrl('f') => Command::ScrollHalfPages(2),
        Plain(Enter) => by_tab(row(Verb::Resume), row(Verb::Accept)),
        Ctrl('r') => by_tab(row(Verb::ResumeElsewhere), row(Verb::Edit)),
        Ctrl('t') => by_tab(Command::ToggleBrief, row(Verb::TogglePin)),
        Ctrl('x') => by_tab(row(Verb::CloseOrReopen), row(Verb::Retire)),
        Ctrl('y') => row(Verb::Copy),
        Plain(Delete) => row(Verb::Forget),
        _ => return None,
    })
}

pub fn in_reader(chord: Chord, tab: view::Tab) -> Option<Command> {
    use {Chord::*, KeyCode::*};
    Some(match chord {
        Plain(Esc | Left | Char('q' | '/')) => Command::ToggleReading,
        Plain(Char('h')) => Command::Help,
        Plain(Up | Char('k' | 'y')) | Ctrl('p' | 'k') => Command::Scroll(-1),
        Plain(Down | Char('j' | 'e')) | Ctrl('n' | 'j') => Command::Scroll(1),
        Plain(Char('u')) | Ctrl('u') => Command::ScrollHalfPages(-1),
        Plain(Char('d')) | Ctrl('d') => Command::ScrollHalfPages(1),
        Plain(PageUp | Char('b')) => Command::ScrollHalfPages(-2),
        Plain(PageDown | Char(' ' | 'f')) => Command::ScrollHalfPages(2),
        Plain(Home | Char('g' | '<')) => Command::ScrollToStart,
        Plain(End | Char('G' | '>')) => Command::ScrollToEnd,
        Plain(Char('n')) => Command::Find { forward: true },
        Plain(Char('N')) => Command::Find { forward: false },
        Plain(Tab | BackTab) | Ctrl('s') => return None,
        _ => return anywhere(chord, tab),
    })
}

pub type Section = (&'static str, &'static [(&'static str, &'static str)]);

/// What `?` shows, in two columns.
pub const HELP: [[Section; 2]; 2] = [
    [
        (
            "In the list",
            &[
                ("type", "search"),
                ("^U ^W", "erase the query, a word"),
                ("↑ ↓ ^P ^N", "move"),
                ("PgUp PgDn", "move by a page"),
                ("Shift-↑ ↓", "scroll the preview"),
                ("^B ^F", "scroll it by a page"),
                ("^O", "read on the whole screen"),
                ("Tab", "sessions or learnings"),
                ("^S", "this project or all"),
                ("^Y", "copy the id"),
                ("Del", "forget, after asking"),
                ("Esc ^C", "quit"),
            ],
        ),
        (
            "On a session",
            &[
                ("Enter", "resume in its own agent"),
                ("^R", "resume in another agent"),
                ("^T", "brief or conversation"),
                ("^X", "close or reopen its thread"),
            ],
        ),
    ],
    [
        (
            "While reading",
            &[
                ("j k", "down, up"),
                ("d u", "by half a page"),
                ("Space b", "by a page"),
                ("g G", "start, end"),
                ("n N", "next, previous match"),
                ("q /", "back to the list"),
            ],
        ),
        (
            "On a learning",
            &[("Enter", "accept"), ("^R", "edit"), ("^T", "pin or unpin"), ("^X", "retire")],
        ),
    ],
];
