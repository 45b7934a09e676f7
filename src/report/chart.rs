//! Bars of sessions by outcome. They are plain boxes, so they follow the page's width and colours.

use std::collections::BTreeMap;

use chrono::{Datelike, Days, Months, NaiveDate};

use super::html::{Html, html};
use super::stats::{Tally, monday};
use crate::model::session::Session;

const MIN_COLUMNS: usize = 14;
const MAX_COLUMNS: usize = 64;
const MAX_LABELS: usize = 7;

/// The time that one column stands for.
struct Period {
    name: &'static str,
    start: fn(NaiveDate) -> Option<NaiveDate>,
    previous: fn(NaiveDate) -> Option<NaiveDate>,
    label: &'static str,
}

const PERIODS: [Period; 3] = [
    Period { name: "day", start: Some, previous: |day| day.pred_opt(), label: "%-d %b" },
    Period {
        name: "week",
        start: |day| Some(monday(day)),
        previous: |day| day.checked_sub_days(Days::new(7)),
        label: "%-d %b %Y",
    },
    Period {
        name: "month",
        start: |day| day.with_day(1),
        previous: |day| day.checked_sub_months(Months::new(1)),
        label: "%b %Y",
    },
];

/// Columns by the shortest period in which all of the sessions fit. None without a session.
pub fn timeline(sessions: &[Session]) -> Option<Html> {
    let day = |session: &Session| session.last_heartbeat.utc().date_naive();
    let (last, first) = (day(sessions.first()?), day(sessions.last()?));
    let starts = |period: &Period| {
        std::iter::successors((period.start)(last), {
            let previous = period.previous;
            move |day| previous(*day)
        })
    };
    let fits = |period: &&Period| starts(period).take(MAX_COLUMNS).any(|start| start <= first);
    let period = PERIODS.iter().find(fits).or(PERIODS.last())?;
    let needed =
        starts(period).take(MAX_COLUMNS - 1).take_while(|start| *start > first).count() + 1;
    let mut columns: BTreeMap<NaiveDate, Tally> = starts(period)
        .take(needed.max(MIN_COLUMNS))
        .map(|start| (start, Tally::default()))
        .collect();
    for session in sessions {
        if let Some(tally) = (period.start)(day(session)).and_then(|start| columns.get_mut(&start))
        {
            tally.count_outcome(session.outcome());
        }
    }
    let top = round_up(columns.values().map(|tally| tally.sessions).max()?);
    let label_every = columns.len().div_ceil(MAX_LABELS);
    let column = |(index, (start, tally)): (usize, (&NaiveDate, &Tally))| {
        let date = start.format(period.label).to_string();
        html!(
            r#"<div class="column" title="{}: {}"><div class="stack" style="height:{}%">{}</div>{}</div>"#,
            date,
            in_words(tally),
            percent(tally.sessions, top),
            segments(tally),
            (index % label_every == label_every / 2).then(|| html!("<span>{}</span>", date)),
        )
    };
    Some(html!(
        r#"<figure><figcaption>Sessions per {}, by when they were last active</figcaption>
<div class="chart" role="img" aria-label="Sessions per {} and outcome"><div class="axis"><span>{}</span><span>{}</span><span>0</span></div>
<div class="columns">{}</div></div></figure>"#,
        period.name,
        period.name,
        top,
        top / 2,
        columns.iter().enumerate().map(column).collect::<Html>(),
    ))
}

/// A lying bar, whose full width stands for `most` sessions.
pub fn bar(tally: &Tally, most: u64) -> Html {
    let width = percent(tally.sessions, most);
    html!(
        r#"<div class="bar" style="width:{}%" title="{}">{}</div>"#,
        width,
        in_words(tally),
        segments(tally)
    )
}

fn segments(tally: &Tally) -> Html {
    let present = tally.by_status().into_iter().filter(|(_, sessions)| *sessions > 0);
    present
        .map(|(status, sessions)| html!(r#"<i class="{}" style="flex:{}"></i>"#, status, sessions))
        .collect()
}

fn in_words(tally: &Tally) -> String {
    let present = tally.by_status().into_iter().filter(|(_, sessions)| *sessions > 0);
    let parts: Vec<String> =
        present.map(|(status, sessions)| format!("{sessions} {status}")).collect();
    if parts.is_empty() { "no sessions".into() } else { parts.join(", ") }
}

fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}", 100.0 * part as f64 / whole.max(1) as f64)
}

/// The top of an axis whose middle is a round number too.
fn round_up(most: u64) -> u64 {
    let half = most.div_ceil(2).max(1);
    2 * half.next_multiple_of(if half < 10 { 1 } else { 10_u64.pow(half.ilog10()) / 2 })
}
