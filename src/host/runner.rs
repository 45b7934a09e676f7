//! The payload fields of a runner or a person at a shell. An agent's payload is never searched for
//! them, since it may one day use the same keys for something else.

use anyhow::{Result, bail};

use super::protocol::{Envelope, string_field};
use super::wire::json::Object;
use crate::model::session::update::StatedLearning;
use crate::text::redact::Redacted;

#[derive(Default)]
pub struct RunnerFields {
    pub envelope: Envelope,
    pub transcript: Option<String>,
    pub working_on: Option<String>,
    pub summary: Option<String>,
    pub outcome: Option<String>,
    pub learnings: Vec<StatedLearning>,
}

impl RunnerFields {
    pub fn read(payload: &Object) -> Result<Self> {
        Ok(Self {
            envelope: Envelope {
                session: string_field(payload, &["sessionId"])?,
                dir: string_field(payload, &["projectDir", "project_dir"])?,
                at: payload.time("timestamp"),
            },
            transcript: string_field(payload, &["transcriptPath"])?,
            working_on: string_field(payload, &["workingOn", "working_on"])?,
            summary: string_field(payload, &["summary"])?,
            outcome: string_field(payload, &["outcome"])?,
            learnings: learnings(payload)?,
        })
    }
}

fn learnings(payload: &Object) -> Result<Vec<StatedLearning>> {
    let Some(listed) = payload.get("learnings") else { return Ok(Vec::new()) };
    let mut learnings = Vec::new();
    for item in listed.list().unwrap_or_else(|| vec![listed]) {
        let fields = item.object().unwrap_or_default();
        let Some(content) = item.text().or_else(|| fields.text("content")) else {
            bail!(
                "each of the payload's learnings must be a string, \
                 or an object with a `content` string"
            );
        };
        if let Some(content) = Redacted::non_empty(&content) {
            let context = fields.text("context").as_deref().and_then(Redacted::non_empty);
            learnings.push(StatedLearning { content, context });
        }
    }
    Ok(learnings)
}
