//! Finds the earlier sessions that clearly dealt with what a prompt asks. Most prompts have none.
//! It runs in a hook, so it reads a bounded number of rows.

use std::cell::OnceCell;
use std::cmp::Reverse;

use anyhow::Result;

use super::past_session::PastSession;
use super::ranking::{Match, Ranking};
use super::story::has_left_something;
use super::{Fact, Listener, Message};
use crate::model::session::asked::{Asked, Reference, TEMPLATE_SESSIONS};

use crate::model::session::{Session, title};
use crate::store::SessionNumber;
use crate::text::redact::Redacted;

const MAX_RECALLED: usize = 2;
/// How many of the best matches are looked at.
const MAX_CANDIDATES: usize = 6;
/// How many of the newest sessions are searched for what a prompt names.
const MAX_SEARCHED: usize = 100;
/// A document that more sessions changed is no plan for one piece of work.
const MAX_WRITERS: usize = 2;

/// One term that a session alone has, and has in its title, scores 1.
const MIN_SCORE: f64 = 1.3;
const MIN_SHARED_TERMS: u32 = 3;
/// Two terms are enough where they are this share of all that is asked.
const NEAR_WHOLE: f64 = 0.75;
const MIN_FIT_OF_A_TASK: f64 = 0.56;
const MIN_FIT_OTHERWISE: f64 = 0.9;
/// A longer prompt is mostly pasted material, of which the terms are a poor sample.
const MAX_TASK_BYTES: usize = 7500;
/// The share of the best score that a second session needs.
const NEAR_BEST: f64 = 0.8;
/// How well a newer session must fit the last word of the best one, to be on the same subject.
const MIN_FIT_OF_A_SEQUEL: f64 = 0.8;
const MIN_SCORE_OF_A_SEQUEL: f64 = 0.6;

const FOOTER: &str = "`orion-hook brief ID` has more.";

pub fn add(
    message: &mut Message,
    listener: &Listener,
    own: &Session,
    prompt: &Redacted,
) -> Result<()> {
    let mut found = for_prompt(listener, own, prompt)?;
    found.sort_by_key(|past| Reverse(past.session.last_heartbeat));
    message.section("Earlier Sessions On This Subject");
    let mut has_told = false;
    // An older session is never told without the newer one, which may have overruled it.
    for past in found.iter().take(MAX_RECALLED) {
        let fact = Fact::Recalled(past.session.id.clone());
        if listener.has_heard(&fact)? || repeats_the_briefing(message, listener, past)? {
            break;
        }
        let line = match (has_told, past.is_a_decision()) {
            (false, _) => past.in_full(listener)?,
            (true, true) => format!("Before that: {}", past.in_full(listener)?),
            (true, false) => format!("Before that: {}", past.heading(listener)?),
        };
        if !message.tell(fact, &line) {
            break;
        }
        has_told = true;
    }
    if has_told {
        message.line(FOOTER);
    }
    Ok(())
}

fn repeats_the_briefing(
    message: &Message,
    listener: &Listener,
    past: &PastSession,
) -> Result<bool> {
    let closing = Fact::Closing(past.session.id.clone());
    Ok(past.quotes_its_closing_words()
        && (message.facts().contains(&closing) || listener.has_heard(&closing)?))
}

/// A prompt, in the session that it was given in.
struct Prompt<'a> {
    text: &'a Redacted,
    own: &'a Session,
    /// It takes a parse of the prompt, which most prompts can do without.
    sets_the_task: OnceCell<bool>,
}

impl Prompt<'_> {
    /// Later prompts mostly steer work that is under way, and a script repeats one form of words.
    fn sets_the_task(&self) -> bool {
        *self.sets_the_task.get_or_init(|| {
            let title = &self.own.working_on.text;
            !self.own.local.scripted
                && self.text.len() <= MAX_TASK_BYTES
                && (*title == title::provisional(self.text)
                    || title.as_ref().is_some_and(title::is_vague))
        })
    }

    fn is_clearly_about(&self, candidate: &Match, ranking: &Ranking) -> bool {
        let fit = ranking.fit(candidate);
        candidate.score >= MIN_SCORE
            && (candidate.terms >= MIN_SHARED_TERMS
                || candidate.score >= NEAR_WHOLE * ranking.whole())
            && (fit >= MIN_FIT_OTHERWISE || (fit >= MIN_FIT_OF_A_TASK && self.sets_the_task()))
    }
}

