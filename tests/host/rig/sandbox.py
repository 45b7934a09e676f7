"""Runs one job in new network and mount namespaces, beside its mock API."""

from __future__ import annotations

import fcntl
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from .clients import SYSTEM_PATH, PipedClient, TerminalClient, poll, read_if_present
from .mock_api import URL, MockApi
from .script import IsolationError, Json, Reply, RigError, Step, offers_tools, wait_exit

MACHINE_SETTINGS_DIR = Path("/etc/claude-code")


def namespace_ids() -> dict[str, str]:
    try:
        return {kind: os.readlink(f"/proc/self/ns/{kind}") for kind in ("net", "mnt")}
    except OSError as error:
        raise IsolationError(f"Linux namespaces are unavailable: {error}") from error


def run_job(job: Json, run_dir: Path) -> Json:
    unshare = shutil.which("unshare", path=SYSTEM_PATH)
    if unshare is None:
        raise IsolationError("unshare is not installed")
    command = [unshare, "--net", "--mount"]
    if os.geteuid() != 0:
        command.append("--map-root-user")
    (run_dir / "job.json").write_text(json.dumps(job))
    command += [sys.executable, "-B", "-s", "-m", "rig", str(run_dir)]
    env = {"PATH": SYSTEM_PATH, "LANG": "C.UTF-8", "PYTHONPATH": str(Path(__file__).resolve().parents[1])}
    inner = subprocess.run(command, env=env, input="", capture_output=True, text=True, check=False)
    if not (run_dir / "isolated").exists():
        raise IsolationError(f"refusing to start the client: {inner.stderr.strip()}")
    if inner.returncode != 0:
        raise RigError(inner.stderr.strip())
    outcome: Json = json.loads((run_dir / "result.json").read_text())
    return outcome


def _finish_isolation(outer_namespaces: Mapping[str, str]) -> None:
    for kind, identity in namespace_ids().items():
        if identity == outer_namespaces[kind]:
            raise IsolationError(f"still in the caller's {kind} namespace")
    get_flags, set_flags, flag_up, request = 0x8913, 0x8914, 0x1, struct.Struct("16sH22x")
    with socket.socket() as control:
        for _index, name in socket.if_nameindex():
            answer = fcntl.ioctl(control, get_flags, request.pack(name.encode(), 0))
            flags = request.unpack(answer)[1]
            if name == "lo":
                fcntl.ioctl(control, set_flags, request.pack(b"lo", flags | flag_up))
            elif flags & flag_up:
                raise IsolationError(f"network interface {name} is up")
    if MACHINE_SETTINGS_DIR.exists():
        subprocess.run(["mount", "-t", "tmpfs", "tmpfs", str(MACHINE_SETTINGS_DIR)], check=True)


def _written(home: Path, text: str) -> int:
    return sum(path.read_bytes().count(text.encode()) for path in home.glob(".claude/projects/*/*.jsonl"))


def _perform(
    step: Step, client: PipedClient | TerminalClient, api: MockApi, home: Path, deadline: float
) -> None:
    waits: dict[str, Callable[[], bool]] = {
        "wait_screen": lambda: step.value in client.screen(),
        "wait_requests": lambda: sum(offers_tools(r["body"]) for r in api.requests) >= step.value,
        "wait_file": lambda: Path(step.value).exists(),
        "wait_written": lambda: _written(home, '"type":"assistant"') > 0,
        "wait_turns": lambda: _written(home, '"subtype":"stop_hook_summary"') >= step.value,
        "wait_exit": lambda: not client.running(),
    }
    if step.action in waits:
        if not poll(waits[step.action], deadline):
            raise RigError(f"timed out in {step}; the screen showed:\n{client.screen().rstrip()}")
    elif step.action == "submit":
        before = client.screen()
        client.send_keys("-l", "--", step.value)
        poll(lambda: client.screen() != before, deadline)
        time.sleep(0.4)  # an Enter that follows at once is taken as part of a paste
        client.send_keys("Enter")
    elif step.action == "press":
        client.send_keys(*step.value)
    elif step.action == "pause":
        time.sleep(step.value)
    elif step.action == "signal":
        os.kill(client.pid, step.value)
    elif step.action == "hang_up":
        client.hang_up()
    else:
        raise RigError(f"unknown step {step}")


def run_inside(run_dir: Path) -> None:
    job = json.loads((run_dir / "job.json").read_text())
    _finish_isolation(job["outer_namespaces"])
    (run_dir / "isolated").touch()

    api = MockApi([Reply(**reply) for reply in job["replies"]])
    threading.Thread(target=api.serve_forever, daemon=True).start()
    job["env"]["ANTHROPIC_BASE_URL"] = URL
    steps = [Step(**step) for step in job["steps"]] + ([] if job["terminal"] else [wait_exit()])

    started = time.monotonic()
    screens: list[str] = []
    client = TerminalClient(job, run_dir) if job["terminal"] else PipedClient(job, run_dir)
    try:
        for step in steps:
            if step.action == "snapshot":
                screens.append(client.screen())
            else:
                _perform(step, client, api, Path(job["env"]["HOME"]), started + job["timeout_s"])
    finally:
        exit_code = client.close()
        if job["closing_args"]:
            closing = [job["argv"][0], *job["closing_args"]]
            subprocess.run(closing, env=job["env"], cwd=job["cwd"], input=b"", timeout=60, check=True)
    elapsed_s = time.monotonic() - started
    time.sleep(job["linger_s"])
    result = {
        "exit_code": exit_code,
        "stdout": read_if_present(run_dir / "stdout"),
        "stderr": read_if_present(run_dir / "stderr"),
        "screens": screens,
        "requests": api.requests,
        "client_pid": client.pid,
        "elapsed_s": elapsed_s,
    }
    (run_dir / "result.json").write_text(json.dumps(result))
