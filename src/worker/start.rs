//! Starting a worker.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::keeper::has_reported;
use super::prompt::Prompt;
use super::request::{StartParams, WorkerResponse};
use super::tmux::TmuxSession;
use super::workspace::{Launch, Workspace};
use super::{Caller, LOCAL, Workers, events};
use crate::config::{Config, WORKER_VARIABLE};
use crate::continuity::threads;
use crate::git;
use crate::memory::{Admitted, checkouts, sessions};
use crate::model::session::verdict::Verdict;
use crate::model::session::{Closure, Session, SessionId, State};
use crate::platform::detach;
use crate::platform::process::Process;
use crate::platform::programs;
use crate::store::Worker;
use crate::text;
use crate::text::redact::Redacted;
use crate::time::Timestamp;

const MAX_TITLE_CHARS: usize = 200;
const MAX_HANDOVER_CHARS: usize = 2000;
/// How long the caller waits to hear the agent's first hook, in case the agent fails at once.
const FIRST_HOOK_WAIT: Duration = Duration::from_secs(2);

impl Workers<'_> {
    pub(super) fn start(&self, caller: &Caller, start: &StartParams) -> Result<WorkerResponse> {
        ensure!(
            cfg!(unix),
            "workers need tmux, which Windows does not have; run the agent and orion-hook in WSL"
        );
        let max_depth = self.config.workers.max_depth;
        ensure!(
            caller.depth < max_depth,
            "workers may be nested {max_depth} deep, and the caller is at that limit; do the work \
             yourself, or raise ORION_WORKER_DEPTH"
        );
        let project = self.project(caller, &start.project_dir)?;
        let mut old = None;
        if let Some(id) = &start.continue_from
            && !id.trim().is_empty()
        {
            old = Some(self.caught_up(self.find(Some(caller), id)?.session));
        }
        let id = SessionId::random();
        let launch = self.launch(&id, Path::new(&project.dir), start.model.as_deref())?;
        let worker = Worker {
            id: id.clone(),
            session: id.clone(),
            dir: launch.dir.clone(),
            depth: caller.depth + 1,
            process: None,
            started_at: Timestamp::now(),
            typed_at: None,
            hops: 0,
            end_by: None,
            ended_at: None,
        };
        let body = match &old {
            Some(old) => format!("{}\n\n{}", start.message, handover(old)),
            None => start.message.clone(),
        };

        let workspace = Workspace::of(self.config, &id);
        let lock = workspace.try_lock()?;
        let opened = self.admit(&worker).and_then(|()| {
            workspace.prepare(&launch)?;
            workspace.add_message(&Prompt::message(&self.sender(caller), &body))?;
            self.listen(caller, &id, None)?;
            self.register(&id, &project, start, self.open_terminal(&id)?)
        });
        if opened.is_err() {
            TmuxSession::of(self.config, &id).close();
            self.store.remove_worker(&id)?;
            workspace.remove()?;
        }
        opened?;
        drop(lock);
        self.spawn_keeper(&id)?;
        self.wait_for_first_hook(caller, &id)?;
        if let Some(old) = old {
            self.close_thread(&old.id, &id)?;
        }
        Ok(WorkerResponse::about(
            &id,
            "Started. wait_for_notifications tells you when its turn ends or it needs a person.",
        ))
    }

    fn project(&self, caller: &Caller, given: &str) -> Result<Admitted<'_>> {
        ensure!(!given.trim().is_empty(), "project_dir is empty; name the folder to work in");
        let path = match (Path::new(given).strip_prefix("~"), &self.config.user_home) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => given.into(),
        };
        let dir = dunce::canonicalize(&path).ok().filter(|dir| dir.is_dir());
        ensure!(
            caller.listener.computer.is_none()
                || (path.is_absolute() && dir.as_ref().is_some_and(|dir| self.is_shared(dir))),
            "{given:?} is not a folder under ORION_RELAY_ROOTS; give the full path of one that \
             is, or add it there"
        );
        let project = git::project_at(
            self.config,
            dir.with_context(|| format!("{given:?} is not a folder"))?,
        );
        Admitted::new(self.config, project).filter(|_| !self.config.disabled).with_context(|| format!(
            "hooks are off for {given:?}, so a worker there could not be heard; see ORION_DISABLE \
             and ORION_EXCLUDE"
        ))
    }

    fn launch(&self, id: &SessionId, dir: &Path, model: Option<&str>) -> Result<Launch> {
        let command =
            self.config.workers.command.as_deref().unwrap_or(self.terminal.default_command);
        // A path may hold spaces without being quoted.
        let words = if Path::new(command).is_file() {
            vec![command.to_owned()]
        } else {
            shlex::split(command).unwrap_or_default()
        };
        let Some((program, given)) = words.split_first() else {
            bail!("ORION_WORKER_COMMAND has an open quote or no program");
        };
        let model = model.map(str::trim).filter(|model| !model.is_empty());
        if let Some(model) = model {
            ensure!(is_model_name(model), "{model:?} is not the name of a model");
        }
        let mut args = given.to_vec();
        args.extend([self.terminal.session_flag.into(), id.to_string()]);
        if let Some(model) = model {
            args.extend([self.terminal.model_flag.into(), model.into()]);
        }
        let mut environment = self.environment();
        environment
            .extend([(WORKER_VARIABLE.into(), id.as_str().into()), ("PWD".into(), dir.into())]);
        Ok(Launch { program: locate(program, self.config)?, args, dir: dir.into(), environment })
    }

    /// Counts and takes a place in one step, since several callers may start workers at once.
    fn admit(&self, worker: &Worker) -> Result<()> {
        let limit = self.config.workers.limit;
        self.store.write(|store| {
            ensure!(
                store.live_workers()?.iter().filter(|worker| worker.is_running()).count() < limit,
                "this computer has reached its limit of {}; end one with end_session, or raise \
                 ORION_WORKER_LIMIT",
                text::count(limit, "worker")
            );
            store.save_worker(worker)
        })
    }

    fn open_terminal(&self, id: &SessionId) -> Result<Process> {
        let program = detach::own_program()?;
        let command = [
            program.as_os_str(),
            OsStr::new("workers"),
            OsStr::new("launch"),
            OsStr::new(id.as_str()),
        ];
        TmuxSession::of(self.config, id).open(&command)
    }

    /// The agent's first hook may come before this or after it.
    fn register(
        &self,
        id: &SessionId,
        project: &Admitted,
        start: &StartParams,
        agent: Process,
    ) -> Result<()> {
        let title =
            Redacted::non_empty(&start.title).or_else(|| Redacted::non_empty(&start.message));
        let new =
            Session::new(id.clone(), self.host, project, &self.config.computer, Timestamp::now());
        self.store.write(|store| {
            let mut session =
                store.session(id)?.unwrap_or(Session { state: State::Working, ..new });
            session.working_on.state(title.map(|title| title.line(MAX_TITLE_CHARS)));
            session.verdict = Some(Verdict::unanswered());
            session.process = session.process.or(Some(agent));
            checkouts::follow(store, project)?;
            sessions::save(store, project, &session)?;
            store.update_worker(id, |worker| worker.process = Some(agent))
        })
    }

    fn wait_for_first_hook(&self, caller: &Caller, id: &SessionId) -> Result<()> {
        let deadline = Instant::now() + FIRST_HOOK_WAIT;
        while Instant::now() < deadline {
            if let Some(session) = self.store.session(id)?
                && has_reported(&session)
            {
                break;
            }
            if let Some(worker) = self.store.worker(id)?
                && worker.ended_at.is_some()
            {
                let pending = self.store.notifications(&caller.listener)?;
                let cause = match pending.iter().rfind(|pending| pending.session == *id) {
                    Some(notification) => notification.text.to_string(),
                    None => String::new(),
                };
                self.store.drop_notifications(&caller.listener, LOCAL, id)?;
                threads::close(&self.store, id.as_str())?;
                bail!("the worker did not start; check ORION_WORKER_COMMAND. {cause}");
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(())
    }

    fn close_thread(&self, old: &SessionId, successor: &SessionId) -> Result<()> {
        let closure =
            Closure { at: Timestamp::now(), successor: Some(successor.clone()), because: None };
        self.store.write(|store| match store.session(old)? {
            Some(old) => sessions::close(store, old, closure).map(drop),
            None => Ok(()),
        })
    }
}

fn is_model_name(name: &str) -> bool {
    !name.starts_with('-')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:/@[]".contains(c))
}

/// Finds the program as a shell would, so that a missing one is an error here and not in a pane.
fn locate(program: &str, config: &Config) -> Result<PathBuf> {
    programs::locate(Path::new(program), &config.hosts.search_path).with_context(|| {
        format!("the agent {program:?} was not found; install it, or set ORION_WORKER_COMMAND")
    })
}

fn handover(old: &Session) -> String {
    let reason = old.reason();
    let facts = [
        ("Task", old.working_on.text.as_deref()),
        ("Branch", old.branch.as_deref()),
        ("Summary", old.summary.text.as_deref()),
        ("Status", reason.as_deref()),
        ("Left to do", old.left().map(|left| &**left)),
        ("Last answer", old.local.pending.answer().map(|answer| &**answer)),
    ];
    let mut lines = Vec::new();
    for (name, fact) in facts {
        if let Some(fact) = fact {
            lines.push(format!("{name}: {}", text::line(fact, MAX_HANDOVER_CHARS)));
        }
    }
    let record = events::record("Where that session stopped", &lines);
    format!("You take over from session {}.\n{record}", old.id)
}
