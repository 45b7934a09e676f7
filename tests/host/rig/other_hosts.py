"""The other clients in the rig's home, signed in to its scripted API and to nothing else."""

from __future__ import annotations

import contextlib
import json
import os
import signal
from pathlib import Path

from .mock_api import URL
from .runner import DUMMY_API_KEY, Rig


class CodexRig(Rig):
    """Create it before `install`, which adds to the same settings."""

    MODEL = "gpt-6.2-sol"  # a current one, which calls its tools from JavaScript

    def __init__(self, client: Path, root: Path, project: Path) -> None:
        super().__init__(client, root)
        self.codex_home = self.home / ".codex"
        self.codex_home.mkdir()
        (self.codex_home / "config.toml").write_text(
            f'model = "{self.MODEL}"\nmodel_provider = "rig"\ncheck_for_update_on_startup = false\n'
            'sandbox_mode = "danger-full-access"\n'
            f'[model_providers.rig]\nname = "rig"\nbase_url = "{URL}/v1"\n'
            "request_max_retries = 0\nstream_max_retries = 0\n"
            f'[projects."{project}"]\ntrust_level = "trusted"\n'
        )

    def kill_server(self) -> None:
        """The full-screen client leaves a server running in this home, with an updater beside it."""
        for name in ("daemon-updater.pid", "daemon.pid"):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                pid = json.loads((self.codex_home / "app-server-daemon" / name).read_text())["pid"]
                if Path(f"/proc/{pid}/exe").readlink().is_relative_to(self.codex_home):
                    os.kill(pid, signal.SIGKILL)


class CopilotRig(Rig):
    """Copilot CLI with a model of one's own, which needs no sign-in."""

    def __init__(self, client: Path, root: Path, project: Path) -> None:
        super().__init__(client, root)
        self.copilot_home = self.home / ".copilot"
        self.copilot_home.mkdir(exist_ok=True)
        state = {"trustedFolders": [str(project)], "banner": "never"}
        (self.copilot_home / "config.json").write_text(json.dumps(state))

    def _fixed_env(self) -> dict[str, str]:
        return {
            **super()._fixed_env(),
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
            "COPILOT_MODEL": "mock",
        }


class GeminiRig(Rig):
    """Create it before `install`, which adds to the same settings."""

    def __init__(self, client: Path, root: Path) -> None:
        super().__init__(client, root)
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
            "model": {"name": "gemini-2.5-flash"},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
        (self.home / ".gemini").mkdir()
        (self.home / ".gemini/settings.json").write_text(json.dumps(settings))

    def _fixed_env(self) -> dict[str, str]:
        return {**super()._fixed_env(), "GEMINI_API_KEY": DUMMY_API_KEY, "GOOGLE_GEMINI_BASE_URL": URL}
