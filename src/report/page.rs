//! The report: one HTML page that loads nothing, and reads well without its script.

use std::collections::BTreeMap;

use super::chart;
use super::html::{Html, html, prose};
use super::stats::{Stats, Tally, status};
use crate::continuity::threads;
use crate::history::snapshot::Snapshot;
use crate::host::resume_command;
use crate::model::learning::{Kind, Learning};
use crate::model::project::{Project, ProjectKey};
use crate::model::session::Session;
use crate::text::redact::Redacted;
use crate::text::{self, count, grouped};
use crate::time::Timestamp;

/// A browser is slow with more rows than this. The figures still count everything.
const MAX_ROWS: usize = 2000;
const MAX_TEXT: usize = 2000;

pub struct Page<'a> {
    pub snapshot: &'a Snapshot,
    /// None for every project.
    pub project: Option<&'a Project>,
    pub computer: &'a str,
    pub now: Timestamp,
}

impl Page<'_> {
    pub fn render(&self) -> String {
        let stats = Stats::of(self.snapshot, Timestamp(i64::MIN));
        let total = stats.total();
        let label = self.project.map(|project| project.key.label());
        let title = label.map_or("All projects", short_name);
        let nonce = uuid::Uuid::new_v4().simple().to_string();
        let page = html!(
            r#"<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'nonce-{}'">
<title>{} · orion-hook</title><style>{}</style></head>
<body><main><header><div><p class="brand">orion-hook report</p><h1>{}</h1><p class="meta">{}</p></div>
<button id="theme" class="scripted">Light / dark</button></header>
<dl class="tiles">{}</dl>
{}{}{}{}</main><script nonce="{}">{}</script></body></html>
"#,
            nonce,
            title,
            Html(include_str!("page.css").into()),
            title,
            meta([
                label.map(str::to_owned),
                Some(self.now.utc().format("%-d %B %Y, %H:%M UTC").to_string())
            ]),
            tiles(&total, stats.by_project().len()),
            self.threads(),
            self.timeline(&total),
            self.project.is_none().then(|| projects(&stats)),
            self.learnings(),
            nonce,
            Html(include_str!("page.js").into()),
        );
        page.0
    }

    fn threads(&self) -> Html {
        let open = self.snapshot.sessions.iter().filter(|session| threads::is_open(session));
        let card = |thread: &Session| {
            let running = thread.may_be_running(self.now).then(|| "may still be running".into());
            let resume = resume_command(thread, "");
            let id = resume.is_none().then(|| thread.id.short().to_owned());
            html!(
                r#"<li class="card {}"><h3>{}</h3><p class="meta">{}{}</p><dl>{}{}</dl>{}</li>"#,
                status(thread.outcome()),
                title(thread),
                badge(thread),
                meta(
                    [Some(thread.last_heartbeat.age(self.now)), running]
                        .into_iter()
                        .chain(self.whereabouts(thread))
                        .chain([id])
                ),
                detail("Why", thread.reason().as_deref()),
                detail("Left", thread.left().or(thread.summary.text.as_ref()).map(|text| &**text)),
                resume.map(|command| html!(r#"<pre class="command">{}</pre>"#, command)),
            )
        };
        let list = List {
            id: "threads",
            heading: "Open threads",
            page_size: 6,
            when_empty: "Nothing was left unfinished.",
        };
        list.render(None, [], open.collect(), card)
    }

    fn timeline(&self, total: &Tally) -> Html {
        let row = |session: &Session| {
            let closure = session.closure.as_ref().map(|closure| match &closure.successor {
                Some(successor) => format!("taken up by session {}", successor.short()),
                None => "closed".into(),
            });
            html!(
                r#"<li data-tag="{}"><details><summary><time>{}</time>{}<span class="title">{}</span><span class="place">{}</span></summary>
<dl>{}{}{}{}</dl></details></li>"#,
                status(session.outcome()),
                session.last_heartbeat.utc().format("%Y-%m-%d %H:%M").to_string(),
                badge(session),
                title(session),
                self.project_name(&session.project_key)
                    .or(session.branch.as_deref().map(str::to_owned)),
                detail("Summary", session.summary.text.as_deref()),
                detail("Why", session.reason().as_deref()),
                detail("Thread", closure.as_deref()),
                detail(
                    "Session",
                    Some(&meta(
                        [Some(session.id.to_string())].into_iter().chain(self.whereabouts(session))
                    ))
                ),
            )
        };
        let list = List {
            id: "sessions",
            heading: "Timeline",
            page_size: 12,
            when_empty: "No sessions yet. `orion-hook import` reads earlier ones.",
        };
        let sessions = &self.snapshot.sessions;
        list.render(chart::timeline(sessions), total.by_status(), sessions.iter().collect(), row)
    }

    fn learnings(&self) -> Html {
        let mut learnings: Vec<&Learning> =
            self.snapshot.learnings.iter().filter(|learning| learning.is_active()).collect();
        learnings.sort_by_key(|learning| !learning.pinned);
        let mut kinds = BTreeMap::<Kind, u64>::new();
        learnings.iter().for_each(|learning| *kinds.entry(learning.kind).or_default() += 1);
        let row = |learning: &Learning| {
            let facts = [
                (learning.times_seen > 1).then(|| format!("seen {} times", learning.times_seen)),
                Some(learning.seen_at.age(self.now)),
                self.project_name(&learning.project_key),
                learning.context.as_ref().map(|context| format!("while: {}", context.line(100))),
                Some(learning.id.short().to_owned()),
            ];
            html!(
                r#"<li data-tag="{}"><span class="kind">{}</span><div><p>{}{}</p><p class="meta">{}</p></div></li>"#,
                learning.kind.as_str(),
                spaced(learning.kind.as_str()),
                learning.pinned.then(|| html!(r#"<b class="pin">pinned</b> "#)),
                prose(&learning.content.cut(MAX_TEXT)),
                meta(facts),
            )
        };
        let list = List {
            id: "learnings",
            heading: "Learnings",
            page_size: 12,
            when_empty: "Nothing has been learned yet. `orion-hook learnings add` adds a learning.",
        };
        list.render(
            None,
            kinds.into_iter().map(|(kind, number)| (kind.as_str(), number)),
            learnings,
            row,
        )
    }

    fn whereabouts(&self, session: &Session) -> [Option<String>; 3] {
        [
            self.project_name(&session.project_key),
            session.branch.as_ref().map(Redacted::to_string),
            session
                .computer
                .as_ref()
                .filter(|computer| *computer != self.computer)
                .map(|computer| format!("on {computer}")),
        ]
    }

    fn project_name(&self, key: &ProjectKey) -> Option<String> {
        self.project.is_none().then(|| short_name(key.label()).to_owned())
    }
}

/// A section whose rows the script filters and pages.
struct List {
    id: &'static str,
    heading: &'static str,
    page_size: usize,
    when_empty: &'static str,
}

impl List {
    fn render<T>(
        &self,
        figure: Option<Html>,
        tags: impl IntoIterator<Item = (&'static str, u64)>,
        items: Vec<&T>,
        row: impl Fn(&T) -> Html,
    ) -> Html {
        if items.is_empty() {
            return html!(
                r#"<section id="{}"><h2>{}</h2><p class="empty">{}</p></section>"#,
                self.id,
                self.heading,
                prose(self.when_empty)
            );
        }
        let chip = |(tag, number): (&str, u64)| {
            html!(
                r#"<button class="chip {}" value="{}" aria-pressed="false">{} <b>{}</b></button>"#,
                tag,
                tag,
                spaced(tag),
                grouped(number)
            )
        };
        html!(
            r#"<section id="{}" data-page="{}"><div class="heading"><h2>{} <span>{}</span></h2>
<input type="search" class="scripted" placeholder="Filter {}" aria-label="Filter {}"></div>{}<div class="chips">{}</div>
<ol>{}</ol><p class="empty none" hidden>Nothing matches.</p><button class="more" hidden></button>{}</section>"#,
            self.id,
            self.page_size,
            self.heading,
            grouped(items.len() as u64),
            self.id,
            self.id,
            figure,
            tags.into_iter().filter(|(_, number)| *number > 0).map(chip).collect::<Html>(),
            items.iter().take(MAX_ROWS).map(|item| row(item)).collect::<Html>(),
            (items.len() > MAX_ROWS).then(|| html!(
                r#"<p class="meta">Only the first {} are on this page.</p>"#,
                grouped(MAX_ROWS as u64)
            )),
        )
    }
}

fn tiles(total: &Tally, projects: usize) -> Html {
    let tiles = [
        ("Sessions", grouped(total.sessions), format!("in {}", count(projects, "project"))),
        (
            "Completed",
            total.percent_completed().map_or("–".into(), |percent| format!("{percent}%")),
            "of those that ended".into(),
        ),
        (
            "Open threads",
            grouped(total.threads_open),
            format!("{} closed", grouped(total.threads_closed)),
        ),
        ("Learnings", grouped(total.learnings), "in use".into()),
        ("Tokens injected", grouped(total.tokens_injected), "estimated".into()),
        ("Model calls", grouped(total.model_calls), "by the extractor".into()),
    ];
    let tile = |(name, figure, note)| {
        html!("<div><dt>{}</dt><dd>{}<small>{}</small></dd></div>", name, figure, note)
    };
    tiles.into_iter().map(tile).collect()
}

fn projects(stats: &Stats) -> Html {
    let projects = stats.by_project();
    let most = projects.first().map_or(0, |(_, tally)| tally.sessions);
    let row = |(label, tally): &(&str, Tally)| {
        html!(
            r#"<li><span class="title" title="{}">{}</span><div>{}</div><span class="meta">{}</span></li>"#,
            label,
            label,
            chart::bar(tally, most),
            meta([
                Some(count(tally.sessions as usize, "session")),
                (tally.threads_open > 0).then(|| format!("{} open", tally.threads_open))
            ]),
        )
    };
    let list =
        List { id: "projects", heading: "Projects", page_size: 8, when_empty: "No projects yet." };
    list.render(None, [], projects.iter().collect(), row)
}

fn title(session: &Session) -> Html {
    session
        .working_on
        .text
        .as_ref()
        .map_or_else(|| html!("<em>No task</em>"), |title| prose(&title.line(200)))
}

fn badge(session: &Session) -> Html {
    let name = session.outcome().map_or(session.state.as_str(), |outcome| outcome.as_str());
    html!(r#"<span class="badge {}">{}</span>"#, status(session.outcome()), name)
}

fn detail(name: &str, value: Option<&str>) -> Option<Html> {
    value.map(|value| html!("<dt>{}</dt><dd>{}</dd>", name, prose(&text::cut(value, MAX_TEXT))))
}

fn meta(facts: impl IntoIterator<Item = Option<String>>) -> String {
    facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

fn spaced(name: &str) -> String {
    name.replace('_', " ")
}

/// The last two parts, since many folders are named `app`.
fn short_name(path: &str) -> &str {
    path.rmatch_indices('/').nth(1).map_or(path, |(at, _)| &path[at + 1..])
}
