"""Files and folders that may not be read or written."""

import ctypes
import json
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from support.home import Outcome
from support.mishaps import posix_only
from support.transcripts import Chat

pytestmark = posix_only

PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH = 24, 1, 2


def heed_modes():
    """Root, as which containers run the tests, gives up its right to ignore them."""
    if os.geteuid() == 0 and sys.platform == "linux":
        for capability in (CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH):
            ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, capability, 0, 0, 0)


@pytest.fixture
def run(home):
    (probe := home.write("probe", "")).chmod(0)
    if not subprocess.run(["/bin/cat", probe], preexec_fn=heed_modes, capture_output=True).returncode:
        pytest.skip("modes do not bind this user")

    def run(*args):
        with home.spawn(*args, preexec_fn=heed_modes, text=True) as process:
            out, err = process.communicate()
        return Outcome(process.returncode, out, err)

    return run


@contextmanager
def mode(number, *paths):
    before = [path.stat().st_mode for path in paths]
    try:
        for path in paths:
            path.chmod(number)
        yield
    finally:
        for path, old in zip(paths, before, strict=True):
            path.chmod(old)


@pytest.mark.parametrize("closed", ["file", "folder"])
def test_a_transcript_that_cannot_be_read_is_named_and_read_once_it_can(home, run, closed):
    barred, other = Chat(home, cwd="/home/dev/barred").user("walrus"), Chat(home, "other").user("quokka")
    place = barred.path if closed == "file" else barred.path.parent

    with mode(0, place):
        report = json.loads(run("reindex", "--json").out)

    assert [(problem["kind"], problem["path"]) for problem in report["problems"]] == [("unreadable", str(place))]
    assert home.found("quokka", "--no-refresh") == [other.id]
    home.run("reindex")
    assert home.found("walrus") == [barred.id]


def test_a_folder_that_cannot_be_read_is_not_taken_for_empty(home, run):
    chat = Chat(home).user("walrus")
    home.run("reindex")

    with mode(0, chat.path.parent):
        assert json.loads(run("reindex", "--prune", "--yes", "--json").out)["removed"] == 0

    assert not home.json("show", chat.id)["session"]["source_gone"]


@pytest.mark.parametrize("files_too", [False, True])
def test_a_read_only_folder_can_be_searched_and_refuses_writes_in_plain_words(home, run, files_too):
    chat = Chat(home).user("walrus")
    home.run("reindex")
    chat.assistant("quokka")
    stored = home.stored_bytes()

    with mode(0o500, home.db.parent, *(home.db.parent.iterdir() if files_too else ())):
        found = run("search", "walrus", "--json")
        refusals = [run("reindex"), run("note", "add", "A fact"), run("delete", chat.id)]
        exported = run("export", "rescued.vibemem")

    assert [hit["session"] for hit in json.loads(found.out)["hits"]] == [chat.id]
    assert "not brought up to date" in found.err
    for status, _, err in refusals:
        assert (status, err.count("error:"), "permissions" in err) == (2, 1, True), err
    assert (exported.status, "The export is incomplete" in exported.err) == (2, True), exported.err
    assert b"walrus" in (home.path / "rescued.vibemem").read_bytes()
    assert home.stored_bytes() == stored
    assert home.found("quokka") == [chat.id]


def test_an_export_into_a_read_only_folder_leaves_nothing(home, run):
    Chat(home).user("walrus")
    (folder := home.path / "closed").mkdir()

    with mode(0o500, folder):
        status, _, err = run("export", folder / "all.vibemem")

    assert (status, err.count("error:"), "ermission" in err) == (2, 1, True), err
    assert not list(folder.iterdir())
