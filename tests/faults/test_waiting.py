"""Nothing hangs without a word, behind another process or on a FIFO, and nothing incomplete ends well."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from unittest import mock

import pytest

from support.mishaps import ids, snapshot
from support.systems import make_fifo, posix_only
from support.transcripts import Chat
from vibemem.base import paths
from vibemem.store import waiting

HOLDER = """
import apsw, os, sys, time
db = apsw.Connection(sys.argv[1])
db.execute("BEGIN IMMEDIATE")
print(os.getpid(), flush=True)
end = time.process_time() + float(sys.argv[2])
while time.process_time() < end:
    pass
float(sys.argv[2]) or time.sleep(60)
"""


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    for name, seconds in (("_LOOK_EVERY", 0.05), ("SILENT", 0), ("STOPPED", 0.1), ("IDLE", 0.5)):
        monkeypatch.setattr(waiting, f"{name}_SECONDS", seconds)


@contextmanager
def held(file, stopped=True, working_for=0):
    """By another process. Yields its id."""
    with subprocess.Popen([sys.executable, "-c", HOLDER, file, str(working_for)], stdout=subprocess.PIPE) as holder:
        try:
            pid = int(holder.stdout.readline())  # on Windows, a virtual environment starts Python as a child
            if stopped:
                holder.send_signal(signal.SIGSTOP)
            yield pid
        finally:
            holder.kill()


@pytest.fixture
def chat(home):
    chat = Chat(home).user("walrus")
    home.run("reindex")
    return chat.user("quokka")


@posix_only
@pytest.mark.parametrize(
    ("job", "line"),
    [
        ("reindex", "reindex"),
        ("reindex", "schedule run"),
        ("reindex", "doctor --repair"),
        ("reindex", "delete --project shop-api --yes"),
        ("reindex", "dream"),
        ("snapshot", "schedule run"),
        ("ledger", "delete {id}"),
        ("dream", "dream"),
        (None, "reindex"),
        (None, "note add fact"),
    ],
)
def test_a_stopped_process_is_named_and_given_up_on(home, chat, caplog, job, line):
    with held(paths.lock(home.db, job) if job else home.db) as pid:
        outcome = home.run(*line.format(id=chat.id).split())
    assert f"Waiting for process {pid} " in caplog.text
    assert (outcome.status, f"kill -CONT {pid}" in outcome.err) == (2, True)
    assert ids(home) == {chat.id}


def test_the_holder_is_found_without_the_table_of_locks(home, chat, monkeypatch):
    monkeypatch.setattr(waiting, "LOCK_TABLE", home.path / "none")
    with held(paths.lock(home.db, "reindex"), stopped=False) as pid:
        assert f"process {pid} " in home.run("reindex").err


def test_a_holder_that_cannot_be_found_is_still_waited_for(home, chat, monkeypatch):
    monkeypatch.setattr(waiting, "LOCK_TABLE", home.path / "none")
    monkeypatch.setattr("psutil.Process.open_files", mock.Mock(side_effect=OSError))
    with held(paths.lock(home.db, "reindex"), stopped=False):
        assert "Gave up waiting for another process" in home.run("reindex").err


def test_an_idle_process_is_given_up_on(home, chat):
    with held(home.db, stopped=False) as pid:
        outcome = home.run("reindex")
    assert (outcome.status, f"process {pid} " in outcome.err, "makes no progress" in outcome.err) == (2, True, True)


def test_a_process_at_work_is_waited_for(home, chat):
    with held(paths.lock(home.db, "reindex"), stopped=False, working_for=1):
        assert home.json("reindex")["indexed"] == 1


@posix_only
def test_a_search_that_could_not_catch_up_answers_and_says_so(home, chat):
    with held(paths.lock(home.db, "reindex")):
        outcome = home.run("search", "walrus")
    assert (outcome.status, "latest sessions may be missing" in outcome.err) == (0, True)


def test_a_fifo_in_place_of_the_drafts_is_an_error(home, chat):
    make_fifo(paths.backup_drafts(home.db))
    outcome = home.run("schedule", "run")
    assert (outcome.status, str(paths.backup_drafts(home.db)) in outcome.err) == (2, True)


@posix_only
def test_a_run_behind_a_stopped_run_fails_and_is_logged(home, chat):
    with held(paths.lock(home.db, "schedule")) as pid:
        assert home.run("schedule", "run").status == 2
    [step] = home.json("schedule status")["last_run"]["steps"]
    assert f"process {pid} " in step["outcome"]


@pytest.mark.parametrize(
    "name", ["", "-wal", "-shm", "-journal", "-ledger.json", "-reindex.lock", "-snapshot.lock", "-schedule.log"]
)
def test_a_fifo_in_place_of_a_file_that_is_needed_is_named(home, chat, name):
    path = home.db.with_name(home.db.name + name)
    path.unlink(missing_ok=True)
    make_fifo(path)
    for line in ("search walrus", "doctor", "doctor --repair", "schedule status"):
        home.run(*line.split())
    outcome = home.run("schedule", "run")
    assert (outcome.status, f"{path}: it is not a regular file" in outcome.err, path.is_fifo()) == (2, True, True)


@pytest.mark.parametrize("name", ["-activity.log", "-snapshots/2026.db", "-damaged/2026.db"])
def test_a_fifo_in_place_of_another_file_is_passed_over(home, chat, name):
    path = home.write(f"{home.db}{name}", "")
    path.unlink()
    make_fifo(path)
    snapshot(home)
    assert f"{path} is not a regular file" in home.run("doctor").out
    for line in ("note add fact", "log", "doctor --repair", f"delete --purge --yes {chat.id}"):
        assert home.run(*line.split()).status in (0, 1)


def test_a_companion_that_another_process_just_removed_is_no_error(home, monkeypatch):
    chat = Chat(home).user("hello")
    home.run("reindex")
    companion, look = paths.companions(home.db)[1], os.stat
    companion.touch()

    def look_and_remove(path, **options):
        found = look(path, **options)
        if path == companion:
            companion.unlink()
        return found

    monkeypatch.setattr(os, "stat", look_and_remove)
    assert home.found("hello") == [chat.id]
