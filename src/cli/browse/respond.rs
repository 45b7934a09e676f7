//! What the browser does at a key.

use ratatui::crossterm::event::{Event, KeyCode, KeyEventKind};

use super::actions::{Change, Deed};
use super::app::{App, Chore, Dialog, Exit};
use super::input::Input;
use super::keys::{self, Chord, Command, Verb, chord};
use super::row::{Row, State};
use super::view::{Tab, View};
use crate::host::{self, Host};
use crate::platform::programs;

impl App {
    pub fn on_event(&mut self, event: Event) {
        match &event {
            // Windows tells of releases too.
            Event::Key(key) if key.kind == KeyEventKind::Release => return,
            Event::Key(key) if chord(*key) == Chord::Ctrl('c') => self.exit = Some(Exit::Quit),
            Event::Key(_) | Event::Paste(_) => self.typed_ahead.push_back(event),
            _ => return,
        }
        self.replay_typed_ahead();
    }

    /// Keys count in their order, and one that acts on a row counts once that row is there. Returns
    /// whether any did.
    pub fn replay_typed_ahead(&mut self) -> bool {
        let mut has_replayed = false;
        while self.exit.is_none()
            && let Some(event) = self.typed_ahead.pop_front()
        {
            let command = self.command_for(&event);
            let lacks_rows = self.is_behind() && command.is_some_and(Command::needs_rows);
            if self.acting_since.is_some() || lacks_rows {
                self.typed_ahead.push_front(event);
                break;
            }
            (self.message, has_replayed) = (None, true);
            match (self.dialog.take(), command) {
                (Some(dialog), _) => self.dialog = self.answer(dialog, &event),
                (None, Some(command)) => self.obey(command),
                (None, None) if self.is_reading => {}
                (None, None) => {
                    edit(&mut self.input, &event);
                    let query = self.input.text.trim_start().to_owned();
                    self.look_at(View { query, ..self.view.clone() });
                }
            }
        }
        has_replayed
    }

    fn command_for(&self, event: &Event) -> Option<Command> {
        let (Event::Key(key), None) = (event, &self.dialog) else { return None };
        let (chord, tab) = (chord(*key), self.view.tab);
        if self.is_reading {
            keys::in_reader(chord, tab)
        } else {
            keys::in_list(chord, tab, &self.input)
        }
    }

    fn obey(&mut self, command: Command) {
        let view = self.view.clone();
        match command {
            Command::Quit => self.exit = Some(Exit::Quit),
            Command::Help => self.dialog = Some(Dialog::Help { top: 0 }),
            Command::Repaint => self.chore = Some(Chore::Repaint),
            Command::Suspend => self.chore = Some(Chore::Suspend),
            Command::OtherTab => {
                let tab = if view.tab == Tab::Sessions { Tab::Learnings } else { Tab::Sessions };
                self.look_at(View { tab, ..view });
            }
            Command::OtherScope => self.look_at(View { all_projects: !view.all_projects, ..view }),
            Command::ToggleReading => {
                self.is_reading = !self.is_reading && self.list.selected().is_some();
            }
            Command::ToggleBrief => self.shows_brief = !self.shows_brief,
            Command::Move(rows) => self.list.move_by(rows),
            Command::MovePages(pages) => self.list.move_by(pages * self.list.height as isize),
            Command::Scroll(rows) => self.pager.scroll(rows),
            Command::ScrollHalfPages(halves) => {
                let page = (self.pager.height as isize - 1).max(2);
                self.pager.scroll(halves * page / 2);
            }
            Command::ScrollToStart => self.pager.go_to_start(),
            Command::ScrollToEnd => self.pager.go_to_end(),
            Command::Find { forward } => {
                if !self.pager.find(&self.list.marks, forward) {
                    self.say("No more matches in that direction.");
                }
            }
            Command::Row(verb) => self.act_on_row(verb),
        }
    }

