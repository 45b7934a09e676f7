"""Settings that `install --project` wrote in one home, under the real Claude Code in others."""

import json

from conftest import BINARY, CLIENTS, Orion
from rig import Rig, tool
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
