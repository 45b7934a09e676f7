//! Hands the other stores' entries to the merge.

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

use super::files::{self, Listing};
use super::format::{Batch, BatchName, Entry, ForgottenData, Header, Kind, LinesData, SessionData};
use super::patience::{Patience, in_steps};
use super::state::{Peer, State};
use crate::config::Config;
use crate::memory::apply::{Buried, Merge, Merged, Source};
use crate::memory::record::{EvidenceRecord, LearningRecord, TurnRecord};
use crate::memory::{Admitted, rivals};
use crate::model::learning::LearningId;
use crate::model::project::ProjectKey;
use crate::model::version::Revision;
use crate::store::{self, Item, Store};

#[derive(Default)]
pub struct News {
    /// How many items they changed.
    pub items: usize,
    /// Some batch was read.
    pub is_any: bool,
    /// Some batch is left for a process with more time.
    pub is_unfinished: bool,
    /// Why a file was passed over. One such must not hold up all the others.
    pub unreadable: Option<anyhow::Error>,
}

/// Reads the newest batches first, since time may run out.
pub fn news(
    store: &Store,
    config: &Config,
    state: &State,
    listing: &Listing,
    patience: Patience,
) -> Result<News> {
    let mut news = News::default();
    for (writer, shelf) in listing.iter().filter(|(writer, _)| **writer != state.writer) {
        let mut peer = state.peers.get(writer).cloned();
        for (name, copies) in shelf.batches.iter().rev() {
            if peer.as_ref().is_some_and(|peer| !peer.is_news(config, name)) {
                continue;
            }
            let file = (name.clone(), copies.clone());
            let Some(read) = patience.wait_for(move || files::read(&file.0, &file.1)) else {
                return Ok(News { is_unfinished: true, ..news });
            };
            let read = read.map_err(|error| news.unreadable = Some(error)).ok().flatten();
            let Some(batch) = read.filter(|batch| batch.header.writer == *writer) else {
                continue;
            };
            news.is_any = true;
            let mut known = note(store, name, &batch.header, |_| ())?;
            if !known.is_refused(config) {
                let is_from_here = state.is_former_self(&known.header);
                let mut reader = Reader { store, config, is_from_here, found: Found::default() };
                if !reader.batch(&batch, &known.header.place, patience)? {
                    return Ok(News { is_unfinished: true, ..news });
                }
                news.items += reader.found.changed;
                known = note(store, name, &batch.header, |peer| {
                    peer.read.insert(name.clone());
                })?;
            }
            peer = Some(known);
        }
    }
    Ok(news)
}

fn note(
    store: &Store,
    name: &BatchName,
    header: &Header,
    change: impl FnOnce(&mut Peer),
) -> Result<Peer> {
    State::change(store, |state| {
        let new = Peer { header: header.clone(), newest: 0, read: Default::default() };
        let peer = state.peers.entry(header.writer.clone()).or_insert(new);
        if name.number >= peer.newest {
            // A computer that was renamed still owes what it did.
            for places in state.awaited.values_mut() {
                if peer.header.place != header.place && places.remove(&peer.header.place) {
                    places.insert(header.place.clone());
                }
            }
            (peer.header, peer.newest) = (header.clone(), name.number);
        }
        change(peer);
        Ok(peer.clone())
    })
}

struct Reader<'a> {
    store: &'a Store,
    config: &'a Config,
    /// The batch is this store's own, from before a restore or a repair.
    is_from_here: bool,
    found: Found,
}

#[derive(Default)]
struct Found {
    changed: usize,
    /// They meet their rivals last, when the store has heard which of those were replaced.
    contenders: Vec<LearningId>,
    forgotten: Vec<String>,
    has_excluded: bool,
}

