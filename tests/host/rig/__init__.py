"""Runs a real agent client offline against a scripted API.

Each run gets new network and mount namespaces (loopback only), an environment built from nothing,
a throwaway HOME and a dummy API key. If any of that cannot be set up, the client is never started.
The file system is not sandboxed: scripted tool calls really run.

    first = rig.run_print(project, "list the files", replies=[tool("Bash", command="ls"), say("Done.")])
    again = rig.run_print(project, "go on", args=["--resume", first.session_id])
    assert again.model_saw("list the files")
    rig.run_interactive(project, [submit("hi"), wait_screen("OK."), hang_up()])

Needs Linux, unshare, mount and, for interactive runs, tmux.
"""

from .opencode import Opencode2Rig, OpencodeRig
from .other_hosts import CodexRig, CopilotRig, GeminiRig
from .runner import Rig, RunResult
from .script import (
    Reply,
    RigError,
    Step,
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

__all__ = [
    "CodexRig",
    "CopilotRig",
    "GeminiRig",
    "Opencode2Rig",
    "OpencodeRig",
    "Reply",
    "Rig",
    "RigError",
    "RunResult",
    "Step",
    "api_error",
    "hang_up",
    "pause",
    "press",
    "say",
    "send_signal",
    "snapshot",
    "submit",
    "tool",
    "wait_exit",
    "wait_file",
    "wait_requests",
    "wait_screen",
    "wait_turns",
    "wait_written",
]
