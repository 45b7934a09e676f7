//! Whether each host will run our hooks here.

use std::path::Path;

use anyhow::Result;

use super::{Finding, Status, Subject};
use crate::host::install::audit::{Audit, Defect, Registration};
use crate::host::install::{Program, Site};
use crate::host::{self, Host};
use crate::memory::Admitted;
use crate::platform::lasting::Standing;
use crate::text::shell_word;

pub fn check(subject: &Subject) -> Result<Vec<Finding>> {
    let Subject { config, project, .. } = subject;
    let ours = Program::current(&config.hosts)?;
    let mut findings = Vec::new();
    let mut unregistered = Vec::new();
    for &host in host::ALL {
        let of_host = check_host(host, subject, &ours);
        if of_host.is_empty() && host.is_present(&config.hosts) {
            unregistered.push(Finding::warn(
                format!("{}: found, but no hooks are registered", host.title),
                format!("run `orion-hook install --host {}`", host.name),
            ));
        }
        findings.extend(of_host);
    }
    if findings.is_empty() {
        let fix = "run `orion-hook install`";
        findings.push(Finding::fail("no hooks are registered with any host", fix));
    } else {
        findings.extend(unregistered);
    }
    if let Some(copy) = ours.copy.filter(|copy| matches!(copy.standing(), Standing::Outdated)) {
        let cause = format!("{} is older than this program", copy.path.display());
        findings.push(Finding::warn(cause, "run `install` from this one, which replaces it"));
    }
    if config.disabled {
        let fix =
            format!("unset ORION_DISABLE, or remove `disable` from {}", config.file.display());
        findings.push(Finding::fail("orion-hook is disabled, so every hook does nothing", fix));
    }
    if Admitted::new(config, project.clone()).is_none() {
        let fix =
            format!("to record it, change ORION_EXCLUDE or `exclude` in {}", config.file.display());
        findings.push(Finding::warn(format!("{} is excluded", project.dir), fix));
    }
    Ok(findings)
}

/// The user's settings for a host, and the project's.
pub fn sites(host: &'static Host, subject: &Subject) -> Vec<Site> {
    let mut projects = vec![Path::new(&subject.project.dir), &subject.project.root];
    projects.dedup();
    let mut sites = Site::of_user_and_projects(host, &projects, &subject.config.hosts);
    sites.extend(Vec::from_iter(sites.iter().filter_map(Site::local)));
    sites
}

pub fn is_failure(site: &Site, defect: Defect) -> bool {
    explain(site, defect).status == Status::Fail
}

fn check_host(host: &'static Host, subject: &Subject, ours: &Program) -> Vec<Finding> {
    let Subject { config, project, .. } = subject;
    let folders = &config.hosts;
    let mut findings = Vec::new();
    for site in sites(host, subject) {
        let project = site.project.as_deref().unwrap_or(&project.root);
        match site.attachment().audit(&site, &Audit { ours, folders, project }) {
            Ok(registration) => findings.extend(describe(&site, registration)),
            // The files are another host's, so this was said already.
            Err(_) if host.settings.is_guest => {}
            Err(error) => findings.push(Finding::of_error(&error)),
        }
    }
    findings
}

/// The advice to run `install` or `uninstall` for a host, in the site's project if it has one.
fn run(subcommand: &str, host: &'static Host, site: &Site) -> String {
    let mut command = format!("orion-hook {subcommand} --host {}", host.name);
    if let Some(dir) = &site.project {
        command = format!("{command} --project {}", shell_word(&dir.to_string_lossy()));
    }
    format!("run `{command}`")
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
            site.host.title,
            site.hooks_file.display()
        ))];
    }
    defects.into_iter().map(|defect| explain(site, defect)).collect()
}

fn explain(site: &Site, defect: Defect) -> Finding {
    let (host, file) = (site.host.title, site.hooks_file.display());
    let install = run("install", site.host, site);
    match defect {
        Defect::Missing(hooks) => {
            Finding::fail(format!("{host}: {file} is missing {}", hooks.join(", ")), install)
        }
        Defect::Flat => {
            Finding::fail(format!("{host}: {file} has flat entries, which it never runs"), install)
        }
        Defect::Unguarded => Finding::warn(
            format!("{host}: the hooks in {file} fail for anyone who has orion-hook elsewhere"),
            format!("{install} again"),
        ),
        Defect::SharedWith(guest) => {
            let uninstall = run("uninstall", guest, site);
            let guest = guest.title;
            Finding::warn(
                format!("{host}: it warns at start of {guest}'s flat entries in {file}"),
                format!("{uninstall}, and install for {guest} in its own project alone"),
            )
        }
        Defect::Disabled { setting, file } => Finding::fail(
            format!("{host}: hooks are disabled by {setting}"),
            format!("remove that from {}", file.display()),
        ),
        Defect::Untrusted { hooks, fix } => Finding::fail(
            format!("{host}: it skips {hooks} of our hooks in {file}, as not trusted"),
            fix,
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
        Defect::Outdated => Finding::warn(
            format!("{host}: {file} was edited, or is from another release"),
            format!("{install} again"),
        ),
        Defect::NoServer => Finding::warn(
            format!("{host}: {} lacks our MCP server", site.mcp_file.display()),
            install,
        ),
        Defect::AlsoPlugin => Finding::warn(
            format!("{host}: each hook runs twice, from {file} and from the plugin"),
            format!("{}, or disable the plugin", run("uninstall", site.host, site)),
        ),
    }
}
