"""What the exchange tests share."""

import random
import signal
from dataclasses import replace

import pytest

from support.databases import execute


def export(home, *filters, name="export.vibemem"):
    home.json("export", home.path / name, *filters)
    return home.path / name


def send(sender, receiver, *options):
    return receiver.json("import", export(sender), *options)


def counts(report):
    return {name: report[name] for name in ("added", "updated", "deleted", "restored") if report[name]}


def shown(home):
    """All that a machine shows, apart from whether it has the transcripts and takes them for the user's."""
    return {
        id: (replace(transcript.session, source_gone=True, foreign=False), transcript.messages)
        for id, transcript in home.everything().items()
    }


def said(home, session):
    return [text for _, text in home.turns(session)]


def host_id(home):
    return execute(home.db, "SELECT value FROM meta WHERE name = 'host'")[0][0]


def packs(folder, home=None):
    return sorted((folder / host_id(home) if home else folder).rglob("*.vibemem"))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def noise(length, seed=0):
    """Words that do not pack away to nothing."""
    numbers = random.Random(seed)
    return " ".join(f"w{numbers.randrange(10**6):06}" for _ in range(length // 8))


def on_full_disk(home, *args, room):
    """Run a command that can make no file larger than `room` bytes. Returns its status and stderr."""
    resource = pytest.importorskip("resource", reason="needs limits")

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    process = home.spawn(*args, preexec_fn=limit, env=home.env | {"PYTHONDONTWRITEBYTECODE": "1"})
    _, errors = process.communicate()
    return process.returncode, errors.decode()


def assert_one_error(status, errors, *words):
    assert status == 2
    assert errors.startswith("error: ")
    assert errors.count("\n") == 1
    for word in words:
        assert word in errors
