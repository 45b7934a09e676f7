//! Attaching to a host that runs command lines from the `hooks` object of a settings file.

use anyhow::Result;
use serde_json::Value;

use super::audit::{Audit, Defect, Registration};
use super::events::{EventHooks, TimedHook};
use super::hooks::{self, HookEntry};
use super::program::{NAME, Program};
use super::{Attachment, Plan, Site, guard, mcp, versioned};

/// All in which such hosts differ.
pub struct CommandHooks {
    pub events: &'static [EventHooks],
    /// Whether an event lists groups of handlers, and not the handlers themselves.
    pub grouped: bool,
    /// The JSON that has the host run a command line.
    pub handler: fn(command: String, hook: &TimedHook) -> Value,
    /// The hooks file must state the version of its format.
    pub is_versioned: bool,
    /// Whether a handler with `args` is run without a shell.
    pub takes_args: bool,
    pub local_file: Option<&'static str>,
    /// Whether the content of the hooks file enables our plugin, which brings the same hooks.
    pub enables_plugin: fn(settings: &Value) -> bool,
    /// Follows each edit of the hooks file, whose earlier content it is given.
    pub after_edit: fn(&Site, &mut Plan, &Value) -> Result<()>,
    /// What turns registered hooks off, in the user's and the project's settings.
    pub check_switches: fn(&Site, &Audit, &[HookEntry]) -> Result<Vec<Defect>>,
}

impl Attachment for CommandHooks {
    fn install(&self, site: &Site, plan: &mut Plan) -> Result<()> {
        let ours = plan.ours;
        let file = plan.file(site, &site.hooks_file)?;
        if self.is_versioned {
            versioned::add_version(file)?;
        }
        let before = file.content()?;
        let spelling = spelling_from_home(&before, site, ours);
        let mut wanted = Vec::new();
        for event in self.events {
            wanted.push(hooks::EventItems {
                event: event.name,
                items: self.items(site, event, ours, spelling.as_deref()),
            });
        }
        file.edit_json(|root| hooks::register(root, site.host, &wanted, ours))?;
        (self.after_edit)(site, plan, &before)?;
        mcp::register(site, plan)
    }

    fn uninstall(&self, site: &Site, plan: &mut Plan) -> Result<()> {
        let ours = plan.ours;
        let file = plan.file(site, &site.hooks_file)?;
        let before = file.content()?;
        file.edit_json(|root| hooks::register(root, site.host, &[], ours))?;
        // A host and its guest share one server entry, which goes with the last of them.
        if hooks::entries(&file.content()?["hooks"], ours).is_empty() {
            mcp::remove(site.servers(), plan.file(site, &site.mcp_file)?, ours)?;
        }
        if self.is_versioned {
            versioned::restore_frame(plan.file(site, &site.hooks_file)?)?;
            versioned::restore_frame(plan.file(site, &site.mcp_file)?)?;
        }
        (self.after_edit)(site, plan, &before)
    }

    fn events(&self) -> &'static [EventHooks] {
        self.events
    }

    fn audit(&self, site: &Site, audit: &Audit) -> Result<Registration> {
        let settings = site.content(&site.hooks_file)?;
        let (entries, others): (Vec<_>, Vec<_>) = hooks::entries(&settings["hooks"], audit.ours)
            .into_iter()
            .partition(|entry| entry.serves(site.host));
        let has_plugin = (self.enables_plugin)(&settings);
        if entries.is_empty() && !has_plugin {
            return Ok(Registration::None);
        }
        let mut defects = (self.check_switches)(site, audit, &entries)?;
        if entries.is_empty() {
            defects.extend(audit.check_program(NAME, &site.hooks_file));
            return Ok(Registration::Plugin(defects));
        }
        if self.grouped && entries.iter().any(|entry| entry.position.in_group.is_none()) {
            defects.push(Defect::Flat);
        }
        if site.needs_guard() && entries.iter().any(|entry| !entry.is_guarded) {
            defects.push(Defect::Unguarded);
        }
        defects.extend(self.check_complete(&entries));
        let mut programs = Vec::from_iter(entries.iter().map(|entry| &entry.program));
        programs.dedup();
        defects.extend(audit.check_programs(site, &programs)?);
        if let Some(guest) = others.iter().find_map(|entry| entry.guest) {
            defects.push(Defect::SharedWith(guest));
        }
        if has_plugin {
            defects.push(Defect::AlsoPlugin);
        }
        Ok(Registration::Hooks(defects))
    }

    fn local_file(&self) -> Option<&'static str> {
        self.local_file
    }
}

impl CommandHooks {
    pub const USUAL: Self = Self {
        events: &[],
        grouped: true,
        handler: hooks::handler,
        is_versioned: false,
        takes_args: false,
        local_file: None,
        enables_plugin: |_| false,
        after_edit: |_, _, _| Ok(()),
        check_switches: |_, _, _| Ok(Vec::new()),
    };

    /// What we add to an event's list.
    fn items(
        &self,
        site: &Site,
        event: &EventHooks,
        ours: &Program,
        spelling: Option<&str>,
    ) -> Vec<Value> {
        let mut handlers = Vec::new();
        for timed in event.hooks() {
            // On Windows the shell is one of two, and no quoting serves both.
            if cfg!(windows) && self.takes_args && !site.needs_guard() && spelling.is_none() {
                let mut handler = (self.handler)(ours.path().into(), &timed);
                handler["args"] = [timed.hook.as_str()].into();
                handlers.push(handler);
            } else {
                let command = command_line(site, event, &timed, ours, spelling);
                handlers.push((self.handler)(command, &timed));
            }
        }
        if self.grouped && !handlers.is_empty() {
            return vec![hooks::group(event.matcher, handlers)];
        }
        if let Some(matcher) = event.matcher {
            for handler in &mut handlers {
                handler["matcher"] = matcher.into();
            }
        }
        handlers
    }

    fn check_complete(&self, entries: &[HookEntry]) -> Option<Defect> {
        let mut missing = Vec::new();
        for event in self.events {
            for TimedHook { hook, .. } in event.hooks() {
                if !entries.iter().any(|entry| entry.event == event.name && entry.hook == hook) {
                    missing.push(format!("{hook} on {}", event.name));
                }
            }
        }
        if missing.is_empty() { None } else { Some(Defect::Missing(missing)) }
    }
}

/// How the person has named the program, if that is from their home folder.
fn spelling_from_home(settings: &Value, site: &Site, ours: &Program) -> Option<String> {
    let entries = hooks::entries(&settings["hooks"], ours);
    let entry = entries
        .iter()
        .find(|entry| entry.serves(site.host) && ours.is_found_from_home(&entry.program))?;
    entry.spelled_program()
}

fn command_line(
    site: &Site,
    event: &EventHooks,
    timed: &TimedHook,
    ours: &Program,
    spelling: Option<&str>,
) -> String {
    if site.needs_guard() {
        return guard::wrap(
            spelling.map(|it| it.trim_start_matches("& ")),
            &site.arguments(timed.hook),
        );
    }
    let start = spelling.map(str::to_owned).unwrap_or_else(|| ours.for_shell());
    let command = format!("{start} {}", site.arguments(timed.hook));
    if !event.must_not_fail {
        return command;
    }
    // The person's spelling may have variables before the program.
    let is_one_word = shlex::split(&start).is_some_and(|words| words.len() == 1);
    guard::never_failing(&command, &if is_one_word { start } else { ours.for_shell() })
}
