#!/usr/bin/env python3
"""Times whole runs of the hooks and of `import`. docs/performance.md gives the method.

Needs Linux, git, GNU time and a PostgreSQL server's programs.
"""

import argparse
import ctypes
import json
import os
import random
import shutil
import socket
import sqlite3
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from history import CHECK, Json, Writer, write_busy_sessions, write_history
from repository import BRANCHES, COMMITS, Repository, branch_age_hours

TRUE = "/bin/true"
HOOKS = [
    "session-register",
    "session-start-continuity",
    "symbol-index",
    "prompt-submit",
    "pre-tool",
    "post-tool",
    "stop-turn",
    "end-cleanup",
    "outcome",
]
# Beside another binary.
MAX_SLOWDOWN = 1.1
MAX_BRIEFING_SLOWDOWN = 1.0
SHARING_HOOKS = ["session-register", "session-start-continuity", "end-cleanup", "outcome"]
MAX_GROWTH = 1.5
MAX_FOLDER_RATIO = 1.2
LONG_SESSION_TURNS = 200
MAX_IMPORT_RATIO = 3
MAX_HOOK_MEGABYTES = 20
MAX_IMPORT_MEGABYTES = 100
MAX_SECONDS_AFTER_PULL = 0.4
HUGE_MEGABYTES = 600
WARM_UP_ROUNDS = 5
PR_SET_CHILD_SUBREAPER = 36

Times = dict[str, list[float]]
Runner = Callable[[list[str], dict[str, str], Json], float]


def row(what: str, value: float, most: float | None, note: str = "") -> None:
    verdict = "" if most is None else f"at most {most:<4} {'MISSED' if value > most else 'ok'}"
    print(f"  {what:28} {value:7.2f}  {verdict:19}  {note}")


def adopt_orphans(adopt: bool) -> None:
    """Makes detached processes our children, so that they can be waited for."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, int(adopt), 0, 0, 0)


def timed(argv: list[str], env: dict[str, str], payload: Json) -> float:
    """Milliseconds from spawn to exit, with the payload waiting in a pipe."""
    read, write = os.pipe()
    os.write(write, json.dumps(payload).encode())
    os.close(write)
    actions = [(os.POSIX_SPAWN_DUP2, read, 0), (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    started = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(argv[0], argv, env, file_actions=actions), 0)
    elapsed = time.perf_counter() - started
    os.close(read)
    if status != 0:
        sys.exit(f"{' '.join(argv)} failed")
    return elapsed * 1000


def timed_alone(argv: list[str], env: dict[str, str], payload: Json) -> float:
    """Then waits for what it detached, as the pause between a person's turns would."""
    elapsed = timed(argv, env, payload)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return elapsed


def megabytes(argv: list[str], env: dict[str, str], payload: Json) -> float:
    """Peak resident memory. A child of Python would be charged for Python's."""
    with tempfile.NamedTemporaryFile("r") as figures:
        timed_alone(["/usr/bin/time", "-o", figures.name, "-f", "%M", *argv], env, payload)
        return int(figures.read()) / 1024


