//! `install`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::target::{self, Target};
use super::{first_run, link, output, projects};
use crate::config::{self, Config, Database, DatabaseKind, ExtractorKind, SharedProject};
use crate::folder;
use crate::git;
use crate::host;
use crate::host::install::{self, Plan, Program, Site};
use crate::ingest::heard::Stamp;
use crate::ingest::queue;
use crate::memory::Admitted;
use crate::platform::files;
use crate::store::Store;
use crate::sync::{self, choice};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Share through this PostgreSQL database, and set it up [default: as for `migrate`]
    #[arg(long, value_name = "URL")]
    postgres: Option<Option<String>>,
    /// Share every project through it, and not only this one
    #[arg(long, requires = "postgres")]
    all_projects: bool,
    /// Sync your own computers through this folder, which Dropbox, Syncthing, iCloud or a network
    /// drive keeps alike. All projects' conversations will lie there unencrypted
    #[arg(long, value_name = "DIR")]
    sync_folder: Option<PathBuf>,
    /// Who reads turns for lessons: rules, or also a model (claude or command), which spends tokens
    #[arg(long)]
    extractor: Option<ExtractorKind>,
    /// The shell command for `--extractor command`
    #[arg(long, value_name = "COMMAND", requires = "extractor")]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    extractor_command: Option<String>,
    /// Let the host call our read-only MCP tools without asking. They then read the current
    /// project only
    #[arg(long)]
    allow_read_tools: bool,
}

