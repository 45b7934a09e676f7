"""The tests' side of the rig: describes a run and reads its result."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from .clients import SYSTEM_PATH
from .sandbox import namespace_ids, run_job
from .script import Json, Reply, RigError, Step, mentions, offers_tools, pause, wait_screen

DUMMY_API_KEY = "host-rig-dummy-key-not-a-secret"
DEFAULT_ALLOWED_TOOLS = ("Bash", "Read", "Edit", "Write")
OVERRIDABLE_ENV = {"PATH": SYSTEM_PATH, "CLAUDE_CODE_MAX_RETRIES": "0"}
PROMPT_MARK = "\u276f"  # drawn at the left of the client's input box


@dataclass(frozen=True)
class RunResult:
    exit_code: int | None  # None for interactive runs
    stdout: str
    stderr: str
    screens: list[str]
    requests: list[Json]  # each {"time", "path", "body"}
    transcripts: list[Path]  # main transcripts this run wrote to, oldest first
    client_pid: int
    elapsed_s: float

    @property
    def transcript(self) -> Path | None:
        return self.transcripts[-1] if self.transcripts else None

    @property
    def session_id(self) -> str | None:
        return self.transcript.stem if self.transcript else None

    @property
    def turns(self) -> list[Json]:
        """Bodies of the requests that offered tools: the agent loop proper."""
        return [r["body"] for r in self.requests if offers_tools(r["body"])]

    def model_saw(self, text: str) -> bool:
        return any(mentions(r["body"], text) for r in self.requests)


class Rig:
    """One throwaway HOME under `root`, shared by any number of runs."""

    # Given to the client after each run, inside its namespaces, to stop what it left running.
    closing_args: Sequence[str] = ()

    def __init__(self, client: Path, root: Path) -> None:
        if not os.access(client, os.X_OK):
            raise RigError(f"{client} is not executable; `make test-host` installs it")
        self.client = client.absolute()
        self.root = root.resolve()
        self.home = self.root / "home"
        self.config_dir = self.home / ".claude"
        self._tmp = self.root / "tmp"
        for directory in (self.config_dir, self._tmp):
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)

    def environment(self, extra: Mapping[str, str] | None = None) -> dict[str, str]:
        """All that the client, and so its hooks, will find in the environment."""
        return {**OVERRIDABLE_ENV, **(extra or {}), **self._fixed_env()}

    def run_print(
        self,
        project: Path | str,
        prompt: str,
        *,
        args: Sequence[str] = (),
        allowed_tools: Sequence[str] = DEFAULT_ALLOWED_TOOLS,
        **options: Any,
    ) -> RunResult:
        """`claude -p PROMPT`. For `options`, see run()."""
        return self.run(project, ["-p", prompt, *_allow(allowed_tools), *args], **options)

    def run_interactive(
        self,
        project: Path | str,
        steps: Sequence[Step],
        *,
        args: Sequence[str] = (),
        allowed_tools: Sequence[str] = DEFAULT_ALLOWED_TOOLS,
        **options: Any,
    ) -> RunResult:
        """The full-screen client in a private tmux. The terminal closes after the last step."""
        ready_then_steps = [wait_screen(PROMPT_MARK), pause(0.5), *steps]
        client_args = [*_allow(allowed_tools), *args]
        return self.run(project, client_args, steps=ready_then_steps, terminal=True, **options)

    def run(
        self,
        project: Path | str,
        args: Sequence[str],
        *,
        replies: Sequence[Reply] = (),
        steps: Sequence[Step] = (),
        settings: Json | None = None,
        env: Mapping[str, str] | None = None,
        stdin: str = "",
        terminal: bool = False,
        linger_s: float = 0.0,
        timeout_s: float = 180.0,
    ) -> RunResult:
        """Run the client with any arguments, e.g. ["plugin", "validate", "."].

        `settings` replaces the user-level settings.json and stays for later runs.
        `linger_s` keeps the mock up after the client ends, for detached workers.
        """
        project_dir = Path(project).resolve()
        if settings is not None:
            (self.config_dir / "settings.json").write_text(json.dumps(settings, indent=2))
        self._skip_first_run_dialogs(project_dir)
        sizes_before = self._transcript_sizes()
        run_dir = Path(tempfile.mkdtemp(prefix="run-", dir=self.root))
        job = {
            "argv": [str(self.client), *args],
            "closing_args": list(self.closing_args),
            "cwd": str(project_dir),
            "env": self.environment(env),
            "stdin": stdin,
            "replies": [asdict(reply) for reply in replies],
            "steps": [asdict(step) for step in steps],
            "terminal": terminal,
            "linger_s": linger_s,
            "timeout_s": timeout_s,
            "outer_namespaces": namespace_ids(),
        }
        outcome = run_job(job, run_dir)
        written = [p for p, size in self._transcript_sizes().items() if sizes_before.get(p) != size]
        return RunResult(transcripts=sorted(written, key=lambda p: p.stat().st_mtime), **outcome)

    def _fixed_env(self) -> dict[str, str]:
        return {
            "HOME": str(self.home),
            "CLAUDE_CONFIG_DIR": str(self.config_dir),
            "TMPDIR": str(self._tmp),
            "CLAUDE_CODE_TMPDIR": str(self._tmp),
            "XDG_RUNTIME_DIR": str(self._tmp),
            "ANTHROPIC_API_KEY": DUMMY_API_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
        }

    def _skip_first_run_dialogs(self, project: Path) -> None:
        path = self.config_dir / ".claude.json"
        state = json.loads(path.read_text()) if path.exists() else {}
        entry = state.setdefault("projects", {}).setdefault(str(project), {})
        if entry.get("hasTrustDialogAccepted"):
            return  # another client may be running, and writing this file
        state["hasCompletedOnboarding"] = True
        state["customApiKeyResponses"] = {"approved": [DUMMY_API_KEY[-20:]], "rejected": []}
        entry["hasTrustDialogAccepted"] = True
        path.write_text(json.dumps(state))

    def _transcript_sizes(self) -> dict[Path, int]:
        return {p: p.stat().st_size for p in self.config_dir.glob("projects/*/*.jsonl")}


def _allow(tools: Sequence[str]) -> list[str]:
    if not tools:
        return []
    return ["--permission-mode", "manual", "--allowedTools=" + ",".join(tools)]
