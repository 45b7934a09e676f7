//! What earlier sessions learned: how lessons are found, merged, ranked and gated. No I/O.

pub mod guard;
pub mod likeness;
pub mod prerequisites;
pub mod relevance;
pub mod remembered;
pub mod rules;
pub mod scanner;
pub mod version;

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::model::project::ProjectKey;
use crate::model::session::SessionId;
use crate::named::named;
use crate::text::redact::Redacted;
use crate::text::{self, terms::Terms};
use crate::time::Timestamp;
use guard::Guards;
use prerequisites::Prerequisites;

/// Ratings add up. At this sum a learning is no longer shown: it takes two bad ones at least.
pub const RETIRED_AT: i32 = -4;
const MAX_RATING_SUM: i32 = 6;
const MAX_INDEXED_CHARS: usize = 2000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LearningId(String);

impl LearningId {
    /// The same lesson gets the same id on every computer and at every import.
    pub fn of(project: &ProjectKey, content: &str) -> Self {
        let name = format!("{}\n{}", project.0, text::line(content, usize::MAX).to_lowercase());
        Self(Uuid::new_v5(&Uuid::NAMESPACE_OID, name.as_bytes()).to_string())
    }

    /// For the learning that follows a file of a host's memory through its edits.
    pub fn of_file(path: &Path) -> Self {
        Self(Uuid::new_v5(&Uuid::NAMESPACE_URL, path.as_os_str().as_encoded_bytes()).to_string())
    }

    /// The id under which a learning lives on when this one is forgotten. Every computer arrives at
    /// the same.
    pub fn successor(&self) -> Self {
        Self(Uuid::new_v5(&Uuid::NAMESPACE_OID, format!("after {self}").as_bytes()).to_string())
    }

    pub fn random() -> Self {
        Self(Uuid::new_v4().to_string())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        text::short_id(&self.0)
    }
}

impl FromStr for LearningId {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        anyhow::ensure!(
            !text.is_empty() && !text.contains(char::is_control),
            "{text:?} is no learning id"
        );
        Ok(Self(text.into()))
    }
}

