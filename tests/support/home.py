"""A throwaway home folder, and the ways a user reaches vibemem in it."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import apsw
from click.testing import CliRunner

import vibemem
from vibemem.cli import main

FIXTURES = Path(__file__).parents[2] / "fixtures"
VIBEMEM = [sys.executable, "-m", "vibemem"]
PASSPHRASE = "one for all machines"


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class Home:
    """One machine. Make several to test merging."""

    def __init__(self, path, host="laptop"):
        path.mkdir(parents=True, exist_ok=True)
        self.path = path
        self.env = {
            "HOME": str(path),
            "USERPROFILE": str(path),
            "XDG_CONFIG_HOME": str(path / ".config"),
            "XDG_DATA_HOME": str(path / ".local/share"),
            "PATH": str(path / "bin"),  # so that no real agent, editor or crontab can be reached
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "VIBEMEM_HOST": host,
            "VIBEMEM_SYNC_PASSPHRASE": PASSPHRASE,
        }

    @property
    def db(self):
        return self.path / ".local/share/vibemem/vibemem.db"

    def active(self):
        """Make this the environment of the test's own process."""
        return mock.patch.dict(os.environ, self.env, clear=True)

    @contextmanager
    def open(self):
        with self.active(), vibemem.open() as memory:
            yield memory

    def run(self, *args, input=None):
        """Run a command in this process, which is quick."""
        with self.active(), CliRunner().isolation(input=input) as (out, err, _):
            status = main([str(arg) for arg in args])
            sys.stdout.flush()
            sys.stderr.flush()
            return Outcome(status, out.getvalue().decode(), err.getvalue().decode())

    def json(self, command, *args):
        """`command` may be several words, as in "note add"."""
        outcome = self.run(*command.split(), "--json", *args)
        assert outcome.status in (0, 1), outcome.err
        return json.loads(outcome.out)

    def spawn(self, *args, **options):
        """Start a command as a process of its own."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([*VIBEMEM, *map(str, args)], **{"env": self.env, "cwd": self.path, **pipes, **options})

    def found(self, query, *args):
        """The ids of the sessions that hold every word of `query`."""
        return [hit["session"] for hit in self.json("search", "--strict", *args, "--", query)["hits"]]

    def turns(self, session):
        """The kind and text of each message."""
        return [(message["kind"], message["text"]) for message in self.json("show", session)["messages"]]

    def everything(self):
        """Every session with its messages, after a reindex: for comparing two homes."""
        with self.open() as memory:
            memory.reindex()
            return {session.session: memory.show(session.session) for session in memory.sessions()}

    def write(self, relative, content):
        path = self.path / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def configure(self, toml):
        return self.write(".config/vibemem/config.toml", toml)

    def install(self, fixture):
        """Copy a folder of fixtures/ over this home."""
        shutil.copytree(FIXTURES / fixture, self.path, dirs_exist_ok=True)

    def program(self, name, script):
        """Put a shell script on this home's PATH."""
        path = self.write(f"bin/{name}", f"#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n")
        path.chmod(0o755)
        return path

    def stored_bytes(self):
        """All that vibemem keeps in its data folder. Call it with no memory open."""
        return b"".join(file.read_bytes() for file in self.db.parent.rglob("*") if file.is_file())

    def assert_sound(self):
        """The database passes SQLite's checks, and the full-text tables hold exactly the messages that are shown."""
        db = apsw.Connection(str(self.db))
        try:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert db.execute("PRAGMA foreign_key_check").fetchall() == []
            for table in ("talk_words", "tool_words", "title_words"):
                db.execute(f"INSERT INTO {table} ({table}, rank) VALUES ('integrity-check', 1)")
            indexed = db.execute("SELECT rowid FROM talk_words UNION ALL SELECT rowid FROM tool_words ORDER BY 1")
            shown = db.execute("SELECT address FROM message WHERE address IS NOT NULL ORDER BY 1")
            assert indexed.fetchall() == shown.fetchall()
        finally:
            db.close()
