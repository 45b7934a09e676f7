//! What a session is told of an earlier one that dealt with its prompt: how that ended.

use std::path::Path;

use anyhow::Result;

use super::Listener;
use super::closing::closing_words;
use super::mention::title;
use super::ranking::{Match, Ranking};
use crate::model::session::Session;
use crate::model::session::asked::Asked;
use crate::model::session::brief::Brief;
use crate::model::session::entry::Speaker;
use crate::model::session::stretch::{self, Exchange, LastWord, Subject};
use crate::model::session::summary::what_was_done;
use crate::store::{MAX_RECALLED_MESSAGES, SessionNumber, Store};
use crate::text;
use crate::text::ending::flowed;
use crate::text::redact::Redacted;

const MAX_EXCHANGES: usize = 30;
const MAX_ACTIONS: usize = 400;
/// A shorter message that a command or an edit follows only announced it.
const MAX_ANNOUNCEMENT: usize = 300;

/// The share of all that is asked which one exchange must have.
const MIN_COVERED: f64 = 0.2;
/// What a report on work must have of it, unless that is half of all. A term counts for 1 at most.
const MIN_IN_REPORT: f64 = 1.4;
/// A long session touches on much. Its report must have this share of all that is asked, unless one
/// exchange has nearly all of it.
const MIN_SHARE_IN_REPORT: f64 = 0.25;
const NEARLY_ALL: f64 = 0.75;
const MIN_FIT_OF_A_REPORT: f64 = 0.62;
/// A session of one exchange that fits this well is about the prompt, whatever its answer names.
const SURE_FIT: f64 = 0.9;

const QUOTED_OF_PROMPT: usize = 300;
const QUOTED_OF_ANSWER: usize = 750;
/// The rest of a report on work is in the code.
const QUOTED_OF_REPORT: usize = 450;
const MAX_NOD_BYTES: usize = 8;
const MAX_SUMMARY: usize = 260;
const MAX_ITEM: usize = 90;
const FILES_NAMED: usize = 3;

pub struct PastSession {
    pub number: SessionNumber,
    pub session: Session,
    /// None if its turns are not on this computer.
    last_word: Option<LastWord>,
    has_one_exchange: bool,
    /// The subject of the commit that the prompt names.
    asked_commit: Option<Redacted>,
}

impl PastSession {
    pub fn read(
        listener: &Listener,
        number: SessionNumber,
        session: Session,
        subject: &Subject,
    ) -> Result<Self> {
        let exchanges = exchanges(listener.store, number, &session)?;
        let last_word = stretch::last_word(&exchanges, subject);
        Ok(Self {
            number,
            session,
            last_word,
            has_one_exchange: exchanges.len() == 1,
            asked_commit: None,
        })
    }

    /// A hash says nothing of its work, so the commit's subject leads to the right stretch.
    pub fn read_at_commit(
        listener: &Listener,
        number: SessionNumber,
        session: Session,
        subject: &Subject,
        hash: &str,
    ) -> Result<Self> {
        let state = listener.store.transcript_state(&session.id)?.unwrap_or_default();
        let asked_commit = state.subject_of(hash).cloned();
        let mut subject = subject.to_vec();
        let terms = Asked::terms_of_message(asked_commit.as_deref().unwrap_or_default());
        subject.extend(terms.into_iter().map(|term| (term, 1.0)));
        Ok(Self { asked_commit, ..Self::read(listener, number, session, &subject)? })
    }

    /// A topic may gather the prompt's terms from all over a session, or from the person's habits of
    /// speech. So one exchange must have them, and the stretch must not have drifted off.
    pub fn bears_on(&self, asked: &Ranking, found: &Match) -> bool {
        let Some(last) = &self.last_word else { return true };
        if self.has_one_exchange && last.exchange.answer.is_some() && asked.fit(found) >= SURE_FIT {
            return true;
        }
        let is_in_passing = !self.has_one_exchange
            && last.in_answer < MIN_SHARE_IN_REPORT * asked.whole()
            && last.most < NEARLY_ALL * asked.whole();
        let reports_on_it = asked.fit(found) >= MIN_FIT_OF_A_REPORT
            && !is_in_passing
            && last.in_answer >= MIN_IN_REPORT.min(asked.whole() / 2.0);
        last.most >= MIN_COVERED * asked.whole() && (self.is_a_decision() || reports_on_it)
    }

    /// It ended in a correction or in talk, which use their own words for the subject.
    pub fn is_a_decision(&self) -> bool {
        self.last_word.as_ref().is_some_and(|last| {
            let is_talk = !last.exchange.has_acted && last.exchange.answer.is_some();
            last.corrects || (is_talk && (last.in_answer > 0.0 || last.is_closing))
        })
    }

    pub fn has_an_answer(&self) -> bool {
        self.last_word.as_ref().is_none_or(|last| last.exchange.answer.is_some())
    }

    /// What it ended on.
    pub fn words(&self) -> String {
        match &self.last_word {
            Some(LastWord { exchange, .. }) => {
                format!("{}\n{}", exchange.answer.as_deref().unwrap_or_default(), exchange.prompt)
            }
            None => title(&self.session),
        }
    }

    /// A briefing quotes the end of the last answer, which in a long one is other words.
    pub fn quotes_its_closing_words(&self) -> bool {
        self.last_word.as_ref().is_none_or(|last| {
            let answer = last.exchange.answer.as_deref().unwrap_or_default();
            last.is_closing && answer.chars().count() < 2 * QUOTED_OF_ANSWER
        })
    }

