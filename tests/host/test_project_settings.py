"""Settings that `install --project` wrote in one home, under the real clients in others."""

import json

import pytest

from conftest import BINARY, CLIENTS, Orion
from rig import CodexRig, CopilotRig, GeminiRig, Opencode2Rig, OpencodeRig, Rig, tool
from rig.clients import SYSTEM_PATH
from rig.script import mentions


def test_they_work_where_the_binary_lies_elsewhere_and_do_nothing_without_it(rig, project, orion):
    orion("install", "--host", "claude", "--project", ".")
    second, third = (Rig(CLIENTS / "claude", rig.root / name) for name in ("second", "third"))
    (second.home / ".local/bin").mkdir(parents=True)
    (second.home / ".local/bin/orion-hook").symlink_to(BINARY)
    colleague = Orion(second, project)
    colleague("learnings", "add", "Prices are kept in whole cents")
    search = "mcp__orion-hook__search"

    run = second.run_print(
        project,
        "Look it up",
        replies=[tool(search, query="cents")],
        allowed_tools=[search],
        env={"ORION_DEADLINE_MS": "10000"},
    )
    without = third.run_print(project, "Say hello", args=["--output-format", "stream-json", "--verbose"])

    assert mentions(run.turns[0], "whole cents") and mentions(run.turns[1]["messages"][-2:], "whole cents")
    assert len(colleague.json("sessions")) == 1 and orion.json("sessions") == []
    events = [json.loads(line) for line in without.stdout.splitlines()]
    [start] = [event for event in events if event.get("subtype") == "init"]
    assert [server["status"] for server in start["mcp_servers"]] == ["connected"]
    assert not [name for name in start["tools"] if "orion" in name]
    hooks = [event for event in events if event.get("subtype") == "hook_response"]
    assert {(hook["exit_code"], hook["output"]) for hook in hooks} == {(0, "")}
    assert not list(third.home.glob(".local/share/orion-hook"))


def client_in(root, project, host):
    """A client in a new home, the arguments before its prompt, and how its model searches memory."""
    if host == "codex":
        code = 'text(await tools.mcp__orion_hook__search({query: "cents"}))'
        args = ["exec", "--dangerously-bypass-hook-trust"]
        return CodexRig(CLIENTS / host, root, project), args, [tool("exec", freeform=code)]
    if host == "gemini":
        search = tool("mcp_orion-hook_search", query="cents")
        return GeminiRig(CLIENTS / host, root), ["--yolo", "-p"], [search]
    if host == "copilot":
        search = tool("orion-hook-search", query="cents")
        return CopilotRig(CLIENTS / host, root, project), ["--allow-all-tools", "-p"], [search]
    client = (OpencodeRig if host == "opencode" else Opencode2Rig)(CLIENTS / host, root)
    return client, client.run_args(), client.call_ours("search", query="cents")


@pytest.mark.parametrize("host", ["codex", "gemini", "copilot", "opencode", "opencode2"])
def test_they_run_the_installed_binary_and_not_a_launcher_on_the_path(rig, project, orion, host):
    orion("install", "--host", host.rstrip("2"), "--project", ".")
    client, args, search = client_in(rig.root / "second", project, host)
    colleague = Orion(client, project)
    colleague("install", "--host", "claude")
    colleague("learnings", "add", "Prices are kept in whole cents")
    launcher = client.root / "npm/orion-hook"
    launcher.parent.mkdir()
    launcher.write_text('#!/bin/sh\ntouch "$0.ran"\n')
    launcher.chmod(0o755)
    env = {"PATH": f"{launcher.parent}:{SYSTEM_PATH}", "ORION_DEADLINE_MS": "10000"}

    run = client.run(project, [*args, "Look it up"], replies=search, env=env)

    briefed, answered = (json.dumps(run.turns[at]).count("whole cents") for at in (0, -1))
    assert 0 < briefed < answered, run.stdout + run.stderr
    assert len(colleague.json("sessions")) == 1 and not launcher.with_suffix(".ran").exists()