class Home:
    """A store, and a checkout in which sessions are played."""

    def __init__(self, binary: str, root: Path, sessions: int) -> None:
        self.binary, self.root, self.project = binary, root, root / "shop"
        self.rng = random.Random(1)
        self.project.mkdir(parents=True)
        self.env = {"HOME": str(root), "ORION_HOME": str(root / "orion"), "PATH": os.defpath}
        self.env |= {"CLAUDE_PID": str(os.getpid()), "CLAUDE_PROJECT_DIR": str(self.project)}
        for args in (["init", "-qb", "main"], ["remote", "add", "origin", "git@example.com:team/shop.git"]):
            subprocess.run(["git", *args], cwd=self.project, env=self.env, check=True)
        write_history(root / "history", self.project, sessions)
        self.run("import", str(root / "history"))
        usage = subprocess.run([binary, "--help"], env=self.env, capture_output=True, text=True, check=True)
        self.hooks = [hook for hook in HOOKS if hook in usage.stdout]

    def run(self, *args: str) -> float:
        return timed_alone([self.binary, *args], self.env, {})

    def play(self, times: Times, run: Runner = timed_alone, env: dict[str, str] | None = None) -> None:
        """One new session of one turn, with `/bin/true` before each hook."""
        writer = Writer(self.rng, self.root / "history", self.project)
        env = self.env | (env or {})

        def fire(hook: str, event: str, **fields: object) -> None:
            if hook not in self.hooks:
                return
            payload = {"hook_event_name": event, "session_id": writer.id, "cwd": str(self.project), **fields}
            payload["transcript_path"] = str(writer.path)
            times[TRUE].append(run([TRUE], env, payload))
            times[hook].append(run([self.binary, hook, "--strict"], env, payload))

        for hook in ("session-register", "session-start-continuity", "symbol-index"):
            fire(hook, "SessionStart", source="startup")
        prompt, answer = f"Add {writer.words(12)}", writer.words(60)
        fire("prompt-submit", "UserPromptSubmit", prompt=prompt)
        edit = writer.edit()
        fire("pre-tool", "PreToolUse", tool_name="Edit", tool_input=edit[0]["message"]["content"][0]["input"])
        failure = {"tool_name": "Bash", "tool_input": {"command": CHECK}, "error": writer.error()}
        fire("post-tool", "PostToolUseFailure", **failure)
        writer.append([writer.user(prompt), *edit, writer.answer(answer)])
        fire("stop-turn", "Stop", last_assistant_message=answer)
        writer.append([{"type": "system", "subtype": "turn_duration"}])
        for hook in ("end-cleanup", "outcome"):
            fire(hook, "SessionEnd", reason="prompt_input_exit")


def median(times: Times, name: str) -> float:
    return statistics.median(times[name][WARM_UP_ROUNDS:])


def hooks(home: Home, rounds: int, larger: Home | None, other: Home | None) -> None:
    times: list[Times] = [defaultdict(list), defaultdict(list), defaultdict(list)]
    for _ in range(rounds):
        home.play(times[0])
        if larger:
            larger.play(times[1])
        if other:
            other.play(times[2])
    floor = median(times[0], TRUE)
    print(f"Hooks, as multiples of {TRUE} ({floor:.2f} ms)")
    for hook in HOOKS:
        mean = statistics.mean(times[0][hook][WARM_UP_ROUNDS:]) / floor
        note = f"{median(times[0], hook):.2f} ms; the mean is {mean:.2f} times"
        row(hook, median(times[0], hook) / floor, None, note)
    if other:
        print("As multiples of the other binary's time")
        for hook in other.hooks:
            most = MAX_BRIEFING_SLOWDOWN if hook == "session-start-continuity" else MAX_SLOWDOWN
            row(hook, median(times[0], hook) / median(times[2], hook), most)
    if larger:
        print("At ten times the store, as multiples of the hook's own time")
        for hook in HOOKS:
            row(hook, median(times[1], hook) / median(times[0], hook), MAX_GROWTH)


def status_line(home: Home, rounds: int) -> None:
    """Three running sessions: one waits for permission, one is at its limit, and one is at work."""
    writers = [Writer(home.rng, home.root / "history", home.project) for _ in range(3)]

    def fire(writer: Writer, hook: str, event: str, **fields: object) -> None:
        payload = {"hook_event_name": event, "session_id": writer.id, "cwd": str(home.project), **fields}
        timed_alone(
            [home.binary, hook, "--strict"], home.env, payload | {"transcript_path": str(writer.path)}
        )

    for writer in writers:
        prompt = f"Add {writer.words(12)}"
        fire(writer, "prompt-submit", "UserPromptSubmit", prompt=prompt)
        writer.append([writer.user(prompt), writer.edit()[0]])
    fire(writers[0], "notify", "Notification", notification_type="permission_prompt")
    fire(writers[1], "stop-turn", "StopFailure", error="rate_limit")
    times: Times = defaultdict(list)
    for _ in range(rounds):
        home.play(times)
        writers[2].append(writers[2].edit())
        for case in ("after a tool call", "nothing new"):
            times[case].append(home.run("status", "--line"))
    for writer in writers:
        fire(writer, "end-cleanup", "SessionEnd", reason="other")
    briefing = median(times, "session-start-continuity")
    print(f"status --line with 3 running sessions, as a multiple of the briefing ({briefing:.2f} ms)")
    for case in ("nothing new", "after a tool call"):
        row(case, median(times, case) / briefing, 1, f"{median(times, case):.2f} ms")


