//! Dates in a query, such as "in March" or "on 3 May 2026", which favour the sessions of that time.

use chrono::{Datelike, Month};

use crate::text::phrases::{Words, is_among};
use crate::time::{DAY, Timestamp};

/// People speak of a thing for some days after it.
const AFTERMATH_DAYS: u32 = 7;

pub struct Period {
    year: Option<i32>,
    month: Option<u32>,
    day: Option<u32>,
}

impl Period {
    pub fn named_in(query: &str) -> Option<Self> {
        let words = Words::new(query);
        let words: Vec<&str> = words.iter().collect();
        let number = |at: usize| {
            words.get(at)?.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h']).parse::<u32>().ok()
        };
        let year_at = (0..words.len()).find(|at| {
            words[*at].len() == 4 && number(*at).is_some_and(|year| (1990..2100).contains(&year))
        });
        let year = year_at.and_then(number).map(|year| year as i32);
        // "May" and "march" are verbs too, so a month needs a number or a preposition beside it.
        let is_dated = |at: usize| {
            number(at + 1).is_some()
                || (at > 0
                    && (number(at - 1).is_some()
                        || is_among(words[at - 1], "in|of|during|last|early|late|mid")))
        };
        let named = (0..words.len())
            .find_map(|at| Some((at, words[at].parse::<Month>().ok().filter(|_| is_dated(at))?)));
        let (month, day) = match (named, year_at) {
            (Some((at, month)), _) => (
                Some(month.number_from_month()),
                [at.wrapping_sub(1), at + 1].into_iter().filter_map(number).find(|day| *day <= 31),
            ),
            (None, Some(at)) => number(at + 1)
                .filter(|month| *month <= 12)
                .map_or((None, None), |month| (Some(month), number(at + 2))),
            (None, None) => return None,
        };
        Some(Self { year, month, day })
    }

    /// From 0 to 1: how well a session of this span fits. The narrower the period, the more a fit counts.
    pub fn fit(&self, (started, ended): (Timestamp, Timestamp)) -> f64 {
        let holds = |at: Timestamp, with_day: bool| {
            let date = at.utc();
            self.year.is_none_or(|year| year == date.year())
                && self.month.is_none_or(|month| month == date.month())
                && (!with_day || self.day.is_none_or(|day| day == date.day()))
        };
        let precision = if self.day.is_some() {
            1.0
        } else if self.month.is_some() {
            0.7
        } else {
            0.2
        };
        match (0..=AFTERMATH_DAYS).find(|days| holds(started - DAY * *days, true)) {
            _ if holds(started, true) || holds(ended, true) => precision,
            Some(days) => precision * (0.9 - 0.06 * f64::from(days)),
            None if holds(started, false) => precision * 0.3,
            None => 0.0,
        }
    }
}
