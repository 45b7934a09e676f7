"""`status` follows the real clients' dialogs and errors, and `resume` moves work that hit a limit."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from conftest import BINARY, CLIENTS
from rig import (
    CodexRig,
    CopilotRig,
    GeminiRig,
    OpencodeRig,
    api_error,
    pause,
    press,
    say,
    submit,
    tool,
    wait_file,
    wait_screen,
)
from rig.clients import SYSTEM_PATH, poll
from rig.runner import PROMPT_MARK
from rig.script import mentions
from test_codex import PATCH, TASK, TRUST_HOOKS, script

# It needs permission in every host, and runs until the test ends.
COMMAND = "touch started; sh hold.sh"
LIMIT = api_error(429, "rate_limit_error", "usage limit reached")
CLAUDE = ["--permission-mode", "manual"]
READY = [wait_screen(PROMPT_MARK), pause(0.5)]


@contextmanager
def running(client, project, args, steps, replies):
    """Keeps the client's terminal open until the block ends."""
    (project / "hold.sh").write_text("while [ -e started ] && [ ! -e done ]; do sleep 0.1; done\n")
    with ThreadPoolExecutor() as pool:
        steps = [*steps, wait_file(project / "done")]
        run = pool.submit(client.run, project, args, terminal=True, steps=steps, replies=replies)
        try:
            yield
        finally:
            (project / "done").touch()
            (project / "allow").touch()
            run.result()


def shows(orion, *expected):
    """Waits until `status` lists sessions with these needs, or states, and returns them."""
    rows = []

    def matches():
        time.sleep(0.5)
        rows[:] = json.loads(orion("status", "--json"))
        return [row["needs"] or row["state"] for row in rows] == list(expected)

    assert poll(matches, time.monotonic() + 90), rows
    return rows


def test_a_permission_prompt_and_a_limit_are_shown_and_one_command_moves_the_second_to_codex(
    rig, project, installed
):
    codex = CodexRig(CLIENTS / "codex", rig.root, project)
    installed("install", "--host", "codex")
    other = rig.root / "api"
    other.mkdir()
    refuse = [*READY, submit("Deploy the api"), wait_file(other / "allow"), press("Escape")]
    with running(rig, other, CLAUDE, refuse, [tool("Bash", command=COMMAND)]):
        shows(installed, "permission")
        with running(rig, project, CLAUDE, [*READY, submit(TASK)], [LIMIT]):
            asking, limited = shows(installed, "permission", "error")
            assert (asking["project"], asking["detail"]) == (str(other), COMMAND)
            assert limited["working_on"] == TASK and "429" in limited["detail"]
            assert installed("status", "--line").startswith(f"2 need you: api (permission: {COMMAND}), shop")

            codex.client = BINARY
            try:
                moved = codex.run(
                    project,
                    ["resume", "--host", "codex"],
                    env={"PATH": f"{CLIENTS}:{SYSTEM_PATH}"},
                    terminal=True,
                    steps=[*TRUST_HOOKS, wait_screen("The discount is applied."), pause(2)],
                    replies=[script("apply_patch", PATCH), say("The discount is applied.")],
                )
            finally:
                codex.kill_server()

            assert mentions(moved.turns[0], f"[orion-hook brief of {limited['id']}]")
            assert moved.model_saw("handing over") and not moved.model_saw("Do not start on it unasked")
            assert (project / "discount.py").exists() and installed.json("threads") == []
            shows(installed, "permission", "idle")
            (other / "allow").touch()
            shows(installed, "idle", "idle")
    shows(installed)


@pytest.mark.parametrize("host", ["claude", "subagent", "codex", "gemini", "copilot", "opencode"])
def test_a_permission_prompt_is_shown_until_its_command_starts(rig, project, installed, host):
    client, args, steps, dialog = rig, CLAUDE, [*READY, submit(TASK)], "proceed"
    replies = [tool("Bash", command=COMMAND)]
    if host == "subagent":
        task = tool("Agent", description="Deploy", prompt="Deploy it", run_in_background=False)
        replies.insert(0, task)
    elif host == "codex":
        client, args = CodexRig(CLIENTS / host, rig.root, project), ["--no-daemon", "-s", "read-only"]
        steps = [*TRUST_HOOKS, pause(3), submit(TASK)]
        ask = {"cmd": COMMAND, "sandbox_permissions": "require_escalated", "justification": "It deploys"}
        replies = [script("exec_command", {**ask, "yield_time_ms": 300000})]
    elif host == "gemini":
        client, args, dialog = GeminiRig(CLIENTS / host, rig.root), [], "Allow once"
        steps = [wait_screen("Type your message"), submit(TASK)]
        replies = [tool("run_shell_command", command=COMMAND)]
    elif host == "copilot":
        client, args, steps = CopilotRig(CLIENTS / host, rig.root, project), ["-i", TASK], []
        dialog, replies = (
            "Do you want",
            [tool("bash", command=COMMAND, description="Deploy", initial_wait=300)],
        )
    elif host == "opencode":
        client, args, steps = OpencodeRig(CLIENTS / host, rig.root), ["--prompt", TASK], []
        (project / "opencode.json").write_text('{"permission": {"bash": "ask"}}')
        dialog, replies = "Allow once", [tool("bash", command=COMMAND, description="Deploy")]
    if client is not rig:
        installed("install", "--host", host)
    steps += [wait_screen(dialog), wait_file(project / "allow"), pause(1), press("Enter")]

    with running(client, project, args, steps, replies):
        [asking] = shows(installed, "permission")
        assert asking["detail"] == COMMAND
        (project / "allow").touch()
        assert poll((project / "started").exists, time.monotonic() + 60)
        time.sleep(3)
        assert [row["needs"] for row in json.loads(installed("status", "--json"))] == [None]