def large_repository(home: Home, rounds: int) -> None:
    """One branch in ten has an open thread, beside those that the history left on main."""
    repository = Repository(home.project, home.env)
    threads = {}
    for number in range(0, BRANCHES, 10):
        age = timedelta(hours=branch_age_hours(number))
        writer = Writer(home.rng, home.root / "history", home.project, age)
        writer.branch = f"topic-{number}"
        writer.append([writer.user(f"Add {writer.words(8)}"), *writer.edit()])
        threads[writer.branch] = writer.id
    home.run("import", str(home.root / "history"))
    still: Times = defaultdict(list)
    for _ in range(rounds):
        home.play(still)
    hook, floor = "session-start-continuity", median(still, TRUE)
    print(f"The briefing with {COMMITS} commits and {BRANCHES} branches, as a multiple of {TRUE}")
    row("no ref has moved", median(still, hook) / floor, None, f"{median(still, hook):.2f} ms")
    after_pulls(home, repository, threads)


def after_pulls(home: Home, repository: Repository, threads: dict[str, str]) -> None:
    """Each pull merges the branch that is checked out next, whose thread would be offered first."""

    def start(branch: str) -> tuple[float, list[str]]:
        repository.git("checkout", "-q", branch)
        payload = {"hook_event_name": "SessionStart", "session_id": "bench", "cwd": str(home.project)}
        argv, stdin = [home.binary, "session-start-continuity", "--strict"], json.dumps(payload)
        started = time.perf_counter()
        reply = subprocess.run(argv, input=stdin, env=home.env, capture_output=True, text=True, check=True)
        seconds = time.perf_counter() - started
        timed_alone([TRUE], {}, {})
        repository.git("checkout", "-q", "main")
        return seconds, [line for line in reply.stdout.split("\\n") if line.startswith("- **")]

    times, merged, silent = [], 0, 0
    for branch, thread in threads.items():
        if not any(thread[:8] in offer for offer in start(branch)[1]):
            sys.exit(f"the thread of {branch} was not offered before its merge")
        repository.pull(branch)
        seconds, offers = start(branch)
        times.append(seconds)
        merged += any(thread[:8] in offer for offer in offers)
        silent += not offers
    print(f"The first start after each of {len(times)} pulls")
    row(
        "the slowest, in seconds",
        max(times),
        MAX_SECONDS_AFTER_PULL,
        f"median {statistics.median(times):.2f}",
    )
    row("merged threads offered", merged, 0, f"{silent} starts offered nothing")


def postgres_program(name: str) -> str:
    """The program itself: Debian's `psql` on PATH is a Perl script."""
    packaged = max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    return str(packaged or shutil.which(name) or sys.exit(f"{name} was not found; install PostgreSQL"))


@contextmanager
def postgres() -> Iterator[int]:
    """A throwaway server on a free loopback port, which trusts every client."""
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port: int = probe.getsockname()[1]
        probe.close()
        if user:
            shutil.chown(folder, user)

        def pg_ctl(*args: str) -> None:
            command = [postgres_program("pg_ctl"), "-s", "-D", f"{folder}/data", *args]
            subprocess.run(command, user=user, cwd=folder, env={}, check=True)

        pg_ctl("init", "-o", "-U bench -A trust -E UTF8")
        adopt_orphans(False)
        pg_ctl("start", "-l", f"{folder}/log", "-o", f"-p {port} -h 127.0.0.1 -k {folder}")
        adopt_orphans(True)
        try:
            yield port
        finally:
            pg_ctl("stop", "-m", "immediate")


def bare_query(port: int) -> float:
    """Milliseconds to connect and look up one row, with no client library."""
    ready = b"Z\0\0\0\5I"
    hello = struct.pack("!i", 3 << 16) + b"user\0bench\0database\0postgres\0\0"
    query = b"SELECT outcome FROM sessions WHERE id = 'none'\0"
    started = time.perf_counter()
    with socket.create_connection(("127.0.0.1", port)) as server:
        for kind, body in ((b"", hello), (b"Q", query)):
            server.sendall(kind + struct.pack("!i", len(body) + 4) + body)
            received = b""
            while not received.endswith(ready):
                received += server.recv(4096) or sys.exit("the server closed the connection")
        server.sendall(b"X\0\0\0\4")
    return (time.perf_counter() - started) * 1000


