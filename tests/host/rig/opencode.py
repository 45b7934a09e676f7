"""opencode in the rig's home, with the scripted API as its only provider."""

from __future__ import annotations

import json
from pathlib import Path

from .mock_api import URL
from .runner import DUMMY_API_KEY, Rig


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
        self.settings.parent.mkdir(parents=True)
        self.settings.write_text(
            "{\n"
            '  "$schema": "https://opencode.ai/config.json",\n'
            '  "model": "rig/scripted", // on loopback\n'
            '  "enabled_providers": ["rig"],\n'
            f'  "provider": {json.dumps({"rig": provider})},\n'
            "}\n"
        )

    def _fixed_env(self) -> dict[str, str]:
        return {
            **super()._fixed_env(),
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            # At its start it tries to install packages for plugins, and waits for that.
            "npm_config_offline": "true",
        }
