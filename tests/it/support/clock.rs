//! A computer whose clock is wrong, by way of libfaketime.

use std::process::Command;

use super::cluster::installed;
use super::{Home, Run};

impl Home {
    /// `offset` is such as `+2h` or `-1d`.
    pub fn with_clock(self, offset: &str) -> Self {
        let mut probe = Command::new(installed("faketime", "faketime", Vec::new));
        let library = Run::of(probe.args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]), "").ok();
        self.with("LD_PRELOAD", library.stdout.trim())
            .with("FAKETIME", offset)
            .with("FAKETIME_DONT_FAKE_MONOTONIC", "1")
    }
}
