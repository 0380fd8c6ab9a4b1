"""However little room there is, a command does its job or says why not. It loses nothing, and can be run again.

A limit on the size of files stands in for a full disk, unless `VIBEMEM_TEST_DISK` names a small one to fill.
"""

import os
import shutil
import tarfile
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from exchange.helpers import contents, export, noise, packs, shown
from support import release
from support.mishaps import files_limited_to, posix_only, secret_chat, snapshot, traces
from support.transcripts import Chat
from vibemem.base import paths

# dulwich tries once more to close what it could not write.
pytestmark = [posix_only, pytest.mark.filterwarnings("ignore:Exception ignored in.*_GitFile")]

SMALL_DISK = os.environ.get("VIBEMEM_TEST_DISK")
LONG = noise(100_000)


@pytest.fixture
def disk(tmp_path):
    with TemporaryDirectory(dir=SMALL_DISK or tmp_path) as folder:
        yield Path(folder)


@contextmanager
def really_limited_to(room):
    ballast = Path(SMALL_DISK, "ballast")
    ballast.write_bytes(bytes(max(shutil.disk_usage(SMALL_DISK).free - room, 0)))
    try:
        yield
    finally:
        ballast.unlink()


def move(folder, disk):
    folder.symlink_to(shutil.move(folder, disk))


def reindexing(home, other, disk):
    move(home.db.parent, disk)
    chat = Chat(home, "new").user(LONG).assistant("done")
    yield ["reindex"]
    assert home.turns(chat.id) == [("user", LONG), ("assistant", "done")]


def upgrading(home, other, disk):
    shutil.rmtree(home.db.parent)
    with tarfile.open(release.RELEASED / "0.1.tar.xz") as archive:
        for each in (home, other):
            archive.extractall(each.path, filter="data")
    move(home.db.parent, disk)
    yield ["excluded"]
    assert release.contents(home) == release.contents(other)
    assert len(paths.snapshots(home.db)) == len(paths.snapshots(other.db))


def importing(home, other, disk):
    move(home.db.parent, disk)
    chat = Chat(other, "new").user(LONG)
    yield ["import", export(other)]
    assert shown(home)[chat.id] == shown(other)[chat.id]


def purging(home, other, disk):
    chat = secret_chat(home)
    snapshot(home)
    move(home.db.parent, disk)
    yield ["delete", "--purge", "--yes", chat.id]
    assert traces(home) == []


def receiving(home, other, disk):
    move(home.db.parent, disk)
    chat = Chat(other, "new").user(LONG)
    other.json("sync", other.path / "shared")
    yield ["sync", other.path / "shared"]
    assert shown(home)[chat.id] == shown(other)[chat.id]


def sending(home, other, disk):
    yield ["sync", disk]
    assert other.json("sync", disk)["warnings"] == []
    assert shown(other) == shown(home)
    assert len(contents(disk)) == len(packs(disk)) + 1


def sealing(home, other, disk):
    home.json("sync", disk, "--no-encrypt")
    yield ["sync", "--yes"]
    assert other.json("sync", disk)["warnings"] == []
    assert shown(other) == shown(home)
    assert not any(b"SQLite" in data for data in contents(disk).values())


def exporting(home, other, disk):
    yield ["export", disk / "all.vibemem"]
    other.json("import", *contents(disk))
    assert shown(other) == shown(home)


def mirroring(home, other, disk):
    for number in range(3):
        home.json("note add", noise(15_000, number), "--global")
    yield ["note", "mirror", disk]
    report = home.json("note mirror", disk)
    assert (report["committed"], report["skipped"]) == (False, [])
    assert other.json("note import", disk)["added"] == 3


def reviving(home, other, disk):
    move(home.path / ".claude", disk)
    yield ["resume", Chat(home).id, "--folder", home.path, "--print", "--yes"]
    [transcript] = contents(disk).values()
    assert LONG[:1000].encode() in transcript and b"the last word" in transcript


@pytest.mark.parametrize(
    "job", [reindexing, upgrading, importing, purging, receiving, sending, sealing, exporting, mirroring, reviving]
)
def test_a_job_fails_in_words_until_there_is_room_for_it(home, machine, disk, effort, job):
    """A job prepares, yields its command, and then checks what that has done."""
    expired = Chat(home).user(LONG).assistant("the last word")
    home.run("reindex")
    expired.path.unlink()
    steps, room = job(home, machine("other"), disk), 0
    command = next(steps)

    while True:
        with (really_limited_to if SMALL_DISK else files_limited_to)(room):
            status, out, errors = home.run(*command)
        if not status:
            break
        assert (status, "space" in (out + errors).lower(), room < 1 << 24) == (2, True, True), out + errors
        assert "past mending" not in errors
        room += 1000 + (40_000 + room) // effort

    assert room
    next(steps, None)
    assert job is upgrading or home.turns(expired.id) == [("user", LONG), ("assistant", "the last word")]
    assert home.json("doctor")["healthy"]
    home.assert_sound()
