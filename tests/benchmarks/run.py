"""Measure the installed vibemem on a synthetic corpus, beside agentsview and ripgrep where they are installed.

    python tests/benchmarks/run.py [--mb 1000] [--corpus DIR] [--agentsview PATH] [--only index,search]

Every target is a ratio within one run, because machines differ and are noisy.
"""

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from unittest import mock

from corpus import (
    PROJECTS,
    Author,
    Session,
    claude_records,
    editing_records,
    further_prompts,
    working_records,
    write_home,
)
from first_frame import first_frame
from measure import QUERIES, Program, median_of_each, medians, scratch_home
from peer import Agentsview, go_offline

import vibemem
from vibemem.base import paths
from vibemem.tui.panes.search.scope import Scope, fetch, screenful

FASTEST_PEER_INDEX = 0.63  # deja-vu's first index as a share of agentsview's, measured on this corpus
BUSY_WEEK = 88, 68  # sessions, and calls in each, as in the busiest week of the real sessions
NOTES = 10_000
MANY_SESSIONS = 20_000  # from here on, the targets for small sessions hold
TERMINAL_LINES = 50
TYPED = [*QUERIES, "the", "self", "return value of the function"]


class Benchmark:
    def __init__(self, corpus, scratch, agentsview, session_bytes):
        self.corpus, self.scratch, self.session_bytes = corpus, scratch, session_bytes
        self.transcripts = sorted(corpus.rglob("*.jsonl"), key=lambda path: path.stat().st_size)
        self.needles = json.loads((corpus / "needles.json").read_text())
        self.rare_word = next(needle["word"] for needle in self.needles if needle["kind"] == "assistant")
        self.peer = agentsview and Agentsview(agentsview, scratch_home(scratch / "agentsview", corpus))
        self.vibemem = self._program(scratch_home(scratch / "vibemem", corpus))
        self.first = self.vibemem.cost("reindex")

    def index(self):
        stats, size = json.loads(self.vibemem.run("stats", "--json")), sum(p.stat().st_size for p in self.transcripts)
        stored = sum(path.stat().st_size for path in Path(stats["path"]).parent.iterdir())
        limit = None
        if self.peer:
            peers = self.peer.alone.cost("sync").seconds
            yield "agentsview, first index", peers, "s", None
            # Once before the peer and once after, since a machine's speed drifts over minutes.
            again = self._program(scratch_home(self.scratch / "again", self.corpus)).cost("reindex")
            self.first = self.first._replace(seconds=(self.first.seconds + again.seconds) / 2)
            limit = peers * FASTEST_PEER_INDEX / 4
        yield f"First index of {stats['sessions']:,} sessions", self.first.seconds, "s", limit
        yield "Peak memory of any process", self.first.megabytes, "MB", 300
        share = 35 if len(self.transcripts) >= MANY_SESSIONS else 32
        yield "Database size, of the transcripts", 100 * stored / size, "%", share
        with self._open() as memory:
            missed = [needle for needle in self.needles if not memory.search(needle["word"], strict=True).hits]
        yield f"Planted words not found, of {len(self.needles)}", len(missed), "", 0
        with self._growing_transcript() as append:
            timers = [self.vibemem.timer("--help"), self.vibemem.timer("reindex"), append]
            help, nothing_changed, appended, *peers = medians(
                *timers, *([self.peer.alone.timer("sync")] if self.peer else [])
            )
        limit = peers[0] * 750 if peers else None
        yield "`--help`", help * 1000, "ms", None
        yield from (("agentsview, nothing changed", seconds * 1000, "ms", None) for seconds in peers)
        if len(self.transcripts) >= MANY_SESSIONS:
            [look] = medians(self._look_at_files)
            yield "A bare scandir and stat of the files", look * 1000, "ms", None
            limit = (help + 2 * look) * 1000
        yield "`reindex`, nothing changed", nothing_changed * 1000, "ms", limit
        yield "`reindex`, a line added to the largest file", appended * 1000, "ms", limit

    def search(self):
        own, *peers = self._whole_searches()
        yield from (("agentsview, search", seconds * 1000, "ms", None) for seconds in peers)
        yield "`search`, whole process, median of five queries", own * 1000, "ms", peers[0] * 750 if peers else None
        keystrokes = [query[:end] for query in (self.rare_word, *TYPED) for end in range(1, len(query) + 1)]
        scans, rounds = [], []
        for _ in range(7):
            scans += self._ripgrep_scans()
            rounds.append(list(self._search_times(keystrokes)))
        typed, scan = median_of_each(rounds), scans and statistics.median(scans)
        if scan:
            yield "A ripgrep scan", scan * 1000, "ms", None
        name = f"One search while typing, 95th percentile of {len(typed)}"
        yield name, statistics.quantiles(typed, n=20)[-1], "ms", scan * 1000 if scan else None
        yield "The same, median", statistics.median(typed), "ms", scan * 250 if scan else None

    def scale(self):
        """Against a corpus of a tenth the size."""
        (scratch := self.scratch / "tenth").mkdir()
        megabytes = sum(path.stat().st_size for path in self.transcripts) / 1e6
        write_home(scratch / "corpus", round(megabytes / 10), self.session_bytes)
        tenth = Benchmark(scratch / "corpus", scratch, None, self.session_bytes)
        yield "First index of a tenth", tenth.first.seconds, "s", None
        yield "First index of the whole", self.first.seconds, "s", tenth.first.seconds * 12
        yield "Peak memory, indexing the whole", self.first.megabytes, "MB", 300
        timers = [
            [each.vibemem.timer("search", query, "--json") for query in (each.rare_word, *QUERIES)]
            for each in (tenth, self)
        ]
        small, large = median_of_each([medians(*pair, runs=5) for pair in zip(*timers, strict=True)])
        yield "`search` in a tenth", small * 1000, "ms", None
        yield "`search` in the whole", large * 1000, "ms", small * 4000

    def exchange(self):
        file = self.scratch / "export.vibemem"
        yield "`export`", self.vibemem.cost("export", file).seconds, "s", None
        (self.scratch / "other").mkdir()
        other = self._program(self.scratch / "other")
        first, again = other.cost("import", file), other.cost("import", file)
        yield "`import`", first.seconds, "s", self.first.seconds * 1.25
        yield "`import`, peak memory", first.megabytes, "MB", 300
        yield "`import` again", again.seconds, "s", None
        (folder := self.scratch / "shared").mkdir()
        sealing = Program(other.command, other.home, VIBEMEM_SYNC_PASSPHRASE="only for the benchmark")
        yield "The first sealed `sync`", sealing.cost("sync", folder).seconds, "s", self.first.seconds

    def reports(self):
        """The corpus edits no file, so a session that does is added, and a busy week for `report`."""
        sessions, calls = BUSY_WEEK
        for number in range(sessions):
            self._add_session(self.vibemem.home / PROJECTS[number % 4], working_records, 2 * calls + calls // 12 + 1)
        (project := self.vibemem.home / "edited").mkdir()
        session = self._add_session(project, editing_records)
        self.vibemem.run("reindex")
        commands = [["usage"], ["report", "--since", "7d"], ["cat", project / "module0.py"], ["diff", session]]
        search, *others = medians(*(self.vibemem.timer(*each) for each in (["search", QUERIES[0]], *commands)), runs=7)
        yield "A `search` beside them", search * 1000, "ms", None
        for (name, *_), seconds in zip(commands, others, strict=True):
            yield f"`{name}`", seconds * 1000, "ms", search * 2000

    def tui(self):
        frame = first_frame(json.loads(self.vibemem.run("stats", "--json"))["path"], runs=11)
        yield "First frame of an empty Textual app", frame.empty_app * 1000, "ms", None
        yield "First frame of the search UI", frame.vibemem * 1000, "ms", None

    def notes(self):
        project = self.vibemem.home / "shop-api"
        project.mkdir()
        author, kinds = Author(seed=2), ["decision", "fact", "failure", "architecture", "todo"]
        with self._open() as memory:
            notes = memory.notes.seen_by(folder=project)
            for number in range(NOTES):
                start = author.rng.randrange(len(author.prose) - 200)
                notes.add(f"Note {number}: {author.prose[start : start + 200]}", kind=kinds[number % len(kinds)])
        first = self.vibemem.cost("dream")
        yield f"`dream` with {NOTES:,} notes, the first", first.seconds, "s", None
        self._add_session(project, claude_records)
        yield "`dream` after one new session", self.vibemem.cost("dream").seconds, "s", None
        [brief] = medians(self.vibemem.timer("brief", "--project", project))
        yield f"`brief` with {NOTES:,} notes", brief * 1000, "ms", None

    def upkeep(self):
        """It comes last, since it erases a session."""
        [session] = json.loads(self.vibemem.run("sessions", "--json", "--limit", 1))["sessions"]
        for name, *command in (
            ("`delete`", "delete", session["session"]),
            ("`delete --purge`", "delete", "--purge", "--yes", session["session"]),
            ("`doctor`", "doctor"),
            ("`redact`", "redact", "--yes"),
            ("`doctor --repair`", "doctor", "--repair"),
        ):
            cost = self.vibemem.cost(*command)
            yield name, cost.seconds, "s", None
            yield f"{name}, peak memory", cost.megabytes, "MB", 300
        db = Path(json.loads(self.vibemem.run("stats", "--json"))["path"])
        snapshots = sum(path.stat().st_size for path in paths.snapshots(db))
        yield "All snapshots, of the database", 100 * snapshots / db.stat().st_size, "%", 150

    @cached_property
    def _author(self):
        return Author(seed=3)

    def _look_at_files(self):
        start, folders = time.perf_counter(), [self.corpus]
        while folders:
            for entry in os.scandir(folders.pop()):
                if entry.is_dir():
                    folders.append(entry.path)
                else:
                    entry.stat()
        return time.perf_counter() - start

    def _whole_searches(self):
        """Ours, and the peer's if there is one."""
        searchers = [lambda query: self.vibemem.seconds("search", query, "--json")]
        with ExitStack() as stack:
            if self.peer:
                self.peer.alone.run("sync")
                stack.enter_context(self.peer.serving())
                searchers.append(self.peer.search)
            queries = (self.rare_word, *QUERIES)
            by_query = [medians(*(partial(each, query) for each in searchers), runs=7) for query in queries]
        return median_of_each(by_query)

    def _ripgrep_scans(self):
        if not (ripgrep := shutil.which("rg")):
            return []
        scan = Program([ripgrep], self.scratch).timer("--count", "--hidden", self.rare_word, self.corpus)
        return [scan() for _ in range(3)]

    def _search_times(self, queries):
        """In milliseconds, of the call that the search UI makes."""
        with self._open() as memory:
            for query in queries:
                start = time.perf_counter()
                fetch(memory, Scope(query), screenful(TERMINAL_LINES))
                yield (time.perf_counter() - start) * 1000

    def _add_session(self, project, records_of, length=501):
        """In the other folder that Claude Code has used, since the first is the corpus's."""
        folder = self.vibemem.home / ".config/claude/projects" / project.name
        folder.mkdir(parents=True, exist_ok=True)
        session = Session(self._author.uuid(), "claude", str(project), datetime.now(UTC))
        records = islice(records_of(self._author, session), length)
        (folder / f"{session.id}.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in records))
        return session.id

    @contextmanager
    def _growing_transcript(self):
        """Gives a timer that adds a line to the largest transcript, and times the reindex."""
        largest = self.transcripts[-1]
        stat = largest.stat()
        prompts = further_prompts(largest)

        def append():
            with largest.open("a") as file:
                print(json.dumps(next(prompts)), file=file)
            seconds = self.vibemem.seconds("reindex")
            if self.peer:  # it is timed with nothing changed
                self.peer.alone.run("sync")
            return seconds

        try:
            yield append
        finally:
            os.truncate(largest, stat.st_size)
            os.utime(largest, ns=(stat.st_atime_ns, stat.st_mtime_ns))
            self.vibemem.run("reindex")

    def _program(self, home):
        return Program([Path(sys.executable).with_name("vibemem")], home)

    def _open(self):
        with mock.patch.dict(os.environ, self.vibemem.env, clear=True):
            return vibemem.open()


PARTS = ["index", "search", "scale", "exchange", "reports", "tui", "notes", "upkeep"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--mb", type=int, default=1000, help="size of the corpus")
    parser.add_argument("--session-kb", type=int, help="make every session this size")
    parser.add_argument("--corpus", type=Path, help="keep the corpus here, and use it again next time")
    parser.add_argument("--agentsview", default=shutil.which("agentsview"), help="the peer (Linux only)")
    parser.add_argument("--only", default=",".join(PARTS), help="parts to run: %(default)s")
    args = parser.parse_args()
    if args.agentsview:
        go_offline()
    with tempfile.TemporaryDirectory() as scratch:
        corpus = (args.corpus or Path(scratch, "corpus")).resolve()
        session_bytes = args.session_kb and args.session_kb * 1000
        if not (corpus / "needles.json").exists():
            write_home(corpus, args.mb, session_bytes)
        benchmark = Benchmark(corpus, Path(scratch), args.agentsview, session_bytes)
        print("| Measure | Result | Target, at most | Met |\n|---|---|---|---|")
        missed = False
        for part in args.only.split(","):
            for name, value, unit, limit in getattr(benchmark, part)():
                verdict = "|" if limit is None else f"{limit:.4g} {unit} | {'yes' if value <= limit else 'NO'}"
                print(f"| {name} | {value:.4g} {unit} | {verdict} |", flush=True)
                missed |= limit is not None and value > limit
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