struct SyncFolder {
    path: String,
    /// The names of those that use it already.
    computers: Vec<String>,
}

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let ours = Program::current(&config.hosts)?;
        let mut hosts = install::found_hosts(&config.hosts);
        if hosts.is_empty() {
            hosts.push(host::DEFAULT);
        }
        let sites = self.target.sites(config, &hosts)?;
        let mut plan = Plan::new(&ours, config);
        for site in &sites {
            site.attachment().install(site, &mut plan)?;
            if let Some(approvals) = site.host.settings.tool_approvals
                && (self.allow_read_tools || approvals.are_outdated(site)?)
            {
                approvals.grant(site, &mut plan)?;
            }
        }

        let folder = self.usable_folder(config)?;
        let mut lines = self.set_up_database(config)?;
        if let Some(folder) = folder {
            lines.extend(self.set_up_folder(config, folder)?);
        }
        lines.extend(self.store_own_settings(config)?);
        lines.extend(first_run::keep_copy(&ours, config, self.target.dry_run)?);
        let read_only = plan.take_read_only();
        lines.extend(self.target.save(&plan)?);
        if !self.target.dry_run {
            lines.extend(link::make(&ours, &config.hosts, self.target.project()?.is_some()));
        }
        for site in &sites {
            if !self.target.dry_run && plan.changes().all(|file| file.path != site.hooks_file) {
                Stamp::Reinstall.set(config, site.host.name);
            }
            if read_only.iter().all(|file| !site.has_file(&file.path)) {
                lines.extend(self.describe(site, &plan));
            }
        }
        if self.extractor.is_none() && config.extractor.is_none() {
            lines.push(model_review_hint());
        }
        if !self.target.dry_run {
            lines.push(
                "This takes effect in new sessions. `orion-hook doctor` checks the set-up.".into(),
            );
        }
        lines.iter().try_for_each(output::say)?;
        target::refuse(&read_only, |file| Ok(format!("add this there:\n{}", file.additions()?)))?;
        if self.target.dry_run { Ok(()) } else { first_run::offer_import(config) }
    }

    /// One that is not there yet is made later, but not a path that leads to it: that may be a slip.
    fn usable_folder(&self, config: &Config) -> Result<Option<SyncFolder>> {
        let Some(given) = &self.sync_folder else { return Ok(None) };
        // A shell leaves the `~` in `--sync-folder=~/x` and in quotes.
        let given = config::expand_home(given, config.user_home.as_deref());
        let mut path: PathBuf = std::path::absolute(given)?.components().collect();
        ensure!(
            path.parent().is_none_or(Path::is_dir),
            "the folder that is to hold {} does not exist; check --sync-folder",
            path.display()
        );
        // The setting must outlast the folder in which this was typed.
        if let Some(up) = path.ancestors().find(|part| part.ends_with("..")) {
            path = dunce::canonicalize(up)?.join(path.strip_prefix(up)?).components().collect();
        }
        folder::check_store_is_outside(config, &path)?;
        let mut computers = Vec::new();
        if path.exists() {
            ensure!(path.is_dir(), "{} is not a folder; check --sync-folder", path.display());
            let store = config.store_file().exists().then(|| Store::open(config)).transpose()?;
            let found = folder::survey(config, store.as_ref(), &path)?.computers;
            computers.extend(found.into_iter().map(|computer| computer.name));
        }
        let path = path.to_str().context("--sync-folder is not UTF-8; choose another folder")?;
        Ok(Some(SyncFolder { path: path.to_owned(), computers }))
    }

    fn set_up_folder(&self, config: &Config, folder: SyncFolder) -> Result<Vec<String>> {
        let SyncFolder { path, computers } = folder;
        if !self.target.dry_run {
            files::create_private_dir(path.as_ref())
                .with_context(|| format!("cannot make {path}"))?;
            config::store_settings(&config.file, &[("sync_folder", path.clone())])?;
            queue::wake(config)?;
        }
        let verb = if self.target.dry_run { "Would set" } else { "Set" };
        let mut lines = vec![
            format!("{verb} sync_folder = {path:?} in {}", config.file.display()),
            "  The conversations of all projects that are not excluded will lie there, unencrypted.".into(),
            if computers.is_empty() {
                format!("  Do the same on your other computers, where `person` must be {} too.", config.person)
            } else {
                format!("  It has the work of {} already.", computers.join(", "))
            },
        ];
        if let Some(old) = config.sync_folder.as_ref().filter(|old| **old != *Path::new(&path)) {
            lines.push(format!("  `forget` no longer reaches the files in {}.", old.display()));
        }
        Ok(lines)
    }

    /// Comes first, so that a database that cannot be used leaves everything as it was.
    fn set_up_database(&self, config: &Config) -> Result<Vec<String>> {
        let Some(given) = &self.postgres else { return Ok(Vec::new()) };
        let database = config.database_to_set_up(given.as_deref())?;
        // Saving a project's DATABASE_URL would send other projects there too.
        let url = database.spelling.clone().filter(|_| database.kind == DatabaseKind::Dedicated);
        if self.all_projects {
            ensure!(
                url.is_some(),
                "DATABASE_URL is only for the projects whose hooks run with it; \
                 give --postgres a URL, or leave out --all-projects"
            );
            config.check_share_projects_is_ours()?;
        }
        if !self.target.dry_run {
            sync::migrate(config, &database)?;
            sync::followers::warn(config, &database);
        }
        let verb = if self.target.dry_run { "Would set" } else { "Set" };
        let done = format!("{verb} up PostgreSQL at {}", database.address);
        let Some(url) = url else {
            return Ok(vec![format!(
                "{done} for the projects whose hooks run with this DATABASE_URL"
            )]);
        };
        let list = self.projects_to_share(config, &database)?;
        if !self.target.dry_run {
            // First, so that no hook finds the database without the list.
            if let Some(list) = &list
                && config.check_share_projects_is_ours().is_ok()
            {
                config.store_share_projects(list)?;
            }
            config::store_secret(&config.file, "database_url", url)?;
        }
        Ok(vec![
            format!("{done}, by database_url in {}", config.file.display()),
            projects::describe_shared(list.as_deref()),
        ])
    }

    /// What already goes to the database, and the current project.
    fn projects_to_share(
        &self,
        config: &Config,
        database: &Database,
    ) -> Result<Option<Vec<SharedProject>>> {
        if self.all_projects {
            return Ok(Some(vec![SharedProject::every_project()]));
        }
        if config.check_share_projects_is_ours().is_err() {
            return Ok(config.share_projects.clone());
        }
        let here = git::project_at(config, self.target.project()?.unwrap_or(".".into()));
        let here = Admitted::new(config, here).filter(|project| project.git_dir.is_some());
        // A dry run makes no store.
        if !config.store_file().exists() {
            let mut list = config.share_projects.clone().unwrap_or_default();
            list.extend(here.and_then(|project| SharedProject::of_key(&project.key.0)));
            return Ok(Some(list));
        }
        let store = Store::open(config)?;
        let remote = store.known_remote(&database.address)?;
        let is_in_use = config.uses(&database.address)
            && remote.is_some_and(|remote| remote.synced_at.is_some());
        match (choice::present_list(&store, config, is_in_use.then_some(database))?, here) {
            (Some(list), Some(here)) => {
                choice::with_project(&store, config, list, &here.key).map(Some)
            }
            (list, _) => Ok(list),
        }
    }

    fn store_own_settings(&self, config: &Config) -> Result<Option<String>> {
        let Some(extractor) = self.extractor else { return Ok(None) };
        let mut settings = vec![("extractor", extractor.to_string())];
        if extractor == ExtractorKind::Command {
            let command = self.extractor_command.as_ref().or(config.extractor_command.as_ref());
            let command =
                command.context("`--extractor command` needs --extractor-command COMMAND")?;
            settings.push(("extractor_command", command.clone()));
        }
        if !self.target.dry_run {
            config::store_settings(&config.file, &settings)?;
        }
        let verb = if self.target.dry_run { "Would set" } else { "Set" };
        let cost =
            if extractor == ExtractorKind::Rules { "" } else { "; its model calls spend tokens" };
        Ok(Some(format!("{verb} extractor = \"{extractor}\" in {}{cost}", config.file.display())))
    }

    fn describe(&self, site: &Site, plan: &Plan) -> Vec<String> {
        let host = site.host.title;
        let mut lines = Vec::new();
        if !plan.changes().any(|file| site.has_file(&file.path)) {
            lines.push(format!("{host}: already set up in {}", site.hooks_file.display()));
        } else if self.target.dry_run {
            lines.push(format!("{host}: would register"));
            let program =
                if site.needs_guard() { install::program::NAME } else { plan.ours.path() };
            for event in site.attachment().events() {
                for arguments in event.hooks().map(|timed| site.arguments(timed.hook)) {
                    lines.push(format!("  {:<18} {program} {arguments}", event.name));
                }
            }
            lines.push(format!("  {:<18} {program} mcp", "MCP server"));
        } else {
            lines.push(format!("{host}: registered the hooks and the MCP server"));
        }
        if self.allow_read_tools {
            lines.push(match site.host.settings.tool_approvals {
                Some(_) => "  It calls the read-only tools without asking, for one project.".into(),
                None => "  --allow-read-tools has no setting to write here.".into(),
            });
        }
        if let Some(advice) = site.host.settings.advice {
            lines.push(format!("  {advice}"));
        }
        lines
    }
}

fn model_review_hint() -> String {
    format!(
        "No model is called. One can also review each turn for lessons and open work:\n  \
         orion-hook install --extractor {}\n  \
         That costs one call a turn on your account, of about 2,000 tokens, at most {} a day.",
        ExtractorKind::Host,
        config::DEFAULT_DAILY_CALLS
    )
}
