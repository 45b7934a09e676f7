"""opencode in the rig's home, with the scripted API as its only provider."""

from __future__ import annotations

import json
from pathlib import Path

from .mock_api import URL
from .runner import DUMMY_API_KEY, Rig
from .script import Reply, tool


class OpencodeRig(Rig):
    """Create it before `install`, which adds to the same settings."""

    def __init__(self, client: Path, root: Path) -> None:
        super().__init__(client, root)
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{URL}/v1", "apiKey": DUMMY_API_KEY},
            "models": {"scripted": {"tool_call": True}},
        }
        self.settings = self.home / ".config/opencode/opencode.jsonc"
        if self.settings.exists():
            return  # the other version wrote them
        self.settings.parent.mkdir(parents=True)
        self.settings.write_text(
            "{\n"
            '  "$schema": "https://opencode.ai/config.json",\n'
            '  "model": "rig/scripted", // on loopback\n'
            '  "enabled_providers": ["rig"],\n'
            f'  "provider": {json.dumps({"rig": provider})},\n'
            "}\n"
        )

    def shell(self, command: str) -> Reply:
        return tool("bash", command=command, description="Run a command")

    def write(self, path: str, content: str) -> Reply:
        return tool("write", filePath=path, content=content)

    def delegate(self, task: str) -> Reply:
        return tool("task", subagent_type="general", description="Look", prompt=task)

    def call_ours(self, name: str, **arguments: str) -> list[Reply]:
        return [tool(f"orion-hook_{name}", **arguments)]

    def run_args(self, *args: str) -> list[str]:
        return ["run", *args]

    def _fixed_env(self) -> dict[str, str]:
        return {
            **super()._fixed_env(),
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            # At its start it tries to install packages for plugins, and waits for that.
            "npm_config_offline": "true",
        }


class Opencode2Rig(OpencodeRig):
    """Version 2. Without `--standalone` it starts a service, which lives until the run ends."""

    closing_args = ("service", "stop")

    def shell(self, command: str) -> Reply:
        return tool("shell", command=command)

    def write(self, path: str, content: str) -> Reply:
        return tool("write", path=path, content=content)

    def delegate(self, task: str) -> Reply:
        return tool("subagent", agent="general", description="Look", prompt=task)

    def call_ours(self, name: str, **arguments: str) -> list[Reply]:
        """MCP tools are unknown in a folder's first request."""
        code = f'return await tools["orion-hook"].{name}({json.dumps(arguments)})'
        return [self.shell("sleep 2"), tool("execute", code=code)]

    def run_args(self, *args: str) -> list[str]:
        return ["run", "--standalone", *args]
