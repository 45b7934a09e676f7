//! Signals, for a program that holds the terminal.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use rustix::process::{Signal, kill_current_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

/// From now on, a signal that would end the process only leaves its number here.
pub fn catch_endings() -> io::Result<Arc<AtomicUsize>> {
    let caught = Arc::default();
    for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
        signal_hook::flag::register_usize(signal, Arc::clone(&caught), signal as usize)?;
    }
    Ok(caught)
}

/// What Ctrl-Z does in a shell. Returns when the person has continued the job.
pub fn suspend() -> io::Result<()> {
    Ok(kill_current_process_group(Signal::TSTP)?)
}