    fn act_on_row(&mut self, verb: Verb) {
        let Some(row) = self.list.selected() else { return };
        let id = row.id().to_owned();
        let change = match (verb, row) {
            (Verb::Resume, _) => return self.act(id, Deed::Resume(None)),
            (Verb::ResumeElsewhere, _) => return self.offer_agents(id),
            (Verb::Forget, _) => return self.act(id, Deed::PlanForgetting),
            (Verb::Copy, _) => {
                self.chore = Some(Chore::Copy(id.clone()));
                return self.act(id, Deed::Copy);
            }
            (Verb::Edit, _) => {
                self.dialog = Some(Dialog::Edit { id, input: Input::new(row.title()) });
                return self.list.hold_selected();
            }
            (Verb::CloseOrReopen, Row::Session(row)) => match row.state {
                State::Closed => Change::Reopen,
                _ if row.session.has_open_work() => Change::Close,
                _ => return self.say("It has no open thread to close."),
            },
            (Verb::CloseOrReopen | Verb::Retire, _) => Change::Retire,
            (Verb::Accept, _) => Change::Accept,
            (Verb::TogglePin, Row::Learning(it)) if it.pinned && it.is_active() => Change::Unpin,
            (Verb::TogglePin, _) => Change::Pin,
        };
        self.list.hold_selected();
        self.act(id, Deed::Change(change));
    }

    fn offer_agents(&mut self, id: String) {
        let is_installed = |host: &&Host| {
            host.start_command.and_then(|it| it.split(' ').next()).is_some_and(programs::is_on_path)
        };
        let hosts: Vec<_> = host::ALL.iter().copied().filter(is_installed).collect();
        if hosts.is_empty() {
            return self.say("No agent is on PATH. ^T shows the brief, which any agent can read.");
        }
        self.dialog = Some(Dialog::Agents { id, hosts, cursor: 0 });
    }

    /// Returns the dialog, unless the key ends it.
    fn answer(&mut self, mut dialog: Dialog, event: &Event) -> Option<Dialog> {
        let key = event.as_key_event().map(chord);
        let is_enter = key == Some(Chord::Plain(KeyCode::Enter));
        let step = match key.and_then(|key| keys::in_reader(key, self.view.tab)) {
            Some(Command::Scroll(step)) => Some(step),
            _ => None,
        };
        let letter = match key {
            Some(Chord::Plain(KeyCode::Esc) | Chord::Ctrl('g')) => return None,
            Some(Chord::Plain(KeyCode::Char(letter))) => Some(letter),
            _ => None,
        };
        match &mut dialog {
            Dialog::Help { top } => *top = top.saturating_add_signed(step?),
            Dialog::Forget { id, .. } => {
                if matches!(letter, Some('y' | 'Y')) {
                    self.say("Forgetting…");
                    self.act(id.clone(), Deed::Forget);
                } else {
                    self.say("Nothing was erased.");
                }
                return None;
            }
            Dialog::Edit { id, input } if is_enter => {
                self.act(id.clone(), Deed::Change(Change::Edit(input.text.clone())));
                return None;
            }
            Dialog::Edit { input, .. } => edit(input, event),
            Dialog::Agents { id, hosts, cursor } => {
                let number = letter.and_then(|digit| digit.to_digit(10)?.checked_sub(1));
                let chosen = number.map(|number| number as usize).or(is_enter.then_some(*cursor));
                if let Some(host) = chosen.and_then(|index| hosts.get(index)) {
                    self.act(id.clone(), Deed::Resume(Some(host)));
                    return None;
                }
                *cursor = cursor.saturating_add_signed(step.unwrap_or(0)).min(hosts.len() - 1);
            }
        }
        Some(dialog)
    }
}

fn edit(input: &mut Input, event: &Event) {
    match event {
        Event::Key(key) => input.press(*key),
        Event::Paste(text) => input.paste(text),
        _ => {}
    }
}
