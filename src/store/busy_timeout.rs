//! How long a statement waits for another process's lock. SQLite's own handler sleeps for up to
//! 100 ms at a time, and so misses the short gaps between an import's transactions.

use std::cell::Cell;
use std::time::{Duration, Instant};

use rusqlite::Connection;

const SHORTEST_PAUSE: Duration = Duration::from_micros(200);
const LONGEST_PAUSE: Duration = Duration::from_millis(2);

// SQLite's handler can be given no state of its own. A thread uses one store at a time.
thread_local! {
    static TIMEOUT: Cell<Duration> = const { Cell::new(Duration::ZERO) };
    static WAITING_SINCE: Cell<Instant> = Cell::new(Instant::now());
}

pub fn install(conn: &mut Connection, timeout: Duration) -> rusqlite::Result<()> {
    set(timeout);
    conn.busy_handler(Some(try_again))
}

pub fn set(timeout: Duration) {
    TIMEOUT.set(timeout);
}

fn try_again(earlier_tries: i32) -> bool {
    if earlier_tries == 0 {
        WAITING_SINCE.set(Instant::now());
    }
    let waited = WAITING_SINCE.get().elapsed();
    if waited >= TIMEOUT.get() {
        return false;
    }
    std::thread::sleep((waited / 4).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
    true
}