    /// Its task, its age, its id and what it changed.
    pub fn heading(&self, listener: &Listener) -> Result<String> {
        let Self { session, .. } = self;
        let (age, id) = (session.last_heartbeat.age(listener.now), session.id.short());
        let unfinished = if session.has_open_work() { ", unfinished" } else { "" };
        let mut parts = vec![format!("{} ({age}{unfinished}, id: {id})", title(session))];
        parts.extend(what_it_did(listener.store, session, self.asked_commit.as_ref())?);
        Ok(text::join_sentences(&parts))
    }

    /// The quotations come last, so that their end is clear.
    pub fn in_full(&self, listener: &Listener) -> Result<String> {
        let Self { session, .. } = self;
        let mut line = self.heading(listener)?;
        let mut quote = |lead: &str, words: &str, max_chars: usize| {
            line = format!("{line} {lead}: \"{}\"", text::line(&flowed(words), max_chars));
        };
        let Some(LastWord { exchange, reply, .. }) = &self.last_word else {
            if let Some(closing) = closing_words(listener.store, session)? {
                quote("The agent said", &closing.words, QUOTED_OF_ANSWER);
            }
            return Ok(line);
        };
        let is_report = !self.is_a_decision() && exchange.answer.is_some();
        // The start of a long task says no more than the title and the report do.
        let is_long_task = is_report && exchange.prompt.len() > 2 * QUOTED_OF_PROMPT;
        // "Yes" or "go" makes sense only after the question, which is not quoted.
        let is_a_nod = is_report && exchange.prompt.trim().len() <= MAX_NOD_BYTES;
        if !is_long_task
            && !is_a_nod
            && !title(session).contains(flowed(&exchange.prompt).trim_end_matches('.'))
        {
            let lead = if session.is_scripted() {
                "Its last prompt on this"
            } else {
                "The person's last word on this"
            };
            quote(lead, &exchange.prompt, QUOTED_OF_PROMPT);
        }
        if let Some(answer) = &exchange.answer {
            quote(
                "The agent answered",
                answer,
                if is_report && answer.len() > QUOTED_OF_ANSWER {
                    QUOTED_OF_REPORT
                } else {
                    QUOTED_OF_ANSWER
                },
            );
        }
        if let Some(reply) = reply {
            quote("The reply", reply, QUOTED_OF_PROMPT);
        }
        Ok(line)
    }
}

/// The session's last exchanges, in their order.
fn exchanges(store: &Store, number: SessionNumber, session: &Session) -> Result<Vec<Exchange>> {
    let messages = store.last_messages(&session.id, MAX_RECALLED_MESSAGES)?;
    let actions = store.last_actions(number, MAX_ACTIONS)?;
    let is_unread = |line: u32| actions.len() == MAX_ACTIONS && actions[MAX_ACTIONS - 1].0 > line;
    let between =
        |from: u32, to: u32| actions.iter().filter(move |(line, _)| (from..to).contains(line));
    let acts_between = |from: u32, to: u32| between(from, to).next().is_some();
    let mut exchanges = Vec::new();
    let (mut last_said, mut next_prompt) = (None, u32::MAX);
    for message in &messages {
        if message.speaker == Speaker::Agent {
            last_said = last_said.or(Some(message));
            continue;
        }
        let answer = last_said.take().filter(|said| {
            said.text.len() > MAX_ANNOUNCEMENT || !acts_between(said.line + 1, next_prompt)
        });
        exchanges.push(Exchange {
            prompt: message.text.to_string(),
            answer: answer.map(|said| said.text.to_string()),
            has_acted: is_unread(message.line) || acts_between(message.line, next_prompt),
            edited: between(message.line, next_prompt)
                .filter_map(|(_, file)| file.clone())
                .filter(|file| !Path::new(file).has_root())
                .collect(),
        });
        next_prompt = message.line;
    }
    // Its prompt lies further back than was read.
    exchanges.extend(last_said.map(|said| Exchange {
        prompt: String::new(),
        answer: Some(said.text.to_string()),
        has_acted: true,
        edited: Vec::new(),
    }));
    exchanges.truncate(MAX_EXCHANGES);
    exchanges.reverse();
    Ok(exchanges)
}

fn what_it_did(store: &Store, session: &Session, commit: Option<&Redacted>) -> Result<Vec<String>> {
    let summary = session.summary.text.as_deref().unwrap_or_default();
    if session.summary.stated {
        return Ok(vec![text::line(summary, MAX_SUMMARY)]);
    }
    Ok(match (store.brief(&session.id)?, what_was_done(summary)) {
        (Some(brief), _) => changes(&brief, commit, &title(session)),
        (None, "") => Vec::new(),
        (None, done) => vec![text::line(done, MAX_SUMMARY)],
    })
}

/// Files outside the project are mostly the agent's own notes.
fn changes(brief: &Brief, commit: Option<&Redacted>, title: &str) -> Vec<String> {
    let mut parts = Vec::new();
    let files: Vec<_> = brief.files.iter().filter(|file| !Path::new(&***file).has_root()).collect();
    if !files.is_empty() {
        let named: Vec<_> =
            files.iter().take(FILES_NAMED).map(|file| text::line(file, MAX_ITEM)).collect();
        parts.push(match files.len() - named.len() {
            0 => format!("Changed {}", named.join(", ")),
            _ => format!("Changed {} and more", named.join(", ")),
        });
    }
    let subject = commit.or_else(|| brief.commits.iter().find(|subject| !subject.is_empty()));
    if let Some(subject) = subject.map(|subject| text::line(subject, MAX_ITEM))
        && !title.contains(subject.trim_end_matches('…'))
    {
        parts.push(format!("Committed \"{subject}\""));
    }
    parts
}
