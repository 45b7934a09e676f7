"""The real opencode, after a real `install`, hands work to other agents and takes theirs."""

import json
import time
from pathlib import Path

import pytest

from conftest import BINARY, CLIENTS
from rig import (
    Opencode2Rig,
    OpencodeRig,
    api_error,
    hang_up,
    pause,
    press,
    say,
    submit,
    tool,
    wait_exit,
    wait_file,
    wait_screen,
)
from rig.clients import poll, read_if_present
from rig.script import mentions
from test_errors import CHECK, FIX, solve_in_claude_code
from test_guards import ALLOWED, GUARDED, REFUSAL, prepare
from test_status import running, shows

TASK = "Add a discount code to the cart total"
PLUGIN = ".config/opencode/plugins/orion-hook.js"
RATE = ("discount.py", "RATE = 0.1\n")

in_both = pytest.mark.parametrize("version", [1, 2])
in_version_2 = pytest.mark.parametrize("version", [2])


@pytest.fixture
def version():
    return 1


@pytest.fixture
def client(rig, version):
    if version == 2:
        return Opencode2Rig(CLIENTS / "opencode2", rig.root)
    return OpencodeRig(CLIENTS / "opencode", rig.root)


@pytest.fixture
def opencode(client, installed):
    installed("install", "--host", "opencode")
    return client


def execute(opencode, project, prompt, *args, replies=()):
    return opencode.run(project, opencode.run_args(*args, prompt), replies=replies)


@in_both
def test_killed_work_is_offered_in_the_next_session_and_in_claude_code(rig, project, opencode, installed):
    execute(
        opencode, project, TASK, replies=[opencode.write(*RATE), opencode.shell("sleep 1; kill -9 $PPID")]
    )

    [own] = execute(opencode, project, "Say hello").turns
    [claudes] = rig.run_print(project, "Say hello").turns

    [thread] = installed.json("threads")
    assert (thread["host"], thread["working_on"], thread["outcome"]) == ("opencode", TASK, "abandoned")
    assert "discount.py" in thread["summary"] and "kill -9" in thread["summary"]
    resume = f"opencode --session {thread['id']}"
    assert mentions(own, resume) and mentions(claudes, resume)


def test_a_failed_run_is_open_until_the_offered_command_finishes_the_work(project, opencode, installed):
    execute(opencode, project, TASK, replies=[tool("read", filePath="cart.py"), api_error(400)])
    [thread] = installed.json("threads")
    assert thread["outcome"] == "error"

    steps = [wait_screen("scripted failure"), submit("Go on"), wait_screen("code is applied"), pause(2)]
    finish = [opencode.write(*RATE), say("The discount code is applied.")]
    args = thread["resume"].split()[1:]
    opencode.run(project, args, terminal=True, steps=[*steps, submit("/exit"), wait_exit()], replies=finish)

    [session] = installed.json("sessions")
    assert (session["id"], session["outcome"], session["working_on"]) == (thread["id"], "completed", TASK)


def test_a_person_sees_the_notice_teaches_a_lesson_and_interrupts(rig, project, opencode, installed):
    rig.run_print(project, TASK, replies=[api_error()])
    started = project / "started"
    steps = [wait_screen("Ask anything"), submit("From now on, always use pnpm instead of npm")]
    steps += [wait_screen("Unfinished from"), wait_screen("Understood."), pause(1)]
    steps += [submit("Write the release notes"), wait_file(started), press("Escape"), pause(0.5)]
    steps += [press("Escape"), wait_screen("interrupted"), submit("/exit"), wait_exit()]
    replies = [say("Understood."), opencode.shell(f"touch {started}; sleep 100")]

    run = opencode.run(project, [], terminal=True, steps=steps, replies=replies)

    assert mentions(run.turns[0], TASK)
    [own] = [session for session in installed.json("sessions") if session["host"] == "opencode"]
    assert "interrupted" in own["reason"]
    assert mentions(installed.json("learnings"), "pnpm")


