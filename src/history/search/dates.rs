//! Dates in a query, such as "in March" or "on 3 May 2026", which favour the sessions of that time.

use chrono::{Datelike, Month};

use crate::text::phrases::{Words, is_among};
use crate::time::{DAY, Timestamp};

/// People speak of a thing for some days after it.
const AFTERMATH_DAYS: u32 = 7;

pub struct QueryDate {
    year: Option<i32>,
    month: Option<u32>,
    day: Option<u32>,
}

impl QueryDate {
    pub fn named_in(query: &str) -> Option<Self> {
        let words = Words::new(query);
        let words: Vec<&str> = words.iter().collect();
        let year_at = (0..words.len()).find(|at| is_year(&words, *at));
        let year = year_at.and_then(|at| number(&words, at)).map(|year| year as i32);
        for (at, word) in words.iter().enumerate() {
            if let Ok(month) = word.parse::<Month>()
                && is_dated(&words, at)
            {
                return Some(Self {
                    year,
                    month: Some(month.number_from_month()),
                    day: day_beside(&words, at),
                });
            }
        }
        let year_at = year_at?;
        match number(&words, year_at + 1) {
            Some(month) if month <= 12 => {
                Some(Self { year, month: Some(month), day: number(&words, year_at + 2) })
            }
            _ => Some(Self { year, month: None, day: None }),
        }
    }

    /// From 0 to 1: how well a session of this span fits. The narrower the period, the more a fit
    /// counts.
    pub fn fit(&self, started: Timestamp, ended: Timestamp) -> f64 {
        let precision = if self.day.is_some() {
            1.0
        } else if self.month.is_some() {
            0.7
        } else {
            0.2
        };
        if self.contains(started) || self.contains(ended) {
            return precision;
        }
        for days in 1..=AFTERMATH_DAYS {
            if self.contains(started - DAY * days) {
                return precision * (0.9 - 0.06 * f64::from(days));
            }
        }
        if self.shares_month_with(started) { precision * 0.3 } else { 0.0 }
    }

    fn contains(&self, at: Timestamp) -> bool {
        self.shares_month_with(at) && self.day.is_none_or(|day| day == at.utc().day())
    }

    fn shares_month_with(&self, at: Timestamp) -> bool {
        let date = at.utc();
        self.year.is_none_or(|year| year == date.year())
            && self.month.is_none_or(|month| month == date.month())
    }
}

/// The word at that position as a number, such as "3" or "3rd".
fn number(words: &[&str], at: usize) -> Option<u32> {
    words.get(at)?.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h']).parse().ok()
}

fn is_year(words: &[&str], at: usize) -> bool {
    words[at].len() == 4 && matches!(number(words, at), Some(1990..2100))
}

/// "May" and "march" are verbs too, so a month needs a number or a preposition beside it.
fn is_dated(words: &[&str], at: usize) -> bool {
    if number(words, at + 1).is_some() {
        return true;
    }
    let Some(before) = at.checked_sub(1) else { return false };
    number(words, before).is_some() || is_among(words[before], "in|of|during|last|early|late|mid")
}

fn day_beside(words: &[&str], month_at: usize) -> Option<u32> {
    let neighbours = [month_at.wrapping_sub(1), month_at + 1];
    neighbours.into_iter().filter_map(|at| number(words, at)).find(|day| *day <= 31)
}