def sharing(home: Home, rounds: int) -> None:
    with postgres() as port:
        url = f"postgresql://bench@127.0.0.1:{port}/postgres"
        env = {"ORION_DATABASE_URL": url}
        psql = [postgres_program("psql"), "-Xqc", "SELECT 1", url]
        timed_alone([home.binary, "sync"], home.env | env, {})
        times: Times = defaultdict(list)
        for _ in range(rounds):
            home.play(times, env=env)
            times["bare"].append(bare_query(port) + timed([TRUE], {}, {}))
            times["psql"].append(timed(psql, home.env, {}))
    floor = median(times, "bare")
    print(f"With PostgreSQL, as multiples of a bare connect and one query ({floor:.2f} ms)")
    for hook in SHARING_HOOKS:
        note = f"{median(times, hook):.2f} ms; {median(times, hook) / median(times, 'psql'):.2f} times psql"
        row(hook, median(times, hook) / floor, None, note)


def in_folder(binary: str, root: Path, sessions: int) -> tuple[Home, Home, Path]:
    """A computer with a history, and a second that has read it from their folder."""
    first, second, folder = Home(binary, root / "a", sessions), Home(binary, root / "b", 1), root / "shared"
    folder.mkdir()
    for name, home in (("desktop", first), ("laptop", second)):
        home.env |= {"ORION_SYNC_FOLDER": str(folder), "ORION_COMPUTER": name}
        (home.root / "orion/config.toml").write_text('person = "dev"\n')
        print(f"  (the {name}'s first sync of {sessions} sessions took {home.run('sync') / 1000:.1f} s)")
    second.run("process-turn")
    with closing(sqlite3.connect(second.root / "orion/store.db")) as store:
        if store.execute("SELECT count(*) FROM sessions").fetchone()[0] < sessions:
            sys.exit("the second computer did not get the sessions")
    return first, second, folder


def bytes_per_turn(home: Home, folder: Path) -> list[int]:
    """The size of the files that each turn of one long session adds, compactions included."""
    writer = Writer(home.rng, home.root / "history", home.project)
    payload: Json = {"session_id": writer.id, "cwd": str(home.project), "transcript_path": str(writer.path)}
    known, written = set(folder.rglob("*.jsonl")), []

    def fire(hook: str, event: str, **fields: object) -> int:
        timed_alone([home.binary, hook, "--strict"], home.env, payload | {"hook_event_name": event} | fields)
        new = set(folder.rglob("*.jsonl")) - known
        known.update(new)
        return sum(path.stat().st_size for path in new)

    for _ in range(LONG_SESSION_TURNS):
        prompt, answer = f"Add {writer.words(12)}", writer.words(60)
        size = fire("prompt-submit", "UserPromptSubmit", prompt=prompt)
        writer.append([writer.user(prompt), *writer.edit(), writer.answer(answer)])
        written.append(size + fire("stop-turn", "Stop", last_assistant_message=answer))
    return written


