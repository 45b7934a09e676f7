//! What a session's work is, in one line. Open work is titled by its request, and finished work by
//! what was done.

mod role;
mod works;

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::entry::BRIEF_MARK;
use super::request::{self, ParsedPrompt};
use super::shell::CommandLine;
use super::transcript_state::{LatestTurn, Phase, TranscriptState};
use crate::text::redact::Redacted;
use crate::text::terms::Terms;
use role::{Role, STATEMENT_WORDS};
use works::{JOINT, Works};

pub const MAX_TITLE: usize = 160;
const MAX_STEP: usize = 80;
/// Two texts that share so many words are about the same work.
const SAME_WORK_WORDS: usize = 3;
const CLUE_NAMES: usize = 2;
const STEP_JOINT: &str = " → ";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TitleState {
    /// The prompt that set the current task.
    task: Option<Redacted>,
    /// The newest prompt that needs the task to be understood.
    step: Option<Redacted>,
    /// The newest prompt, if it becomes the task once the agent works on it.
    candidate: Option<Redacted>,
    /// The host's own title. Hosts repeat it, also after the work has moved on.
    name: Option<Redacted>,
    /// The name that the person gave the session.
    given_name: Option<Redacted>,
    /// Another task was set after the name.
    name_is_outdated: bool,
    /// It began with a thread's brief, so its first task is that thread's.
    inherits_task: bool,
    /// The task only points at its subject, as a bare command, a path or an address does.
    is_vague: bool,
    /// The first prompt does not say what the work is about.
    needs_clue: bool,
    /// The last of several requests that the agent worked on, small follow-ups aside.
    latest: Option<Redacted>,
    /// It becomes `latest` once the agent works on it.
    asked: Option<Redacted>,
    /// Of the tasks without edits that led up to this one, that with the most tool calls.
    lead: Option<Redacted>,
    lead_calls: u32,
    task_calls: u32,
    /// A first prompt that only asks for a commit or a pull request.
    errand: Option<Redacted>,
    /// How many edits the session has made, and how many of them came before the step.
    edits: u32,
    edits_before_step: u32,
    earlier_tasks: Works,
    commits: Works,
    pull_requests: Works,
}

impl TitleState {
    pub fn name(&mut self, title: &Redacted) {
        let name = Some(title.line(MAX_TITLE));
        if name != self.name && self.given_name.is_none() && !self.inherits_task {
            self.name = name;
            self.name_is_outdated = false;
        }
    }

    /// For a title that may be another session's: it counts only if it shares two words with the
    /// task.
    pub fn name_if_it_fits(&mut self, title: &Redacted) {
        if let Some(task) = &self.task
            && shared_words(title, task) >= 2
        {
            self.name(title);
        }
    }

    /// The person's name for the session, which no title of the host's replaces.
    pub fn rename(&mut self, title: &Redacted) {
        let name = Some(title.line(MAX_TITLE));
        if name != self.given_name {
            self.given_name = name;
            self.name_is_outdated = false;
            self.step = None;
            self.candidate = None;
        }
    }

    /// Goes on from a title that came from hooks alone.
    pub fn resume_from(&mut self, title: &Redacted) {
        if self.has_borrowed(title) {
            self.task = Some(Redacted::assembled(task_of(title)));
        }
    }

    /// Whether the title is from elsewhere: from hooks, or from a thread that it took up.
    pub fn has_borrowed(&self, title: &Redacted) -> bool {
        self.task.is_none() && self.errand.as_ref() != Some(title) && !self.has_delivered(title)
    }

    /// Whether the title is made of its commits or pull requests.
    pub fn has_delivered(&self, title: &str) -> bool {
        self.commits.opens(title) || self.pull_requests.opens(title)
    }

    /// Whether any prompt has named work, as "hi" and "continue" do not.
    pub fn has_task(&self) -> bool {
        self.task.is_some() || self.inherits_task
    }

    /// The present task in the words of its prompt, whatever the session was named.
    pub fn typed_task(&self) -> Option<&Redacted> {
        self.task.as_ref()
    }

    pub fn is_named_by_person(&self) -> bool {
        self.given_name.is_some()
    }