fn for_prompt(listener: &Listener, own: &Session, text: &Redacted) -> Result<Vec<PastSession>> {
    let prompt = &Prompt { text, own, sets_the_task: OnceCell::new() };
    let ranking = rank(listener, prompt)?;
    let mut found = Vec::new();
    for (number, commit) in named_in(listener, prompt)? {
        if found.is_empty()
            && let Some(session) = recallable(listener, own, number)?
        {
            let past = match commit {
                Some(hash) => {
                    PastSession::read_at_commit(listener, number, session, &ranking.subject, hash)?
                }
                None => PastSession::read(listener, number, session, &ranking.subject)?,
            };
            found.extend((past.has_an_answer() || past.is_a_decision()).then_some(past));
        }
    }
    let mut least_score = MIN_SCORE;
    if found.is_empty() {
        for candidate in ranking.matches.iter().take(MAX_CANDIDATES) {
            if found.len() == MAX_RECALLED
                || candidate.score < least_score
                || !prompt.is_clearly_about(candidate, &ranking)
            {
                break;
            }
            let Some(session) = recallable(listener, own, candidate.session)? else { continue };
            let past = PastSession::read(listener, candidate.session, session, &ranking.subject)?;
            least_score = least_score.max(NEAR_BEST * candidate.score);
            if past.bears_on(&ranking, candidate) {
                found.push(past);
            }
        }
    }
    let sequel = sequel(listener, own, &ranking, &found)?;
    found.extend(sequel);
    Ok(found)
}

/// Sessions that only began with the same stock sentences have nothing to say on the subject.
fn rank(listener: &Listener, prompt: &Prompt) -> Result<Ranking> {
    let mut asked = Asked::new(prompt.text);
    let ranking = Ranking::new(listener, asked.terms())?;
    if ranking.matches.len() < TEMPLATE_SESSIONS
        || !prompt.is_clearly_about(&ranking.matches[0], &ranking)
    {
        return Ok(ranking);
    }
    let mut prompts = Vec::new();
    for candidate in ranking.matches.iter().take(MAX_CANDIDATES) {
        if let Some(id) = listener.store.session_id(candidate.session)?
            && id != prompt.own.id
        {
            prompts.push(listener.store.last_prompts(&id)?);
        }
    }
    if asked.drop_templates(&prompts) { Ranking::new(listener, asked.terms()) } else { Ok(ranking) }
}

/// The newest sessions that worked on a commit, a pull request, a branch or a plan that the prompt names.
/// Each comes with the commit's hash, if it was found by that.
fn named_in<'a>(
    listener: &Listener,
    prompt: &Prompt<'a>,
) -> Result<Vec<(SessionNumber, Option<&'a str>)>> {
    let mut references = Reference::all_in(prompt.text);
    // The briefing has told of the branch that is checked out.
    let checked_out = listener.project.branch.as_deref();
    references.retain(|named| !named.is_of(checked_out, ""));
    references.retain(|named| !matches!(named, Reference::Document(_)) || prompt.sets_the_task());
    if references.is_empty() || prompt.text.len() > MAX_TASK_BYTES {
        return Ok(Vec::new());
    }
    let sessions = listener.store.outlines(&listener.scope, &prompt.own.id, MAX_SEARCHED)?;
    let mut named = Vec::new();
    for reference in references {
        if let Reference::Commit(hash) = reference {
            let (store, scope) = (listener.store, &listener.scope);
            let makers = store.makers_of(scope, hash, MAX_SEARCHED)?;
            named.extend(makers.into_iter().map(|number| (number, Some(hash))));
            continue;
        }
        let of_it: Vec<_> = sessions
            .iter()
            .filter(|session| reference.is_of(session.branch.as_deref(), &session.summary))
            .collect();
        if of_it.len() <= MAX_WRITERS || !matches!(reference, Reference::Document(_)) {
            named.extend(of_it.iter().map(|session| (session.number, None)));
        }
    }
    named.truncate(MAX_CANDIDATES);
    Ok(named)
}

/// A newer session that took up what the best one ended on. It may have few of the prompt's words,
/// since an amendment speaks of the rule and not of the symptom.
fn sequel(
    listener: &Listener,
    own: &Session,
    asked: &Ranking,
    found: &[PastSession],
) -> Result<Option<PastSession>> {
    let is_open = |candidate: &&Match| {
        candidate.score >= MIN_SCORE_OF_A_SEQUEL
            && found.iter().all(|past| past.number != candidate.session)
    };
    let open: Vec<&Match> = asked.matches.iter().filter(is_open).take(MAX_CANDIDATES).collect();
    let Some(best) = found.first().filter(|_| !open.is_empty()) else { return Ok(None) };
    let ended_on = Ranking::new(listener, Asked::terms_of_message(&best.words()))?;
    for candidate in &ended_on.matches {
        if ended_on.fit(candidate) < MIN_FIT_OF_A_SEQUEL {
            break;
        }
        if let Some(as_asked) = open.iter().find(|open| open.session == candidate.session)
            && let Some(session) = recallable(listener, own, candidate.session)?
            && session.last_heartbeat > best.session.last_heartbeat
        {
            let past = PastSession::read(listener, candidate.session, session, &asked.subject)?;
            let is_as_close = as_asked.score >= NEAR_BEST * asked.matches[0].score;
            if past.is_a_decision()
                || (best.is_a_decision() && past.has_an_answer())
                || (is_as_close && past.bears_on(asked, as_asked))
            {
                return Ok(Some(past));
            }
        }
    }
    Ok(None)
}

fn recallable(
    listener: &Listener,
    own: &Session,
    number: SessionNumber,
) -> Result<Option<Session>> {
    Ok(listener.store.session_by_number(number)?.filter(|session| {
        session.id != own.id
            && listener.scope.contains(&session.project_key)
            && (!session.is_scripted() || has_left_something(session))
    }))
}
