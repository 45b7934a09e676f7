"""The real Copilot CLI, after a real `install`, hands work to other agents and takes theirs."""

import json
import shutil
import signal
import subprocess

import pytest

from conftest import BINARY, CLIENTS
from rig import CopilotRig, api_error, pause, say, send_signal, tool, wait_file
from rig.script import mentions

TASK = "Add a discount code to the cart total"


def bash(command):
    return tool("bash", command=command, description="Run a command")


def write(project):
    return tool("create", path=str(project / "discount.py"), file_text="RATE = 0.1\n")


@pytest.fixture
def client(rig, project):
    return CopilotRig(CLIENTS / "copilot", rig.root, project)


@pytest.fixture
def copilot(client, installed):
    installed("install", "--host", "copilot")
    return client


def execute(copilot, project, prompt, *args, replies=()):
    return copilot.run(project, ["--allow-all-tools", *args, "-p", prompt], replies=replies)


def test_killed_work_is_offered_in_the_next_session_and_in_claude_code(rig, project, copilot, installed):
    started = project / "started"
    replies = [write(project), bash(f"touch {started}; sleep 100")]
    steps = [wait_file(started), pause(1), send_signal(signal.SIGKILL)]
    # npm's command only launches this program, which would outlive it.
    native = CopilotRig(next(CLIENTS.parent.glob("@github/copilot-linux-*/copilot")), rig.root, project)
    native.run(project, ["--allow-all-tools", "-p", TASK], replies=replies, steps=steps)

    [own] = execute(copilot, project, "Say hello").turns
    [claudes] = rig.run_print(project, "Say hello").turns

    [thread] = installed.json("threads")
    assert (thread["host"], thread["working_on"], thread["outcome"]) == ("copilot", TASK, "abandoned")
    assert "discount.py" in thread["summary"]
    assert thread["resume"].startswith("copilot ")
    assert mentions(own, thread["resume"]) and mentions(claudes, thread["resume"])


def test_a_failed_run_is_open_until_the_offered_command_finishes_the_work(project, copilot, installed):
    execute(copilot, project, TASK, replies=[bash("ls"), api_error(400)])
    [thread] = installed.json("threads")
    assert thread["outcome"] == "error"

    finish = [write(project), say("The discount code is applied.")]
    execute(copilot, project, "Go on", *thread["resume"].split()[1:], replies=finish)

    [session] = installed.json("sessions")
    assert (session["id"], session["outcome"], session["working_on"]) == (thread["id"], "completed", TASK)


def test_an_autopilot_run_with_two_subagents_is_one_completed_session(project, copilot, installed):
    def subagent(name):
        return [
            tool("task", agent_type="general-purpose", name=name, description=name, prompt=name),
            say("OK"),
        ]

    # The answer before the end makes the client prompt the model by itself.
    end = [say("Nearly there."), tool("task_complete", summary="The rate is in place.")]
    execute(copilot, project, TASK, "--autopilot", replies=[*subagent("look"), *subagent("check"), *end])

    [session] = installed.json("sessions")
    assert (session["outcome"], session["working_on"]) == ("completed", TASK)
    assert "The rate is in place." in session["summary"]


def test_an_imported_run_has_its_open_tasks_and_teaches_nothing(project, client, orion):
    plan = tool(
        "sql", description="Plan", query="INSERT INTO todos (id, title) VALUES ('a', 'Round the rate')"
    )
    execute(client, project, "From now on, always use pnpm", replies=[plan])

    orion("import")

    [session] = orion.json("sessions")
    assert session["outcome"] == "abandoned" and "Round the rate" in session["summary"]
    assert orion.json("learnings", "--all") == []


def test_learnings_reach_the_model_at_the_start_and_with_an_edit(project, copilot, installed):
    installed("learnings", "add", "Rates in discount.py are fractions, never percent")

    before, after = execute(copilot, project, "Say hello", replies=[write(project)]).turns

    assert [json.dumps(turn).count("never percent") for turn in (before, after)] == [1, 2]


def test_an_mcp_tool_answers(project, copilot, installed):
    installed("learnings", "add", "Prices are kept in whole cents")

    run = execute(copilot, project, "Look it up", replies=[tool("orion-hook-search", query="cents")])

    assert mentions(run.turns[1]["messages"][-1], "whole cents")


def test_a_session_is_recorded_and_briefed_once_beside_claude_codes_settings(project, copilot, installed):
    installed("install", "--host", "claude", "--project", ".")
    installed("learnings", "add", "Prices are kept in whole cents")
    path = {"PATH": f"{BINARY.parent}:{copilot.environment()['PATH']}"}

    [request] = copilot.run(project, ["-p", "Say hello"], env=path).turns

    assert json.dumps(request).count("whole cents") == 1
    assert [session["host"] for session in installed.json("sessions")] == ["copilot"]


@pytest.mark.parametrize("host", ["claude", "copilot"])
def test_committed_hooks_deny_no_tool_where_the_binary_is_absent(project, client, installed, host):
    copy = client.root / "orion-hook"
    shutil.copy(BINARY, copy)
    install = [copy, "install", "--host", host, "--project", "."]
    subprocess.run(install, cwd=project, env=client.environment(), check=True, capture_output=True)
    copy.unlink()

    execute(client, project, TASK, replies=[write(project)])

    assert (project / "discount.py").exists()
    assert installed.json("sessions") == []


def test_uninstall_restores_the_settings_byte_for_byte(project, client, installed):
    servers = client.copilot_home / "mcp-config.json"
    original = b'{ "mcpServers":   {} }\n'
    servers.write_bytes(original)
    installed("install", "--host", "copilot")
    execute(client, project, TASK)
    assert "Copilot CLI: hooks are registered" in installed("doctor")

    installed("uninstall", "--host", "copilot")

    assert servers.read_bytes() == original
    assert not list(client.copilot_home.glob("hooks/*"))
    assert len(execute(client, project, "Say hello").turns) == 1
    assert len(installed.json("sessions")) == 1
