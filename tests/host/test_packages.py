"""`npx` and `uvx` set up hooks that outlive their caches. `make test-packages` runs these."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from conftest import REPOSITORY
from rig import say, send_signal, submit, wait_exit, wait_requests

pytestmark = pytest.mark.packages

PACKAGES = Path(os.environ.get("ORION_TEST_PACKAGES", REPOSITORY / "dist/packages")).absolute()
TASK = "Add a discount code to the cart total"


@pytest.fixture
def registry(root):
    """The address of an npm registry on loopback that has only our packages."""
    folder = root / "registry"
    shutil.copytree(PACKAGES, folder)
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    address = f"http://127.0.0.1:{server.server_port}"
    for tarball in folder.glob("*.tgz"):
        with tarfile.open(tarball) as archive:
            package = json.load(archive.extractfile("package/package.json"))
        assert "scripts" not in package
        versions = {package["version"]: package | {"dist": {"tarball": f"{address}/{tarball.name}"}}}
        index = {"name": package["name"], "dist-tags": {"latest": package["version"]}, "versions": versions}
        (folder / package["name"]).write_text(json.dumps(index))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield address
    server.shutdown()


@pytest.fixture(params=["npx", "uvx"])
def launcher(request, registry):
    if request.param == "npx":
        return [shutil.which("npx"), "--yes", "--registry", registry, "orion-hook"]
    uvx = Path(sys.executable).with_name("uvx")
    return [uvx, "--python", sys.executable, "--no-index", "--find-links", PACKAGES, "orion-hook"]


def test_the_hooks_outlive_the_package_managers_cache(rig, project, launcher):
    tools = rig.root / "bin"
    tools.mkdir()
    (tools / "node").symlink_to(shutil.which("node"))
    (tools / "sh").symlink_to(shutil.which("sh"))
    env = rig.environment({"PATH": str(tools)})
    run = partial(subprocess.run, cwd=project, env=env, input="", capture_output=True, text=True, timeout=180)
    copy = rig.home / ".local/bin/orion-hook"

    installed = run([*launcher, "install", "--host", "claude"])
    assert installed.returncode == 0, installed.stderr
    assert str(copy) in installed.stdout and "not on your PATH" in installed.stdout
    assert re.search(r"(?m)^ok .*hooks are registered", run([*launcher, "doctor"]).stdout)
    assert run([*launcher, "show", "nobody"]).returncode == 1
    caches = [folder for folder in (rig.home / ".npm", rig.home / ".cache") if folder.exists()]
    assert caches
    for cache in caches:
        shutil.rmtree(cache)

    steps = [submit(TASK), wait_requests(1), send_signal(signal.SIGKILL), wait_exit()]
    patient = {"ORION_DEADLINE_MS": "10000"}
    rig.run_interactive(project, steps, replies=[say("Done.", stall_s=600)], env=patient)
    following = rig.run_print(project, "Say hello", env=patient)

    assert following.model_saw(f"**{TASK}**") and following.model_saw("mcp__orion-hook__search")
    assert copy.read_bytes().startswith(b"\x7fELF")