def sync_folder(binary: str, root: Path, sessions: int, rounds: int) -> None:
    first, second, folder = in_folder(binary, root / "large", sessions)
    files = list(folder.rglob("*.jsonl"))
    size = sum(path.stat().st_size for path in files) / 1e6
    print(f"With {sessions} sessions in a sync folder ({len(files)} files, {size:.0f} MB)")
    # A copy that has never heard of the folder, so that it notes nothing for it either.
    shutil.copytree(second.root / "orion", second.root / "alone")
    with closing(sqlite3.connect(second.root / "alone/store.db")) as store, store:
        store.execute("DELETE FROM folder")
    alone = {"ORION_HOME": str(second.root / "alone"), "ORION_SYNC_FOLDER": ""}
    times: list[Times] = [defaultdict(list), defaultdict(list)]
    for _ in range(rounds):
        second.play(times[0])
        second.play(times[1], env=alone)
    hook = "session-start-continuity"
    with_it, without = median(times[0], hook), median(times[1], hook)
    row(
        "a start with nothing new",
        with_it / without,
        MAX_FOLDER_RATIO,
        f"{with_it:.2f} ms, {without:.2f} without",
    )

    large = bytes_per_turn(first, folder)
    few, _, small_folder = in_folder(binary, root / "small", sessions // 100)
    own, floor = statistics.mean(large), statistics.mean(bytes_per_turn(few, small_folder))
    row(
        "a turn's bytes, by the store",
        own / floor,
        MAX_GROWTH,
        f"{own:.0f}; {floor:.0f} at a hundredth of it",
    )
    quarter = LONG_SESSION_TURNS // 4
    late, early = statistics.median(large[-quarter:]), statistics.median(large[:quarter])
    row("a turn's bytes, by its number", late / early, MAX_GROWTH, f"{late:.0f} late, {early:.0f} early")


def parse_all(folder: Path) -> float:
    started = time.perf_counter()
    for path in folder.rglob("*.jsonl"):
        with path.open("rb") as file:
            for line in file:
                with suppress(ValueError):
                    json.loads(line)
    return (time.perf_counter() - started) * 1000


def import_afresh(home: Home, transcripts: Path, number: int) -> float:
    env = home.env | {"ORION_HOME": str(home.root / f"import-{number}")}
    return timed_alone([home.binary, "import", str(transcripts)], env, {})


def importing(home: Home, transcripts: Path, other: Home | None) -> None:
    ours, others, pythons = [], [], []
    for number in range(9):
        ours.append(import_afresh(home, transcripts, number))
        if other:
            others.append(import_afresh(other, transcripts, number))
        pythons.append(parse_all(transcripts))
    own, floor = statistics.median(ours), statistics.median(pythons)
    print(f"Import, as a multiple of Python's json.loads over the same lines ({floor:.0f} ms)")
    note = f"{own:.0f} ms"
    if others:
        note += f"; the other binary: {statistics.median(others) / floor:.2f}"
    row("import", own / floor, MAX_IMPORT_RATIO, note)


def memory(home: Home) -> None:
    print("Peak memory in MB")
    peaks: Times = defaultdict(list)
    home.play(peaks, megabytes)
    row("the largest hook", max(max(peak) for peak in peaks.values()), MAX_HOOK_MEGABYTES)
    huge = home.root / "huge"
    write_busy_sessions(huge, home.project, 1, HUGE_MEGABYTES)
    env = home.env | {"ORION_HOME": str(home.root / "import-huge")}
    peak = megabytes([home.binary, "import", str(huge)], env, {})
    row(f"import of {HUGE_MEGABYTES} MB", peak, MAX_IMPORT_MEGABYTES)


def under_import(home: Home) -> None:
    """`--strict` also ends the run if a hook reached its deadline or had to spool its event."""
    times: Times = defaultdict(list)
    command = [home.binary, "import", "--rebuild", str(home.root / "huge"), str(home.root / "history")]
    with subprocess.Popen(command, env=home.env, stdout=subprocess.DEVNULL) as long_import:
        while long_import.poll() is None:
            home.play(times, timed)
            time.sleep(0.05)
    print(f"During a long import, in seconds ({len(times[TRUE])} hooks)")
    row("the slowest hook", max(max(each) for each in times.values()) / 1000, 1)


def main() -> None:
    parts = ["hooks", "growth", "status", "git", "postgres", "folder", "import", "memory"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--sessions", type=int, default=10_000, help="and as many learnings")
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--transcripts", type=Path, help="a folder to import, in place of made-up ones")
    parser.add_argument("--beside", type=Path, help="another binary, such as the last release, to time too")
    options = parser.parse_args()
    binary = str(options.binary.resolve())
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        # The folder's cases make stores of their own.
        home = Home(binary, root / "a", 1 if options.only == ["folder"] else options.sessions)
        larger = Home(binary, root / "b", options.sessions * 10) if "growth" in options.only else None
        other = Home(str(options.beside.resolve()), root / "c", options.sessions) if options.beside else None
        os.sync()
        adopt_orphans(True)
        if "hooks" in options.only or larger:
            hooks(home, options.rounds, larger, other)
        if "status" in options.only:
            status_line(home, options.rounds)
        if "git" in options.only:
            large_repository(Home(binary, root / "git", options.sessions), options.rounds)
        if "import" in options.only:
            write_busy_sessions(root / "busy", home.project, 50, 0.6)
            importing(home, options.transcripts or root / "busy", other)
        if "memory" in options.only:
            memory(home)
            under_import(home)
        if "postgres" in options.only:
            sharing(home, options.rounds // 2)
        if "folder" in options.only:
            sync_folder(binary, root / "folder", options.sessions, options.rounds)


if __name__ == "__main__":
    main()
