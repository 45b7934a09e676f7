//! Whether a host's own history shows that the host has changed: it runs no hooks, or writes a new
//! format.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Finding, Subject, hooks};
use crate::git;
use crate::host::install::audit::{Audit, Registration};
use crate::host::install::{Program, Site};
use crate::host::kinds::Census;
use crate::host::transcript::{self, Identity, NoSession};
use crate::host::wire::packed;
use crate::host::{self, Host, database};
use crate::ingest::heard::Stamp;
use crate::ingest::import::{self, UPDATE, modified_at};
use crate::ingest::withheld::Withheld;
use crate::store::{Item, Store};
use crate::text::count;
use crate::time::{DAY, Timestamp};

/// How many of a host's newest transcripts are looked at.
const MAX_TRANSCRIPTS: usize = 20;
const RECENT_DAYS: u32 = 7;

/// A transcript outside the excluded projects.
struct Recent {
    path: PathBuf,
    written_at: Timestamp,
    /// None if no conversation can be read in it.
    identity: Option<Identity>,
}

pub fn check(subject: &Subject) -> Result<Vec<Finding>> {
    // Another check tells of a store that cannot be used.
    let Ok(store) = &subject.store else { return Ok(Vec::new()) };
    let ours = Program::current(&subject.config.hosts)?;
    let mut findings = Vec::new();
    for &host in host::ALL.iter().filter(|host| !host.settings.is_guest) {
        let mut sites = hooks::sites(host, subject);
        sites.retain(|site| runs_hooks(site, &subject.project.root, subject, &ours).is_some());
        if sites.is_empty() {
            continue;
        }
        let (paths, errors) = newest_first(host, subject);
        findings.extend(errors.iter().map(Finding::of_error));
        let recent = recent(paths, subject, store)?;
        findings.extend(new_format(host, &recent, subject.now));
        findings.extend(silence(host, &sites, &recent, subject, store, &ours)?);
    }
    Ok(findings)
}

/// Whether a site's hooks should run in that folder. None if it has none.
fn runs_hooks(site: &Site, project: &Path, subject: &Subject, ours: &Program) -> Option<bool> {
    let audit = Audit { ours, folders: &subject.config.hosts, project };
    match site.attachment().audit(site, &audit).ok()? {
        Registration::None => None,
        Registration::Plugin(defects) | Registration::Hooks(defects) => {
            Some(!defects.into_iter().any(|defect| hooks::is_failure(site, defect)))
        }
    }
}

/// With the errors of the databases that were written lately and cannot be read.
fn newest_first(host: &Host, subject: &Subject) -> (Vec<(PathBuf, Timestamp)>, Vec<anyhow::Error>) {
    let (mut found, mut errors) = (Vec::new(), Vec::new());
    for place in host.transcript_places(&subject.config.hosts).iter().filter(|place| place.exists())
    {
        match import::transcripts(place) {
            Ok(paths) => found.extend(paths.into_iter().filter_map(|path| {
                let depth = path.strip_prefix(place).ok()?.components().count();
                // A host packs only what is old.
                let is_packed = packed::is_packed(&path);
                let at = written_at(&path)?;
                (depth <= host.transcript_depth && !is_packed).then_some((path, at))
            })),
            Err(error) if written_at(place) > Some(subject.now - DAY * RECENT_DAYS) => {
                errors.push(error);
            }
            Err(_) => {}
        }
    }
    // A database's sessions share its time, and come in the order in which they began.
    found.sort_by_key(|(_, at)| *at);
    found.reverse();
    (found, errors)
}

fn written_at(path: &Path) -> Option<Timestamp> {
    let file = database::holding(path).unwrap_or(path);
    let mut log = file.as_os_str().to_owned();
    log.push("-wal");
    // Reading a database makes an empty log.
    let has_log = Path::new(&log).metadata().is_ok_and(|log| log.len() > 0);
    modified_at(file).max(modified_at(log.as_ref()).filter(|_| has_log))
}

