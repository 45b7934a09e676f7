"""However a real Claude Code session ends, the next one is told the truth about it."""

import json
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig import (
    api_error,
    hang_up,
    pause,
    press,
    say,
    send_signal,
    snapshot,
    submit,
    tool,
    wait_exit,
    wait_file,
    wait_requests,
    wait_screen,
    wait_turns,
    wait_written,
)
from rig.clients import poll

TASK = "Add a discount code to the cart total"
DONE = "The discount code is applied to the total."
NEXT_PROMPT = "Say hello"
EXIT = [snapshot(), submit("/exit"), wait_exit()]


@pytest.fixture
def started(rig):
    return rig.root / "started"


@pytest.fixture
def long_tool(started):
    """A command that runs until the client dies, or `started` is removed."""
    script = started.with_name("migrate.sh")
    script.write_text(f"touch {started}\nwhile [ -e {started} ] && kill -0 $CLAUDE_PID; do sleep 0.1; done\n")
    yield tool("Bash", command=f"sh {script}")
    started.unlink(missing_ok=True)


@pytest.fixture
def finish(project):
    return [tool("Write", file_path=str(project / "discount.py"), content="RATE = 0.1\n"), say(DONE)]


def assert_undisturbed(run, turns):
    """No hook error reached the person or the transcript, and the model took no extra turn."""
    assert len(run.turns) == turns
    for shown in [*run.screens, run.stderr]:
        assert "hook error" not in shown.lower() and "hook [" not in shown, shown
    for attachment in attachments(run):
        assert not attachment["type"].startswith("hook_") or attachment["type"] in (
            "hook_success",
            "hook_additional_context",
            "hook_system_message",
        ), attachment
        assert not attachment.get("stderr"), attachment


def attachments(run):
    lines = [json.loads(line) for path in run.transcripts for line in path.read_text().splitlines()]
    return [line["attachment"] for line in lines if line["type"] == "attachment"]


def strings(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)
    elif isinstance(value, str):
        yield value


def briefing(request):
    """The newest briefing in a model request, or nothing."""
    records = re.findall(
        "<orion-hook-record>.*?</orion-hook-record>", "".join(strings(request["messages"])), re.S
    )
    return records[-1] if records else ""


def next_briefing(rig, project):
    run = rig.run_print(project, NEXT_PROMPT)
    assert_undisturbed(run, turns=1)
    return briefing(run.turns[0])


def is_offered(told, session_id):
    return TASK in told and f"claude --resume {session_id}" in told


def session(orion, session_id):
    return next(row for row in orion.json("sessions") if row["id"] == session_id)


def kill_mid_task(rig, project, long_tool, started):
    working = [submit(TASK), wait_file(started), wait_written()]
    steps = [*working, snapshot(), send_signal(signal.SIGKILL), wait_exit()]
    run = rig.run_interactive(project, steps, replies=[long_tool])
    assert_undisturbed(run, turns=1)
    return run


def test_a_killed_session_is_offered_to_the_next(rig, project, installed, long_tool, started):
    killed = kill_mid_task(rig, project, long_tool, started)

    steps = [wait_screen(TASK), submit(NEXT_PROMPT), wait_turns(1), *EXIT]
    following = rig.run_interactive(project, steps)

    assert is_offered(briefing(following.turns[0]), killed.session_id)
    assert_undisturbed(following, turns=1)
    assert session(installed, killed.session_id)["outcome"] == "abandoned"


def test_a_session_killed_before_any_answer_is_offered(rig, project, installed):
    steps = [submit(TASK), wait_requests(1), send_signal(signal.SIGKILL), wait_exit()]
    rig.run_interactive(project, steps, replies=[say(DONE, stall_s=600)])

    assert f"**{TASK}**" in next_briefing(rig, project)


def test_a_session_killed_after_the_work_is_not_offered(rig, project, installed, finish):
    steps = [submit(TASK), wait_turns(1), send_signal(signal.SIGKILL), wait_exit()]
    run = rig.run_interactive(project, steps, replies=finish)

    told = next_briefing(rig, project)
    assert TASK in told and not is_offered(told, run.session_id)
    assert session(installed, run.session_id)["outcome"] == "completed"


def test_a_script_does_not_use_up_the_offer(rig, project, installed, long_tool, started):
    killed = kill_mid_task(rig, project, long_tool, started)
    next_briefing(rig, project)
    assert is_offered(next_briefing(rig, project), killed.session_id)


def test_a_finished_session_is_not_offered(rig, project, installed, finish):
    run = rig.run_interactive(project, [submit(TASK), wait_turns(1), *EXIT], replies=finish)

    assert_undisturbed(run, turns=2)
    row = session(installed, run.session_id)
    assert (row["outcome"], row["working_on"]) == ("completed", TASK)
    assert "discount.py" in row["summary"]
    told = next_briefing(rig, project)
    assert TASK in told and not is_offered(told, run.session_id)
    status = subprocess.check_output(["git", "status", "--porcelain"], cwd=project, env=rig.environment())
    assert status == b"?? discount.py\n"


def test_a_running_session_is_shown_as_running(rig, project, installed, long_tool, started):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(rig.run_print, project, TASK, replies=[long_tool, say(DONE)])
        try:
            assert poll(lambda: started.exists() or running.done(), time.monotonic() + 180)
            [row] = installed.json("sessions")
            told = briefing(rig.run_print(project, NEXT_PROMPT).turns[0])
        finally:
            started.unlink(missing_ok=True)

    assert (row["state"], row["outcome"]) == ("working", None)
    assert TASK in told.partition("## Sessions Running Now")[2]
    assert not is_offered(told, row["id"])
    assert_undisturbed(running.result(), turns=2)


