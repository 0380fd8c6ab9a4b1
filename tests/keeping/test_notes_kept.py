"""Notes under purge, redact, doctor and repair."""

import shutil

import pytest

from support.databases import execute
from support.mishaps import SECRET, findings, overwrite, snapshot, traces
from support.transcripts import Chat
from vibemem.base import paths


def texts(home):
    return sorted(note["text"] for note in home.json("note list", "--all")["notes"])


def secret_note(home):
    """SECRET is in every field, and in a wording that has been replaced."""
    id = home.json("note add", f"{SECRET} opens it", "--tag", SECRET, "--alias", f"the-{SECRET}")["id"]
    home.json("note edit", id, "--text", f"No, {SECRET} closes it")
    home.run("search", SECRET)
    return id


def test_a_purged_note_is_in_no_file(home, tmp_path):
    home.json("note add", "Port 8080")
    id = secret_note(home)
    home.json("note add", f"No, {SECRET} closes it now", "--slug", "alike")
    home.json("dream")
    home.json("sync", tmp_path / "folder", "--no-encrypt")
    snapshot(home)
    assert len(traces(home, tmp_path / "folder")) >= 3

    for note in (id, "alike"):
        assert home.run("note", "delete", note, "--purge", "--yes").status == 0
    home.json("sync")

    assert traces(home, tmp_path / "folder") == []
    assert texts(home) == ["Port 8080"]
    assert home.json("doctor")["healthy"]


def test_purging_a_session_names_the_notes_that_cite_it_and_drops_proposals_that_quote_it(home):
    chat = Chat(home).user(f"Remember that the vault is called {SECRET} on staging").assistant("Noted.")
    home.run("reindex")
    cites = home.json("note add", "The vault has a name", "--from", f"{chat.id}:0")["id"]
    home.json("note add", "Port 8080")
    assert SECRET in str(home.json("dream"))

    held = home.json("delete", chat.id, "--purge", "--yes")["still_held"]

    assert [sentence.split()[-1] for sentence in held if "note" in sentence] == [cites]
    assert traces(home) == []


def test_redact_reaches_every_revision_of_deleted_notes_too(home, tmp_path):
    id = secret_note(home)
    home.json("note delete", deleted := home.json("note add", f"Forget {SECRET}")["id"])
    revision = home.json("note show", id)["revision"]
    home.json("sync", tmp_path / "folder", "--no-encrypt")
    snapshot(home)
    home.configure(f"redact.patterns = ['{SECRET}']\nsync.folder = '{tmp_path / 'folder'}'")

    preview = home.run("redact", "--dry-run")
    assert "in 2 notes" in preview.out
    assert f"note:{id}  [redacted:custom] opens it" in preview.err
    assert sorted(home.json("redact", "--yes")["notes"]) == sorted([id, deleted])

    assert traces(home, tmp_path / "folder") == []
    assert (home.json("note show", id)["revision"], texts(home)) == (revision, ["No, [redacted:custom] closes it"])
    assert home.json("redact", "--dry-run")["notes"] == []
    assert home.json("doctor")["healthy"]


def test_a_repair_keeps_notes_with_their_history_use_and_deletes(home):
    kept, gone = (home.json("note add", text)["id"] for text in ("Port 8080", "Deleted later"))
    snapshot(home)
    home.json("note edit", kept, "--text", "Port 9090")
    home.json("note feedback", kept, "useful")
    home.json("note add", "Newer than the snapshot")
    home.json("note delete", gone)
    home.configure(f"exclude = ['{home.path.name}']")
    overwrite(home.db, 0, bytes(100))

    assert "Salvaged 2 new or changed notes from it." in home.json("doctor", "--repair")["repairs"]

    assert texts(home) == ["Newer than the snapshot", "Port 9090"]
    assert len(home.json("note history", kept)["revisions"]) == 2
    assert home.json("note show", kept)["strength"] > 1
    assert home.json("note restore", gone)["text"] == "Deleted later"


def test_a_repair_does_not_bring_back_a_dismissed_proposal(home):
    Chat(home).user("Remember that releases go out on Tuesdays").assistant("Noted.")
    [proposal] = home.json("dream")["proposals"]
    home.json("review dismiss", proposal["id"])
    overwrite(home.db, 0, bytes(100))

    assert home.json("doctor", "--repair")["healthy"]
    assert home.json("dream")["proposals"] == []


@pytest.mark.parametrize("has_snapshot", [True, False])
def test_a_revision_that_fails_its_checksum_is_mended_or_named(home, has_snapshot):
    note = home.json("note add", "Port 8080")
    if has_snapshot:
        snapshot(home)
    execute(home.db, "UPDATE note_revision SET body = replace(body, '8080', '6666')")

    assert note["revision"] in findings(home, "database")[0]["details"][0]
    outcome = home.run("doctor", "--repair")

    assert (outcome.status, note["id"] in outcome.out) == ((0, False) if has_snapshot else (2, True))
    assert texts(home) == ["Port 8080"] * has_snapshot
    assert home.json("doctor")["healthy"]


@pytest.mark.parametrize("damage", ["DELETE FROM note", "UPDATE note_words_data SET block = x'ff' WHERE id > 10"])
def test_all_that_is_derived_is_rebuilt(home, damage):
    home.json("note add", "Port 8080", "--slug", "port")
    home.json("note add", "See [[port]]", "--tag", "net")
    execute(home.db, "PRAGMA foreign_keys = ON; " + damage)

    assert findings(home, "index")[0]["status"] == "error"
    assert home.json("doctor", "--repair")["healthy"]
    assert len(home.json("search", "port tag:net")["notes"]) == len(home.json("note show", "port")["backlinks"]) == 1


def test_a_database_that_was_put_back_regains_its_notes_and_forgets_what_was_purged(home, tmp_path):
    purged, deleted = secret_note(home), home.json("note add", "Deleted later")["id"]
    shutil.copyfile(home.db, tmp_path / "backup")
    home.json("note delete", purged, "--purge", "--yes")
    home.json("note delete", deleted)
    home.json("note add", "Only in a snapshot")
    snapshot(home)
    shutil.copyfile(tmp_path / "backup", home.db)
    snapshot(home)
    snapshot(home)

    assert "holds text of 1 note that" in findings(home, "completeness")[0]["summary"]
    assert len(paths.snapshots(home.db)) == 2
    assert home.json("doctor", "--repair")["healthy"]
    assert texts(home) == ["Only in a snapshot"]
    assert traces(home) == []
