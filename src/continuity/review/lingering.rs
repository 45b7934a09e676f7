//! Which threads' files have changes that nobody has committed. The answer is kept until a file or
//! git's index changes, so that most starts need not run git.

use std::time::Instant;

use anyhow::Result;

use super::watch::{self, Change};
use super::work::{Work, WorkReader};
use crate::config::Config;
use crate::model::project::Project;
use crate::model::session::Session;
use crate::store::{Review, Store};
use crate::time::Timestamp;

pub fn with_uncommitted_files(
    store: &Store,
    config: &Config,
    project: &Project,
    threads: Vec<Session>,
    deadline: Instant,
) -> Result<Vec<Session>> {
    let Some(git_dir) = project.git_dir.as_ref().filter(|_| !threads.is_empty()) else {
        return Ok(Vec::new());
    };
    // It is kept as a review of its own, whose tips are the answers.
    let name = format!("uncommitted in {}", git_dir.display());
    let answer = |thread: &Session, is_uncommitted: bool| {
        format!("{} {} {is_uncommitted}", thread.id, thread.last_heartbeat.0)
    };
    let kept = store.review(&name)?.filter(|kept| {
        threads
            .iter()
            .all(|thread| [true, false].iter().any(|is| kept.tips.contains(&answer(thread, *is))))
            && matches!(watch::change(&kept.watched), Change::None)
    });
    let tips = match kept {
        Some(kept) => kept.tips,
        None => {
            let mut reader = WorkReader::new(store, config, project, None);
            let works: Vec<Work> =
                threads.iter().map(|thread| reader.read(thread.clone())).collect::<Result<_>>()?;
            let works = Vec::from_iter(&works);
            let mut watched = watch::begin(&works);
            let files = watch::uncommitted(&works, deadline)?;
            watch::mark_uncommitted(&mut watched, |file| files.contains(file));
            let tips = works
                .iter()
                .map(|work| answer(&work.thread, !work.files.is_disjoint(&files)))
                .collect();
            let review = Review { tips, watched, unfinished_in: None };
            store.unless_busy(|store| {
                store.save_review(&name, &project.key, Timestamp::default(), &review)
            })?;
            review.tips
        }
    };
    Ok(threads.into_iter().filter(|thread| tips.contains(&answer(thread, true))).collect())
}
