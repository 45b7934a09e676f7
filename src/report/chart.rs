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
#[derive(Clone, Copy)]
enum Interval {
    Day,
    Week,
    Month,
}

impl Interval {
    /// The shortest with which the days from `first` to `last` fit in the chart.
    fn fitting(first: NaiveDate, last: NaiveDate) -> Self {
        for interval in [Self::Day, Self::Week] {
            if interval.column_starts(first, last).iter().any(|start| *start <= first) {
                return interval;
            }
        }
        Self::Month
    }

    /// Newest first, and back to `first` if the limits on columns allow it.
    fn column_starts(self, first: NaiveDate, last: NaiveDate) -> Vec<NaiveDate> {
        let mut starts = Vec::new();
        let mut next = self.start(last);
        while let Some(start) = next {
            starts.push(start);
            if starts.len() == MAX_COLUMNS || (start <= first && starts.len() >= MIN_COLUMNS) {
                break;
            }
            next = self.previous(start);
        }
        starts
    }

    fn start(self, day: NaiveDate) -> Option<NaiveDate> {
        match self {
            Self::Day => Some(day),
            Self::Week => Some(monday(day)),
            Self::Month => day.with_day(1),
        }
    }

    fn previous(self, start: NaiveDate) -> Option<NaiveDate> {
        match self {
            Self::Day => start.pred_opt(),
            Self::Week => start.checked_sub_days(Days::new(7)),
            Self::Month => start.checked_sub_months(Months::new(1)),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Day => "day",
            Self::Week => "week",
            Self::Month => "month",
        }
    }

    fn date_format(self) -> &'static str {
        match self {
            Self::Day => "%-d %b",
            Self::Week => "%-d %b %Y",
            Self::Month => "%b %Y",
        }
    }
}

/// Columns by the shortest interval in which all of the sessions fit. None without a session.
pub fn timeline(sessions: &[Session]) -> Option<Html> {
    let (last, first) = (last_active(sessions.first()?), last_active(sessions.last()?));
    let interval = Interval::fitting(first, last);
    let mut columns = BTreeMap::new();
    for start in interval.column_starts(first, last) {
        columns.insert(start, Tally::default());
    }
    for session in sessions {
        if let Some(start) = interval.start(last_active(session))
            && let Some(tally) = columns.get_mut(&start)
        {
            tally.count_outcome(session.outcome());
        }
    }
    let top = round_up(columns.values().map(|tally| tally.sessions).max()?);
    let label_every = columns.len().div_ceil(MAX_LABELS);
    let mut bars = Html::default();
    for (index, (start, tally)) in columns.iter().enumerate() {
        let date = start.format(interval.date_format()).to_string();
        let has_label = index % label_every == label_every / 2;
        let label = if has_label { html!("<span>{}</span>", date) } else { Html::default() };
        bars.push(html!(
            [
                r#"<div class="column" title="{}: {}">"#,
                r#"<div class="stack" style="height:{}%">{}</div>{}</div>"#
            ],
            date,
            in_words(tally),
            percent(tally.sessions, top),
            segments(tally),
            label,
        ));
    }
    Some(html!(
        [
            "<figure>",
            "<figcaption>Sessions per {}, by when they were last active</figcaption>",
            "\n",
            r#"<div class="chart" role="img" aria-label="Sessions per {} and outcome">"#,
            r#"<div class="axis"><span>{}</span><span>{}</span><span>0</span></div>"#,
            "\n",
            r#"<div class="columns">{}</div></div></figure>"#
        ],
        interval.name(),
        interval.name(),
        top,
        top / 2,
        bars,
    ))
}

fn last_active(session: &Session) -> NaiveDate {
    session.last_heartbeat.utc().date_naive()
}

/// A horizontal bar, whose full width stands for `most` sessions.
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
    let mut segments = Html::default();
    for (status, sessions) in tally.by_status() {
        if sessions > 0 {
            segments.push(html!(r#"<i class="{}" style="flex:{}"></i>"#, status, sessions));
        }
    }
    segments
}

fn in_words(tally: &Tally) -> String {
    let mut parts = Vec::new();
    for (status, sessions) in tally.by_status() {
        if sessions > 0 {
            parts.push(format!("{sessions} {status}"));
        }
    }
    if parts.is_empty() { "no sessions".into() } else { parts.join(", ") }
}

fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}", 100.0 * part as f64 / whole.max(1) as f64)
}

/// The top of an axis whose middle is a round number too.
fn round_up(most: u64) -> u64 {
    let half = most.div_ceil(2).max(1);
    let step = if half < 10 { 1 } else { 10_u64.pow(half.ilog10()) / 2 };
    2 * half.next_multiple_of(step)
}
