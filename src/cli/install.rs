//! `install`.

use anyhow::{Context, Result};

use super::output;
use super::target::{self, Target};
use crate::config::{self, Config, DatabaseKind, ExtractorKind};
use crate::host;
use crate::host::install::{self, EventCommand, Plan, Program, Site};
use crate::sync;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Share through this PostgreSQL database, and set it up [default: as for `migrate`]
    #[arg(long, value_name = "URL")]
    postgres: Option<Option<String>>,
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

impl Args {
    pub fn run(self, config: &Config) -> Result<()> {
        let ours = Program::current(&config.hosts)?;
        let mut hosts = install::found_hosts(&config.hosts);
        if hosts.is_empty() {
            hosts.push(host::DEFAULT);
        }
        let sites = self.target.sites(config, &hosts)?;
        let mut plan = Plan::new(&ours);
        for site in &sites {
            site.attachment().install(site, &mut plan)?;
            if let Some(approvals) = site.host.installer().tool_approvals()
                && self.allow_read_tools
            {
                approvals.grant(site, &mut plan)?;
            }
        }

        let mut lines = Vec::from_iter(self.set_up_database(config)?);
        lines.extend(self.store_own_settings(config)?);
        let read_only = plan.take_read_only();
        lines.extend(self.target.save(&plan)?);
        for site in &sites {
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
        target::refuse(&read_only, |file| Ok(format!("add this there:\n{}", file.additions()?)))
    }

    /// Comes first, so that a database that cannot be used leaves everything as it was.
    fn set_up_database(&self, config: &Config) -> Result<Option<String>> {
        let Some(given) = &self.postgres else { return Ok(None) };
        let database = config.database_to_set_up(given.as_deref())?;
        // Saving a project's DATABASE_URL would send every other project there too.
        let url = database.spelling.clone().filter(|_| database.kind == DatabaseKind::Dedicated);
        let users = match url {
            Some(_) => format!("every project, by database_url in {}", config.file.display()),
            None => "the projects whose hooks run with this DATABASE_URL".into(),
        };
        if !self.target.dry_run {
            sync::migrate(config, &database)?;
            if let Some(url) = url {
                config::store_secret(&config.file, "database_url", url)?;
            }
        }
        let verb = if self.target.dry_run { "Would set" } else { "Set" };
        Ok(Some(format!("{verb} up PostgreSQL at {} for {users}", database.address)))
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
        let host = site.host.title();
        let mut lines = Vec::new();
        if !plan.changes().any(|file| site.has_file(&file.path)) {
            lines.push(format!("{host}: already set up in {}", site.hooks_file.display()));
        } else if self.target.dry_run {
            lines.push(format!("{host}: would register"));
            let mut commands = site.attachment().commands(site, plan.ours);
            commands.push(EventCommand {
                event: "MCP server",
                command: format!("{} mcp", plan.ours.path()),
            });
            for EventCommand { event, command } in commands {
                lines.push(format!("  {event:<18} {command}"));
            }
        } else {
            lines.push(format!("{host}: registered the hooks and the MCP server"));
        }
        if self.allow_read_tools {
            lines.push(match site.host.installer().tool_approvals() {
                Some(_) => "  It calls the read-only tools without asking, for one project.".into(),
                None => "  --allow-read-tools has no setting to write here.".into(),
            });
        }
        if let Some(advice) = site.host.installer().advice() {
            lines.push(format!("  {advice}"));
        }
        lines
    }
}

fn model_review_hint() -> String {
    format!(
        "No tokens are spent. A model can also review each turn for lessons and open work:\n  \
         orion-hook install --extractor {}\n  \
         That costs one call a turn on your account, of about 2,000 tokens, at most {} a day.",
        ExtractorKind::Host,
        config::DEFAULT_DAILY_CALLS
    )
}
