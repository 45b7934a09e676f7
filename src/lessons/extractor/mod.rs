//! The model call: what it is asked, how it is run, and what is believed of its answer.

pub mod answer;
mod child;
pub mod excerpt;
mod prompt;
pub mod request;

use anyhow::{Result, bail};

use crate::config::{ModelExtractor, ModelProgram};
use crate::host::oneshot;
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
    let output = child::run(command, prompt, extractor.timeout)?;
    match extractor.program {
        ModelProgram::Host { .. } => oneshot::answer(&output),
        _ => Ok(output),
    }
}
