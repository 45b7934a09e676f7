//! The threads that use the store, each with a connection of its own. None holds a lock or a
//! transaction between two requests.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, RwLock};
use std::thread::{self, JoinHandle};

use anyhow::Result;

use super::actions::{self, Action, Done};
use super::document::{self, Document, Source};
use super::view::{self, Listing, View};
use crate::cli::listing;
use crate::config::Config;
use crate::continuity::review;
use crate::ingest::catch_up;
use crate::lessons::host_memory;
use crate::model::project::Project;
use crate::store::{self, Scope, Store};
use crate::time::Timestamp;
use crate::{dispatch, log, memory};

/// With two, the search for the newest key need not wait for the one before it.
const SEARCHERS: usize = 2;

/// Where the browser was opened.
pub struct Place {
    pub config: Config,
    pub project: Project,
}

impl Place {
    pub fn scope(&self, store: &Store, all_projects: bool) -> Result<Scope> {
        if all_projects { Ok(Scope::ALL) } else { memory::scope(store, &self.project) }
    }
}

pub enum Reply {
    /// With the number of its request.
    Listed(u64, Result<Listing>),
    Read(Box<Source>, Result<Document>),
    Acted(Result<Done>),
    /// The store's revision, once the live sessions have been read.
    Watched(Result<u64>),
    Reviewed(Result<()>),
    NoStore(anyhow::Error),
}

pub struct Background {
    pub place: Arc<Place>,
    pub replies: Receiver<Reply>,
    pub lists: Desk<(u64, View)>,
    pub previews: Desk<Source>,
    pub watches: Desk<()>,
    /// Takes whether to cover all projects.
    pub reviews: Desk<bool>,
    pub actions: Desk<Action>,
    at_work: Arc<RwLock<()>>,
}

impl Background {
    pub fn start(config: &Config, project: Project) -> Result<Self> {
        let place = Arc::new(Place { config: config.clone(), project });
        let (sender, replies) = mpsc::channel();
        let office = Office { place: place.clone(), replies: sender, at_work: Arc::default() };
        Ok(Self {
            lists: office.desk(SEARCHERS, Duty::Newest, |store, place, (number, view)| {
                Reply::Listed(number, view::list(store, place, view))
            })?,
            previews: office.desk(1, Duty::Newest, |store, place, source| {
                let document = document::read(store, &place.config, &source);
                Reply::Read(Box::new(source), document)
            })?,
            watches: office
                .desk(1, Duty::Newest, |store, place, ()| Reply::Watched(watch(store, place)))?,
            reviews: office.desk(1, Duty::Newest, |store, place, all_projects| {
                Reply::Reviewed(review(store, place, all_projects))
            })?,
            actions: office.desk(1, Duty::All, |store, place, action| {
                Reply::Acted(actions::perform(store, &place.config, action))
            })?,
            place,
            replies,
            at_work: office.at_work,
        })
    }

    /// Does this between requests. A process that is stopped within one would keep hooks waiting.
    pub fn while_idle<T>(&self, step: impl FnOnce() -> T) -> T {
        let _nobody_works = self.at_work.write();
        step()
    }
}

/// What `status` does before it lists. Another writer only puts it off until the next time.
fn watch(store: &Store, Place { config, .. }: &Place) -> Result<u64> {
    let read = store.briefly(|store| {
        dispatch::settle_running(store, config)?;
        catch_up::read_live(store, config, Timestamp::now())
    })?;
    match read {
        Err(error) if !store::is_locked(&error) => Err(error),
        _ => store.revision(),
    }
}

/// What `threads` and `learnings` do before they list. It may run git for seconds.
fn review(store: &Store, place: &Place, all_projects: bool) -> Result<()> {
    let Place { config, project } = place;
    listing::follow_checkouts(store, config, Some(project))?;
    let notes = store.briefly(|store| host_memory::refresh_project(store, config, project))?;
    notes.unwrap_or_else(log::warn);
    review::thoroughly(store, config, &place.scope(store, all_projects)?, project);
    Ok(())
}

/// Which requests must be answered.
#[derive(Clone, Copy, PartialEq)]
enum Duty {
    /// A request makes those before it pointless, and so does leaving.
    Newest,
    All,
}

/// Takes requests of one kind.
pub struct Desk<R> {
    requests: Option<Sender<R>>,
    /// The threads that must finish before the program ends.
    awaited: Vec<JoinHandle<()>>,
}

impl<R> Desk<R> {
    pub fn ask(&self, request: R) {
        // Threads that are gone have said why, with `Reply::NoStore` or a panic.
        let _ = self.requests.as_ref().map(|requests| requests.send(request));
    }
}

impl<R> Drop for Desk<R> {
    fn drop(&mut self) {
        self.requests = None;
        self.awaited.drain(..).for_each(|thread| drop(thread.join()));
    }
}

#[derive(Clone)]
struct Office {
    place: Arc<Place>,
    replies: Sender<Reply>,
    /// Each thread reads it while it answers a request.
    at_work: Arc<RwLock<()>>,
}

type Work<R> = fn(&Store, &Place, R) -> Reply;

impl Office {
    fn desk<R: Send + 'static>(
        &self,
        threads: usize,
        duty: Duty,
        work: Work<R>,
    ) -> Result<Desk<R>> {
        let (requests, queue) = mpsc::channel();
        let queue = Arc::new(Mutex::new(queue));
        let mut desk = Desk { requests: Some(requests), awaited: Vec::new() };
        for _ in 0..threads {
            let (office, queue) = (self.clone(), queue.clone());
            let thread = thread::Builder::new().spawn(move || {
                if let Err(error) = office.serve(&queue, duty, work) {
                    let _ = office.replies.send(Reply::NoStore(error));
                }
            })?;
            desk.awaited.extend((duty == Duty::All).then_some(thread));
        }
        Ok(desk)
    }

    fn serve<R>(&self, queue: &Mutex<Receiver<R>>, duty: Duty, work: Work<R>) -> Result<()> {
        let next = || {
            let queue = queue.lock().ok()?;
            let first = queue.recv().ok()?;
            Some(if duty == Duty::Newest {
                queue.try_iter().last().unwrap_or(first)
            } else {
                first
            })
        };
        // It is opened late, so that the first screen has the processor to itself.
        let Some(first) = next() else { return Ok(()) };
        let store = Store::open(&self.place.config)?;
        for request in std::iter::once(first).chain(std::iter::from_fn(next)) {
            let _at_work = self.at_work.read();
            let _ = self.replies.send(work(&store, &self.place, request));
        }
        Ok(())
    }
}
