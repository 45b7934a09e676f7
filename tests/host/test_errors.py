"""What overcame an error in one real session reaches the model when the error comes back."""

from rig import say, tool

CHECK = "sh check.sh"
SCRIPT = """[ -f ready ] && exit 0
echo "Error: the ledger service on port $$ has no schema" >&2
exit 1
"""
FIX = "Ran `touch ready`"


def solve_in_claude_code(rig, project):
    """Leaves the project broken again, and returns the session that had mended it."""
    (project / "check.sh").write_text(SCRIPT)
    replies = [tool("Bash", command=command) for command in (CHECK, "touch ready", CHECK)]
    run = rig.run_print(project, "Get the check to pass", replies=[*replies, say("It passes.")])
    assert not run.model_saw("Overcome Before")
    (project / "ready").unlink()
    return run.session_id


def test_a_fix_reaches_the_model_when_its_error_comes_back(rig, project, installed):
    earlier = solve_in_claude_code(rig, project)
    installed("process-turn")

    run = rig.run_print(project, "Run the check", replies=[tool("Bash", command=CHECK), say("It fails.")])

    assert run.model_saw(f"In session {earlier[:8]}") and run.model_saw(FIX)


def test_a_failure_behind_a_pipe_is_answered(rig, project, installed):
    solve_in_claude_code(rig, project)
    installed("process-turn")
    piped = tool("Bash", command=f"{CHECK} 2>&1 | tail -5 | head")

    run = rig.run_print(project, "Run the check", replies=[piped, say("It fails.")])

    assert run.model_saw(FIX)
