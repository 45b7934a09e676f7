"""In each real client, the person's instruction is told again after a compaction, once."""

import json
from dataclasses import replace

from conftest import CLIENTS
from rig import (
    CodexRig,
    CopilotRig,
    GeminiRig,
    Opencode2Rig,
    OpencodeRig,
    pause,
    say,
    submit,
    tool,
    wait_screen,
    wait_turns,
)

TASK = "Add a discount code to the cart total"
ORDER = "Leave the invoices alone for today"
HEADING = "This Session Before Compaction"
FULL = 900_000


def assert_told_once(run, instruction):
    request = json.dumps(run.turns[-1])
    assert request.count(HEADING) == 1, run.stdout + run.stderr
    assert instruction in request.split(HEADING)[1].split("</orion-hook-record>")[0]


def test_claude_code_with_the_users_and_the_projects_hooks(rig, project, installed):
    installed("install", "--host", "claude", "--project", ".")
    (project / ".mcp.json").unlink()  # it would open a dialog
    steps = [submit(TASK), wait_turns(1), submit(ORDER), wait_turns(2), submit("/compact")]
    steps += [wait_screen("Compacted"), submit("Go on"), wait_turns(3)]
    replies = [say("Begun."), say("I will."), say("<summary>Work was done.</summary>")]
    assert_told_once(rig.run_interactive(project, steps, replies=replies), ORDER)


def test_codex(rig, project, installed):
    codex = CodexRig(CLIENTS / "codex", rig.root, project)
    installed("install", "--host", "codex")
    look = tool("exec", freeform='text(await tools.exec_command({"cmd": "ls"}))')
    args = ["exec", "--dangerously-bypass-hook-trust", ORDER]
    assert_told_once(codex.run(project, args, replies=[replace(look, input_tokens=FULL)]), ORDER)


def test_copilot(rig, project, installed):
    copilot = CopilotRig(CLIENTS / "copilot", rig.root, project)
    installed("install", "--host", "copilot")
    steps = [
        wait_screen("Begun."),
        pause(2),
        submit("/compact"),
        wait_screen("Compaction completed"),
        pause(1),
    ]
    steps += [submit("Go on"), wait_screen("Going on.")]
    replies = [say("Begun."), say("Going on.", when="Go on")]
    args = ["--allow-all-tools", "-i", ORDER]
    assert_told_once(copilot.run(project, args, terminal=True, steps=steps, replies=replies), ORDER)


def test_gemini(rig, project, installed):
    gemini = GeminiRig(CLIENTS / "gemini", rig.root)
    installed("install", "--host", "gemini")
    summary = "<state_snapshot>Work was done.</state_snapshot>"
    long = " ".join(str(number**3) for number in range(600))
    replies = [say(f"{long} Begun.", input_tokens=20_000), say("Next.", input_tokens=20_000)]
    replies += [say(summary, when="state_snapshot")] * 2 + [say("Going on.", when="Go on")]
    steps = [wait_screen("Begun."), pause(1), submit(TASK), wait_screen("Next."), pause(1)]
    steps += [submit("/compress"), wait_screen("compressed from"), pause(1)]
    steps += [submit("Go on"), wait_screen("Going on.")]
    run = gemini.run(project, ["-i", ORDER], terminal=True, steps=steps, replies=replies)
    assert_told_once(run, ORDER)


def test_opencode(rig, project, installed):
    opencode = OpencodeRig(CLIENTS / "opencode", rig.root)
    limit = '"tool_call": true, "limit": {"context": 100000, "output": 1000}'
    opencode.settings.write_text(opencode.settings.read_text().replace('"tool_call": true', limit))
    installed("install", "--host", "opencode")
    look = tool("bash", command="ls", description="Look")
    run = opencode.run(project, ["run", ORDER], replies=[replace(look, input_tokens=FULL), look])
    assert_told_once(run, ORDER)


def test_opencode_2(rig, project, installed):
    opencode = Opencode2Rig(CLIENTS / "opencode2", rig.root)
    limit = '"tool_call": true, "limit": {"context": 100000, "output": 1000}'
    opencode.settings.write_text(opencode.settings.read_text().replace('"tool_call": true', limit))
    installed("install", "--host", "opencode")
    look = opencode.shell("ls")
    replies = [
        replace(look, input_tokens=FULL),
        say("## Objective\n- Work", when="## Objective"),
        say("Done."),
    ]

    run = opencode.run(project, opencode.run_args(ORDER), replies=replies)

    assert len(run.turns) == 3
    assert_told_once(run, ORDER)
