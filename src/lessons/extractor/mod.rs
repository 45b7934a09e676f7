//! The model call: what it is asked, how it is run, and what is believed of its answer.

pub mod answer;
mod child;
pub mod excerpt;
pub mod failure;
mod prompt;
pub mod request;

use anyhow::{Result, bail};

use crate::config::{ModelExtractor, ModelProgram};
use crate::host::oneshot::{self, Reply};
use crate::memory::Admitted;
use crate::platform::programs;

/// Returns the text of the model's answer to a prompt that quotes `project`.
pub fn ask(extractor: &ModelExtractor, project: &Admitted, prompt: &str) -> Result<String> {
    let mut command = match &extractor.program {
        ModelProgram::Host { model } => oneshot::command(model, prompt::ROLE, prompt::SCHEMA),
        ModelProgram::Command(line) => programs::shell(line),
        ModelProgram::Withheld { .. } => {
            bail!("the extractor command is not known to this process")
        }
    };
    // An agent run from here would fire our hooks, and be extracted from in turn.
    command.env("ORION_DISABLE", "1");
    // No agent settings lie there.
    command.current_dir(&project.config().home);
    let child::Output { status, stdout, stderr } = child::run(command, prompt, extractor.timeout)?;
    let is_host = matches!(extractor.program, ModelProgram::Host { .. });
    let ended = status.to_string();
    // A command may run the host's program too.
    match oneshot::reply(&stdout) {
        Some(Reply::Failed { reason, http_status }) => {
            Err(failure::error(&ended, &reason, http_status))
        }
        _ if !status.success() => {
            let reason = if stderr.trim().is_empty() { &stdout } else { &stderr };
            Err(failure::error(&ended, reason, None))
        }
        Some(Reply::Answer(answer)) => Ok(answer),
        None if is_host => bail!("claude printed no JSON result"),
        None => Ok(stdout),
    }
}
