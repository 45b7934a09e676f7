//! Windows has no signal that ends a process and leaves its console open, and no job control.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

pub fn catch_endings() -> io::Result<Arc<AtomicUsize>> {
    Ok(Arc::default())
}

pub fn suspend() -> io::Result<()> {
    Ok(())
}
