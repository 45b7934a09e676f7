"""A made-up repository for the benchmarks, built with `git fast-import`."""

import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

COMMITS = 20_000
BRANCHES = 200
FILES = 500
YEAR_SECONDS = 365 * 86_400
BRANCH_HOURS = 300
PERSON = "dev@example.com"


def commit(ref: str, at: float, email: str, parent: str, path: str, mark: int = 0) -> str:
    """One commit, which writes its own time into one file."""
    content = f"{at}\n"
    lines = [f"commit {ref}", f"committer dev <{email}> {int(at)} +0000", "data 6", "Change"]
    if mark:
        lines.insert(1, f"mark :{mark}")
    if parent:
        lines.append(f"from {parent}")
    return "\n".join([*lines, f"M 100644 inline {path}", f"data {len(content)}", content])


def branch_age_hours(number: int) -> float:
    return 1 + BRANCH_HOURS * number / BRANCHES


class Repository:
    """A year of commits on main, one in four the person's, and unmerged branches of two weeks."""

    def __init__(self, folder: Path, env: dict[str, str]) -> None:
        self.folder, self.env = folder, env
        self.git("config", "user.email", PERSON)
        self.git("fast-import", "--quiet", stdin="".join(self._history()))
        self.git("update-ref", "refs/remotes/origin/main", "main")
        self.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
        self.git("pack-refs", "--all")
        self.git("checkout", "-qf", "main")

    def git(self, *args: str, stdin: str = "") -> None:
        subprocess.run(["git", *args], input=stdin.encode(), cwd=self.folder, env=self.env, check=True)

    def pull(self, branch: str) -> None:
        """Brings in a colleague's squash of a branch, whose message does not name it."""
        tip = subprocess.check_output(
            ["git", "ls-tree", branch, "topic/"], cwd=self.folder, env=self.env, text=True
        )
        mode, _, blob, path = tip.split()
        ref = "refs/remotes/origin/main"
        stream = commit(ref, time.time(), "colleague@example.com", f"{ref}^0", f"news/{branch}")
        self.git("fast-import", "--quiet", stdin=f"{stream}M {mode} {blob} {path}\n")
        self.git("merge", "-q", "--ff-only", "origin/main")

    def _history(self) -> Iterator[str]:
        now = time.time()
        for number in range(1, COMMITS + 1):
            at = now - YEAR_SECONDS * (1 - number / COMMITS)
            email = PERSON if number % 4 == 0 else "colleague@example.com"
            path = f"lib/{number % 20}/{number % FILES}.py"
            yield commit("refs/heads/main", at, email, "", path, mark=number)
        for number in range(BRANCHES):
            age = branch_age_hours(number) * 3600
            parent = f":{int(COMMITS * (1 - age / YEAR_SECONDS))}"
            yield commit(f"refs/heads/topic-{number}", now - age, PERSON, parent, f"topic/{number}.py")