fn recent(
    paths: Vec<(PathBuf, Timestamp)>,
    subject: &Subject,
    store: &Store,
) -> Result<Vec<Recent>> {
    let mut recent = Vec::new();
    for (path, written_at) in paths {
        let identity = match transcript::identify(&path) {
            Ok(Ok(identity)) => Some(identity),
            Ok(Err(NoSession::NoConversation)) => None,
            Ok(Err(_)) | Err(_) => continue,
        };
        if let Some(identity) = &identity
            && import::admit(store, subject.config, &path, identity, None)?.is_none()
        {
            continue;
        }
        recent.push(Recent { path, written_at, identity });
        if recent.len() == MAX_TRANSCRIPTS {
            break;
        }
    }
    Ok(recent)
}

fn new_format(host: &Host, recent: &[Recent], now: Timestamp) -> Option<Finding> {
    recent.iter().filter(|it| it.written_at > now - DAY * RECENT_DAYS).find_map(|it| {
        let census = Census::of(host, &it.path).ok()?;
        let (host, path) = (host.title, it.path.display());
        let cause = format!("{host}: its format may have changed: in {path}, {census}");
        census.shows_new_format(it.identity.is_some()).then(|| Finding::fail(cause, UPDATE))
    })
}

/// The sessions that began after both the install and the last hook, although hooks should run there.
fn silence(
    host: &Host,
    sites: &[Site],
    recent: &[Recent],
    subject: &Subject,
    store: &Store,
    ours: &Program,
) -> Result<Option<Finding>> {
    let config = subject.config;
    let mut last_hook = Stamp::Hook.time(config, host.name);
    let mut unheard = Vec::new();
    for Recent { path, written_at, identity } in recent {
        let Some(identity) = identity else { continue };
        let created_at = path.metadata().and_then(|file| file.created()).ok().map(Timestamp::from);
        let began = identity.started_at.or(created_at).unwrap_or(*written_at).min(*written_at);
        if was_heard(identity, subject, store)? {
            last_hook = last_hook.max(Some(began));
        } else if let Some(site) = sites.iter().find(|site| covers(site, identity, subject, ours)) {
            unheard.push((began, installed_at(site, subject), path, identity));
        }
    }
    unheard.retain(|&(began, installed, ..)| began >= installed && Some(began) > last_hook);
    let Some(&(_, installed, path, _)) = unheard.first() else { return Ok(None) };
    let cause = format!(
        "{}: no hook has run in its last {}, such as {}",
        host.title,
        count(unheard.len(), "session"),
        path.display()
    );
    let fix = format!(
        "run `orion-hook install --host {}`, restart the host and try a new session. \
         If this comes back, {UPDATE}. `orion-hook import` reads what was missed",
        host.name
    );
    // A program that drives a host may well leave its settings out.
    let only_scripts_lack_hooks =
        last_hook > Some(installed) && unheard.iter().all(|(.., identity)| identity.is_scripted);
    Ok(Some(if only_scripts_lack_hooks {
        Finding::warn(cause, fix)
    } else {
        Finding::fail(cause, fix)
    }))
}

/// Hooks leave no stamp while they are disabled, and those of earlier releases left none. `import`
/// stores a session too, but makes no update.
fn was_heard(identity: &Identity, subject: &Subject, store: &Store) -> Result<bool> {
    let id = &identity.session;
    Ok(Withheld::of(&subject.config.home, id).has_notes()
        || store.is_forgotten(Item::Session, id.as_str())?
        || store.session(id)?.is_some_and(|it| it.local.updated_at > Timestamp::default()))
}

/// Whether a site's hooks should have run in a session.
fn covers(site: &Site, identity: &Identity, subject: &Subject, ours: &Program) -> bool {
    let Some(cwd) = &identity.cwd else {
        return site.project.is_none() && subject.config.exclude.is_empty();
    };
    let there = git::project_at(subject.config, cwd);
    site.project.as_ref().is_none_or(|project| project == Path::new(&there.dir))
        && runs_hooks(site, &there.root, subject, ours) == Some(true)
}

fn installed_at(site: &Site, subject: &Subject) -> Timestamp {
    let linked_at = site.hooks_file.symlink_metadata().and_then(|link| link.modified());
    let times = [
        modified_at(&site.hooks_file),
        linked_at.ok().map(Timestamp::from),
        Stamp::Reinstall.time(subject.config, site.host.name),
    ];
    times.into_iter().flatten().max().unwrap_or_default()
}
