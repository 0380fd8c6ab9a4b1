"""A throwaway home folder, and the ways a user reaches vibemem in it."""

import io
import json
import os
import shlex
import shutil
import subprocess
import sys
import textwrap
import zipfile
from contextlib import contextmanager, suppress
from importlib import resources
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import apsw
import pytest
from click.testing import CliRunner

import vibemem
from support.systems import MACOS, WINDOWS, make_link
from vibemem.cli import main

FIXTURES = Path(__file__).parents[2] / "fixtures"
VIBEMEM = [sys.executable, "-m", "vibemem"]
GIT = shutil.which("git")
ECHO = "sys.stdout.buffer.write(os.fsencode(f'{os.getcwd()}|{\" \".join(args)}\\n'))"
"""A script that says where it was run, and with what."""
PASSPHRASE = "one for all machines"
_DATA_ELSEWHERE = {"goose": ".config/Block/goose/data"} if WINDOWS else {}
_DATA_ELSEWHERE |= {"zed": ".config/Zed", "kiro-cli": ".config/kiro-cli"} if MACOS else {}
_WINDOWS_NEEDS = {name: os.environ[name] for name in ("SYSTEMROOT", "COMSPEC", "PATHEXT")} if WINDOWS else {}


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class Home:
    """One machine. Make several to test merging."""

    def __init__(self, path, host="laptop"):
        path.mkdir(parents=True, exist_ok=True)
        self.path = path
        self.bare_env = _on_windows(path) if WINDOWS else {}
        """What the system gives every process, even one that a scheduler starts."""
        self.env = {
            **self.bare_env,
            "HOME": str(path),
            "XDG_CONFIG_HOME": str(path / ".config"),
            "XDG_DATA_HOME": str(path / ".local/share"),
            "PATH": str(path / "bin"),  # so that no real agent, editor or crontab can be reached
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "VIBEMEM_HOST": host,
            "VIBEMEM_SYNC_PASSPHRASE": PASSPHRASE,
        }
        if WINDOWS:
            self.env["VIBEMEM_DB"] = str(self.db)  # or it would share a folder with the config
            self.env["GIT_CONFIG_NOSYSTEM"] = "1"  # or git would change line ends
        self._link_library()

    def _link_library(self):
        """So that on macOS an editor's files lie where the fixtures have them."""
        if MACOS:
            for folder in ("Library", ".config"):
                (self.path / folder).mkdir(exist_ok=True)
            with suppress(FileExistsError):
                (self.path / "Library/Application Support").symlink_to("../.config")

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
        self._link_library()
        shutil.copytree(FIXTURES / fixture, self.path, dirs_exist_ok=True)
        for name, place in _DATA_ELSEWHERE.items():
            if (data := self.path / ".local/share" / name).exists() and not (self.path / place).exists():
                (self.path / place).parent.mkdir(parents=True, exist_ok=True)
                make_link(self.path / place, data)

    def program(self, name, script):
        """Put a shell script on this home's PATH. `script` works on Windows too."""
        if WINDOWS:
            pytest.skip("needs sh")
        path = self.write(f"bin/{name}", f"#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n")
        path.chmod(0o755)
        return path

    def script(self, name, python=""):
        """Put a Python program on this home's PATH. It has `os`, `sys`, `Path`, its `args` and the `home` folder."""
        start = f"import os, sys; from pathlib import Path; args, home = sys.argv[1:], Path({str(self.path)!r})"
        source = self.write(f"bin/{name}.source", f"{start}\n{textwrap.dedent(python)}\n")
        python = [sys.executable, "-I", "-S", "-X", "utf8"]
        if WINDOWS:
            return _windows_program(source.with_suffix(".exe"), python, source)
        return self.program(name, f'exec {shlex.join([*python, str(source)])} "$@"')

    def allow_git(self):
        """Put the real one on this home's PATH."""
        if not GIT:
            pytest.skip("needs git")
        if WINDOWS:
            self.env["PATH"] = os.environ["PATH"] = f"{self.path / 'bin'};{Path(GIT).parent}"
        else:
            self.program("git", f'exec {shlex.quote(GIT)} "$@"')

    def use_usual_folders(self):
        """On Windows they are otherwise moved, and vibemem names a folder that was moved even if it is missing."""
        for name in ("APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME", "XDG_DATA_HOME") if WINDOWS else ():
            del self.env[name], os.environ[name]

    def clear_programs(self):
        shutil.rmtree(self.path / "bin", ignore_errors=True)
        self.env["PATH"] = str(self.path / "bin")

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


def _on_windows(home):
    """The folders of applications are put where the fixtures have them."""
    local, temporary = str(home / ".local/share"), str(home.parent)
    folders = {"USERPROFILE": str(home), "APPDATA": str(home / ".config"), "LOCALAPPDATA": local, "TEMP": temporary}
    return _WINDOWS_NEEDS | folders | {"WIN_PD_OVERRIDE_LOCAL_APPDATA": folders["APPDATA"]}  # for the config


def _windows_program(path, python, source):
    """As pip makes one: a launcher, the line that names Python, and a zip file."""
    launcher = resources.files("distlib").joinpath("t64.exe").read_bytes()
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.write(source, "__main__.py")
    path.write_bytes(launcher + f"#!{subprocess.list2cmdline(python)}\n".encode() + zipped.getvalue())
    return path
