"""Measure a search of the team beside a local search of the same messages, on a PostgreSQL server of its own.

    python tests/benchmarks/team.py [--members 20] [--messages 1000000]

The server has its default settings. Members share thinking and tool output too, so that both sides hold the same.
"""

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from unittest import mock

import corpus
from measure import QUERIES, Program, medians

import vibemem

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.postgres import PASSWORD, running

VIBEMEM = [Path(sys.executable).with_name("vibemem")]
MESSAGES_A_MEGABYTE = 350
TOOL_OUTPUT = (150, 1.2, 4000)  # short, since by default none of it is shared


def fill(folder, url, number, megabytes):
    """One member's history, indexed and shared. Returns how long the sharing took."""
    corpus.SIZES["tool_result"] = TOOL_OUTPUT
    corpus.write_home(home := folder / f"dev{number}", megabytes, seed=number)
    member = Program(VIBEMEM, home, PGPASSWORD=PASSWORD)
    member.run("team", "join", url.replace("postgres@", f"dev{number}@"))
    member.run("reindex")
    with mock.patch.dict(os.environ, member.env, clear=True), vibemem.open() as memory:
        start = time.perf_counter()
        for project in memory.filter_values("project"):
            memory.team.share(project, thinking=True, tool_output=True)
        return time.perf_counter() - start


def build(folder, server, members, messages):
    """Returns the member who also has everyone's transcripts at home, and the seconds that all sharing took."""
    (folder / "reader").mkdir()
    url, reader = server.url("postgres", "postgres"), Program(VIBEMEM, folder / "reader", PGPASSWORD=PASSWORD)
    roles = [f"dev{number}" for number in range(members)]
    server.add_roles(*roles)
    reader.run("team", "init", url)
    for role in roles:
        reader.run("team", "admit", url, role)
    with ProcessPoolExecutor(2) as pool:
        megabytes = max(1, messages // members // MESSAGES_A_MEGABYTE)
        sharing = sum(pool.map(partial(fill, folder, url, megabytes=megabytes), range(members)))
    for role in roles:
        for agent in (".claude", ".codex"):
            shutil.copytree(folder / role / agent, reader.home / agent, dirs_exist_ok=True, copy_function=os.link)
    reader.run("reindex")
    reader.run("team", "join", server.url(roles[0], "postgres"))
    server.sql("VACUUM ANALYZE")  # as the server would by itself, a little later
    return reader, sharing


def measure(folder, reader):
    needles = json.loads((folder / "dev0/needles.json").read_text())
    queries = [next(needle["word"] for needle in needles if needle["kind"] == "assistant"), *QUERIES]
    whole, inner = [], []
    for query in queries:
        whole.append(medians(reader.timer("search", query), reader.timer("search", "--team", query), runs=7))
    with mock.patch.dict(os.environ, reader.env, clear=True), vibemem.open() as memory:

        def seconds(query, team):
            start = time.perf_counter()
            assert memory.search(query, team=team).hits
            return time.perf_counter() - start

        for query in queries:
            inner.append(medians(partial(seconds, query, False), partial(seconds, query, True), runs=7))
    for name, rows in (("whole process", whole), ("within a process", inner)):
        for query, (local, team) in zip(queries, rows, strict=True):
            print(f"  {query:45} {local * 1000:6.0f} ms at home, {team * 1000:6.0f} ms in the team")
        local, team = map(statistics.median, zip(*rows, strict=True))
        print(f"`search`, {name}: {local * 1000:.0f} ms at home, {team * 1000:.0f} ms in the team, {team / local:.1f}×")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--members", type=int, default=20)
    parser.add_argument("--messages", type=int, default=1_000_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, running() as server:
        reader, sharing = build(Path(scratch), server, args.members, args.messages)
        [(count, size)] = server.sql("SELECT count(*), pg_database_size('postgres') FROM vibemem.message")
        print(f"{count:,} messages of {args.members} members, shared in {sharing:.0f} s, take {size / 1e6:,.0f} MB")
        measure(Path(scratch), reader)


if __name__ == "__main__":
    main()
