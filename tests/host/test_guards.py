"""In each real client, a guard stops `pip install`, in a subagent too. That `pip` only writes a log."""

import json
from dataclasses import replace

import pytest

from conftest import CLIENTS
from rig import CodexRig, CopilotRig, GeminiRig, OpencodeRig, say, tool

RULE = "Use uv for packages"
REFUSAL = "This call was blocked by orion-hook"
PROMPT = "Set up the project"
TASK = "Get the dependencies"
GUARDED = "cd . && ./pip install requests"
ALLOWED = "./pip list"


@pytest.fixture(params=["main", "subagent"])
def in_subagent(request):
    return request.param == "subagent"


def prepare(installed, host):
    pip = installed.project / "pip"
    pip.write_text('#!/bin/sh\necho "$@" >> pip.log\n')
    pip.chmod(0o755)
    installed("install", "--host", host)
    learning = json.loads(installed("learnings", "add", RULE, "--json"))
    installed("learnings", "guard", learning["id"], "--command", "pip install")


def script(shell, delegation, in_subagent):
    """Only the agent that was refused makes the second call."""
    calls = [shell(GUARDED), replace(shell(ALLOWED), when=REFUSAL)]
    return [delegation, *calls] if in_subagent else calls


def assert_stopped(run, project, in_subagent):
    refused = [request for request in map(json.dumps, run.turns) if REFUSAL in request]
    assert refused, run.stdout + run.stderr
    assert f"for this rule: {RULE}" in refused[0]
    assert (PROMPT not in refused[0]) == in_subagent
    assert (project / "pip.log").read_text() == "list\n"


def test_claude_code(rig, project, installed, in_subagent):
    prepare(installed, "claude")
    task = tool(
        "Agent", description="Get", prompt=TASK, subagent_type="general-purpose", run_in_background=False
    )
    replies = script(lambda line: tool("Bash", command=line), task, in_subagent)
    run = rig.run_print(project, PROMPT, replies=replies, allowed_tools=["Agent", "Bash"])
    assert_stopped(run, project, in_subagent)


def test_codex(rig, project, installed, in_subagent):
    def shell(line):
        return tool("exec", freeform=f"text(await tools.exec_command({json.dumps({'cmd': line})}))")

    codex = CodexRig(CLIENTS / "codex", rig.root, project)
    prepare(installed, "codex")
    task = tool("collaboration.spawn_agent", task_name="get", message=TASK, fork_turns="none")
    replies = script(shell, task, in_subagent)
    if in_subagent:
        # The parent goes on meanwhile, and must not end first.
        replies[1:2] = [say("Done.", when=PROMPT, stall_s=15), replace(replies[1], when=TASK)]
    flags = ["--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"]
    assert_stopped(codex.run(project, ["exec", *flags, PROMPT], replies=replies), project, in_subagent)


def test_copilot(rig, project, installed, in_subagent):
    copilot = CopilotRig(CLIENTS / "copilot", rig.root, project)
    prepare(installed, "copilot")
    task = tool("task", name="get", description="Get", prompt=TASK, agent_type="general-purpose")
    replies = script(lambda line: tool("bash", command=line, description="Run"), task, in_subagent)
    run = copilot.run(project, ["--allow-all-tools", "-p", PROMPT], replies=replies)
    assert_stopped(run, project, in_subagent)


def test_copilot_is_reminded_before_an_edit_and_goes_on_without_the_program(rig, project, installed):
    copilot = CopilotRig(CLIENTS / "copilot", rig.root, project)
    installed("install", "--host", "copilot")
    installed("learnings", "add", "Keep tax.py free of floats")

    def create(name):
        call = tool("create", path=str(project / name), file_text="RATE = 1\n")
        return copilot.run(project, ["--allow-all-tools", "-p", PROMPT], replies=[call])

    before, after = (json.dumps(turn).count("free of floats") for turn in create("tax.py").turns)
    assert after == before + 1
    hooks = rig.home / ".copilot/hooks/orion-hook.json"
    hooks.write_text(hooks.read_text().replace("/orion-hook", "/gone/orion-hook"))
    create("rate.py")
    assert (project / "rate.py").exists()


def test_gemini(rig, project, installed, in_subagent):
    gemini = GeminiRig(CLIENTS / "gemini", rig.root)
    prepare(installed, "gemini")
    task = tool("invoke_agent", agent_name="generalist", prompt=TASK)
    replies = script(lambda line: tool("run_shell_command", command=line), task, in_subagent)
    assert_stopped(gemini.run(project, ["--yolo", "-p", PROMPT], replies=replies), project, in_subagent)


def test_opencode(rig, project, installed, in_subagent):
    opencode = OpencodeRig(CLIENTS / "opencode", rig.root)
    prepare(installed, "opencode")
    task = tool("task", description="Get", prompt=TASK, subagent_type="general")
    replies = script(lambda line: tool("bash", command=line, description="Run"), task, in_subagent)
    assert_stopped(opencode.run(project, ["run", PROMPT], replies=replies), project, in_subagent)
