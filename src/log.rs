//! Sends tracing events, redacted, to a file that is rotated once so that its size stays capped.

use std::fmt::Debug;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, PoisonError};

use tracing::field::Field;
use tracing::{Event, Level, Metadata, Subscriber, span};
use tracing_subscriber::filter::Targets;

use crate::platform::files;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_EVENT_CHARS: usize = 4000;

static DIVERTED: Mutex<Option<Sender<Redacted>>> = Mutex::new(None);

pub fn init(path: &Path, filter: Option<Targets>) {
    let filter =
        filter.unwrap_or_else(|| Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::INFO));
    // This fails only if a subscriber is already in place, which serves as well.
    let _ = tracing::subscriber::set_global_default(LogFile { path: path.to_owned(), filter });
}

/// Tells the person on stderr, and the log.
pub fn warn(message: impl std::fmt::Display) {
    let message = Redacted::new(&format!("{message:#}"));
    tracing::warn!("{message}");
    let diverted = DIVERTED.lock().unwrap_or_else(PoisonError::into_inner).clone();
    if diverted.is_none_or(|screen| screen.send(message.clone()).is_err()) {
        let _ = writeln!(io::stderr(), "orion-hook: {message}");
    }
}

/// For a program that draws on the terminal: warnings go to the receiver for as long as it lives.
pub fn divert_warnings() -> Receiver<Redacted> {
    let (sender, receiver) = mpsc::channel();
    *DIVERTED.lock().unwrap_or_else(PoisonError::into_inner) = Some(sender);
    receiver
}

/// A warning or an error in the log.
pub struct LoggedWarning {
    pub at: Timestamp,
    pub message: String,
}

/// Oldest first.
pub fn warnings_since(path: &Path, since: Timestamp) -> Vec<LoggedWarning> {
    let mut bytes = fs::read(rotated(path)).unwrap_or_default();
    bytes.extend(fs::read(path).unwrap_or_default());
    let log = String::from_utf8_lossy(&bytes);
    log.lines().filter_map(parse_warning).filter(|warning| warning.at >= since).collect()
}

fn parse_warning(line: &str) -> Option<LoggedWarning> {
    let fields: Vec<&str> = line.splitn(4, ' ').collect();
    let [time, "WARN" | "ERROR", _target, message] = fields[..] else { return None };
    Some(LoggedWarning { at: Timestamp::parse(time)?, message: message.to_owned() })
}

fn rotated(path: &Path) -> PathBuf {
    path.with_extension("log.1")
}

/// Takes events and ignores spans. The usual registry of spans costs each hook more than its
/// logging does.
struct LogFile {
    path: PathBuf,
    filter: Targets,
}

impl LogFile {
    fn append(&self, line: &str) -> io::Result<()> {
        let mut file = files::open_private(&self.path)?;
        file.write_all(format!("{}\n", Redacted::new(line).line(MAX_EVENT_CHARS)).as_bytes())?;
        if file.metadata()?.len() > MAX_FILE_BYTES {
            fs::rename(&self.path, rotated(&self.path))?;
        }
        Ok(())
    }
}

impl Subscriber for LogFile {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.is_event() && self.filter.would_enable(metadata.target(), metadata.level())
    }

    fn event(&self, event: &Event) {
        let mut line = format!(
            "{} {} {}:",
            Timestamp::now(),
            event.metadata().level(),
            event.metadata().target()
        );
        event.record(&mut |field: &Field, value: &dyn Debug| match field.name() {
            "message" => line.push_str(&format!(" {value:?}")),
            name => line.push_str(&format!(" {name}={value:?}")),
        });
        // A log that cannot be written to has nowhere to say so.
        let _ = self.append(&line);
    }

    fn new_span(&self, _: &span::Attributes) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}
