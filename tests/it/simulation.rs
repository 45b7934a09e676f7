//! Three computers with three clocks go through random edits, forgets, outages and restores.
//!
//! A seed fixes the steps. Background syncs still race with them, and every order must end well.

use crate::support::Home;
use crate::support::backup::Dump;
use crate::support::postgres::Database;
use crate::support::world::{World, seeds};

const STEPS: usize = 40;

struct Server {
    database: Database,
    backup: Option<Dump>,
}

impl Server {
    /// Each event also ends an earlier outage.
    fn disturb(&mut self, world: &mut World) -> String {
        self.database.allow_connections(true);
        let event = match (world.random.u8(..10), &self.backup) {
            (0..3, Some(backup)) => {
                self.database.restore(backup);
                "restore"
            }
            (0..6, _) => {
                self.backup = Some(self.database.dump());
                "dump"
            }
            (6, _) => {
                self.database.empty();
                "empty the database"
            }
            _ => {
                self.database.allow_connections(false);
                "outage"
            }
        };
        event.into()
    }

    fn settle(&self, world: &World) {
        self.database.allow_connections(true);
        for _ in 0..2 {
            for computer in &world.computers {
                computer.ok(&["sync"]);
            }
        }
    }

    fn check(&self, world: &World) {
        let log = world.log.join("\n");
        let shared = |table: &str| {
            let mut ids = self.database.rows(&format!("SELECT id FROM {table}"));
            ids.sort();
            ids
        };
        assert_eq!(shared("archival_memory"), world.kept_learnings(), "{log}");
        assert_eq!(shared("sessions"), world.kept_sessions(), "{log}");
    }
}

#[test]
fn all_end_up_equal_with_no_edit_lost_and_nothing_forgotten_back() {
    for seed in seeds() {
        let mut server = Server { database: Database::new(), backup: None };
        let mut world = World::new(seed, |name| Home::sharing(name, &server.database.url()));
        for step in 0..STEPS {
            world.step(step, |world, _| server.disturb(world));
        }
        server.settle(&world);
        server.check(&world);
        world.check();
    }
}
