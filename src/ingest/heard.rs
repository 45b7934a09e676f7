//! When each host last ran a hook, so that `doctor` can tell that one has stopped doing so.
//!
//! Each time is that of an empty file, which outlasts the store and needs no lock.

use std::path::PathBuf;
use std::time::SystemTime;

use crate::config::Config;
use crate::ingest::import::modified_at;
use crate::model::session::HostName;
use crate::platform::files;
use crate::time::Timestamp;

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Stamp {
    Hook,
    /// `install` found nothing to change, so the settings do not show when it ran.
    Reinstall,
}

impl Stamp {
    /// Does its best: other checks tell of a folder that cannot be written.
    pub fn set(self, config: &Config, host: HostName) {
        let file = files::open_private(&self.file(config, host));
        let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
    }

    pub fn time(self, config: &Config, host: HostName) -> Option<Timestamp> {
        modified_at(&self.file(config, host))
    }

    fn file(self, config: &Config, host: HostName) -> PathBuf {
        config.home.join(format!("last-{self}-{host}"))
    }
}
