"""The real clients accept what `install` writes, and Claude Code accepts the plugin."""

import json
import tomllib
from pathlib import Path

import pytest

from conftest import BINARY, CLIENTS, REPOSITORY
from rig import Rig
from rig.clients import SYSTEM_PATH

WITH_BINARY = {"PATH": f"{BINARY.parent}:{SYSTEM_PATH}"}


def succeeded(run):
    assert run.exit_code == 0, run.stdout + run.stderr
    return run.stdout


@pytest.mark.parametrize("folder", [REPOSITORY, REPOSITORY / "plugin"], ids=["marketplace", "plugin"])
def test_the_manifests_pass_strict_validation(rig, project, folder):
    succeeded(rig.run(project, ["plugin", "validate", "--strict", str(folder)]))


def test_the_plugin_has_the_crates_version():
    plugin = json.loads((REPOSITORY / "plugin/.claude-plugin/plugin.json").read_text())
    assert plugin["version"] == tomllib.loads((REPOSITORY / "Cargo.toml").read_text())["package"]["version"]


def test_the_installed_plugin_records_a_session(rig, project, orion):
    succeeded(rig.run(project, ["plugin", "marketplace", "add", str(REPOSITORY)]))
    succeeded(rig.run(project, ["plugin", "install", "orion-hook@orion-hook"]))

    succeeded(rig.run_print(project, "Explain how the cart total is computed", env=WITH_BINARY))

    assert [row["working_on"] for row in orion.json("sessions")] == ["Explain how the cart total is computed"]
    assert "plugin is enabled" in orion("doctor", env=WITH_BINARY)


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_each_client_lists_the_mcp_server(rig, project, orion, host):
    orion("install", "--host", host)
    run = Rig(CLIENTS / host, rig.root).run(project, ["mcp", "list"])
    listed = succeeded(run) + run.stderr
    assert "orion-hook" in listed and str(BINARY) in listed


def test_doctor_reads_the_trust_that_codex_itself_grants(rig, project, orion):
    orion("install", "--host", "codex")
    assert "not trusted" in orion.run("doctor").stdout

    [listed] = codex_call(rig, project, "hooks/list", {"cwds": [str(project)]})["data"]
    assert (len(listed["hooks"]), listed["warnings"], listed["errors"]) == (12, [], [])
    trust = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in listed["hooks"]}
    edit = {"keyPath": "hooks.state", "value": trust, "mergeStrategy": "upsert"}
    codex_call(rig, project, "config/batchWrite", {"edits": [edit]})

    assert "Codex: hooks are registered" in orion("doctor")


def codex_call(rig, project, method, params):
    """One request to `codex app-server`, which quits once its input is closed."""
    messages = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": method, "params": params},
    ]
    answers = rig.root / "answers"
    answers.write_text("")
    script = f"""(cat; until grep -q '"id":2' {answers}; do sleep 0.1; done) | "$0" app-server > {answers}"""
    stdin = "".join(json.dumps(message) + "\n" for message in messages)
    succeeded(
        Rig(Path("/bin/sh"), rig.root).run(project, ["-c", script, str(CLIENTS / "codex")], stdin=stdin)
    )
    return next(
        answer for answer in map(json.loads, answers.read_text().splitlines()) if answer.get("id") == 2
    )["result"]
