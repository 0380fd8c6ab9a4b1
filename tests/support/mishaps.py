"""What can happen to a database, and how to look for text that should be gone."""

import json
import os
import re
from contextlib import closing, contextmanager

import apsw
import pytest
import zstandard

from support import systems
from support.databases import execute
from support.transcripts import Chat
from vibemem.base import paths

PAGE = 16_384
SECRET = "zqxwombatsecret"

posix_only = systems.posix_only


def secret_chat(home, name="secret", **options):
    """A session with SECRET in every place that holds text."""
    return (
        Chat(home, name, branch=f"fix/{SECRET}", **options)
        .user(f"the password is {SECRET}")
        .assistant(f"noted, {SECRET} it is")
        .tool("Read", {"file_path": f"/etc/{SECRET}.conf"}, f"line with {SECRET} in it\n" * 40)
        .title(f"About {SECRET}")
    )


def traces(home, *folders):
    """The files that hold SECRET: as text, as a full-text token (which may share its start with another), or packed."""
    files = [file for folder in (home.db.parent, *folders) for file in folder.rglob("*") if file.is_file()]
    return sorted(file.name for file in files if _holds(file.read_bytes(), SECRET[3:].encode()))


def _holds(data, text):
    frames = (data[match.start() :] for match in re.finditer(re.escape(zstandard.FRAME_HEADER), data))
    return text in data or any(text in _unpacked(frame) for frame in frames)


def _unpacked(frame):
    try:
        return zstandard.ZstdDecompressor().decompressobj().decompress(frame)
    except zstandard.ZstdError:
        return b""


def ids(home):
    return {session["session"] for session in home.json("sessions", "--limit", 1000)["sessions"]}


def snapshot(home):
    """Take the daily snapshot, as if the last were a day old."""
    with home.open() as memory:
        memory.reindex()
        for path in paths.snapshots(home.db):
            os.utime(path, (0, 0))
        assert memory.snapshot_if_due()


def overwrite(path, offset, data):
    with path.open("rb+") as file:
        file.seek(offset)
        file.write(data)


def leaves_of(path, table):
    """The offsets of a table's leaf pages."""
    pages = execute(path, "SELECT pageno FROM dbstat WHERE name = ? AND pagetype = 'leaf' ORDER BY path", table)
    return [(page - 1) * PAGE for (page,) in pages]


def findings(home, check):
    return [found for found in json.loads(home.run("doctor", "--json").out)["findings"] if found["check"] == check]


@contextmanager
def reader(home):
    """Another program, in the middle of a read."""
    with closing(apsw.Connection(str(home.db))) as db:
        db.execute("BEGIN; SELECT count(*) FROM message").fetchall()
        yield


@contextmanager
def files_limited_to(size):
    """No file can grow past `size`, as on a full disk."""
    resource = pytest.importorskip("resource", reason="needs limits")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
