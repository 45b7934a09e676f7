#!/usr/bin/env python3
"""Measures the CPU time of `search` in a large store, and how soon `browse` answers there."""

import argparse
import os
import random
import resource
import statistics
import subprocess
import tempfile
from datetime import timedelta
from pathlib import Path

import browse
from history import VOCABULARY, Writer

EXCHANGES = 8
QUERIES = {
    "one rare word": VOCABULARY[-1:],
    "one common word": VOCABULARY[:1],
    "three words": VOCABULARY[20:2000:700],
    "a question of eight words": [VOCABULARY[3**power] for power in range(8)],
}


def write_sessions(folder: Path, project: Path, sessions: int) -> None:
    """Each has about 1,000 words of conversation, and a command and an edit in every exchange."""
    rng = random.Random(sessions)
    folder.mkdir()
    for number in range(sessions):
        writer = Writer(rng, folder, project, timedelta(days=365 * (1 - number / sessions)))
        lines = []
        for _ in range(EXCHANGES):
            run = writer.call("Bash", {"command": f"make {writer.words(2)}"}, "Done.")
            lines += [writer.user(f"Add {writer.words(20)}"), *run, *writer.edit()]
            lines.append(writer.answer(writer.words(100)))
        writer.append(lines)


class Store:
    """What one binary made of the transcripts."""

    def __init__(self, binary: Path, home: Path, project: Path, transcripts: Path) -> None:
        self.binary, self.project = binary.resolve(), project
        self.env = {"HOME": str(home), "ORION_HOME": str(home / "orion"), "PATH": os.defpath}
        self.run("import", str(transcripts))

    def run(self, *args: str) -> float:
        """Milliseconds of CPU, the system's included."""
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [str(self.binary), *args]
        subprocess.run(command, env=self.env, cwd=self.project, stdout=subprocess.DEVNULL, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--beside", type=Path, help="another binary to time too")
    parser.add_argument("--sessions", type=int, default=20_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        project, transcripts = root / "shop", root / "history"
        project.mkdir()
        write_sessions(transcripts, project, options.sessions)
        binaries = [options.binary, options.beside] if options.beside else [options.binary]
        stores = [Store(path, root / str(at), project, transcripts) for at, path in enumerate(binaries)]
        print(f"Search of {options.sessions} sessions, in CPU time")
        for name, words in QUERIES.items():
            rounds = [[store.run("search", *words) for store in stores] for _ in range(options.rounds)]
            medians = [f"{statistics.median(times):.0f} ms" for times in zip(*rounds, strict=True)]
            print(f"  {name:28} {' against '.join(medians)}")
        print(f"Browsing {options.sessions} sessions at 80 by 24, in time on the clock")
        queries = [" ".join(words) for words in QUERIES.values()]
        browse.measure(stores[0].binary, stores[0].env, project, queries, options.rounds)


if __name__ == "__main__":
    main()