impl Reader<'_> {
    /// False if time ran out. `place` is where its writer is now.
    fn batch(&mut self, batch: &Batch, place: &str, patience: Patience) -> Result<bool> {
        let (store, config) = (self.store, self.config);
        // One that a store wrote under another name, it writes again under its present one.
        if !config.names.has(&batch.header.person) {
            return Ok(true);
        }
        let is_whole =
            in_steps(store, &batch.entries, patience, |entry| match self.entry(entry) {
                Err(error) if !store::is_failing(&error) && !store::is_locked(&error) => {
                    tracing::warn!("passed over {} in the sync folder: {error:#}", entry.id);
                    Ok(())
                }
                result => result,
            })?;
        let Found { contenders, forgotten, has_excluded, .. } = &self.found;
        contenders.iter().try_for_each(|id| rivals::meet(store, id))?;
        if !forgotten.is_empty() {
            store.save_tombstones()?;
        }
        State::change(store, |state| {
            for id in forgotten {
                if let Some(places) = state.awaited.get_mut(id) {
                    places.remove(place);
                }
            }
            state.awaited.retain(|_, places| !places.is_empty());
            if *has_excluded {
                state.excluded.extend(config.exclude.iter().cloned());
            }
            // Its files may hold what has been forgotten since.
            if self.is_from_here { store.owe_folder_scrub() } else { Ok(()) }
        })?;
        Ok(is_whole)
    }

    fn merge(&self, revision: Revision) -> Merge<'_> {
        Merge { store: self.store, config: self.config, source: Source::Folder(revision) }
    }

    fn entry(&mut self, entry: &Entry) -> Result<()> {
        let scrubs = self.store.folder_scrubs()?;
        let is_changed = match entry.kind {
            Kind::Session => self.session(data(entry)?)?,
            Kind::Lines => self.lines(entry).map(|()| false)?,
            Kind::Learning => self.learning(data(entry)?)?,
            Kind::ForgottenLearning | Kind::ForgottenSession => self.tombstone(data(entry)?)?,
            Kind::Unknown => false,
        };
        self.found.changed += usize::from(is_changed);
        // Our own files may hold the text that this entry has masked or taken back. And nobody
        // mends the files of a former id, so ours take over what those hold.
        if let Some(kind) = entry.kind.text_of()
            && (self.is_from_here || self.store.folder_scrubs()? != scrubs)
        {
            self.store.owe_folder_whole(kind, &entry.id)?;
        }
        Ok(())
    }

    fn takes(&mut self, person: &Option<String>, dir: &str, key: &ProjectKey) -> bool {
        let is_excluded = Admitted::of_row(self.config, dir, key).is_none();
        self.found.has_excluded |= is_excluded;
        !is_excluded && self.config.colleague(person).is_none()
    }

    fn session(&mut self, SessionData { revision, mut record }: SessionData) -> Result<bool> {
        record.remote = false;
        let (mut session, brief) = record.open(self.config)?;
        if !self.takes(&session.person, &session.project, &session.project_key) {
            return Ok(false);
        }
        let (id, ours) = (session.id.clone(), self.store.session(&session.id)?);
        // Two computers may have one name.
        session.remote |= !self.is_from_here && ours.as_ref().is_none_or(|ours| ours.remote);
        if session.remote {
            session.local.transcript = None;
        }
        let merged = self.merge(revision).session(session, brief)?;
        if merged.is_some() && ours.is_none() {
            self.store.note_restored(&id)?;
        }
        Ok(merged.is_some_and(|merged| merged.is_changed))
    }

    fn lines(&mut self, entry: &Entry) -> Result<()> {
        let (id, cut) = (entry.id.parse()?, entry.cut.context("its lines have no cut")?);
        // Most of the cost is in redacting, so a piece that a compaction repeats is not parsed.
        if self.store.session_version(&id)?.cuts.add(cut).is_none() {
            return Ok(());
        }
        let LinesData { turns, evidence } = data(entry)?;
        let turns = turns.into_iter().map(TurnRecord::open).collect();
        let evidence = evidence.into_iter().map(EvidenceRecord::open).collect();
        self.merge(Revision::default()).piece(&id, cut, turns, evidence)
    }

    fn learning(&mut self, record: LearningRecord) -> Result<bool> {
        let (mut learning, stamps) = record.open(self.config)?;
        if !self.takes(&learning.person, &learning.project, &learning.project_key) {
            return Ok(false);
        }
        // So it goes to no database of this computer's that its own computer did not send it to.
        learning.remote |= !self.is_from_here;
        let merged = self.merge(Revision::default()).learning(learning, stamps)?;
        let Merged { is_changed, contender, .. } = merged.unwrap_or_default();
        self.found.contenders.extend(contender);
        Ok(is_changed)
    }

    fn tombstone(&mut self, ForgottenData { tombstone, seen }: ForgottenData) -> Result<bool> {
        if self.config.colleague(&tombstone.person).is_some() {
            return Ok(false);
        }
        let id = tombstone.id.clone();
        let known = |(part, stamp): (String, _)| Some((part.parse().ok()?, stamp));
        let seen = seen.into_iter().filter_map(known).collect();
        let buried = match tombstone.kind {
            Item::Session => self.merge(Revision::default()).tombstone(tombstone)?,
            Item::Learning => {
                self.merge(Revision::default()).forgotten_learning(tombstone, seen)?
            }
        };
        self.found.forgotten.push(id);
        Ok(buried == Buried::Erased)
    }
}

fn data<T: DeserializeOwned>(entry: &Entry) -> Result<T> {
    Ok(serde_json::from_str(entry.data.get())?)
}
