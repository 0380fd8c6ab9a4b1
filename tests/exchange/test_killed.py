"""A SIGKILL at any point leaves a state from which the next run gives what a clean one does."""

import pytest

from exchange.helpers import contents, export, noise, packs, shown
from support.killing import Killer
from support.packs import holds, query
from support.transcripts import Chat

SMALL_STEPS = """
from vibemem.sync import delivering, merging, preparing
preparing._LOAD_BYTES, merging._TRANSACTION_BYTES, delivering._PACK_BYTES = 2000, 4000, 1
"""


def offered(folder):
    """The folder holds nothing but packs and one key."""
    [key] = folder.glob("*.key")
    assert set(contents(folder)) == {*packs(folder), key}
    return {row for file in packs(folder) for row in query(file, "SELECT session, generation FROM copy")}


@pytest.mark.parametrize("command", ["import", "sync"])
def test_the_next_run_finishes_the_job(home, desktop, folder, effort, command):
    grows, secret = Chat(desktop, "grows").user("start"), Chat(home, "secret").user("xyzzyplugh")
    ours = Chat(home, "ours").user("start")
    for each in (desktop, home, desktop):
        each.json("sync", folder)
    desktop.json("delete", "--purge", "--yes", secret.id)
    for chat in (grows, ours, Chat(desktop, "new"), Chat(desktop, "ours")):
        for turn in range(4):
            chat.shell("make", noise(1500, turn))
    desktop.json("sync")
    args = (command, export(desktop) if command == "import" else folder, "--apply-purges")
    home.run("reindex")

    def outcome():
        home.assert_sound()
        assert b"xyzzyplugh" not in home.stored_bytes()
        assert not holds(folder, "xyzzyplugh")
        return shown(home), offered(folder), home.json("excluded")

    before, killer = shown(home), Killer(home, *args, folders=[folder], prelude=SMALL_STEPS)
    clean = outcome()

    for step in killer.kills(6 * effort):
        assert all(session in (before.get(id), clean[0].get(id)) for id, session in shown(home).items()), step
        assert home.run(*args).status == 0
        assert outcome() == clean, step


def test_the_next_run_finishes_sealing_a_plain_folder(home, desktop, machine, folder, effort):
    home.configure('exclude = ["client"]')  # so that the folder holds what this machine does not
    chats = [Chat(home, "ours"), Chat(desktop, "theirs"), Chat(desktop, "client", cwd="/work/client")]
    for turn in range(2):
        for chat in chats:
            chat.user(f"xyzzyplugh {turn}")
        desktop.json("note add", f"Fact {turn}", "--global")
        for each in (home, desktop):
            each.json("sync", folder, "--no-encrypt")

    def outcome(newcomer):
        home.assert_sound()
        assert not any(b"xyzzyplugh" in data or b"SQLite" in data for data in contents(folder).values())
        copies = offered(folder)
        assert newcomer.json("sync", folder)["warnings"] == []
        return shown(home), shown(newcomer), copies, len(newcomer.json("note list")["notes"])

    killer = Killer(home, "sync", "--yes", folders=[folder], prelude=SMALL_STEPS)
    clean = outcome(machine("newcomer"))
    assert clean[1] == shown(desktop)

    for number, step in enumerate(killer.kills(6 * effort)):
        assert home.json("sync", "--yes")["warnings"] == []
        assert outcome(machine(f"newcomer{number}")) == clean, step


def test_the_next_export_removes_the_draft_of_one_that_was_killed(home, folder, effort):
    Chat(home).user("hello")
    home.run("reindex")
    folder.mkdir()
    for step in Killer(home, "export", file := folder / "all.vibemem", folders=[folder]).kills(4 * effort):
        assert home.json("export", file)["sessions"] == 1
        assert list(contents(folder)) == [file], step