@in_both
def test_learnings_reach_the_model_at_the_start_and_with_an_edit(project, opencode, installed):
    installed("learnings", "add", "Rates in discount.py are fractions, never percent")

    before, after = execute(opencode, project, "Say hello", replies=[opencode.write(*RATE)]).turns

    assert [json.dumps(turn).count("never percent") for turn in (before, after)] == [1, 2]


def test_a_commands_template_and_an_undone_turn_teach_nothing(project, opencode, installed):
    command = {"command": {"audit": {"template": "Never modify any files. Look at $ARGUMENTS"}}}
    (project / "opencode.json").write_text(json.dumps(command))
    steps = [wait_screen("Ask anything"), submit("/audit the cart totals"), wait_screen("Audited."), pause(1)]
    steps += [submit("Never push to main"), wait_screen("Understood."), pause(2)]
    steps += [submit("/undo"), wait_screen("reverted"), pause(3)]

    opencode.run(project, [], terminal=True, steps=steps, replies=[say("Audited."), say("Understood.")])

    [session] = installed.json("sessions")
    said = installed.json("read", session["id"])
    assert mentions(said, "/audit the cart totals") and not mentions(said, "Never")
    assert installed.json("learnings") == []


@in_both
def test_an_mcp_tool_answers(project, opencode, installed):
    installed("learnings", "add", "Prices are kept in whole cents")

    run = execute(opencode, project, "Look it up", replies=opencode.call_ours("search", query="cents"))

    assert mentions(run.turns[-1]["messages"][-1], "whole cents")


@in_both
def test_a_fix_from_claude_code_reaches_a_subagent(rig, project, opencode, installed):
    solve_in_claude_code(rig, project)
    installed("process-turn")
    replies = [opencode.delegate("Run the check"), opencode.shell(CHECK), say("It fails."), say("Seen.")]

    run = execute(opencode, project, "Have it checked", replies=replies)

    assert len(run.turns) == 4 and mentions(run.turns[2]["messages"][-1], FIX)
    assert [session["host"] for session in installed.json("sessions")].count("opencode") == 1


def test_neither_a_script_nor_a_subagent_is_the_person(project, opencode, installed):
    task = opencode.delegate("Never use floats for prices")

    run = execute(opencode, project, "No, use pnpm, not npm", replies=[task, say("Seen."), say("Done.")])

    assert len(run.turns) == 3
    installed("import")
    assert len(installed.json("sessions")) == 1
    assert installed.json("learnings") == []


@in_both
def test_a_plugin_of_the_user_and_of_the_project_briefs_once(project, opencode, installed):
    installed("install", "--host", "opencode", "--project", ".")
    installed("learnings", "add", "Prices are kept in whole cents")

    [request] = execute(opencode, project, "Say hello").turns

    assert json.dumps(request).count("whole cents") == 1


@pytest.mark.parametrize("script", [None, "exec sleep 300", "echo '{broken'; exit 2"])
def test_a_missing_stuck_or_failing_binary_does_no_harm(rig, project, opencode, script):
    program = rig.root / "broken"
    if script:
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
    plugin = rig.home / PLUGIN
    plugin.write_text(plugin.read_text().replace(str(BINARY), str(program)))

    run = execute(opencode, project, TASK, replies=[opencode.write(*RATE), say("It is written.")])

    assert (run.exit_code, run.stdout.strip()) == (0, "It is written.")
    assert (project / "discount.py").exists() and "broken" not in run.stderr


@in_both
def test_uninstall_restores_the_settings_byte_for_byte(rig, project, client, installed):
    original = client.settings.read_bytes()
    installed("install", "--host", "opencode")
    execute(client, project, TASK)
    assert "opencode: hooks are registered" in installed("doctor")

    installed("uninstall", "--host", "opencode")

    assert client.settings.read_bytes() == original and not (rig.home / PLUGIN).exists()
    assert len(execute(client, project, "Say hello").turns) == 1
    assert len(installed.json("sessions")) == 1


