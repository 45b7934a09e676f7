//! Points in time, as the store keeps them and as people and other programs write them.

use std::fmt;
use std::ops::{Add, Sub};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use chrono::{DateTime, Days, Local, NaiveDate, NaiveDateTime, SecondsFormat, Utc};
use serde::{Deserialize, Serialize};

pub const MINUTE: Duration = Duration::from_secs(60);
pub const HOUR: Duration = Duration::from_secs(3600);
pub const DAY: Duration = Duration::from_secs(86_400);

/// Milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Timestamp(pub i64);

impl Timestamp {
    pub fn now() -> Self {
        SystemTime::now().into()
    }

    /// Reads ISO 8601, SQL's `YYYY-MM-DD HH:MM:SS` or an epoch number. No offset means UTC.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        if let Ok(time) = DateTime::parse_from_rfc3339(text) {
            return Some(Self(time.timestamp_millis()));
        }
        if let Ok(number) = text.parse() {
            return Self::from_epoch(number);
        }
        let time = parse_as_utc(&text.replacen('T', " ", 1))?;
        Some(Self(time.and_utc().timestamp_millis()))
    }

    /// Reads a span such as `30m` or `2w`, a day, or a time. A day starts at local midnight.
    pub fn parse_typed(text: &str) -> Result<Self> {
        let text = text.trim();
        let time = match text.to_lowercase().as_str() {
            "today" => Self::start_of_local_day(0),
            "yesterday" => Self::start_of_local_day(1),
            // A bare number could be of any unit.
            _ if text.parse::<f64>().is_ok() => None,
            _ => match (humantime::parse_duration(text), text.parse()) {
                (Ok(span), _) => Some(Self::now() - span),
                (_, Ok(day)) => Self::start_of(day),
                _ => Self::parse(text),
            },
        };
        time.context("give a span such as 30m, 12h, 7d or 2w, today, yesterday or a date")
    }

    /// Seconds, milliseconds, microseconds or nanoseconds, told apart by their size.
    pub fn from_epoch(number: f64) -> Option<Self> {
        const YEAR_5138_IN_MILLIS: f64 = 1e14;
        for to_millis in [1e3, 1.0, 1e-3, 1e-6] {
            let millis = number * to_millis;
            if (0.0..YEAR_5138_IN_MILLIS).contains(&millis) {
                return Some(Self(millis as i64));
            }
        }
        None
    }

    /// Rounded down, to compare with git's times.
    pub fn whole_second(self) -> Self {
        Self(self.0 - self.0.rem_euclid(1000))
    }

    /// When the day `days_ago` before today began, in this computer's time zone.
    pub fn start_of_local_day(days_ago: u64) -> Option<Self> {
        Self::start_of(Local::now().date_naive().checked_sub_days(Days::new(days_ago))?)
    }

    pub fn local_day(self) -> NaiveDate {
        self.utc().with_timezone(&Local).date_naive()
    }

    /// When a day began, in this computer's time zone.
    pub fn start_of(day: NaiveDate) -> Option<Self> {
        // Where summer time starts at midnight, that day has no hour 0.
        for hour in 0..24 {
            if let Some(start) = day.and_hms_opt(hour, 0, 0)?.and_local_timezone(Local).earliest() {
                return Some(Self(start.timestamp_millis()));
            }
        }
        None
    }

    pub fn utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_millis(self.0).unwrap_or_default()
    }

    /// Such as "2 days ago".
    pub fn age(self, now: Self) -> String {
        let elapsed = now.0.saturating_sub(self.0);
        for (unit, name) in [(DAY, "day"), (HOUR, "hour"), (MINUTE, "minute")] {
            let count = elapsed / unit.as_millis() as i64;
            if count >= 1 {
                return format!("{} ago", crate::text::count(count as usize, name));
            }
        }
        "just now".into()
    }
}

/// Reads a date, which a space and a time may follow, with or without an offset.
fn parse_as_utc(text: &str) -> Option<NaiveDateTime> {
    for format in ["%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M"] {
        if let Ok(time) = DateTime::parse_from_str(text, &format!("{format} %#z")) {
            return Some(time.naive_utc());
        }
        if let Ok(time) = NaiveDateTime::parse_from_str(text, format) {
            return Some(time);
        }
    }
    NaiveDate::parse_from_str(text, "%Y-%m-%d").ok()?.and_hms_opt(0, 0, 0)
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        Self(DateTime::<Utc>::from(time).timestamp_millis())
    }
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self(self.0.saturating_add(span.as_millis().try_into().unwrap_or(i64::MAX)))
    }
}

impl Sub<Duration> for Timestamp {
    type Output = Self;

    fn sub(self, span: Duration) -> Self {
        Self(self.0.saturating_sub(span.as_millis().try_into().unwrap_or(i64::MAX)))
    }
}

/// RFC 3339, in UTC.
impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.utc().to_rfc3339_opts(SecondsFormat::Millis, true))
    }
}

/// For `serialize_with`, where people and other programs read the JSON.
pub fn as_rfc3339<S: serde::Serializer>(
    time: &Timestamp,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_str(time)
}

/// A time in a file that people and other programs may write as well as read.
#[derive(Clone, Copy, Serialize)]
pub struct Rfc3339(#[serde(serialize_with = "as_rfc3339")] pub Timestamp);

impl<'de> Deserialize<'de> for Rfc3339 {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        match Timestamp::parse(&text) {
            Some(time) => Ok(Self(time)),
            None => {
                let message = format!("{text:?} is no time such as 2026-03-01T10:00:00Z");
                Err(serde::de::Error::custom(message))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_instant() {
        for text in [
            "2026-03-01 10:00:00",
            "2026-03-01T10:00:00",
            "2026-03-01T10:00",
            "2026-03-01T10:00:00.000Z",
            "2026-03-01T12:00:00+02:00",
            "2026-03-01T12:00:00+0200",
            "2026-03-01 12:00:00+02",
            "2026-03-01 05:00:00 -05:00",
            "1772359200",
            "1772359200.0",
            "1772359200000",
            "1772359200000000",
        ] {
            assert_eq!(Timestamp::parse(text), Some(Timestamp(1_772_359_200_000)), "{text}");
        }
        assert_eq!(Timestamp::parse("yesterday"), None);
        assert_eq!(Timestamp::parse("NaN"), None);
    }

    #[test]
    fn a_typed_span_lies_that_far_back() {
        for (text, span) in [
            ("90s", MINUTE * 3 / 2),
            ("30m", MINUTE * 30),
            ("12h", DAY / 2),
            ("7d", DAY * 7),
            ("2w", DAY * 14),
            ("0d", Duration::ZERO),
        ] {
            let (before, time) = (Timestamp::now(), Timestamp::parse_typed(text).unwrap());
            assert!((before..=Timestamp::now()).contains(&(time + span)), "{text}");
        }
        for text in ["", "0", "7", "1772359200", "-2d", "d", "2026-02-30", "2026-03", "soon"] {
            assert!(Timestamp::parse_typed(text).is_err(), "{text}");
        }
    }

    #[test]
    fn ages_use_the_largest_whole_unit() {
        let now = Timestamp::now();
        assert_eq!(now.age(now - HOUR), "just now");
        assert_eq!((now - MINUTE).age(now), "1 minute ago");
        assert_eq!((now - HOUR * 50).age(now), "2 days ago");
    }
}
