//! Reads transcripts that no hook told us about.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::config::{Config, ModelExtractor};
use crate::continuity::supersede::supersede_imported;
use crate::git;
use crate::host::kinds::Census;
use crate::host::transcript::{FileKind, Identity};
use crate::host::wire::json;
use crate::host::wire::lines::{Line, Lines};
use crate::host::{self, database, transcript};
use crate::ingest::skipped::Skipped;
use crate::ingest::subagents;
use crate::ingest::transcript::{TranscriptSource, ingest, is_unchanged};
use crate::ingest::withheld::{Reason, Withheld};
use crate::memory::{Admitted, checkouts};
use crate::model::project::Project;
use crate::model::session::{Session, SessionId, State};
use crate::platform::process::Process;
use crate::store::{self, Item, Store};
use crate::text::read_text;
use crate::time::Timestamp;

/// What to do about a host's new format.
pub const UPDATE: &str = "update orion-hook, or report this with the host's version";

/// The transcripts at or under a path, in the order of their names.
pub fn transcripts(path: &Path) -> Result<Vec<PathBuf>> {
    let path = std::path::absolute(path)?;
    if !path.metadata().with_context(|| format!("cannot read {}", path.display()))?.is_dir() {
        if let Some(sessions) = in_database(&path)? {
            return Ok(sessions);
        }
        ensure!(
            !is_utf16(&path),
            "{} is in UTF-16, as a redirect in Windows PowerShell writes; save it as UTF-8",
            path.display()
        );
        // A file that cannot be read at all gets its error later.
        ensure!(
            is_json_lines(&path).unwrap_or(true),
            "{} is not JSON Lines; give a transcript or an export, \
             with one object a line as `jq -c` prints them",
            path.display()
        );
        return Ok(vec![path]);
    }
    let mut walk = ignore::WalkBuilder::new(&path);
    let entries =
        walk.standard_filters(false).follow_links(true).sort_by_file_name(Ord::cmp).build();
    let paths = entries
        .filter_map(|entry| entry.map_err(crate::log::warn).ok())
        .map(ignore::DirEntry::into_path);
    let mut found = Vec::new();
    for path in paths {
        if FileKind::Database.fits(&path) {
            found.extend(
                in_database(&path).map_err(crate::log::warn).ok().flatten().unwrap_or_default(),
            );
        } else if transcript::may_be_one(&path)
            && !FileKind::Superseded.fits(&path)
            && path.is_file()
        {
            found.push(path);
        }
    }
    Ok(found)
}

fn in_database(file: &Path) -> Result<Option<Vec<PathBuf>>> {
    let name = file.display();
    let sessions = database::transcripts_in(file).with_context(|| format!("cannot read {name}"))?;
    ensure!(
        sessions.is_some() || !FileKind::Database.fits(file) || !database::is_sqlite(file),
        "{name} has tables that this release does not know; {UPDATE}"
    );
    Ok(sessions)
}

fn is_utf16(path: &Path) -> bool {
    let mut mark = [0; 2];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut mark)).is_ok()
        && matches!(mark, [0xff, 0xfe] | [0xfe, 0xff])
}

/// Whether it has a line that is an object, or no line yet.
fn is_json_lines(path: &Path) -> io::Result<bool> {
    let (mut lines, mut is_blank) = (Lines::open(path)?, true);
    while let Some(line) = lines.next()? {
        let Line::Text(line) = line else { return Ok(true) };
        match json::objects(&read_text(line)).next() {
            Some(Ok(_)) => return Ok(true),
            other => is_blank &= other.is_none(),
        }
    }
    Ok(is_blank)
}

#[derive(Default)]
pub struct Imported {
    pub sessions: BTreeSet<SessionId>,
    /// How many transcripts were passed over for each reason.
    pub skipped: BTreeMap<Skipped, usize>,
    /// Those that were read in part or not at all, as their host has changed its format.
    pub unknown: Vec<(PathBuf, Census)>,
    pub failures: Vec<anyhow::Error>,
}

