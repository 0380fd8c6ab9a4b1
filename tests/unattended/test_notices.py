"""Desktop notices, with a script for the program that shows them."""

import os
import sys
from unittest import mock

import pytest

from vibemem.base import times

PROGRAM = {"darwin": "osascript", "win32": "powershell"}.get(sys.platform, "notify-send")
SHOW = """
    with (home / "shown").open("a") as shown:
        print(args[3] if sys.platform == "linux" else os.environ["NOTICE"], file=shown)
    (home / "bus").write_text(os.environ.get("DBUS_SESSION_BUS_ADDRESS", "") + "\\n")
"""


@pytest.fixture
def run(home):
    """It does a scheduled run, and gives the text of the notices that this raised."""
    home.configure("notify = true")
    home.script(PROGRAM, SHOW)

    def run():
        shown = home.write("shown", "")
        home.run("schedule", "run")
        return shown.read_text().splitlines()

    return run


def todo(home, text, due="today"):
    return home.json("note add", text, "--kind", "todo", "--due", due)


def test_nothing_shows_until_it_is_turned_on(home, run):
    home.configure("")
    todo(home, "Renew the certificate")

    assert run() == []


def test_due_todos_raise_one_notice_that_quotes_none_of_them(home, run):
    todo(home, "Renew <b>the</b> $(certificate)"), todo(home, "Pay Acme", "2020-01-01"), todo(home, "Later", "2w")
    home.json("note archive", todo(home, "Done already")["id"])

    assert run() == ["2 todos due. See `vibemem note list --all --kind todo`."]
    assert sys.platform != "linux" or (home.path / "bus").read_text() == f"unix:path=/run/user/{os.getuid()}/bus\n"
    with mock.patch.object(times, "now", return_value=times.now() + 3 * times.DAY_MS):
        assert run() == run() == []
    home.json("note edit", "later", "--due", "today")
    assert [text[:11] for text in run()] == ["3 todos due"]


def test_a_sync_that_fails_on_and_off_is_told_of_once_until_it_has_worked_for_a_day(home, run):
    folder, away = home.path / "shared", home.path / "away"
    folder.mkdir()
    home.json("sync", folder, "--no-encrypt")

    def without_the_folder():
        folder.rename(away)
        shown = run() + run()
        away.rename(folder)
        return shown

    assert without_the_folder() == ["The scheduled run failed at: sync. See `vibemem schedule status`."]
    assert run() == without_the_folder() == []
    with mock.patch.object(times, "now", return_value=times.now() + 2 * times.DAY_MS):
        assert run() == [] and len(without_the_folder()) == 1


def test_a_database_that_cannot_be_opened_is_told_of(home, run):
    run()
    home.db.write_bytes(b"not a database" * 1000)

    [notice] = run()

    assert "failed at: reindex" in notice and run() == []


def test_a_notice_that_no_desktop_took_is_raised_by_a_later_run(home, run):
    todo(home, "Renew the certificate")
    home.script(PROGRAM, "sys.exit(1)")
    assert home.json("schedule run")["run"]["ok"]

    home.clear_programs()
    assert f"Notices need `{PROGRAM}`" in home.run("schedule", "run").err

    home.script(PROGRAM, SHOW)
    assert len(run()) == 1