impl fmt::Display for LearningId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(strum::Display, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Correction,
    Preference,
    Convention,
    Decision,
    FailedApproach,
    ErrorFix,
    #[strum(transparent)]
    Other(&'static str),
}

named!(Kind, "kind", or Other);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(strum::Display, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Origin {
    Rule,
    Model,
    /// The session's own agent worded it.
    Agent,
    Manual,
    Payload,
    /// A host's own memory holds it.
    Host,
    #[strum(transparent)]
    Other(&'static str),
}

named!(Origin, "origin", or Other);

impl Origin {
    /// Whether it was found for the person, and not given outright.
    pub fn is_found(self) -> bool {
        matches!(self, Self::Rule | Self::Model | Self::Agent | Self::Host)
    }

    /// Whether a model worded it, and quoted the conversation for it.
    pub fn is_quoting(self) -> bool {
        matches!(self, Self::Model | Self::Agent)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Active,
    Suggested,
    Retired,
    Replaced,
}

named!(Status, "status");

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum LearningScope {
    Project,
    /// Every project of one person.
    Global,
}

named!(LearningScope, "scope");

/// Something worth remembering, before it is compared with what is known.
#[derive(Clone, Debug)]
pub struct Lesson {
    pub content: Redacted,
    pub context: Option<Redacted>,
    pub kind: Kind,
    pub origin: Origin,
    pub prerequisites: Prerequisites,
    /// A guess, which is not used until a person accepts it.
    pub suggested: bool,
    pub scope: LearningScope,
}

impl Lesson {
    pub fn new(content: Redacted, kind: Kind, origin: Origin) -> Self {
        Self {
            content,
            context: None,
            kind,
            origin,
            prerequisites: Prerequisites::default(),
            suggested: false,
            scope: LearningScope::Project,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Learning {
    pub id: LearningId,
    /// The folder as it was given. A global learning has none, and [`ProjectKey::global`].
    pub project: String,
    pub project_key: ProjectKey,
    pub content: Redacted,
    /// What was going on when it was learned.
    pub context: Option<Redacted>,
    pub kind: Kind,
    pub origin: Origin,
    /// It came as a guess and was never accepted. This stays set when it is rejected.
    pub suggested: bool,
    pub pinned: bool,
    pub times_seen: u32,
    pub session: Option<SessionId>,
    /// In that session's transcript, from 1.
    pub line: Option<u32>,
    pub prerequisites: Prerequisites,
    pub rating: i32,
    /// A newer learning that says the reverse.
    pub replaced_by: Option<LearningId>,
    pub created_at: Timestamp,
    pub seen_at: Timestamp,
    /// When any field last changed, by this computer's clock.
    pub updated_at: Timestamp,
    /// Whose it is. None if another program wrote it.
    pub person: Option<String>,
    /// It came from another store, and goes back only to a database that has it.
    pub remote: bool,
    /// A person added, accepted or edited it, so it goes only when it is named.
    pub curated: bool,
    /// It is a colleague's, and this person has taken it out of their own use.
    pub retired_here: bool,
    /// The learning that says the reverse and is used here, though it does not replace this one for
    /// its person. This one then waits as a suggestion. It names itself if it waits for no
    /// rival's sake: see [`Self::awaits_acceptance`].
    pub disputed_by: Option<LearningId>,
    /// This person's own, whoever's the learning is.
    pub guards: Guards,
}

impl Learning {
    pub fn status(&self) -> Status {
        if self.replaced_by.is_some() {
            Status::Replaced
        } else if self.retired_here
            || self.is_guessed_fix()
            || (!self.pinned && self.rating <= RETIRED_AT)
        {
            Status::Retired
        } else if self.suggested || self.disputed_by.is_some() {
            Status::Suggested
        } else {
            Status::Active
        }
    }

    /// Whether it is an error fix that the rules of an earlier release made, and that nobody has
    /// vouched for. Most were wrong. As a part of the status, this holds wherever one comes from.
    fn is_guessed_fix(&self) -> bool {
        let is_untouched = !self.curated && !self.is_held() && self.rating == 0;
        self.origin == Origin::Rule && self.kind == Kind::ErrorFix && is_untouched
    }

    /// Whether it is in use: agents are told of no others.
    pub fn is_active(&self) -> bool {
        self.status() == Status::Active
    }

    pub fn is_guarded(&self) -> bool {
        !self.guards.list.is_empty()
    }

    /// Whether only a command may replace or reword it.
    pub fn is_held(&self) -> bool {
        self.pinned || self.is_guarded()
    }

    pub fn scope(&self) -> LearningScope {
        if self.project_key.is_global() { LearningScope::Global } else { LearningScope::Project }
    }

    /// Whether it names this person, or both name nobody.
    pub fn is_by(&self, person: Option<&str>) -> bool {
        self.person.as_deref().map(str::to_lowercase) == person.map(str::to_lowercase)
    }

    /// Whether an agent or a program added it, with no word of a person to show for it.
    pub fn is_agents_own(&self) -> bool {
        matches!(self.origin, Origin::Manual | Origin::Payload) && !self.curated && !self.pinned
    }

    /// As much of a change as somebody may make whose learning this is not. They can pin, guard, rate
    /// and say it again. Whatever would take it out of use does so only for them.
    pub fn changed_by_colleague(&self, wanted: &Self) -> Self {
        let retires = wanted.rating <= RETIRED_AT && wanted.rating < self.rating;
        let rival = wanted.replaced_by.as_ref().or(wanted.disputed_by.as_ref());
        Self {
            suggested: self.suggested && wanted.suggested,
            pinned: wanted.pinned,
            guards: wanted.guards.clone(),
            times_seen: wanted.times_seen,
            seen_at: wanted.seen_at,
            updated_at: wanted.updated_at,
            rating: if retires || self.rating <= RETIRED_AT { self.rating } else { wanted.rating },
            retired_here: wanted.retired_here || (retires && !wanted.pinned),
            disputed_by: rival.filter(|_| self.replaced_by.is_none()).cloned(),
            ..self.clone()
        }
    }

    /// As its person has it, without what was decided about it here.
    pub fn as_shared(&self) -> Self {
        Self { retired_here: false, disputed_by: None, ..self.clone() }
    }

    /// Whether nobody but its own person may be shown it.
    pub fn is_personal(&self) -> bool {
        self.scope() == LearningScope::Global || self.origin == Origin::Host
    }

    /// Whether it may stand where colleagues read.
    pub fn is_for_team(&self) -> bool {
        !self.suggested && !self.is_personal()
    }

    /// A project's rule is only an exception to a global one, and what a host noted for one person
    /// does not overrule the team.
    pub fn may_replace(&self, other: &Self) -> bool {
        self.scope() == other.scope() && (self.origin != Origin::Host || other.is_personal())
    }

    /// For a learning that may come from another release's rules: makes it a suggestion, unless
    /// today's would use it too or somebody has accepted, pinned or rated it.
    pub fn judge_again(&mut self) {
        let is_vouched_for = self.curated || self.is_held() || self.rating != 0;
        if self.origin == Origin::Rule && self.kind != Kind::ErrorFix && !is_vouched_for {
            self.suggested |= !rules::would_be_in_use(self.kind, &self.content);
        }
    }

    /// Whether an agent worded it, and no person has vouched for those words.
    pub fn is_agents_wording(&self) -> bool {
        self.origin == Origin::Agent && !self.curated && !self.pinned
    }

    /// Whether it is in use for a colleague, and here waits for a person to accept it.
    pub fn awaits_acceptance(&self) -> bool {
        self.disputed_by.as_ref() == Some(&self.id)
    }

    /// The person's words, if an agent's rule shares none with them. Only they can show what it is worth.
    pub fn unrelated_quote(&self) -> Option<&Redacted> {
        let quote = self.context.as_ref().filter(|_| self.is_agents_wording())?;
        let (rule, said) = (Terms::without_filler(&self.content), Terms::without_filler(quote));
        let is_related = rule.iter().any(|term| said.iter().any(|other| other == term));
        (!is_related).then_some(quote)
    }

    /// A pinned learning stays in use until it is unpinned.
    pub fn retire(&mut self) {
        self.rating = self.rating.min(RETIRED_AT);
    }

    /// `score` runs from -3, wrong and harmful, to 3.
    pub fn rate(&mut self, score: i32) {
        // A bad rating must not be what puts it back in use.
        if score < 0 && self.is_guessed_fix() {
            self.retire();
        }
        self.rating = self.rating.saturating_add(score.clamp(-3, 3)).min(MAX_RATING_SUM);
        self.retired_here &= score <= 0;
    }

    pub fn full_text(&self) -> String {
        format!("{}\n{}", self.content, self.context.as_deref().unwrap_or_default())
    }

    /// What hooks find it by.
    pub fn index_terms(&self) -> Vec<String> {
        let content = text::cut(&self.content, MAX_INDEXED_CHARS);
        Terms::without_stop_words(&format!("{content} {}", self.prerequisites.paths.join(" ")))
            .distinct()
            .into_iter()
            .map(str::to_owned)
            .collect()
    }
}