    /// Returns whether the prompt may set a new task.
    pub fn hear(&mut self, prompt: &Redacted, previous: &LatestTurn) -> bool {
        self.candidate = None;
        if prompt.starts_with(BRIEF_MARK) && self.task.is_none() {
            self.inherits_task = true;
            return true;
        }
        let Some(request) = ParsedPrompt::of(prompt, MAX_TITLE) else {
            if previous.phase == Phase::Unstarted && request::only_asks_to_deliver(prompt) {
                self.errand = Some(prompt.line(MAX_TITLE));
            }
            return false;
        };
        let text = Redacted::assembled(&request.text);
        if !self.has_task() || self.task.as_ref() == Some(&text) {
            self.task = Some(text);
            self.step = None;
            self.is_vague = request.is_vague();
            self.needs_clue = self.is_vague || request.refers_back || request.substance < 2;
            return true;
        }
        let mut role = Role::of(&request, self.task.as_deref().unwrap_or_default(), previous);
        // Whatever names a subject is the better title.
        if role != Role::Nothing && self.is_vague && request.is_substantial() {
            role = Role::Task;
        }
        let is_more_than_a_detail = match role {
            Role::Nothing => false,
            Role::Step => request.substance >= STATEMENT_WORDS,
            Role::Task | Role::TaskIfWorkedOn => true,
        };
        if is_more_than_a_detail {
            // The first request to name a subject is the work itself.
            let is_first = self.is_vague && self.latest.is_none() && self.edits == 0;
            self.asked = if is_first { None } else { Some(text.clone()) };
        }
        match role {
            Role::Nothing => {}
            Role::Step => self.take_step(&text),
            Role::Task => {
                self.move_on_to(text);
                self.is_vague = request.is_vague();
            }
            Role::TaskIfWorkedOn => {
                self.take_step(&text);
                self.candidate = Some(text);
            }
        }
        matches!(role, Role::Task | Role::TaskIfWorkedOn)
    }

    /// The agent used a tool.
    pub fn hear_call(&mut self) {
        if let Some(task) = self.candidate.take() {
            self.step = None;
            self.move_on_to(task);
        }
        self.latest = self.asked.take().or(self.latest.take());
        self.task_calls += 1;
    }

    pub fn hear_edit(&mut self) {
        self.edits += 1;
    }

    /// Takes in a command that succeeded.
    pub fn hear_command(&mut self, line: &CommandLine) {
        for (subject, works) in [
            (line.commit_subject(), &mut self.commits),
            (line.pull_request_subject(), &mut self.pull_requests),
        ] {
            match subject {
                Some(subject) if is_release(subject) => works.skip(self.edits),
                Some(subject) if request::names_work(subject) => {
                    works.add(Redacted::assembled(subject).line(MAX_TITLE), self.edits)
                }
                _ => {}
            }
        }
    }

    /// A vague task names no subject, but the heading of its answer or of its plan does.
    pub fn hear_answer(&mut self, answer: &Redacted) {
        if self.step.is_none()
            && self.is_vague
            && let Some(heading) = answer.lines().find(|line| line.starts_with('#'))
            && heading.contains(char::is_alphabetic)
        {
            self.take_step(&Redacted::assembled(heading.trim_start_matches('#')));
        }
    }

    fn take_step(&mut self, step: &Redacted) {
        self.step = Some(step.line(MAX_STEP));
        self.edits_before_step = self.edits;
    }

    fn move_on_to(&mut self, task: Redacted) {
        if self.earlier_tasks.unnamed(self.edits) > 0
            && let Some(name) = self.name_of_task()
        {
            self.earlier_tasks.add(name, self.edits);
            (self.lead, self.lead_calls) = (None, 0);
        } else if !self.is_vague && self.task_calls > self.lead_calls {
            (self.lead, self.lead_calls) = (self.task().cloned(), self.task_calls);
        }
        self.task_calls = 0;
        self.task = Some(task);
        self.step = None;
        self.name_is_outdated = true;
        self.inherits_task = false;
        self.is_vague = false;
    }

    /// What it was last asked for: the title while its work is open.
    pub fn request(&self) -> Option<Redacted> {
        if let Some(name) = &self.given_name {
            let later_task = if self.name_is_outdated { self.task.as_ref() } else { None };
            return Some(joined(name, later_task));
        }
        Some(joined(self.task()?, self.step.as_ref()))
    }

    /// What the work was: the title once it is finished.
    pub fn work(&self) -> Option<Redacted> {
        if self.inherits_task {
            return self.request();
        }
        let delivered = [(&self.pull_requests, "pull requests"), (&self.commits, "commits")]
            .into_iter()
            .find(|(works, _)| works.covers(self.edits));
        if let Some(name) = &self.given_name {
            let later_work = delivered.and_then(|(works, _)| works.title(MAX_STEP));
            let later_work = later_work.or(self.task.clone()).filter(|_| self.name_is_outdated);
            return Some(joined(name, later_work.as_ref()));
        }
        let mut tasks = self.earlier_tasks.clone();
        if let Some(name) = self.name_of_task() {
            tasks.add(name, self.edits);
        }
        let is_named = self.name.is_some() && tasks.largest() == self.name.as_ref();
        match delivered.filter(|_| !is_named) {
            Some((works, noun)) => works.counted(noun).or_else(|| self.with_latest(works)),
            None => self.with_latest(&tasks),
        }
    }

