//! Every setting, resolved once at the edge so that nothing deeper reads the environment.

mod address;
pub mod conninfo;
mod database;
mod encryption;
mod hosts;
mod person;
mod privacy;
mod shared_projects;
mod source;
mod workers;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};
use tracing_subscriber::filter::Targets;

use crate::named::named;
use crate::platform::paths;
use crate::platform::system::host_name;
use crate::text;
use crate::text::redact::{MASK, Redacted};
pub use address::{Address, Server, ServerRole};
pub use database::{Database, DatabaseKind};
pub use encryption::SslMode;
pub use hosts::HostFolders;
pub use person::Names;
pub use person::global_git_files;
pub use shared_projects::SharedProject;
use source::Source;
pub use source::{
    expand_home, is_disabled_by_variable, setting_variables, store_secret, store_settings, variable,
};
use workers::{RelaySettings, WorkerSettings};
pub use workers::{WORKER_VARIABLE, inherited_environment};

pub const DEFAULT_DAILY_CALLS: u32 = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(strum::Display, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ExtractorKind {
    Rules,
    #[strum(serialize = "claude")]
    Host,
    Command,
}

named!(ExtractorKind, "extractor");

/// The model that reads new turns for lessons, beside the rules.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelExtractor {
    pub program: ModelProgram,
    pub daily_calls: u32,
    pub timeout: Duration,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ModelProgram {
    /// A host's own program, asked one question.
    #[serde(rename = "Claude")]
    Host {
        model: String,
    },
    Command(String),
    /// A command that holds a secret, as the store keeps it: by its hash.
    Withheld {
        fingerprint: String,
    },
}

impl ModelExtractor {
    /// The form in which it may be stored.
    pub fn concealed(&self) -> Self {
        match &self.program {
            ModelProgram::Command(line) if Redacted::new(line).contains(MASK) => Self {
                program: ModelProgram::Withheld { fingerprint: text::fingerprint(line) },
                ..self.clone()
            },
            _ => self.clone(),
        }
    }

    /// The form in which it can run; none if it needs a secret that this process was not given.
    pub fn revealed(&self, config: &Config) -> Option<Self> {
        let ModelProgram::Withheld { fingerprint } = &self.program else {
            return Some(self.clone());
        };
        let line = config.extractor_command.clone()?;
        if text::fingerprint(&line) != *fingerprint {
            return None;
        }
        Some(Self { program: ModelProgram::Command(line), ..self.clone() })
    }
}

#[derive(Clone, Debug)]
pub struct Config {
    /// The folder of the store, the log and the locks.
    pub home: PathBuf,
    pub file: PathBuf,
    pub user_home: Option<PathBuf>,
    pub hosts: HostFolders,
    /// The SQLite file of a host's own application, if it is not in its usual place.
    pub app_db: Option<PathBuf>,
    pub computer: String,
    /// Whose sessions these are, across computers.
    pub person: String,
    pub names: Names,
    pub database: Option<Database>,
    /// Why there is no `database` although one was named. It is among `problems` too.
    pub database_problem: Option<String>,
    /// Which projects go to `database_url`. None if it is not set, which differs from an empty list.
    pub share_projects: Option<Vec<SharedProject>>,
    /// Unfinished sessions' briefs are sent to the database too.
    pub share_briefs: bool,
    /// Personal learnings are sent to `database_url` too, for this person's other computers.
    pub share_personal: bool,
    /// A folder that this person's computers share.
    pub sync_folder: Option<PathBuf>,
    /// The MCP memory tools can read other projects too.
    pub mcp_all_projects: bool,
    /// An interactive session's agent is asked to word the rules that the person states.
    pub ask_agent: bool,
    /// Commands, paths and error lines are stored.
    pub tool_evidence: bool,
    pub extractor: Option<ModelExtractor>,
    /// For a command that asks before it spends: the extractor, or else the host's program.
    pub model: ModelExtractor,
    /// The shell command for the `command` extractor, whether or not that is chosen.
    pub extractor_command: Option<String>,
    pub deadline: Option<Duration>,
    pub log: Option<Targets>,
    pub disabled: bool,
    pub exclude: Vec<PathBuf>,
    pub workers: WorkerSettings,
    pub relay: RelaySettings,
    /// Settings that were ignored, each with its cause and fix.
    pub problems: Vec<String>,
}

impl Config {
    /// Fails rather than go on without a privacy setting.
    pub fn load() -> Result<Self> {
        let platform = etcetera::base_strategy::choose_native_strategy().ok();
        let user_home = platform.as_ref().map(|platform| platform.home_dir().to_owned());
        let chosen_data_dir = variable("XDG_DATA_HOME").map(PathBuf::from);
        let data_dir = chosen_data_dir.or(platform.as_ref().map(BaseStrategy::data_dir));
        let config_dir = variable("XDG_CONFIG_HOME")
            .map(PathBuf::from)
            .or(platform.as_ref().map(|platform| platform.config_dir()));
        let file = own_folder(config_dir.as_deref())?.join("config.toml");
        let mut source = Source::open(&file, user_home.as_deref())?;
        let extractor_command = source.text("extractor_command");
        let host_model = host_model(&mut source);
        let extractor = model_extractor(&mut source, extractor_command.clone(), &host_model);
        let database = Database::configured(&mut source, user_home.as_deref());
        let computer = source.text("computer").unwrap_or_else(host_name);
        let (person, default) = match source.text("person") {
            Some(name) => (name.trim().to_owned(), None),
            None => match person::git_email(user_home.as_deref()) {
                Some(email) => (email, Some(person::login_at(&computer))),
                None => (person::login_at(&computer), None),
            },
        };
        let home = home_folder()?;
        Ok(Self {
            names: Names::load(&home, &person, default),
            home,
            hosts: HostFolders::load(user_home.as_deref(), data_dir.as_deref()),
            app_db: source.path("app_db"),
            computer,
            person,

            database_problem: database
                .as_ref()
                .err()
                .map(|error| source.note(format!("{error:#}"))),
            database: database.unwrap_or_default(),
            share_projects: source.shared_projects(),
            share_briefs: source.flag("share_briefs"),
            share_personal: source.flag("share_personal"),
            sync_folder: source.absolute_path("sync_folder"),
            mcp_all_projects: source.flag("mcp_all_projects"),
            ask_agent: source.switch("ask_agent").unwrap_or(true),
            tool_evidence: source.switch("tool_evidence").unwrap_or(true),
            model: extractor.clone().unwrap_or(host_model),
            extractor,
            extractor_command,
            deadline: source
                .parsed("deadline_ms")
                .map(|millis: u32| Duration::from_millis(millis.into())),
            log: source.parsed("log"),
            disabled: source.flag("disable"),
            workers: WorkerSettings::read(&mut source),
            relay: RelaySettings::read(&mut source),
            exclude: source.exclude_patterns(),
            problems: source.into_problems()?,
            file,
            user_home,
        })
    }

    /// The name, unless it is this person's. A row that names nobody is no colleague's.
    pub fn colleague<'a>(&self, person: &'a Option<String>) -> Option<&'a str> {
        person.as_deref().filter(|name| !self.names.has(name))
    }

    pub fn store_file(&self) -> PathBuf {
        self.home.join("store.db")
    }

    pub fn log_file(&self) -> PathBuf {
        self.home.join("orion-hook.log")
    }
}

