"""The real Gemini CLI, after a real `install`, hands work to other agents and takes theirs."""

import json
import signal

import pytest

from conftest import CLIENTS
from rig import (
    GeminiRig,
    api_error,
    pause,
    press,
    say,
    send_signal,
    snapshot,
    submit,
    tool,
    wait_file,
    wait_screen,
    wait_written,
)
from rig.script import mentions
from test_errors import CHECK, FIX, solve_in_claude_code

TASK = "Add a discount code to the cart total"
WRITE = tool("write_file", file_path="discount.py", content="RATE = 0.1\n")


@pytest.fixture
def gemini(rig, installed):
    client = GeminiRig(CLIENTS / "gemini", rig.root)
    installed("install", "--host", "gemini")
    return client


def execute(gemini, project, prompt, *args, replies=()):
    """`gemini -p`, in which no hook may fail."""
    run = gemini.run(project, ["--yolo", *args, "-p", prompt], replies=replies)
    assert not [line for line in run.stderr.lower().splitlines() if "hook" in line and "fail" in line]
    return run


def test_work_killed_in_claude_code_is_offered_and_so_is_refused_work_after_a_clear(
    rig, project, gemini, installed
):
    started = rig.root / "started"
    wait = tool("Bash", command=f"touch {started}; while kill -0 $CLAUDE_PID; do sleep 0.1; done")
    killed = rig.run_print(
        project,
        TASK,
        replies=[wait],
        steps=[wait_file(started), wait_written(), send_signal(signal.SIGKILL)],
    )

    refuse = [wait_screen("Allow once"), press("Escape"), wait_screen("Request cancelled"), snapshot()]
    # Typing is ignored during a clear, which ends by showing the notice again, without its hook's name.
    clear = [submit("/clear"), wait_screen("see orion-hook threads\n"), pause(1)]
    steps = [wait_screen(TASK), wait_screen("Type your message"), submit("Write the release notes"), *refuse]
    steps += [*clear, submit("Say hello"), wait_screen("OK.")]
    run = gemini.run(
        project, [], terminal=True, steps=steps, replies=[tool("run_shell_command", command="touch x")]
    )

    assert mentions(run.turns[0], f"claude --resume {killed.session_id}")
    assert "failed" not in run.screens[0].lower()
    [own] = [thread for thread in installed.json("threads") if thread["outcome"] == "handoff"]
    assert "refused" in own["reason"] and mentions(run.turns[-1], own["resume"])


def test_killed_work_is_offered_in_claude_code(rig, project, gemini, installed):
    # The command's parent is the client, which the program on PATH only starts.
    execute(gemini, project, TASK, replies=[WRITE, tool("run_shell_command", command="kill -9 $PPID")])

    [request] = rig.run_print(project, "Say hello").turns

    [thread] = installed.json("threads")
    assert (thread["host"], thread["working_on"], thread["outcome"]) == ("gemini", TASK, "abandoned")
    assert "discount.py" in thread["summary"] and "kill -9" in thread["summary"]
    assert mentions(request, f"gemini --resume {thread['id']}")


def test_a_failed_run_is_open_until_a_resume_finishes_the_work(project, gemini, installed):
    execute(gemini, project, TASK, replies=[tool("read_file", file_path="cart.py"), api_error(400)])
    [thread] = installed.json("threads")

    finish = [WRITE, say("The discount code is applied.")]
    run = execute(gemini, project, "Go on", *thread["resume"].split()[1:], replies=finish)

    assert len(run.turns) == 2
    [session] = installed.json("sessions")
    assert (session["id"], session["outcome"], session["working_on"]) == (thread["id"], "completed", TASK)


def test_the_model_calls_the_mcp_server(project, gemini, installed):
    installed("learnings", "add", "Prices are kept in whole cents")

    run = execute(gemini, project, "Look it up", replies=[tool("mcp_orion-hook_search", query="cents")])

    assert mentions(run.turns[1]["contents"][-1], "whole cents")


def test_a_learning_about_a_file_reaches_the_model_with_its_edit(project, gemini, installed):
    installed("learnings", "add", "Rates in discount.py are fractions, never percent")

    before, after = execute(gemini, project, "Say hello", replies=[WRITE]).turns

    assert [json.dumps(turn).count("never percent") for turn in (before, after)] == [1, 2]


def test_a_scripts_prompt_is_no_lesson(project, gemini, installed):
    execute(gemini, project, "No, use pnpm, not npm")

    assert len(installed.json("sessions")) == 1
    assert installed.json("learnings") == []


def test_a_fix_from_claude_code_reaches_gemini_s_model(rig, project, gemini, installed):
    solve_in_claude_code(rig, project)
    installed("process-turn")
    replies = [tool("run_shell_command", command=CHECK), say("It fails.")]

    assert mentions(execute(gemini, project, "Run the check", replies=replies).turns[-1], FIX)


def test_read_tools_need_no_approval_and_cause_no_warning(project, gemini, installed):
    installed("install", "--host", "gemini", "--allow-read-tools")

    run = gemini.run(project, ["-p", "Say hello"])

    offered = json.dumps(run.turns[0]["tools"])
    assert "mcp_orion-hook_search" in offered and "mcp_orion-hook_learning_add" not in offered
    assert "deprecated" not in run.stderr
