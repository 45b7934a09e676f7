"""Made-up transcripts for the benchmarks, the same on every run."""

import json
import random
import uuid
from datetime import UTC, datetime, timedelta
from itertools import accumulate, product
from pathlib import Path
from typing import Any

Json = dict[str, Any]

SYLLABLES = [consonant + vowel for consonant, vowel in product("bdfgklmnprstvz", "aiou")]
VOCABULARY = ["".join(parts) + "x" for parts in product(SYLLABLES, repeat=3)][::29]
# Real text has a few very common words and many rare ones.
ZIPF = list(accumulate(1 / (rank + 10) for rank in range(len(VOCABULARY))))
CHECK = "make test"
# Few enough that each comes back in many sessions, so that `post-tool` always has a fix to tell.
ERRORS = 50


class Writer:
    """Writes one session's lines as Claude Code does."""

    def __init__(self, rng: random.Random, folder: Path, project: Path, age: timedelta = timedelta()) -> None:
        self.rng, self.project, self.age = rng, project, age
        self.branch = "main"
        self.id = self._uuid()
        self.path = folder / f"{self.id}.jsonl"

    def words(self, count: int) -> str:
        return " ".join(self.rng.choices(VOCABULARY, cum_weights=ZIPF, k=count))

    def user(self, text: str) -> Json:
        return {"type": "user", "origin": {"kind": "human"}, "message": {"role": "user", "content": text}}

    def answer(self, text: str) -> Json:
        return self._assistant({"type": "text", "text": text}, "end_turn")

    def call(self, tool: str, tool_input: Json, output: str, failed: bool = False) -> list[Json]:
        call = {"type": "tool_use", "id": self._uuid(), "name": tool, "input": tool_input}
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": output, "is_error": failed}
        returned = {"type": "user", "message": {"content": [result]}, "toolUseResult": {"stdout": output}}
        return [self._assistant(call, "tool_use"), returned]

    def edit(self) -> list[Json]:
        return self.call("Edit", {"file_path": f"{self.project}/src/{self.words(1)}.py"}, "Updated.")

    def error(self) -> str:
        cause = f"no module named {VOCABULARY[self.rng.randrange(ERRORS)]}"
        place = f"/tmp/run-{self.rng.randrange(10**6)}/main.py:{self.rng.randrange(500)}"
        return f"Exit code 2\n{place}: ImportError: {cause}\nmake: *** [Makefile:4: test] Error 1"

    def repair(self) -> list[Json]:
        """A failed check, a look at a file, two steps, and checks that pass."""
        lines = self.call("Bash", {"command": CHECK}, self.error(), failed=True)
        lines += self.call("Read", {"file_path": f"{self.project}/src/{self.words(1)}.py"}, self.words(8))
        lines += self.edit()
        for command in (
            f"pip install {self.words(1)}",
            f"pytest tests/{self.words(1)}.py",
            f"{CHECK} | tail",
        ):
            lines += self.call("Bash", {"command": command}, "3 passed")
        return lines

    def busy_turn(self) -> list[Json]:
        """About 100 KB, nearly all of it tool output, as in real transcripts."""
        output = "\n".join(self.words(8) for _ in range(80))
        calls = [line for _ in range(9) for line in self.call("Bash", {"command": CHECK}, output)]
        return [self.user(f"Fix the {self.words(20)}"), *calls, *self.edit(), self.answer(self.words(200))]

    def render(self, lines: list[Json]) -> str:
        at = (datetime.now(UTC) - self.age).isoformat()
        common = {"sessionId": self.id, "cwd": str(self.project), "gitBranch": self.branch, "timestamp": at}
        return "".join(json.dumps({**line, **common, "uuid": self._uuid()}) + "\n" for line in lines)

    def append(self, lines: list[Json]) -> None:
        with self.path.open("a") as file:
            file.write(self.render(lines))

    def _assistant(self, block: Json, stop_reason: str) -> Json:
        return {"type": "assistant", "message": {"content": [block], "stop_reason": stop_reason}}

    def _uuid(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))


def write_history(folder: Path, project: Path, sessions: int) -> None:
    """Sessions of one project over a year, each with a lesson and a repair; one in five is unfinished."""
    rng = random.Random(sessions)
    folder.mkdir()
    for number in range(sessions):
        writer = Writer(rng, folder, project, timedelta(days=365 * (1 - number / sessions)))
        lines = [
            writer.user(f"Add {writer.words(8)}"),
            writer.user(f"We use {writer.words(8)} for item{number}"),
            *writer.repair(),
        ]
        writer.append(lines if number % 5 == 0 else [*lines, writer.answer(writer.words(30))])


def write_busy_sessions(folder: Path, project: Path, sessions: int, megabytes_each: float) -> None:
    rng = random.Random(0)
    folder.mkdir()
    for _ in range(sessions):
        writer = Writer(rng, folder, project)
        turns = [writer.render(writer.busy_turn()) for _ in range(6)]
        with writer.path.open("w") as file:
            while file.tell() < megabytes_each * 1e6:
                file.write(rng.choice(turns))
