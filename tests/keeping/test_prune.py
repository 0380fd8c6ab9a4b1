import shutil

import pytest

from support.databases import execute
from support.mishaps import ids, secret_chat, snapshot, traces
from support.transcripts import Chat


@pytest.fixture
def expired(home):
    """A session whose transcript is gone, beside one that is still there."""
    Chat(home, "fresh").user("still here")
    chat = secret_chat(home)
    home.run("reindex")
    chat.path.rename(home.path / "away.jsonl")
    home.run("reindex")
    return chat


def prune(home):
    with home.open() as memory:
        preview = [session.session for session in memory.prunable()]
        assert memory.prune() == preview
        return preview


def test_absence_is_not_deletion_until_it_is_pruned(home, expired):
    home.run("reindex", "--full")
    assert home.found("password") == [expired.id]
    assert prune(home) == [expired.id]
    assert home.found("password") == []
    assert execute(home.db, "SELECT * FROM tombstone") == []
    assert home.json("doctor")["healthy"]
    home.assert_sound()


def test_a_starred_session_is_spared(home, expired):
    home.run("star", expired.id)
    assert prune(home) == []
    assert home.json("reindex", "--prune", "--yes")["spared"] == ["Spared 1 session, because of a star."]


def test_a_source_that_comes_back_is_indexed_whole_and_may_travel_again(home, expired):
    before = home.turns(expired.id)
    prune(home)
    assert execute(home.db, "SELECT subject FROM pruned") == [(expired.id,)]
    (home.path / "away.jsonl").rename(expired.path)
    home.run("reindex")
    assert execute(home.db, "SELECT subject FROM pruned") == []
    expired.path.unlink()
    assert home.json("doctor", "--repair")["healthy"]
    assert home.turns(expired.id) == before


def test_it_looks_again_at_the_last_moment(home, expired):
    with home.open() as memory:
        assert memory.prunable()
        (home.path / "away.jsonl").rename(expired.path)
        assert memory.prune() == []


def test_it_takes_no_more_than_was_previewed(home, expired):
    later = Chat(home, "later").user("expires after the preview")
    home.run("reindex")
    later.path.unlink()
    with home.open() as memory:
        assert memory.prune(expired.id) == [expired.id]
    assert later.id in ids(home)


@pytest.mark.parametrize("folder", [".claude", ".claude/projects"])
def test_a_root_that_is_missing_or_empty_is_out_of_reach(home, expired, folder):
    shutil.rmtree(home.path / folder)
    home.run("reindex")
    assert prune(home) == []


def test_a_root_that_is_no_longer_configured_is_out_of_reach(home, expired):
    home.configure("default_roots = false")
    home.run("reindex")
    assert prune(home) == []


def test_a_deleted_session_stays_restorable(home, expired):
    home.run("delete", expired.id)
    assert prune(home) == []


def test_another_machines_session_is_never_pruned(home, machine, expired):
    desktop = machine("desktop")
    shutil.copytree(home.db.parent, desktop.db.parent)
    Chat(desktop, "own").user("hello")
    desktop.run("reindex")
    assert prune(desktop) == []


def test_a_pruned_session_can_still_be_purged_from_the_snapshots(home, expired):
    snapshot(home)
    prune(home)
    assert home.run("delete", "--purge", "--yes", expired.id).status == 0
    assert traces(home) == []


def test_a_root_that_lost_its_last_transcript_is_pruned_and_a_missing_one_is_named(home):
    chat = Chat(home).user("the only one")
    home.run("reindex")
    chat.path.unlink()
    root = home.path / ".claude"
    root.rename(home.path / "away")
    assert home.json("reindex", "--prune", "--yes")["spared"] == [f"Spared 1 session, because {root} is missing."]
    (home.path / "away").rename(root)
    preview = home.json("reindex", "--prune", "--dry-run", "--yes")
    assert (preview["prunable"], preview["removed"]) == ([chat.id], 0)
    assert home.json("reindex", "--prune", "--yes")["removed"] == 1


@pytest.mark.parametrize("purged_too", [False, True])
def test_a_restore_lets_an_import_bring_back_what_was_pruned(home, purged_too):
    chat = Chat(home).user("parent")
    child = Chat(home, "child", parent=chat).user("look").assistant("found")
    home.json("export", home.path / "all.vibemem")
    for each in (chat, child):
        each.path.unlink()
    prune(home)
    if purged_too:
        home.json("delete", chat.id, "--purge", "--yes")
    assert home.json("restore", chat.id)["without_text"] == [chat.id, child.id]
    home.db.unlink()  # the ledger must have let go of the prune too
    assert home.json("import", home.path / "all.vibemem")["added"] == 2
