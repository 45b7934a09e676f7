//! Whether each host will run our hooks here.

use std::path::Path;

use anyhow::Result;

use super::{Finding, Subject};
use crate::git;
use crate::host::install::audit::{Audit, Defect, Registration};
use crate::host::install::{self, CODEX_TRUST_STEP, Program, Site};
use crate::model::session::HostName;
use crate::text::shell_word;

pub fn check(Subject { config, project, .. }: &Subject) -> Result<Vec<Finding>> {
    let (folders, ours) = (&config.hosts, Program::current(&config.hosts)?);
    let mut projects = vec![Path::new(&project.dir), &project.root];
    projects.dedup();
    let found = install::found_hosts(folders);
    let (mut findings, mut unregistered) = (Vec::new(), Vec::new());
    for &host in HostName::ALL {
        let before = findings.len();
        for site in Site::all_over(host, &projects, folders) {
            let audit = Audit {
                ours: &ours,
                folders,
                project: site.project.as_deref().unwrap_or(&project.root),
            };
            match audit.of(&site) {
                Ok(registration) => findings.extend(describe(&site, registration)),
                // Orion's files are Claude Code's, so this was said already.
                Err(_) if host == HostName::Orion => {}
                Err(error) => findings.push(Finding::of_error(&error)),
            }
        }
        if findings.len() == before && found.contains(&host) {
            unregistered.push(host);
        }
    }
    if findings.is_empty() {
        findings.push(Finding::fail(
            "no hooks are registered with any host",
            "run `orion-hook install`",
        ));
    } else {
        findings.extend(unregistered.into_iter().map(|host| {
            let cause = format!("{}: found, but no hooks are registered", install::title(host));
            Finding::warn(cause, format!("run `orion-hook install --host {host}`"))
        }));
    }
    if config.disabled {
        let fix =
            format!("unset ORION_DISABLE, or remove `disable` from {}", config.file.display());
        findings.push(Finding::fail("orion-hook is disabled, so every hook does nothing", fix));
    }
    if git::is_excluded(config, project) {
        let fix =
            format!("to record it, change ORION_EXCLUDE or `exclude` in {}", config.file.display());
        findings.push(Finding::warn(format!("{} is excluded", project.dir), fix));
    }
    Ok(findings)
}

fn describe(site: &Site, registration: Registration) -> Vec<Finding> {
    let (means, defects) = match registration {
        Registration::None => return Vec::new(),
        Registration::Plugin(defects) => ("the plugin is enabled", defects),
        Registration::Hooks(defects) => ("hooks are registered", defects),
    };
    if defects.is_empty() {
        return vec![Finding::ok(format!(
            "{}: {means} in {}",
            install::title(site.host),
            site.hooks_file.display()
        ))];
    }
    defects.into_iter().map(|defect| explain(site, defect)).collect()
}

fn explain(site: &Site, defect: Defect) -> Finding {
    let (host, file) = (install::title(site.host), site.hooks_file.display());
    let scope = site
        .project
        .as_ref()
        .map(|dir| format!(" --project {}", shell_word(&dir.to_string_lossy())));
    let run = |verb, host: HostName| {
        format!("run `orion-hook {verb} --host {host}{}`", scope.as_deref().unwrap_or_default())
    };
    let install = run("install", site.host);
    match defect {
        Defect::Missing(hooks) => {
            Finding::fail(format!("{host}: {file} is missing {}", hooks.join(", ")), install)
        }
        Defect::Flat => {
            Finding::fail(format!("{host}: {file} has flat entries, which it never runs"), install)
        }
        Defect::SharedWithOrion => Finding::warn(
            format!("{host}: it warns at start of Orion's flat entries in {file}"),
            format!(
                "{}, and install for Orion in its own project alone",
                run("uninstall", HostName::Orion)
            ),
        ),
        Defect::Disabled { setting, file } => Finding::fail(
            format!("{host}: hooks are disabled by {setting}"),
            format!("remove that from {}", file.display()),
        ),
        Defect::Untrusted(hooks) => Finding::fail(
            format!("{host}: it skips {hooks} of our hooks in {file}, as not trusted"),
            CODEX_TRUST_STEP,
        ),
        Defect::ProgramGone { program, file } => Finding::fail(
            format!(
                "{host}: {} runs {program}, which has moved or is not executable",
                file.display()
            ),
            install,
        ),
        Defect::OtherCopy(path) => Finding::warn(
            format!("{host}: it runs another copy of orion-hook, {}", path.display()),
            format!("to use this one, {install}"),
        ),
        Defect::NoServer => Finding::warn(
            format!("{host}: {} lacks our MCP server", site.mcp_file.display()),
            install,
        ),
        Defect::AlsoPlugin => Finding::warn(
            format!("{host}: each hook runs twice, from {file} and from the plugin"),
            format!("{}, or disable the plugin", run("uninstall", site.host)),
        ),
    }
}
