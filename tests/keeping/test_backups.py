"""An older database that is put back brings nothing deleted with it, and costs nothing that a snapshot holds."""

import os
import tarfile

import pytest

import vibemem
from support.mishaps import PAGE, SECRET, findings, ids, leaves_of, overwrite, secret_chat, snapshot, traces
from support.release import RELEASED, contents
from support.transcripts import Chat
from vibemem.base import paths
from vibemem.ingest.own_calls import OwnCalls
from vibemem.store.database import Database
from vibemem_providers.claude import Claude


def texts(home, chat):
    return [text for _, text in home.turns(chat.id)]


@pytest.mark.parametrize("purge", [[], ["--purge", "--yes"]])
@pytest.mark.parametrize(
    "first", ["search --no-refresh password", "sessions --no-refresh", "show {id}", "note list", "schedule run"]
)
def test_what_was_deleted_stays_so_from_the_first_command(home, purge, first):
    chat, other = secret_chat(home), Chat(home, "other").user("walrus")
    note = home.json("note add", f"Remember {SECRET}")["id"]
    home.run("reindex")
    backup = home.db.read_bytes()
    home.run("delete", chat.id, *purge)
    home.run("note", "delete", note, *purge)
    home.db.write_bytes(backup)
    chat.user(f"more of {SECRET}")

    assert SECRET not in home.run(*first.format(id=chat.id).split()).out
    assert ids(home) == {other.id}
    assert (traces(home) == []) == bool(purge)
    assert home.json("doctor")["healthy"]


def test_a_backup_that_cannot_be_corrected_is_not_served(home, monkeypatch):
    chat = Chat(home).user("walrus")
    home.run("reindex")
    backup = home.db.read_bytes()
    home.run("delete", chat.id)
    home.db.write_bytes(backup)
    monkeypatch.setattr("vibemem.store.opening._open", lambda path: Database(path, frozen=True))
    with pytest.raises(vibemem.StoreError, match="since deleted"), home.open() as memory:
        memory.search("walrus")


@pytest.fixture
def put_back(home):
    """A session whose later turns only a snapshot holds."""
    chat, secret = Chat(home).user("one").user("yes"), secret_chat(home)
    home.run("reindex")
    backup = home.db.read_bytes()
    chat.user("three").user("yes")
    snapshot(home)
    chat.path.unlink()
    home.db.write_bytes(backup)
    return chat, secret


@pytest.mark.parametrize("then", ["days pass", "purge", "redact", "new pattern"])
def test_turns_that_only_a_snapshot_holds_are_noticed_kept_and_brought_back(home, put_back, then):
    chat, secret = put_back
    if then == "purge":
        home.run("delete", "--purge", "--yes", secret.id)
    elif then != "days pass":
        home.configure(f"[redact]\npatterns = ['{SECRET}']")
        home.run(*(["redact", "--yes"] if then == "redact" else ["search", "one"]))
    for _ in range(3):
        snapshot(home)

    assert bool(traces(home)) == (then == "days pass")
    assert [finding["details"] for finding in findings(home, "completeness")] == [[chat.id]]
    assert home.json("doctor", "--repair")["healthy"]
    assert texts(home, chat) == ["one", "yes", "three", "yes"]
    assert len(paths.snapshots(home.db)) == 1


def test_a_session_that_went_on_after_the_backup_keeps_the_turns_of_both(home, put_back):
    chat, _ = put_back
    chat.user("five")  # the agent starts the file anew
    home.run("reindex")
    assert home.run("doctor").status == 2
    assert home.json("doctor", "--repair")["healthy"]
    assert texts(home, chat) == ["one", "yes", "three", "yes", "five"]


def test_a_longer_text_that_only_a_snapshot_holds_comes_back(home):
    chat = Chat(home).assistant("It begins")
    home.run("reindex")
    backup = home.db.read_bytes()
    chat.path.write_text(chat.path.read_text().replace("It begins", "It begins, and ends"))
    snapshot(home)
    chat.path.unlink()
    home.db.write_bytes(backup)
    assert home.run("doctor").status == 2
    assert home.json("doctor", "--repair")["healthy"]
    assert texts(home, chat) == ["It begins, and ends"]


def test_a_snapshot_of_the_last_release_serves(home):
    with tarfile.open(RELEASED / "0.1.tar.xz") as archive:
        archive.extractall(home.path, filter="data")
    before = contents(home)
    assert findings(home, "completeness") == []
    home.db.write_bytes(b"")
    assert home.json("doctor", "--repair")["healthy"]
    assert contents(home) == before


def test_what_a_parser_fix_took_out_is_not_missed(home, monkeypatch):
    chat = Chat(home).user("one").user("a mistake")
    snapshot(home)
    monkeypatch.setattr(Claude, "version", Claude.version + 1)
    monkeypatch.setattr(OwnCalls, "include", lambda _, message: message.text == "a mistake")
    home.run("reindex")
    assert (texts(home, chat), findings(home, "completeness")) == (["one"], [])


@pytest.mark.parametrize("damage", ["header", "cut", "empty", "text"])
def test_a_snapshot_that_cannot_be_read_is_not_rotated_away(home, damage):
    Chat(home).user("one")
    snapshot(home)
    [damaged] = paths.snapshots(home.db)
    if damage in ("cut", "empty"):
        os.truncate(damaged, PAGE * 20 * (damage == "cut"))
    else:
        overwrite(damaged, 0 if damage == "header" else leaves_of(damaged, "message")[0], bytes(PAGE))
    for _ in range(3):
        snapshot(home)
    assert home.json("doctor", "--repair")["healthy"]
    assert (damaged.exists(), len(paths.snapshots(home.db))) == (True, 2)
    assert str(damaged) in findings(home, "completeness")[0]["summary"]


@pytest.mark.parametrize("purged_first", [False, True])
def test_a_damaged_snapshot_gives_what_can_be_read(home, put_back, purged_first):
    chat, secret = put_back
    [damaged] = paths.snapshots(home.db)
    overwrite(damaged, 0, bytes(PAGE))
    if purged_first:
        assert str(damaged) in home.run("delete", "--purge", "--yes", secret.id).err
        assert traces(home) == []
    home.run("doctor", "--repair")
    assert texts(home, chat) == ["one", "yes", "three", "yes"]
