"""A process loses its POSIX locks on a file when it closes any handle to it. Others may then corrupt it."""

import subprocess
import sys

import apsw
import pytest

from support.mishaps import posix_only, snapshot
from support.systems import make_link
from support.transcripts import Chat


def is_locked(path):
    """As another process sees it."""
    probe = "import fcntl, sys; fcntl.lockf(open(sys.argv[1], 'r+b'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
    return (
        b"BlockingIOError"
        in subprocess.run([sys.executable, "-S", "-c", probe, path], env={}, capture_output=True).stderr
    )


def test_the_sqlite_in_use_has_no_race_in_its_wal():
    assert tuple(map(int, apsw.sqlite_lib_version().split("."))) >= (3, 51, 3)


@posix_only
@pytest.mark.parametrize(
    "line",
    [
        "reindex --full",
        "doctor",
        "doctor --repair",
        "stats",
        "export all.vibemem",
        "export {db}",
        "import {db}",
        "import link.db",
        "note import {db}",
        "sync shared",
        "redact --yes",
        "delete --purge --yes {session}",
        "snapshot",
    ],
)
def test_nothing_takes_the_locks_from_an_open_memory(home, line):
    chat = Chat(home).user("walrus")
    Chat(home, "other").user("quokka")
    (home.path / "shared").mkdir()
    with home.open() as memory:
        memory.reindex()
        make_link(home.path / "link.db", home.db)
        if line == "snapshot":
            snapshot(home)
        else:
            home.run(*(word.format(db=home.db, session=chat.id) for word in line.split()))

        assert is_locked(home.db) and is_locked(f"{home.db}-shm")
    assert not is_locked(home.db)
