//! What is believed of the model's answer.

use anyhow::{Context, Result};

use super::excerpt::Excerpt;
use crate::host::wire::json::{self, Object, Value};
use crate::model::learning::prerequisites::Prerequisites;
use crate::model::learning::{Kind, Lesson, Origin};
use crate::store::StoredTurn;
use crate::text::redact::Redacted;

const MAX_LESSONS: usize = 20;
const MAX_CONTENT: usize = 1000;
/// Models put prose and code fences around the object, and prose may hold braces.
const MAX_FALSE_STARTS: usize = 20;

pub struct Answer<'a> {
    /// Each with the turn that it quotes.
    pub lessons: Vec<(Lesson, &'a StoredTurn)>,
    pub ratings: Vec<(String, i32)>,
}

pub fn read<'a>(output: &str, excerpt: &'a Excerpt) -> Result<Answer<'a>> {
    let starts = output.match_indices('{').take(MAX_FALSE_STARTS);
    let mut objects = starts.filter_map(|(at, _)| json::objects(&output[at..]).next()?.ok());
    let answer = objects
        .find(|object| object.get("learnings").and_then(Value::list).is_some())
        .context("the extractor printed no JSON object with a `learnings` list")?;
    let rating = |rating: &Object| {
        let score = rating.get("score")?.number().filter(|score| (-3.0..=3.0).contains(score))?;
        Some((rating.text("id")?.into_owned(), score.round() as i32))
    };
    Ok(Answer {
        lessons: answer
            .objects("learnings")
            .iter()
            .filter_map(|item| lesson(item, excerpt))
            .take(MAX_LESSONS)
            .collect(),
        ratings: answer.objects("ratings").iter().filter_map(rating).collect(),
    })
}

fn lesson<'a>(item: &Object, excerpt: &'a Excerpt) -> Option<(Lesson, &'a StoredTurn)> {
    let quote = item.text("quote")?;
    let turn = excerpt.source_of(&quote)?;
    let conditions = item.object("prerequisites");
    let list = |key| {
        let values = conditions
            .get(key)
            .map(|value| value.list().unwrap_or_else(|| vec![value]))
            .unwrap_or_default();
        values.into_iter().filter_map(|value| Some(value.text()?.into_owned())).collect()
    };
    let lesson = Lesson {
        content: Redacted::non_empty(&item.text("content")?)?.cut(MAX_CONTENT),
        context: Some(Redacted::head(&quote, MAX_CONTENT)),
        kind: item.text("kind").and_then(|kind| kind.parse().ok()).unwrap_or(Kind::Convention),
        origin: Origin::Model,
        prerequisites: Prerequisites {
            os: list("os"),
            paths: list("paths"),
            mcp_servers: list("mcp_servers"),
        },
    };
    Some((lesson, turn))
}
