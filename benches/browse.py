"""Times `browse` in a pseudo-terminal, by what appears on its screen. search.py runs it on its store."""

import codecs
import os
import pty
import re
import select
import statistics
import subprocess
import termios
import time
from collections.abc import Callable, Iterable
from pathlib import Path

ROWS, COLUMNS = 24, 80
QUERY_ROW = 2
# A quick typist's, so that a key comes while the search for the one before it runs.
SECONDS_A_KEY = 0.08
TIMEOUT = 60
TOKEN = re.compile(r"\x1b\[([\d;?]*)([A-Za-z])|([^\x1b])")
COUNTER = re.compile(r"\d+/[\d,]+\+? *$")


class Browser:
    """A running `browse`, and the row of its screen that has the query and the count of results."""

    def __init__(self, command: list[str], env: dict[str, str], cwd: Path) -> None:
        self.terminal, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (ROWS, COLUMNS))
        self.cells = [" "] * COLUMNS
        self.row, self.column, self.unread = 1, 1, ""
        self.decoder = codecs.getincrementaldecoder("utf-8")()
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            command, env=env, cwd=cwd, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True
        )
        os.close(theirs)

    def until(self, holds: Callable[[str], object], since: float) -> float:
        """Milliseconds from `since` until the row is as wanted."""
        while not holds("".join(self.cells)):
            if not self._read(TIMEOUT):
                raise TimeoutError(f"browse stays at {''.join(self.cells)!r}")
        return (time.perf_counter() - since) * 1000

    def press(self, key: str, typed: str) -> tuple[float, float]:
        """Returns when the key was pressed, and how many milliseconds later it showed."""
        pressed = time.perf_counter()
        os.write(self.terminal, key.encode())
        return pressed, self.until(lambda row: row.startswith(f"> {typed} "), pressed)

    def results(self, pressed: float) -> float:
        return self.until(lambda row: "…" not in row, pressed)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)

    def _read(self, timeout: float) -> bool:
        if not select.select([self.terminal], [], [], timeout)[0]:
            return False
        self.unread += self.decoder.decode(os.read(self.terminal, 1 << 16))
        at = 0
        while token := TOKEN.match(self.unread, at):
            at = token.end()
            if token[2] == "H":
                self.row, self.column = map(int, token[1].split(";"))
            elif token[3]:
                if self.row == QUERY_ROW:
                    self.cells[self.column - 1] = token[3]
                self.column += 1
        self.unread = self.unread[at:]
        return True


def type_query(browser: Browser, query: str, pause: bool) -> tuple[list[float], list[float]]:
    """The time until each key shows, and until its results do. Without `pause`, only the last key's."""
    shown, found = [], []
    for length, key in enumerate(query, start=1):
        pressed, echo = browser.press(key, query[:length])
        if key != " ":
            shown.append(echo)
            if pause or length == len(query):
                found.append(browser.results(pressed))
        time.sleep(max(0, pressed + SECONDS_A_KEY - time.perf_counter()))
    return shown, found


def report(name: str, rounds: list[list[float]], target: int) -> None:
    """Each round has a time for each key. The target is for the slowest key, by its median."""
    each = [statistics.median(times) for times in zip(*rounds, strict=True)]
    missed = ", missed" if max(each) > target else ""
    print(f"  {name:44} {statistics.median(each):4.0f} ms, at most {max(each):.0f} (target {target}{missed})")


def measure(binary: Path, env: dict[str, str], project: Path, queries: Iterable[str], rounds: int) -> None:
    def opened(*options: str) -> tuple[Browser, float]:
        browser = Browser([str(binary), "browse", *options], env, project)
        return browser, browser.until(COUNTER.search, browser.started)

    for name, options in [("first screen", []), ("first screen of all projects", ["--all"])]:
        times = []
        for _ in range(rounds):
            browser, elapsed = opened(*options)
            browser.close()
            times.append([elapsed])
        report(name, times, 100)
    queries = list(queries)
    for pause, how in [(True, "key by key"), (False, "typing fast")]:
        shown: list[list[float]] = [[] for _ in range(rounds)]
        found: list[list[float]] = [[] for _ in range(rounds)]
        for query in queries:
            for at in range(rounds):
                browser, _ = opened()
                echoes, results = type_query(browser, query, pause)
                browser.close()
                shown[at] += echoes
                found[at] += results
        report(f"a key shows, {how}", shown, 16)
        report(f"results follow, {how}", found, 150)