/// [`Config::home`], which is known even if the settings cannot be read.
pub fn home_folder() -> Result<PathBuf> {
    let platform = etcetera::base_strategy::choose_native_strategy().ok();
    let chosen = variable("XDG_DATA_HOME").map(PathBuf::from);
    own_folder(chosen.or(platform.as_ref().map(paths::local_data_dir)).as_deref())
}

/// `ORION_HOME` if it is set, else our folder in one of the system's.
fn own_folder(base: Option<&Path>) -> Result<PathBuf> {
    if let Some(home) = variable("ORION_HOME") {
        return Ok(std::path::absolute(home)?);
    }
    Ok(base.context("no home folder was found; set ORION_HOME")?.join("orion-hook"))
}

fn host_model(source: &mut Source) -> ModelExtractor {
    let model = source.text("extractor_model").unwrap_or_else(|| "haiku".into());
    let daily_calls = source.parsed("extractor_daily_calls").unwrap_or(DEFAULT_DAILY_CALLS);
    let timeout = Duration::from_millis(
        source.parsed::<u32>("extractor_timeout_ms").unwrap_or(60_000).into(),
    );
    ModelExtractor { program: ModelProgram::Host { model }, daily_calls, timeout }
}

fn model_extractor(
    source: &mut Source,
    command: Option<String>,
    host_model: &ModelExtractor,
) -> Option<ModelExtractor> {
    let program = match (source.parsed("extractor")?, command) {
        (ExtractorKind::Rules, _) => return None,
        (ExtractorKind::Host, _) => host_model.program.clone(),
        (ExtractorKind::Command, Some(command)) => ModelProgram::Command(command),
        (ExtractorKind::Command, None) => {
            return source.reject("extractor", "`command` needs extractor_command");
        }
    };
    Some(ModelExtractor { program, ..*host_model })
}