def test_an_interrupted_session_is_abandoned(rig, project, installed, long_tool, started):
    steps = [submit(TASK), wait_file(started), press("Escape"), wait_screen("Interrupted"), *EXIT]
    run = rig.run_interactive(project, steps, replies=[long_tool])

    assert_undisturbed(run, turns=1)
    assert is_offered(next_briefing(rig, project), run.session_id)
    row = session(installed, run.session_id)
    assert row["outcome"] == "abandoned" and re.search("interrupted|stopped", row["reason"])


def test_an_answer_interrupted_half_way_is_abandoned(rig, project, installed):
    steps = [submit(TASK), wait_requests(1), press("Escape"), pause(1), snapshot(), hang_up(), wait_exit()]
    run = rig.run_interactive(project, steps, replies=[say("First I will look at", stall_s=600)])

    assert_undisturbed(run, turns=1)
    assert is_offered(next_briefing(rig, project), run.session_id)
    assert session(installed, run.session_id)["outcome"] == "abandoned"


@pytest.mark.parametrize("interactive", [True, False])
def test_an_api_error_ends_in_error(rig, project, installed, interactive):
    replies = [api_error() for _ in range(5)]
    if interactive:
        run = rig.run_interactive(project, [submit(TASK), wait_screen("API Error"), *EXIT], replies=replies)
    else:
        run = rig.run_print(project, TASK, replies=replies)

    assert_undisturbed(run, turns=1)
    assert is_offered(next_briefing(rig, project), run.session_id)
    assert session(installed, run.session_id)["outcome"] == "error"


def test_a_terminal_closed_mid_task_leaves_a_thread(rig, project, installed, long_tool, started):
    steps = [submit(TASK), wait_file(started), snapshot(), hang_up(), wait_exit()]
    run = rig.run_interactive(project, steps, replies=[long_tool])

    assert_undisturbed(run, turns=1)
    assert session(installed, run.session_id)["outcome"] == "abandoned"
    assert is_offered(next_briefing(rig, project), run.session_id)


def test_a_terminal_closed_after_the_work_leaves_none(rig, project, installed, finish):
    steps = [submit(TASK), wait_turns(1), hang_up(), wait_exit()]
    run = rig.run_interactive(project, steps, replies=finish)

    assert session(installed, run.session_id)["outcome"] == "completed"
    assert installed.json("threads") == []


def test_clear_hands_unfinished_work_to_the_new_session(rig, project, installed, long_tool, started):
    interrupt = [submit(TASK), wait_file(started), press("Escape"), wait_screen("Interrupted")]
    clear = [submit("/clear"), wait_screen("Unfinished from"), submit(NEXT_PROMPT), wait_turns(1)]
    run = rig.run_interactive(project, [*interrupt, *clear, *EXIT], replies=[long_tool])

    assert_undisturbed(run, turns=2)
    cleared = next(row for row in installed.json("sessions") if row["working_on"] == TASK)
    assert cleared["outcome"] == "handoff"
    assert is_offered(briefing(run.turns[1]), cleared["id"])


def test_clear_after_finished_work_hands_nothing_on(rig, project, installed, finish):
    steps = [
        submit(TASK),
        wait_turns(1),
        submit("/clear"),
        submit(NEXT_PROMPT),
        wait_turns(2),
        *EXIT,
    ]
    run = rig.run_interactive(project, steps, replies=finish)

    assert_undisturbed(run, turns=3)
    assert [row["outcome"] for row in installed.json("sessions")] == ["completed", "completed"]
    told = briefing(run.turns[2])
    assert TASK in told and "--resume" not in told


def test_a_resumed_session_is_not_offered_to_itself(rig, project, installed, long_tool, started, finish):
    killed = kill_mid_task(rig, project, long_tool, started)

    resumed = rig.run_print(project, "go on", args=["--resume", killed.session_id], replies=finish)

    assert_undisturbed(resumed, turns=2)
    assert not resumed.model_saw(f"--resume {killed.session_id}")
    [row] = installed.json("sessions")
    assert (row["id"], row["outcome"], row["working_on"]) == (killed.session_id, "completed", TASK)


def test_compaction_restores_the_sessions_own_state(rig, project, installed, finish):
    steps = [submit(TASK), wait_turns(1), submit("/compact"), wait_screen("Compacted")]
    steps += [submit(NEXT_PROMPT), wait_turns(2), *EXIT]
    replies = [*finish, say("<summary>Work was done.</summary>"), say("Hello.")]
    run = rig.run_interactive(project, steps, replies=replies)

    assert_undisturbed(run, turns=4)
    told = briefing(run.turns[3])
    assert TASK in told and run.session_id[:8] in told
    assert not is_offered(told, run.session_id)
    assert [row["outcome"] for row in installed.json("sessions")] == ["completed"]


def test_these_tests_would_notice_a_failing_hook(rig, project):
    settings = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo broken >&2; exit 1"}]}]}}
    run = rig.run_print(project, TASK, settings=settings)
    with pytest.raises(AssertionError, match="hook_non_blocking_error"):
        assert_undisturbed(run, turns=1)


def test_uninstall_stops_the_hooks(rig, project, installed):
    installed("uninstall")
    assert_undisturbed(rig.run_print(project, TASK), turns=1)
    assert installed.json("sessions") == []