@in_version_2
def test_a_scripts_subagent_is_told_and_guarded_and_counts_for_its_parent(rig, project, client, installed):
    prepare(installed, "opencode")
    solve_in_claude_code(rig, project)
    installed("process-turn")
    replies = [client.delegate("Never use floats for prices"), client.shell(GUARDED), client.shell(ALLOWED)]
    replies += [client.write(*RATE), say("Seen."), client.shell(CHECK), say("Done.")]

    run = execute(client, project, "No, use pnpm, not npm", replies=replies)

    assert mentions(run.turns[1], "Use uv") and mentions(run.turns[2]["messages"][-1], REFUSAL)
    assert (project / "pip.log").read_text() == "list\n"
    assert mentions(run.turns[-1]["messages"][-1], FIX)
    [own] = [session for session in installed.json("sessions") if session["host"] == "opencode"]
    assert "discount.py" in installed("brief", own["id"])
    assert not any(mentions(installed.json("learnings"), word) for word in ("pnpm", "floats"))


@in_version_2
def test_the_service_works_on_without_its_terminal(rig, project, opencode, installed):
    rule = "That rounding is off, money is whole cents here"
    (project / "opencode.json").write_text('{"permission": {"bash": "ask"}}')
    steps = [wait_screen("Noted."), pause(1), submit(TASK), wait_screen("Allow once")]
    steps += [wait_file(project / "allow"), press("Enter"), wait_file(project / "started"), hang_up()]
    command = "touch started; until test -e go; do sleep 0.1; done"
    replies = [
        say('Noted.\n\nRemembered: Store amounts in cents ("money is whole cents")'),
        opencode.write(*RATE),
    ]
    replies += [opencode.shell(command), api_error(400)]

    with running(opencode, project, ["--prompt", rule], steps, replies):
        assert "touch started" in shows(installed, "permission")[0]["detail"]
        (project / "allow").touch()
        shows(installed, "working")
        assert installed.json("threads") == []
        (project / "go").touch()
        assert poll(lambda: installed.json("threads"), time.monotonic() + 60)
        [claudes] = rig.run_print(project, "Say hello").turns
        service = json.loads((rig.home / ".local/state/opencode/service.json").read_text())["pid"]
        assert is_running(service)

    [thread] = installed.json("threads")
    assert thread["outcome"] == "error" and mentions(claudes, thread["resume"])
    [learning] = installed.json("learnings")
    assert (learning["content"], learning["status"]) == ("Store amounts in cents", "active")
    assert not is_running(service)


@in_both
def test_a_question_is_shown_until_it_is_answered(project, opencode, installed):
    options = [{"label": rate, "description": f"A rate of {rate}"} for rate in ("10%", "20%")]
    question = tool("question", questions=[{"question": "Which rate?", "header": "Rate", "options": options}])
    steps = [wait_screen("A rate of 20%"), wait_file(project / "allow"), press("Enter")]

    with running(opencode, project, ["--prompt", TASK], steps, [question, say("Noted.", stall_s=600)]):
        assert shows(installed, "answer")[0]["detail"] == "Which rate?"
        (project / "allow").touch()
        shows(installed, "working")


def is_running(pid):
    return read_if_present(Path(f"/proc/{pid}/cmdline")) != ""


@in_version_2
def test_a_session_of_version_1_goes_on_after_the_upgrade(project, opencode, installed):
    old = OpencodeRig(CLIENTS / "opencode", opencode.root)
    execute(old, project, TASK, replies=[old.write(*RATE), api_error(400)])
    [thread] = installed.json("threads")

    execute(opencode, project, "Go on", *thread["resume"].split()[1:], replies=[say("The code is applied.")])

    installed("import")
    [session] = installed.json("sessions")
    assert (session["id"], session["outcome"], session["working_on"]) == (thread["id"], "completed", TASK)
    said = installed("read", session["id"])
    assert said.count("Go on") == said.count("The code is applied.") == 1
