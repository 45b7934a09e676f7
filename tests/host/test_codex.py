"""The real Codex, after a real `install`, hands work to other agents and takes theirs."""

import json
import signal

import pytest

from conftest import BINARY, CLIENTS
from rig import (
    CodexRig,
    api_error,
    pause,
    press,
    say,
    send_signal,
    submit,
    tool,
    wait_exit,
    wait_file,
    wait_screen,
    wait_turns,
    wait_written,
)
from rig.clients import SYSTEM_PATH
from rig.script import mentions
from test_errors import CHECK, FIX, solve_in_claude_code

TASK = "Add a discount code to the cart total"
PATCH = "*** Begin Patch\n*** Add File: discount.py\n+RATE = 0.1\n*** End Patch\n"
EXEC = ["exec", "--dangerously-bypass-hook-trust"]
TRUST_HOOKS = [
    wait_screen("Trust all and continue"),
    pause(2),
    press("Down"),
    wait_screen("\u203a 2."),
    press("Enter"),
]


@pytest.fixture
def codex(rig, project, installed):
    client = CodexRig(CLIENTS / "codex", rig.root, project)
    installed("install", "--host", "codex")
    yield client
    client.kill_server()


def script(name, argument):
    return tool("exec", freeform=f"text(await tools.{name}({json.dumps(argument)}))")


def execute(codex, project, *args, replies=()):
    """`codex exec`, in which every hook must succeed."""
    run = codex.run(project, [*EXEC, *args], replies=replies)
    ended = [line for line in run.stderr.splitlines() if line.startswith("hook: ") and line.count(" ") > 1]
    assert ended and all(line.endswith(" Completed") for line in ended), run.stderr
    assert all("hook-trust" in line for line in run.stderr.splitlines() if line.startswith("warning:"))
    return run


def test_work_killed_in_claude_code_reaches_codex_s_model(rig, project, codex):
    started = rig.root / "started"
    wait = tool("Bash", command=f"touch {started}; while kill -0 $CLAUDE_PID; do sleep 0.1; done")
    killed = rig.run_print(
        project,
        TASK,
        replies=[wait],
        steps=[wait_file(started), wait_written(), send_signal(signal.SIGKILL)],
    )

    [request] = execute(codex, project, "Say hello").turns

    assert mentions(request, TASK) and mentions(request, f"claude --resume {killed.session_id}")


def test_hooks_trusted_in_its_dialog_run_and_killed_work_is_offered_in_claude_code(
    rig, project, codex, installed
):
    started = rig.root / "started"
    (project / "migrate.sh").write_text(f"touch {started}; while [ -e {started} ]; do sleep 0.1; done\n")
    replies = [
        script("apply_patch", PATCH),
        script("exec_command", {"cmd": "sh migrate.sh", "yield_time_ms": 30000}),
    ]
    steps = [*TRUST_HOOKS, wait_screen("for agents"), submit(TASK), wait_file(started)]
    codex.run(project, [], terminal=True, steps=steps, replies=replies)

    # The terminal is gone, but the turn goes on in Codex's server.
    assert installed.json("threads") == []
    codex.kill_server()
    [request] = rig.run_print(project, "Say hello").turns

    [thread] = installed.json("threads")
    assert (thread["host"], thread["working_on"], thread["outcome"]) == ("codex", TASK, "abandoned")
    assert "discount.py" in thread["summary"] and "sh migrate.sh" in thread["summary"]
    assert mentions(request, f"codex resume {thread['id']}")


