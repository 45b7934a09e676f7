"""What one real session learns reaches the model in the next."""

import json

from rig import Reply, say, submit, tool, wait_exit, wait_turns

CORRECTION = "No, use pnpm, not npm"
LESSON = "use pnpm, not npm"
SEARCH, ADD = "mcp__orion-hook__search", "mcp__orion-hook__learning_add"


def converse(rig, project, *prompts, **options):
    steps = [step for at, prompt in enumerate(prompts) for step in (submit(prompt), wait_turns(at + 1))]
    return rig.run_interactive(project, [*steps, submit("/exit"), wait_exit()], **options)


def test_a_correction_reaches_the_next_session(rig, project, installed):
    converse(rig, project, "Install the dependencies", CORRECTION)
    assert [item["content"] for item in installed.json("learnings")] == [LESSON]
    assert rig.run_print(project, "Say hello").model_saw(f"## Recent Learnings\n- {LESSON}")


def test_a_learning_comes_before_an_edit_without_granting_it(rig, project, installed):
    installed("learnings", "add", "Rates in discount.py are fractions")
    file = project / "discount.py"
    replies = [tool("Write", file_path=str(file), content="RATE = 10\n"), say("Done.")]
    run = rig.run_print(project, "Say hello", replies=replies, allowed_tools=["Read"])
    assert run.model_saw("## Relevant Learnings\n- Rates in discount.py")
    assert not file.exists()


def test_the_model_adds_a_learning_and_searches(rig, project, installed):
    replies = [
        tool(ADD, content="Invoices are numbered yearly"),
        tool(SEARCH, query="how do we number an invoice?"),
        say("Done."),
    ]
    run = rig.run_print(project, "Take a note", replies=replies, allowed_tools=[SEARCH, ADD])
    assert run.model_saw('"text":"Invoices are numbered yearly"')
    [learning] = installed.json("learnings")
    assert (learning["origin"], learning["project"]) == ("manual", str(project))


def with_verbose_claude_extractor(rig):
    """Returns the variables that choose it. With `verbose`, the client prints a list of events."""
    settings = rig.home / ".claude/settings.json"
    settings.write_text(json.dumps({**json.loads(settings.read_text()), "verbose": True}))
    tools = rig.root / "bin"
    tools.mkdir()
    (tools / "claude").symlink_to(rig.client)
    return {"ORION_EXTRACTOR": "claude", "PATH": f"{tools}:{rig.environment()['PATH']}"}


def test_the_claude_extractor_shows_a_rate_limit_and_waits(rig, project, installed):
    error = {"type": "rate_limit_error", "message": "come back at noon"}
    replies = [Reply(status=429, error=error, when="lesson extraction")]
    env = with_verbose_claude_extractor(rig)
    converse(rig, project, "FYI the totals are cents", replies=replies, env=env, linger_s=20)
    report = installed.run("doctor", env=env).stdout
    assert "(HTTP 429)" in report
    assert "come back at noon" in report
    assert "1 session waiting" in report


def test_the_claude_extractor_completes_without_registering_a_session(rig, project, installed):
    secret = rig.root / "attached.txt"
    secret.write_text("the contents of a file")
    found = {"content": "Totals are in cents", "kind": "convention", "quote": "totals are cents"}
    answer = {"type": "tool_use", "name": "StructuredOutput", "input": {"learnings": [found]}}
    replies = [Reply(blocks=[answer], when="lesson extraction"), say(f"See @{secret} too.")]
    env = with_verbose_claude_extractor(rig)
    run = converse(rig, project, "FYI the totals are cents", replies=replies, env=env, linger_s=20)

    [call, *_] = [r["body"] for r in run.requests if "lesson extraction" in json.dumps(r["body"])]
    assert "haiku" in call["model"]
    assert [offered["name"] for offered in call["tools"]] == ["StructuredOutput"]
    assert not run.model_saw(secret.read_text())
    assert [(item["content"], item["origin"]) for item in installed.json("learnings")] == [
        ("Totals are in cents", "model")
    ]
    installed("import")
    assert len(installed.json("sessions", "--all")) == 1
