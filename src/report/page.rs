//! The report: one HTML page that loads nothing, and reads well without its script.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::chart;
use super::html::{Html, html, prose};
use super::section::{ListSection, spaced};
use super::stats::{Stats, Tally, status};
use crate::continuity::threads;
use crate::history::snapshot::Snapshot;
use crate::host::{self, resume_command};
use crate::model::learning::{Kind, Learning, Status};
use crate::model::project::{Project, ProjectKey};
use crate::model::session::{Closure, Session, SessionId};
use crate::text::{self, count, grouped};
use crate::time::Timestamp;

const MAX_TEXT: usize = 2000;
const SEPARATOR: &str = " · ";

pub struct ReportPage<'a> {
    pub snapshot: &'a Snapshot,
    /// None for every project.
    pub project: Option<&'a Project>,
    pub computer: &'a str,
    /// Those of open threads, as `brief` prints them.
    pub briefs: &'a BTreeMap<SessionId, String>,
    pub now: Timestamp,
}

impl ReportPage<'_> {
    pub fn render(&self) -> String {
        let stats = Stats::of(self.snapshot, Timestamp(i64::MIN));
        let total = stats.total();
        let label = self.project.map(|project| project.key.label());
        let title = label.map_or("All projects", short_name);
        let nonce = uuid::Uuid::new_v4().simple().to_string();
        let mut facts = Vec::from_iter(label.map(str::to_owned));
        facts.push(self.now.utc().format("%-d %B %Y, %H:%M UTC").to_string());
        let projects = if self.project.is_none() { projects(&stats) } else { Html::default() };
        let page = html!(
            [
                "<!doctype html>",
                "\n",
                r#"<html lang="en"><head><meta charset="utf-8">"#,
                r#"<meta name="viewport" content="width=device-width, initial-scale=1">"#,
                "\n",
                r#"<meta http-equiv="Content-Security-Policy" content="default-src 'none';"#,
                r#" style-src 'unsafe-inline'; script-src 'nonce-{}'">"#,
                "\n",
                "<title>{} · orion-hook</title><style>{}</style></head>",
                "\n",
                r#"<body><main><header><div><p class="brand">orion-hook report</p><h1>{}</h1>"#,
                r#"<p class="meta">{}</p></div>"#,
                "\n",
                r#"<button id="theme" class="scripted">Light / dark</button></header>"#,
                "\n",
                r#"<dl class="tiles">{}</dl>"#,
                "\n",
                r#"{}{}{}{}{}{}{}</main><script nonce="{}">{}</script></body></html>"#,
                "\n"
            ],
            nonce,
            title,
            Html(include_str!("page.css").into()),
            title,
            facts.join(SEPARATOR),
            tiles(&total, stats.by_project().len(), self.open_threads(true).len()),
            self.threads(),
            self.stale_threads(),
            self.closed_threads(),
            self.timeline(&total),
            projects,
            self.learnings(),
            self.suggestions(),
            nonce,
            Html(include_str!("page.js").into()),
        );
        page.0
    }

    fn open_threads(&self, stale: bool) -> Vec<&Session> {
        let open = self.snapshot.sessions.iter().filter(|session| threads::is_open(session));
        open.filter(|thread| thread.local.stale.is_some() == stale).collect()
    }

    fn threads(&self) -> Html {
        let section = ListSection {
            id: "threads",
            heading: "Open threads",
            page_size: 6,
            when_empty: if self.open_threads(true).is_empty() {
                "Nothing was left unfinished."
            } else {
                "Only stale threads are left."
            },
        };
        section.render(None, [], self.open_threads(false), |thread| self.thread_card(thread))
    }

    fn stale_threads(&self) -> Option<Html> {
        let stale = self.open_threads(true);
        if stale.is_empty() {
            return None;
        }
        let section =
            ListSection { id: "stale", heading: "Stale threads", page_size: 4, when_empty: "" };
        let note = html!(
            r#"<p class="meta">The work seems to have moved on, so no agent is offered these.</p>"#
        );
        Some(section.render(Some(note), [], stale, |thread| self.thread_card(thread)))
    }

    fn thread_card(&self, thread: &Session) -> Html {
        let mut facts = vec![thread.last_heartbeat.age(self.now)];
        if host::may_be_running(thread, self.now) {
            facts.push("may still be running".into());
        }
        facts.extend(self.location(thread));
        let resume = resume_command(thread, "");
        if resume.is_none() {
            facts.push(thread.id.short().to_owned());
        }
        html!(
            r#"<li class="card {}"><h3>{}</h3><p class="meta">{}{}</p><dl>{}{}{}</dl>{}{}</li>"#,
            status(thread.outcome()),
            title(thread),
            badge(thread),
            facts.join(SEPARATOR),
            detail("Why", thread.reason().as_deref()),
            detail("Left", thread.left().or(thread.summary.text.as_ref()).map(|text| &**text)),
            detail("Not offered", thread.local.stale.as_deref()),
            self.briefs.get(&thread.id).map(|brief| {
                html!(
                    r#"<details class="brief"><summary>Brief</summary><pre>{}</pre></details>"#,
                    brief
                )
            }),
            resume.map(|command| html!(r#"<pre class="command">{}</pre>"#, command)),
        )
    }

    fn closed_threads(&self) -> Option<Html> {
        let mut closed: Vec<&Session> = self.snapshot.sessions.iter().collect();
        closed.retain(|session| session.closure.is_some());
        if closed.is_empty() {
            return None;
        }
        let section =
            ListSection { id: "closed", heading: "Closed threads", page_size: 5, when_empty: "" };
        Some(section.render(None, [], closed, |thread| {
            let mut facts = Vec::from_iter(thread.closure.as_ref().map(Closure::explanation));
            facts.extend(self.location(thread));
            html!(
                r#"<li><time>{}</time><div><p>{}</p><p class="meta">{}</p></div></li>"#,
                thread.last_heartbeat.utc().format("%Y-%m-%d %H:%M").to_string(),
                title(thread),
                prose(&facts.join(SEPARATOR)),
            )
        }))
    }

    fn timeline(&self, total: &Tally) -> Html {
        let section = ListSection {
            id: "sessions",
            heading: "Timeline",
            page_size: 12,
            when_empty: "No sessions yet. `orion-hook import` reads earlier ones.",
        };
        let sessions = &self.snapshot.sessions;
        let chart = chart::timeline(sessions);
        section.render(chart, total.by_status(), sessions.iter().collect(), |session| {
            self.session_row(session)
        })
    }

    fn session_row(&self, session: &Session) -> Html {
        let closure = session.closure.as_ref().map(Closure::explanation);
        let branch = session.branch.as_deref().map(str::to_owned);
        let mut facts = vec![session.id.to_string()];
        facts.extend(self.location(session));
        html!(
            [
                r#"<li data-tag="{}"><details><summary>"#,
                r#"<time>{}</time>{}<span class="title">{}</span>"#,
                r#"<span class="place">{}</span></summary>"#,
                "\n",
                "<dl>{}{}{}{}</dl></details></li>"
            ],
            status(session.outcome()),
            session.last_heartbeat.utc().format("%Y-%m-%d %H:%M").to_string(),
            badge(session),
            title(session),
            self.project_name(&session.project_key).or(branch),
            detail("Summary", session.summary.text.as_deref()),
            detail("Why", session.reason().as_deref()),
            detail("Closed", closure.as_deref()),
            detail("Session", Some(&facts.join(SEPARATOR))),
        )
    }

    fn learnings(&self) -> Html {
        let mut learnings: Vec<&Learning> =
            self.snapshot.learnings.iter().filter(|learning| learning.is_active()).collect();
        learnings.sort_by_key(|learning| !learning.pinned);
        let mut kinds = BTreeMap::<Kind, u64>::new();
        for learning in &learnings {
            *kinds.entry(learning.kind).or_default() += 1;
        }
        let section = ListSection {
            id: "learnings",
            heading: "Learnings",
            page_size: 12,
            when_empty: "Nothing has been learned yet. `orion-hook learnings add` adds a learning.",
        };
        let tags = kinds.into_iter().map(|(kind, number)| (kind.as_str(), number));
        section.render(None, tags, learnings, |learning| self.learning_row(learning))
    }

    fn suggestions(&self) -> Option<Html> {
        let mut waiting: Vec<&Learning> = self.snapshot.learnings.iter().collect();
        waiting.retain(|learning| learning.status() == Status::Suggested);
        waiting.sort_by_key(|learning| Reverse(learning.times_seen));
        if waiting.is_empty() {
            return None;
        }
        let section =
            ListSection { id: "suggestions", heading: "Suggestions", page_size: 8, when_empty: "" };
        let note =
            prose("No agent is told these. `orion-hook learnings review` goes through them.");
        let note = html!(r#"<p class="meta">{}</p>"#, note);
        Some(section.render(Some(note), [], waiting, |learning| self.learning_row(learning)))
    }

    fn learning_row(&self, learning: &Learning) -> Html {
        let mut facts = Vec::new();
        if learning.times_seen > 1 {
            facts.push(format!("seen {} times", learning.times_seen));
        }
        facts.push(learning.seen_at.age(self.now));
        facts.extend(self.project_name(&learning.project_key));
        if let Some(context) = &learning.context {
            facts.push(format!("while: {}", context.line(100)));
        }
        facts.push(learning.id.short().to_owned());
        let pin =
            if learning.pinned { html!(r#"<b class="pin">pinned</b> "#) } else { Html::default() };
        html!(
            [
                r#"<li data-tag="{}"><span class="kind">{}</span><div><p>{}{}</p>"#,
                r#"<p class="meta">{}</p></div></li>"#
            ],
            learning.kind.as_str(),
            spaced(learning.kind.as_str()),
            pin,
            prose(&learning.content.cut(MAX_TEXT)),
            facts.join(SEPARATOR),
        )
    }

    /// The project, branch and computer, where they are known and not obvious.
    fn location(&self, session: &Session) -> Vec<String> {
        let mut facts = Vec::from_iter(self.project_name(&session.project_key));
        if let Some(branch) = &session.branch {
            facts.push(branch.to_string());
        }
        if let Some(computer) = &session.computer
            && computer != self.computer
        {
            facts.push(format!("on {computer}"));
        }
        facts
    }

    /// None on a page about one project.
    fn project_name(&self, key: &ProjectKey) -> Option<String> {
        if self.project.is_some() {
            return None;
        }
        Some(short_name(key.label()).to_owned())
    }
}

fn tiles(total: &Tally, projects: usize, stale: usize) -> Html {
    let completed = match total.percent_completed() {
        Some(percent) => format!("{percent}%"),
        None => "–".into(),
    };
    let mut closed = format!("{} closed", grouped(total.threads_closed));
    if stale > 0 {
        closed = format!("{} of them stale, {closed}", grouped(stale as u64));
    }
    Html::from_iter([
        tile("Sessions", &grouped(total.sessions), &format!("in {}", count(projects, "project"))),
        tile("Completed", &completed, "of those that ended"),
        tile("Open threads", &grouped(total.threads_open), &closed),
        tile("Learnings", &grouped(total.learnings), "in use"),
        tile("Tokens injected", &grouped(total.tokens_injected), "estimated"),
        tile("Model calls", &grouped(total.model_calls), "by the extractor"),
    ])
}

fn tile(name: &str, figure: &str, note: &str) -> Html {
    html!("<div><dt>{}</dt><dd>{}<small>{}</small></dd></div>", name, figure, note)
}

fn projects(stats: &Stats) -> Html {
    let projects = stats.by_project();
    let most = projects.first().map_or(0, |(_, tally)| tally.sessions);
    let section = ListSection {
        id: "projects",
        heading: "Projects",
        page_size: 8,
        when_empty: "No projects yet.",
    };
    section.render(None, [], projects.iter().collect(), |(label, tally)| {
        project_row(label, tally, most)
    })
}

fn project_row(label: &str, tally: &Tally, most_sessions: u64) -> Html {
    let mut facts = vec![count(tally.sessions as usize, "session")];
    if tally.threads_open > 0 {
        facts.push(format!("{} open", tally.threads_open));
    }
    html!(
        [
            r#"<li><span class="title" title="{}">{}</span><div>{}</div>"#,
            r#"<span class="meta">{}</span></li>"#
        ],
        label,
        label,
        chart::bar(tally, most_sessions),
        facts.join(SEPARATOR),
    )
}

fn title(session: &Session) -> Html {
    match &session.working_on.text {
        Some(title) => prose(&title.line(200)),
        None => html!("<em>No task</em>"),
    }
}

fn badge(session: &Session) -> Html {
    let name = session.outcome().map_or(session.state.as_str(), |outcome| outcome.as_str());
    html!(r#"<span class="badge {}">{}</span>"#, status(session.outcome()), name)
}

fn detail(name: &str, value: Option<&str>) -> Option<Html> {
    value.map(|value| html!("<dt>{}</dt><dd>{}</dd>", name, prose(&text::cut(value, MAX_TEXT))))
}

/// The last two parts, since many folders are named `app`.
fn short_name(path: &str) -> &str {
    match path.rmatch_indices('/').nth(1) {
        Some((at, _)) => &path[at + 1..],
        None => path,
    }
}