/// `named` are the files that the person asked for one by one. Only a failing store stops it.
pub fn import_all(
    store: &Store,
    config: &Config,
    files: impl Iterator<Item: AsRef<Path>>,
    named: &[PathBuf],
    rebuild: bool,
    extractor: Option<&ModelExtractor>,
) -> Result<Imported> {
    let mut imported = Imported::default();
    checkouts::follow_all(store, config)?;
    let read_before = store.sessions_by_transcript()?;
    let (mut passed_over, mut has_news) = (Vec::new(), false);
    for file in files {
        let is_named = named.iter().any(|path| path == file.as_ref());
        if let Some(id) = read_before.get(file.as_ref()).filter(|_| !rebuild && !is_named)
            && is_up_to_date(store, config, id, file.as_ref())?
        {
            imported.sessions.insert(id.clone());
            continue;
        }
        let mut result = match import(store, config, file.as_ref(), is_named, rebuild, extractor) {
            Ok(result) => result,
            Err(error) if store::is_failing(&error) => return Err(error),
            Err(error) => {
                imported.failures.push(error);
                continue;
            }
        };
        if matches!(result, Ok(_) | Err(Skipped::NoConversation))
            && let Some(census) = new_format(file.as_ref(), result.is_ok())
        {
            imported.unknown.push((file.as_ref().to_owned(), census));
            result = result.or(Err(Skipped::UnknownFormat));
        }
        match result {
            Ok(session) => {
                has_news = true;
                imported.sessions.insert(session);
            }
            Err(reason) => {
                *imported.skipped.entry(reason).or_default() += 1;
                passed_over.push(file);
            }
        }
    }
    for file in passed_over.iter().filter(|file| !FileKind::OfSubagent.fits(file.as_ref())) {
        if let Some(parent) = subagents::adopt(store, file.as_ref())? {
            match import(store, config, &parent, false, false, extractor) {
                Ok(session) => imported.sessions.extend(session),
                Err(error) => imported.failures.push(error),
            }
        }
    }
    // Only now is every earlier session known.
    if has_news {
        supersede_imported(store, config, &imported.sessions)?;
    }
    Ok(imported)
}

/// None while we know the kinds of a transcript's lines.
fn new_format(path: &Path, has_conversation: bool) -> Option<Census> {
    let host = transcript::writer_of(path).unwrap_or(host::DEFAULT);
    if has_conversation && Census::ends_as_known(host, path) {
        return None;
    }
    let census = Census::of(host, path).ok()?;
    census.shows_new_format(has_conversation).then_some(census)
}

/// Whether importing a session's own transcript again would change nothing.
fn is_up_to_date(store: &Store, config: &Config, id: &SessionId, path: &Path) -> Result<bool> {
    let Some(session) = store.session(id)? else { return Ok(false) };
    Ok(session.state == State::Ended
        && !session.remote
        && subagents::unread_bytes(store, &session)? == 0
        && is_unchanged(path, &store.cursor(id)?).unwrap_or(false)
        && (config.exclude.is_empty() || Admitted::of_session(config, &session).is_some()))
}

