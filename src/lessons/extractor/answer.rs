//! What is believed of the model's answer.

use anyhow::{Context, Result};

use super::excerpt::Excerpt;
use crate::host::wire::json::{self, Object, Value};
use crate::model::learning::prerequisites::Prerequisites;
use crate::model::learning::{Kind, LearningScope, Lesson, Origin};
use crate::model::session::review::Ending;
use crate::model::session::title::MAX_TITLE;
use crate::store::StoredTurn;
use crate::text::redact::Redacted;

const MAX_LESSONS: usize = 20;
const MAX_CONTENT: usize = 1000;
/// Models put prose and code fences around the object, and prose may hold braces.
const MAX_FALSE_STARTS: usize = 20;

pub struct ModelAnswer<'a> {
    pub lessons: Vec<QuotedLesson<'a>>,
    pub ratings: Vec<Rating>,
    pub ending: Option<Ending>,
}

/// A lesson, with the turn that it quotes.
pub struct QuotedLesson<'a> {
    pub lesson: Lesson,
    pub turn: &'a StoredTurn,
}

/// The model's score for a learning that the session was shown.
pub struct Rating {
    pub id_prefix: String,
    pub score: i32,
}

pub fn read<'a>(output: &str, excerpt: &'a Excerpt) -> Result<ModelAnswer<'a>> {
    let answer = object_in(output)?;
    Ok(ModelAnswer {
        lessons: answer
            .objects("learnings")
            .iter()
            .filter_map(lesson)
            .filter_map(|(lesson, quote)| {
                Some(QuotedLesson { lesson, turn: excerpt.source_of(&quote)? })
            })
            .take(MAX_LESSONS)
            .collect(),
        ratings: answer.objects("ratings").iter().filter_map(rating).collect(),
        ending: ending(&answer.object("ending")),
    })
}

/// Each with its quotation, which is still to be checked.
pub fn lessons(output: &str) -> Result<Vec<(Lesson, String)>> {
    Ok(object_in(output)?.objects("learnings").iter().filter_map(lesson).collect())
}

fn object_in(output: &str) -> Result<Object<'_>> {
    let starts = output.match_indices('{').take(MAX_FALSE_STARTS);
    let mut objects = starts.filter_map(|(at, _)| json::objects(&output[at..]).next()?.ok());
    objects
        .find(|object| object.get("learnings").and_then(Value::list).is_some())
        .context("the extractor printed no JSON object with a `learnings` list")
}

fn lesson(item: &Object) -> Option<(Lesson, String)> {
    let quote = item.text("quote")?;
    let conditions = item.object("prerequisites");

    let lesson = Lesson {
        content: Redacted::non_empty(&item.text("content")?)?.cut(MAX_CONTENT),
        context: Some(Redacted::head(&quote, MAX_CONTENT)),
        kind: item.text("kind").and_then(|kind| kind.parse().ok()).unwrap_or(Kind::Convention),
        origin: Origin::Model,
        suggested: false,
        scope: LearningScope::Project,
        prerequisites: Prerequisites {
            os: strings(&conditions, "os"),
            paths: strings(&conditions, "paths"),
            mcp_servers: strings(&conditions, "mcp_servers"),
        },
    };
    Some((lesson, quote.into_owned()))
}

fn rating(item: &Object) -> Option<Rating> {
    let score = item.get("score")?.number()?;
    if !(-3.0..=3.0).contains(&score) {
        return None;
    }
    Some(Rating { id_prefix: item.text("id")?.into_owned(), score: score.round() as i32 })
}

fn ending(item: &Object) -> Option<Ending> {
    Some(Ending {
        open: item.get("open")?.boolean()?,
        title: one_line(item, "title", MAX_TITLE),
        next_step: one_line(item, "next_step", MAX_CONTENT),
    })
}

fn one_line(object: &Object, key: &str, max_chars: usize) -> Option<Redacted> {
    Some(Redacted::non_empty(&object.text(key)?)?.line(max_chars))
}

/// A single string counts as a list of one.
fn strings(object: &Object, key: &str) -> Vec<String> {
    let Some(value) = object.get(key) else { return Vec::new() };
    let values = value.list().unwrap_or_else(|| vec![value]);
    values.into_iter().filter_map(|value| Some(value.text()?.into_owned())).collect()
}
