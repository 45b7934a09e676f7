//! Three computers with three clocks each have their own copy of a sync folder. The files travel
//! late, in part, twice and as conflict copies, and stores are restored from backups.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::folder::files_with;
use crate::support::transcript::Transcript;
use crate::support::world::{World, seeds};
use crate::support::{Home, files_below};

const STEPS: usize = 40;

/// The program that keeps the copies alike, and what else the shared model does not know of.
#[derive(Default)]
struct Carrier {
    /// The computer that made each store's folder.
    owners: BTreeMap<PathBuf, usize>,
    /// Each computer's long session, with the turns that it has had.
    talks: BTreeMap<usize, (Transcript, Vec<String>)>,
}

fn copy_of(home: &Home) -> PathBuf {
    home.root.join("shared")
}

fn backup_of(home: &Home) -> PathBuf {
    home.root.join("backup")
}

/// By their paths within the folder. The drainer may be replacing them meanwhile.
fn files_of(home: &Home) -> BTreeMap<PathBuf, Vec<u8>> {
    let top = copy_of(home);
    let read = |file: PathBuf| Some((file.strip_prefix(&top).ok()?.into(), fs::read(&file).ok()?));
    let is_draft = |file: &PathBuf| file.extension().is_none();
    files_below(&top).into_iter().filter(|file| !is_draft(file)).filter_map(read).collect()
}

fn closures(home: &Home) -> BTreeMap<String, String> {
    let sessions = home.list(&["sessions"]).into_iter();
    sessions.map(|it| (it["id"].to_string(), it["closed_at"].to_string())).collect()
}

impl Carrier {
    fn owner(&mut self, file: &Path, seen_at: usize) -> usize {
        *self.owners.entry(file.parent().unwrap().to_owned()).or_insert(seen_at)
    }

    fn disturb(&mut self, world: &mut World, computer: usize) -> String {
        let home = &world.computers[computer];
        match world.random.u8(..10) {
            0..5 => self.talk(world, computer),
            5..8 if backup_of(home).exists() => {
                // What never left the store is lost with it, so it leaves first.
                home.ok(&["sync"]);
                home.restore(&backup_of(home));
                home.ok(&["sync"]);
                "restore".into()
            }
            _ => {
                home.ok(&["sync"]);
                home.back_up(&backup_of(home));
                "back up".into()
            }
        }
    }

    fn talk(&mut self, world: &mut World, computer: usize) -> String {
        let (home, id) = (&world.computers[computer], format!("talk-{computer}"));
        let (transcript, turns) =
            self.talks.entry(computer).or_insert_with(|| (home.transcript_named(&id), Vec::new()));
        let [prompt, answer] =
            ["Explain", "Explained"].map(|verb| format!("{verb} part{} of {id}", turns.len()));
        transcript.user(&prompt).says(&answer);
        turns.extend([prompt, answer]);
        home.ok(&["import", transcript.path.to_str().unwrap()]);
        world.sessions.insert(id.clone(), false);
        format!("go on with {id}")
    }

    /// Some of one copy's files reach another in some form, and some of its deletions do.
    fn carry_badly(&mut self, world: &mut World) {
        let from = world.random.usize(..3);
        let to = (from + world.random.usize(1..3)) % 3;
        let (files, target) = (files_of(&world.computers[from]), &world.computers[to]);
        for (name, content) in &files {
            let (path, is_own) = (copy_of(target).join(name), self.owner(name, from) == to);
            let conflict = path.with_extension("sync-conflict-20260102-ABC.jsonl");
            let part = &content[..world.random.usize(..=content.len())];
            // Now and then a file also goes back to the computer that wrote it.
            let copies = match world.random.u8(..if is_own { 100 } else { 12 }) {
                0..5 => vec![(path, &content[..])],
                5 => vec![(path, part)],
                6 => vec![(path, part), (conflict, &content[..])],
                7 => vec![(path, &content[..]), (conflict, &content[..])],
                8 => vec![(conflict, part)],
                _ => Vec::new(),
            };
            for (path, content) in copies {
                target.write(path, content);
            }
        }
        for name in files_of(target).keys() {
            if self.owner(name, to) == from && !files.contains_key(name) && world.random.bool() {
                let _ = fs::remove_file(copy_of(target).join(name));
            }
        }
        world.log.push(format!("carry from {from} to {to}"));
    }

    /// Every copy gets each folder as the computer that made it has it.
    fn carry_all(&mut self, world: &World, from: usize) {
        let mut files = files_of(&world.computers[from]);
        files.retain(|name, _| self.owner(name, from) == from);
        for (to, target) in world.computers.iter().enumerate().filter(|(to, _)| *to != from) {
            for name in files_of(target).keys().filter(|name| self.owner(name, to) == from) {
                fs::remove_file(copy_of(target).join(name)).unwrap();
            }
            for (name, content) in &files {
                target.write(copy_of(target).join(name), content);
            }
        }
    }

    fn settle(&mut self, world: &World) {
        world.computers.iter().for_each(Home::rest);
        for _ in 0..3 {
            for (number, computer) in world.computers.iter().enumerate() {
                computer.ok(&["sync"]);
                self.carry_all(world, number);
            }
        }
    }

    fn check(&self, world: &World) {
        let log = world.log.join("\n");
        let kept = self.talks.values().filter(|(talk, _)| !world.forgotten.contains(&talk.id));
        let turns: Vec<String> = kept.flat_map(|(_, turns)| turns.clone()).collect();
        for home in &world.computers {
            assert_eq!(home.turns(), turns, "{log}");
            assert_eq!(closures(home), closures(&world.computers[0]), "{log}");
            let said = home.ok(&["sync"]);
            assert!(said.ends_with("0 written, 0 read.\n"), "{said}\n{log}");
            for id in &world.forgotten {
                for kind in ["session", "lines", "learning"] {
                    let files = files_with(
                        &copy_of(home),
                        &format!(r#""type":"{kind}","id":"{id}","batch":"#),
                    );
                    assert!(files.is_empty(), "{id} is still in {files:?}\n{log}");
                }
            }
        }
    }
}

#[test]
fn all_end_up_equal_with_no_edit_lost_and_nothing_forgotten_back() {
    for seed in seeds() {
        let mut world = World::new(seed, |name| Home::syncing(name, "shared"));
        let mut carrier = Carrier::default();
        for step in 0..STEPS {
            world.step(step, |world, computer| carrier.disturb(world, computer));
            carrier.carry_badly(&mut world);
        }
        carrier.settle(&world);
        world.check();
        carrier.check(&world);
    }
}