    /// A session of several requests is also known by its last one.
    fn with_latest(&self, works: &Works) -> Option<Redacted> {
        let work = works.title(MAX_TITLE)?;
        let Some(task) = self.latest.as_ref().filter(|task| {
            !work.contains(task.cut(MAX_STEP / 2).trim_end_matches('…'))
                && shared_words(task, &work) < SAME_WORK_WORDS
        }) else {
            return Some(work);
        };
        let room = MAX_TITLE - JOINT.len();
        let work = works.title(room - task.chars().count().min(MAX_STEP))?;
        let task = task.cut(room - work.chars().count());
        Some(Redacted::assembled(format!("{work}{JOINT}{task}")))
    }

    fn task(&self) -> Option<&Redacted> {
        let name = self.name.as_ref().filter(|_| !self.name_is_outdated);
        name.or(self.task.as_ref()).or(self.errand.as_ref())
    }

    /// The present task, after the one that led to it, or else before its step if half of its
    /// edits were made for that.
    fn name_of_task(&self) -> Option<Redacted> {
        let task = self.task()?;
        if self.name.as_ref() == Some(task) {
            return Some(task.clone());
        }
        if let Some(lead) = &self.lead {
            return Some(joined(lead, Some(task)));
        }
        let for_the_step = self.edits.saturating_sub(self.edits_before_step);
        let step_counts =
            self.is_vague || for_the_step * 2 >= self.earlier_tasks.unnamed(self.edits);
        Some(joined(task, self.step.as_ref().filter(|_| step_counts)))
    }
}

fn joined(task: &Redacted, step: Option<&Redacted>) -> Redacted {
    let Some(step) = step else { return task.clone() };
    let step = step.cut(MAX_STEP);
    let room = MAX_TITLE - STEP_JOINT.chars().count() - step.chars().count();
    Redacted::assembled(format!("{}{STEP_JOINT}{step}", task.cut(room)))
}

/// A title without its latest step.
pub fn task_of(title: &str) -> &str {
    title.split(STEP_JOINT).next().unwrap_or(title)
}

/// A version number with a few words around it, which says nothing of what is in the release.
fn is_release(subject: &str) -> bool {
    let is_version = |word: &str| {
        word.trim_start_matches('v').split('.').filter(|part| part.parse::<u16>().is_ok()).count()
            == 3
    };
    subject.split(' ').count() <= 5 && subject.split(' ').any(is_version)
}

/// Where no request names the subject, the wordiest names of the branch and the edited files do.
pub fn with_clue(title: Redacted, state: &TranscriptState) -> Redacted {
    let subject = &state.subject;
    let is_named =
        subject.name.is_some() || subject.is_named_by_person() || subject.has_delivered(&title);
    let room = MAX_TITLE.saturating_sub(title.chars().count() + STEP_JOINT.chars().count());
    if !(subject.needs_clue || subject.is_vague) || is_named || room < MAX_STEP / 2 {
        return title;
    }
    let branch = state.branch.as_deref().filter(|branch| branch.contains(['-', '_', '/']));
    let files = state.files.iter().filter_map(|file| file.rsplit(['/', '\\']).next());
    let mut names: Vec<&str> = branch.into_iter().chain(files).collect();
    names.retain(|name| !title.contains(name.split('.').next().unwrap_or(name)));
    names.sort_by_key(|name| (Reverse(name.split(['-', '_', '/', '.']).count()), *name));
    names.dedup();
    names.truncate(CLUE_NAMES);
    joined(&title, Redacted::non_empty(&names.join(", ")).map(|clue| clue.cut(room)).as_ref())
}

fn shared_words(text: &str, other: &str) -> usize {
    let (text, other) = (Terms::without_stop_words(text), Terms::without_stop_words(other));
    let known = other.distinct();
    text.distinct().iter().filter(|term| known.contains(term)).count()
}

/// The title that a prompt gives by itself; none for "yes" or "commit it".
pub fn provisional(prompt: &Redacted) -> Option<Redacted> {
    Some(Redacted::assembled(ParsedPrompt::of(prompt, MAX_TITLE)?.text))
}

/// Whether a title's task only points at its subject, so that a later prompt is still to name it.
pub fn is_vague(title: &Redacted) -> bool {
    ParsedPrompt::of(&Redacted::assembled(task_of(title)), MAX_TITLE)
        .is_some_and(|request| request.is_vague())
}
