"""What a real client's subagent does counts for the session that started it."""

from dataclasses import replace

import pytest

import test_codex
import test_copilot
import test_gemini
import test_opencode
from rig import say, tool
from test_codex import codex  # noqa: F401
from test_copilot import client, copilot  # noqa: F401
from test_gemini import gemini  # noqa: F401
from test_opencode import opencode  # noqa: F401

TASK = "Add a discount code to the cart total"
SUBTASK = "Write the rate for zanzibar"
REPORT = "The quokka rate is written."
CONTENT = "DISCOUNT_RATE_FOR_MEMBERS = 0.1\n"


@pytest.fixture
def check(installed, project):
    """The only session has the subagent's work, from the hooks and after reading all again."""

    def check():
        assert (project / "discount.py").read_text() == CONTENT
        for _ in range(2):
            [session] = installed.json("sessions")
            assert "discount.py" in installed("brief", session["id"])
            assert len(installed.json("sessions", "--file", "discount.py")) == 1
            assert session["id"][:8] in installed("blame", "discount.py:1")
            items = installed.json("read", session["id"])
            assert [item["text"] for item in items if item["speaker"] == "subagent"] == [SUBTASK, REPORT]
            assert len([item for item in items if item.get("kind") == "write"]) == 1
            installed("import", "--rebuild")
        assert installed.json("learnings") == []

    return check


def test_subagent_of_claude_code(rig, project, check):
    start = tool("Agent", description="Write", prompt=SUBTASK, subagent_type="general-purpose")
    write = tool("Write", file_path=str(project / "discount.py"), content=CONTENT)
    replies = [start, replace(write, when=SUBTASK), say(REPORT, when="File created")]
    rig.run_print(project, TASK, replies=replies)
    check()


@pytest.mark.parametrize("fork_turns", ["none", "all"])
def test_subagent_of_codex(project, codex, check, fork_turns):  # noqa: F811
    patch = f"*** Begin Patch\n*** Add File: discount.py\n+{CONTENT}*** End Patch\n"
    replies = [
        tool("collaboration.spawn_agent", task_name="rate", message=SUBTASK, fork_turns=fork_turns),
        replace(tool("collaboration.wait_agent", timeout_ms=60000), when="spawn_agent"),
        replace(test_codex.script("apply_patch", patch), when=SUBTASK),
        say(REPORT, when="apply_patch"),
    ]
    codex.run(project, [*test_codex.EXEC, TASK], replies=replies)
    check()


def test_subagent_of_gemini(project, gemini, check):  # noqa: F811
    replies = [
        tool("invoke_agent", agent_name="generalist", prompt=SUBTASK),
        tool("write_file", file_path="discount.py", content=CONTENT),
        tool("complete_task", result=REPORT),
    ]
    test_gemini.execute(gemini, project, TASK, replies=replies)
    check()


def test_subagent_of_copilot(project, copilot, check):  # noqa: F811
    replies = [
        tool("task", agent_type="general-purpose", name="rate", description="Write", prompt=SUBTASK),
        tool("create", path=str(project / "discount.py"), file_text=CONTENT),
        say(REPORT),
    ]
    test_copilot.execute(copilot, project, TASK, replies=replies)
    check()


def test_subagent_of_opencode(project, opencode, check):  # noqa: F811
    replies = [
        tool("task", subagent_type="general", description="Write", prompt=SUBTASK),
        tool("write", filePath=str(project / "discount.py"), content=CONTENT),
        say(REPORT),
    ]
    test_opencode.execute(opencode, project, TASK, replies=replies)
    check()
