"""What a real client's subagent does counts for the session that started it."""

from dataclasses import replace

import pytest

from conftest import CLIENTS
from rig import CodexRig, CopilotRig, GeminiRig, OpencodeRig, say, tool
from test_codex import EXEC, script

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
def test_subagent_of_codex(rig, project, installed, check, fork_turns):
    patch = f"*** Begin Patch\n*** Add File: discount.py\n+{CONTENT}*** End Patch\n"
    replies = [
        tool("collaboration.spawn_agent", task_name="rate", message=SUBTASK, fork_turns=fork_turns),
        replace(tool("collaboration.wait_agent", timeout_ms=60000), when="spawn_agent"),
        replace(script("apply_patch", patch), when=SUBTASK),
        say(REPORT, when="apply_patch"),
    ]
    codex = CodexRig(CLIENTS / "codex", rig.root, project)
    installed("install", "--host", "codex")
    codex.run(project, [*EXEC, TASK], replies=replies)
    codex.kill_server()
    check()


def test_subagent_of_gemini(rig, project, installed, check):
    replies = [
        tool("invoke_agent", agent_name="generalist", prompt=SUBTASK),
        tool("write_file", file_path="discount.py", content=CONTENT),
        tool("complete_task", result={"response": REPORT}),
    ]
    gemini = GeminiRig(CLIENTS / "gemini", rig.root)
    installed("install", "--host", "gemini")
    gemini.run(project, ["--yolo", "-p", TASK], replies=replies)
    check()


def test_subagent_of_copilot(rig, project, installed, check):
    replies = [
        tool("task", agent_type="general-purpose", name="rate", description="Write", prompt=SUBTASK),
        tool("create", path=str(project / "discount.py"), file_text=CONTENT),
        say(REPORT),
    ]
    copilot = CopilotRig(CLIENTS / "copilot", rig.root, project)
    installed("install", "--host", "copilot")
    copilot.run(project, ["--allow-all-tools", "-p", TASK], replies=replies)
    check()


def test_subagent_of_opencode(rig, project, installed, check):
    replies = [
        tool("task", subagent_type="general", description="Write", prompt=SUBTASK),
        tool("write", filePath=str(project / "discount.py"), content=CONTENT),
        say(REPORT),
    ]
    opencode = OpencodeRig(CLIENTS / "opencode", rig.root)
    installed("install", "--host", "opencode")
    opencode.run(project, ["run", TASK], replies=replies)
    check()