def test_work_left_in_claude_code_is_taken_up_in_codex_by_resume(rig, project, codex, installed):
    (project / "Makefile").write_text("test:\n\t@echo 'expected 90, got 100'; exit 1\n")
    options = "The test fails.\n\nA. Take it off each line\nB. Take it off the total\n\nWhich one?"
    left = rig.run_print(project, TASK, replies=[tool("Bash", command="make test"), say(options)])
    assert [thread["id"] for thread in installed.json("threads")] == [left.session_id]

    # The rig starts `resume`, from another folder, and that starts the client.
    codex.client = BINARY
    run = codex.run(
        rig.root,
        ["resume", left.session_id[:8], "--host", "codex"],
        env={"PATH": f"{CLIENTS}:{SYSTEM_PATH}"},
        terminal=True,
        steps=[*TRUST_HOOKS, wait_screen("The discount is applied."), pause(2)],
        replies=[script("apply_patch", PATCH), say("The discount is applied.")],
    )
    codex.kill_server()

    prompts = [item for item in run.turns[0]["input"] if mentions(item, "[orion-hook brief of ")]
    for part in (left.session_id, TASK, "expected 90, got 100", "B. Take it off the total"):
        assert mentions(prompts, part)
    assert (project / "discount.py").exists()
    later, earlier = installed.json("sessions")
    assert (later["host"], later["outcome"], later["working_on"]) == ("codex", "completed", TASK)
    assert earlier["superseded_by"] == later["id"]
    assert installed.json("learnings") == []


def test_an_api_error_is_open_until_a_resume_finishes_the_work(project, codex, installed):
    execute(codex, project, TASK, replies=[api_error()])
    [thread] = installed.json("threads")
    assert thread["outcome"] == "error"

    finish = [script("apply_patch", PATCH), say("The discount code is applied.")]
    run = execute(codex, project, *thread["resume"].split()[1:], "Go on", replies=finish)

    assert len(run.turns) == 2
    [session] = installed.json("sessions")
    assert (session["id"], session["outcome"], session["working_on"]) == (thread["id"], "completed", TASK)


def test_the_model_calls_the_mcp_server(project, codex, installed):
    installed("learnings", "add", "Prices are kept in whole cents")

    run = execute(
        codex, project, "Look it up", replies=[script("mcp__orion_hook__search", {"query": "cents"})]
    )

    assert mentions(run.turns[1]["input"][-1], "whole cents")


def test_a_learning_about_a_file_reaches_the_model_with_its_edit(project, codex, installed):
    installed("learnings", "add", "Rates in discount.py are fractions, never percent")

    before, after = execute(codex, project, "Say hello", replies=[script("apply_patch", PATCH)]).turns

    assert [json.dumps(turn).count("never percent") for turn in (before, after)] == [1, 2]


def test_a_rule_that_claude_code_words_reaches_codex_s_model(rig, project, codex):
    ask, rule = "Remembered: <the rule", "Store amounts as whole cents"
    answer = say(f'Fixed.\n\nRemembered: {rule} ("money is whole cents")')
    steps = [submit("ugh, floats. money is whole cents around here"), wait_turns(1), pause(2)]
    steps += [submit("Thanks"), wait_screen("learnings retire"), wait_turns(2), submit("/exit"), wait_exit()]
    claude = rig.run_interactive(project, steps, replies=[answer])

    [scripted] = execute(codex, project, "Say hello").turns
    steps = [*TRUST_HOOKS, wait_screen("for agents"), submit("Say hello"), wait_screen("Hello there")]
    attended = codex.run(project, [], terminal=True, steps=steps, replies=[say("Hello there")]).turns[0]

    assert mentions(claude.turns[0], ask) and not rig.run_print(project, "Say hello").model_saw(ask)
    assert mentions(scripted, rule) and not mentions(scripted, ask)
    assert mentions(attended, rule) and mentions(attended, ask)


def test_a_scripts_prompt_is_no_lesson(project, codex, installed):
    execute(codex, project, "No, use pnpm, not npm")

    assert len(installed.json("sessions")) == 1
    assert installed.json("learnings") == []


def test_a_fix_from_claude_code_reaches_codex_s_model(rig, project, codex, installed):
    solve_in_claude_code(rig, project)
    installed("process-turn")
    replies = [script("exec_command", {"cmd": CHECK}), say("It fails.")]

    run = execute(codex, project, "Run the check", replies=replies)

    assert mentions(run.turns[-1], FIX)
