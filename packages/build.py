#!/usr/bin/env python3
"""Packs built binaries for npm and for Python's installers. It needs `npm` and the Python package `wheel`."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
CRATE = tomllib.loads((ROOT / "Cargo.toml").read_text())["package"]
NAME: str = CRATE["name"]
VERSION: str = CRATE["version"]


@dataclass(frozen=True)
class Platform:
    os: str
    cpu: str
    wheel_tags: tuple[str, ...]

    @property
    def npm_name(self) -> str:
        return f"{NAME}-{self.os}-{self.cpu}"

    @property
    def program(self) -> str:
        return f"{NAME}.exe" if self.os == "win32" else NAME


# The Linux binaries are static, so they suit either C library.
PLATFORMS = {
    "x86_64-unknown-linux-gnu": Platform("linux", "x64", ("manylinux_2_17_x86_64", "musllinux_1_1_x86_64")),
    "aarch64-unknown-linux-gnu": Platform(
        "linux", "arm64", ("manylinux_2_17_aarch64", "musllinux_1_1_aarch64")
    ),
    "x86_64-apple-darwin": Platform("darwin", "x64", ("macosx_10_12_x86_64",)),
    "aarch64-apple-darwin": Platform("darwin", "arm64", ("macosx_11_0_arm64",)),
    "x86_64-pc-windows-msvc": Platform("win32", "x64", ("win_amd64",)),
}


def copy_executable(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    target.chmod(0o755)


def pack_npm(fields: dict[str, object], executable: Path, name: str, out: Path) -> None:
    shared = {key: CRATE[key] for key in ("version", "description", "license", "repository") if key in CRATE}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        copy_executable(executable, folder / name)
        for document in ("README.md", "LICENSE"):
            shutil.copy(ROOT / document, folder)
        (folder / "package.json").write_text(json.dumps(fields | shared, indent=2) + "\n")
        subprocess.run(["npm", "pack", "--silent", "--pack-destination", out], cwd=folder, check=True)


def pack_launcher(out: Path) -> None:
    fields: dict[str, object] = {
        "name": NAME,
        "keywords": CRATE["keywords"],
        "bin": {NAME: f"{NAME}.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {platform.npm_name: VERSION for platform in PLATFORMS.values()},
    }
    pack_npm(fields, HERE / f"{NAME}.js", f"{NAME}.js", out)


def pack_npm_binary(platform: Platform, binary: Path, out: Path) -> None:
    # Yarn would leave the binary inside a zip file, where it cannot be run.
    fields = {"name": platform.npm_name, "os": [platform.os], "cpu": [platform.cpu], "preferUnplugged": True}
    pack_npm(dict(fields), binary, platform.program, out)


def pack_wheel(platform: Platform, binary: Path, out: Path) -> None:
    stem = f"{NAME.replace('-', '_')}-{VERSION}"
    metadata = ["Metadata-Version: 2.4", f"Name: {NAME}", f"Version: {VERSION}"]
    metadata += [f"Summary: {CRATE['description']}", f"License-Expression: {CRATE['license']}"]
    metadata += ["License-File: LICENSE", "Description-Content-Type: text/markdown"]
    if "repository" in CRATE:
        metadata.append(f"Project-URL: Source, {CRATE['repository']}")
    wheel = ["Wheel-Version: 1.0", f"Generator: {NAME}", "Root-Is-Purelib: false"]
    wheel += [f"Tag: py3-none-{tag}" for tag in platform.wheel_tags]
    with tempfile.TemporaryDirectory() as temporary:
        info = Path(temporary, f"{stem}.dist-info")
        (info / "licenses").mkdir(parents=True)
        shutil.copy(ROOT / "LICENSE", info / "licenses")
        (info / "METADATA").write_bytes("\n".join([*metadata, "", ""]).encode() + readme())
        (info / "WHEEL").write_text("\n".join([*wheel, ""]))
        copy_executable(binary, Path(temporary, f"{stem}.data", "scripts", platform.program))
        subprocess.run([sys.executable, "-m", "wheel", "pack", "--dest-dir", out, temporary], check=True)


def readme() -> bytes:
    return (ROOT / "README.md").read_bytes()


def built(argument: str) -> tuple[Platform, Path]:
    target, _, path = argument.partition("=")
    if target not in PLATFORMS:
        raise argparse.ArgumentTypeError(f"unknown target {target}; use one of {', '.join(PLATFORMS)}")
    if not Path(path).is_file():
        raise argparse.ArgumentTypeError(f"{path!r} is no file; `make dist` builds the binary")
    return PLATFORMS[target], Path(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder for the packages")
    parser.add_argument("binaries", nargs="+", type=built, metavar="TARGET=BINARY")
    options = parser.parse_args()
    out = options.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    for platform, binary in options.binaries:
        pack_npm_binary(platform, binary, out)
        pack_wheel(platform, binary, out)
    pack_launcher(out)


if __name__ == "__main__":
    main()
