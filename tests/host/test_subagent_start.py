"""In each real client, a subagent's request holds a learning, once."""

import json

from conftest import CLIENTS
from rig import CodexRig, CopilotRig, GeminiRig, OpencodeRig, say, tool

RULE = "Keep prices in whole cents"
PROMPT = "Have somebody look around"
TASK = "Count the files in the folder"


def prepare(installed, host):
    installed("install", "--host", host)
    installed("learnings", "add", RULE)


def assert_subagent_was_told(run):
    requests = [json.dumps(turn) for turn in run.turns]
    of_subagent = [request for request in requests if TASK in request and PROMPT not in request]
    assert of_subagent, run.stdout + run.stderr
    assert of_subagent[0].count(RULE) == 1


def test_claude_code_with_the_users_and_the_projects_hooks(rig, project, installed):
    prepare(installed, "claude")
    installed("install", "--host", "claude", "--project", ".")
    call = tool("Agent", description="Look", prompt=TASK, subagent_type="general-purpose")
    assert_subagent_was_told(rig.run_print(project, PROMPT, replies=[call], allowed_tools=["Agent"]))


def test_codex(rig, project, installed):
    codex = CodexRig(CLIENTS / "codex", rig.root, project)
    prepare(installed, "codex")
    call = tool("collaboration.spawn_agent", task_name="look", message=TASK, fork_turns="none")
    replies = [call, say("Done.", stall_s=5), say("Done.", stall_s=5)]
    run = codex.run(project, ["exec", "--dangerously-bypass-hook-trust", PROMPT], replies=replies)
    assert_subagent_was_told(run)


def test_copilot_which_runs_claude_codes_hooks_too(rig, project, installed):
    copilot = CopilotRig(CLIENTS / "copilot", rig.root, project)
    prepare(installed, "copilot")
    installed("install", "--host", "claude", "--project", ".")
    call = tool("task", name="look", description="Look", prompt=TASK, agent_type="general-purpose")
    assert_subagent_was_told(copilot.run(project, ["--allow-all-tools", "-p", PROMPT], replies=[call]))


def test_gemini(rig, project, installed):
    gemini = GeminiRig(CLIENTS / "gemini", rig.root)
    prepare(installed, "gemini")
    call = tool("invoke_agent", agent_name="generalist", prompt=TASK)
    run = gemini.run(project, ["--yolo", "-p", PROMPT], replies=[call])
    # It puts a subagent's task in its system prompt too.
    [request, *_] = [turn for turn in run.turns if PROMPT not in json.dumps(turn)]
    assert json.dumps(request["contents"]).count(RULE) == 1


def test_opencode(rig, project, installed):
    opencode = OpencodeRig(CLIENTS / "opencode", rig.root)
    prepare(installed, "opencode")
    call = tool("task", description="Look", prompt=TASK, subagent_type="general")
    assert_subagent_was_told(opencode.run(project, ["run", PROMPT], replies=[call]))