/// Returns the session that the file holds, or why it is passed over.
/// `rebuild` reads it again from the top, and `extractor` is the model that is to read it too.
fn import(
    store: &Store,
    config: &Config,
    path: &Path,
    is_named: bool,
    rebuild: bool,
    extractor: Option<&ModelExtractor>,
) -> Result<Result<SessionId, Skipped>> {
    let identity =
        transcript::identify(path).with_context(|| format!("cannot read {}", path.display()))?;
    let identity = match identity {
        Ok(identity) => identity,
        Err(reason) => return Ok(Err(reason.into())),
    };
    let known = store.session(&identity.session)?;
    let Some(project) = admit(store, config, path, &identity, known.as_ref())? else {
        return Ok(Err(Skipped::Excluded));
    };
    if store.is_forgotten(Item::Session, identity.session.as_str())? {
        return Ok(Err(Skipped::Forgotten));
    }
    if let Some(own) = known.as_ref().and_then(|known| known.local.transcript.as_ref())
        && is_older(config, path, own)
    {
        return Ok(Ok(identity.session));
    }
    let mut withheld = Withheld::of(&config.home, &identity.session);
    let rebuild = (is_named && withheld.release(config)?) || rebuild;
    match withheld.pause_reason() {
        Some(Reason::Disabled) => return Ok(Err(Skipped::Disabled)),
        Some(Reason::ExcludedRoot) => return Ok(Err(Skipped::Excluded)),
        None => {}
    }
    checkouts::follow(store, &project)?;
    let now = Timestamp::now();
    let at = identity.started_at.or_else(|| modified_at(path)).unwrap_or(now).min(now);
    let source = TranscriptSource {
        session: &identity.session,
        host: identity.host,
        path,
        project: &project,
        extractor,
        config,
    };
    ingest(store, &source, rebuild, |stored| {
        let mut session = match stored {
            Some(session) => session,
            None => Session::new(
                identity.session.clone(),
                identity.host,
                &project,
                &config.computer,
                at,
            ),
        };
        if session.remote
            && session.computer.as_ref().is_none_or(|computer| *computer == config.computer)
        {
            session.remote = false;
            session.computer = Some(config.computer.clone());
        }
        if !session.remote && session.process.is_none_or(Process::is_dead) {
            session.state = State::Ended;
        }
        session.host = session.host.or(Some(identity.host));
        session.local.transcript = Some(path.to_owned());
        Some(session)
    })?;
    Ok(Ok(identity.session))
}

/// The project of a transcript's session, which is `known` if it is stored. None if it is excluded.
pub fn admit<'a>(
    store: &Store,
    config: &'a Config,
    path: &Path,
    identity: &Identity,
    known: Option<&Session>,
) -> Result<Option<Admitted<'a>>> {
    let project = match known {
        Some(known) => git::project_of(config, known),
        None => first_project(store, config, path, identity)?,
    };
    Ok(Admitted::of_past(config, project, identity.branch.as_deref()))
}

/// Whether a file holds an earlier state of a session than its `own` does, as a backup would.
fn is_older(config: &Config, path: &Path, own: &Path) -> bool {
    let has_gone_on = FileKind::Continuation.fits(path) || FileKind::Continuation.fits(own);
    if has_gone_on && path.file_name() != own.file_name() {
        return path.file_name() < own.file_name() && own.exists();
    }
    transcript::size(own) > transcript::size(path)
        && !FileKind::Superseded.fits(own)
        && (is_hosts_own(config, own) || !is_hosts_own(config, path))
}

/// Whether it lies where a host writes, and so is no copy.
fn is_hosts_own(config: &Config, path: &Path) -> bool {
    host::transcript_folders(config).iter().any(|folder| path.starts_with(folder))
}

pub fn modified_at(path: &Path) -> Option<Timestamp> {
    Some(path.metadata().ok()?.modified().ok()?.into())
}

/// The project of a session that is new to the store. The repository that its transcript names
/// counts for more than what lies in its folder now.
fn first_project(
    store: &Store,
    config: &Config,
    path: &Path,
    identity: &Identity,
) -> Result<Project> {
    let Some(cwd) = &identity.cwd else {
        return Ok(git::project_at(config, path.parent().unwrap_or(path)));
    };
    let at_folder = git::project_named(config, cwd, None);
    match identity.repository.as_ref().and_then(|url| git::remote::key_of_url(config, url)) {
        Some(key) if !store.former_keys(&at_folder.key)?.contains(&key) => {
            Ok(git::project_named(config, cwd, Some(key)))
        }
        _ => Ok(at_folder),
    }
}
