import random
import shutil
from itertools import cycle

import pytest

from support.killing import Killer
from support.mishaps import (
    SECRET,
    files_limited_to,
    findings,
    ids,
    overwrite,
    posix_only,
    reader,
    secret_chat,
    snapshot,
    traces,
)
from support.transcripts import Chat
from vibemem.base import audit_log, paths


@pytest.fixture
def secret(home):
    Chat(home, "other").user("an innocent session").title("Innocent")
    chat = secret_chat(home)
    home.run("reindex")
    return chat


def purge(home, *args):
    return home.json("delete", "--purge", "--yes", *args)


def test_the_text_is_in_no_file_that_vibemem_keeps(home, secret):
    child = Chat(home, "child", parent=secret).user(f"try {SECRET}").assistant("done")
    snapshot(home)
    overwrite(home.db, 0, bytes(100))
    home.run("doctor", "--repair")
    audit_log.record(home.db, "agent", "search", SECRET)
    paths.schedule_log(home.db).write_text(SECRET)
    home.db.with_name(".vibemem.db.0a1b2c3d.tmp").write_text(SECRET)
    paths.backup_drafts(home.db).mkdir()
    (paths.backup_drafts(home.db) / "half.db").write_text(SECRET)
    assert len(traces(home)) == 7

    preview = home.run("delete", "--purge", secret.id)
    assert (preview.status, "The damaged database" in preview.err) == (2, True)
    assert purge(home, secret.id)["sessions"] == [secret.id, child.id]
    assert traces(home) == []
    assert len(paths.snapshots(home.db)) == 1
    assert len(home.found("innocent")) == 1
    home.assert_sound()


def test_nothing_is_left_of_a_session_that_grew_among_others(home):
    chance = random.Random(1)
    chats = [Chat(home, f"chat {number}") for number in range(4)]
    with home.open() as memory:
        for turn in range(400):
            chat = chance.choice(chats)
            word = SECRET if chat is chats[0] else "harmless"
            chat.tool("Read", {"file_path": f"/{word}/{turn}"}, f"{word} {turn} " * chance.randrange(1, 12))
            chat.user(f"{word} " * chance.randrange(1, 200))
            if turn % 20 == 0:
                memory.reindex()
        memory.reindex()
        with home.open() as watcher:
            watcher.sessions()
            assert memory.delete(chats[0].id, purge=True).unfinished == []
            assert traces(home) == []


def test_it_names_what_still_holds_the_text(home, secret):
    fork = Chat(home, "fork")
    fork.append(secret.path.read_bytes().replace(secret.native_id.encode(), fork.native_id.encode())).user("onwards")
    home.run("reindex")
    source, relative = purge(home, secret.id)["still_held"]
    assert source.endswith(str(secret.path))
    assert relative.endswith(fork.id)
    assert home.found("password") == [fork.id]


def test_it_names_other_machines(home, machine, secret):
    desktop = machine("desktop")
    shutil.copytree(home.db.parent, desktop.db.parent)
    assert "The machine laptop has a copy" in purge(desktop, secret.id)["still_held"][-1]


def test_no_reindex_stores_it_again_until_it_is_restored(home, secret):
    child = Chat(home, "child", parent=secret).user(f"try {SECRET}").assistant("done")
    before = home.everything()
    home.run("delete", secret.id)
    purge(home, secret.native_id[:8])
    assert str(secret.path) in purge(home, secret.native_id[:8])["still_held"][0]
    home.run("reindex", "--full")
    home.run("doctor", "--repair")
    assert traces(home) == []
    [entry] = home.json("excluded")["sessions"]
    assert (entry["title"], entry["purged"], entry["restorable"]) == ("", True, True)
    assert "Restore that session" in home.run("restore", child.id).err

    assert home.json("restore", secret.id)["restored"] == [secret.id, child.id]
    assert home.everything() == before
    assert home.json("doctor")["healthy"]


def test_a_restore_admits_that_the_text_is_gone(home, secret):
    purge(home, secret.id)
    secret.path.unlink()
    assert not home.json("excluded")["sessions"][0]["restorable"]
    assert home.json("restore", secret.id) == {"restored": [], "without_text": [secret.id], "not_deleted": []}


def test_a_purge_by_filters_takes_deleted_sessions_too(home):
    chat = secret_chat(home, cwd="/work/client")
    home.run("delete", "--project", "client", "--yes")
    assert purge(home, "--project", "client")["sessions"] == [chat.id]
    assert traces(home) == []


def test_what_an_exclude_rule_covers_is_offered_for_purging(home):
    (home.path / "repo/.git").mkdir(parents=True)
    (home.path / "repo/private").mkdir()
    kept = Chat(home, "kept", cwd=home.path / "repo").user("public work")
    secret_chat(home, cwd=home.path / "repo/private")
    home.run("reindex")
    assert purge(home, "--covered-by-exclude")["sessions"] == []
    home.configure('exclude = ["~/repo/private"]')
    [offer] = findings(home, "exclusions")
    assert home.run(*offer["remedy"].partition(": vibemem ")[2].split(), "--yes").status == 0
    assert (ids(home), traces(home), findings(home, "exclusions")) == ({kept.id}, [], [])


def test_a_snapshot_that_is_the_last_copy_of_a_session_survives_a_purge(home, secret):
    expired = Chat(home, "expired").user("only in the snapshot")
    snapshot(home)
    expired.path.unlink()
    home.db.unlink()
    home.run("reindex")
    purge(home, secret.id)
    assert traces(home) == []
    home.run("doctor", "--repair")
    assert home.turns(expired.id) == [("user", "only in the snapshot")]


def test_a_reader_in_the_way_is_reported_and_the_scheduled_run_finishes(home, secret, monkeypatch):
    monkeypatch.setattr("vibemem.deletion.purge.READER_PATIENCE_MS", 10)
    with reader(home):
        outcome = home.run("delete", "--purge", "--yes", secret.id)
    assert (outcome.status, "middle of reading" in outcome.out) == (2, True)
    assert findings(home, "deletions")[0]["status"] == "error"
    snapshot(home)
    assert (traces(home), findings(home, "deletions")) == ([], [])


@posix_only
@pytest.mark.parametrize("command", [["delete"], ["delete", "--purge", "--yes"]])
def test_a_full_disk_gives_one_error_and_changes_nothing(home, secret, command):
    with files_limited_to(40_000):
        outcome = home.run(*command, secret.id)
    assert (outcome.status, outcome.err.count("error:"), "space" in outcome.err) == (2, 1, True)
    assert secret.id in ids(home)
    assert home.json("doctor")["healthy"]


def test_an_unwritable_folder_gives_one_error_and_changes_nothing(home, secret):
    paths.ledger(home.db).mkdir()
    outcome = home.run("delete", secret.id)
    assert (outcome.status, outcome.err.count("error:")) == (2, 1)
    paths.ledger(home.db).rmdir()
    assert secret.id in ids(home)


def test_a_snapshot_that_cannot_be_replaced_yet_is_reported(home, secret):
    snapshot(home)
    paths.backup_drafts(home.db).write_text("in the way")
    assert home.run("delete", "--purge", "--yes", secret.id).status == 2
    assert traces(home) == [paths.snapshots(home.db)[0].name]
    paths.backup_drafts(home.db).unlink()
    assert home.json("doctor", "--repair")["healthy"]
    assert traces(home) == []


def test_a_purge_that_is_killed_has_not_begun_or_is_finished_later(home, secret, tmp_path, effort):
    home.json("sync", shared := tmp_path / "shared", "--no-encrypt")
    snapshot(home)
    command = ("delete", "--purge", "--yes", secret.id)
    killer = Killer(home, *command, folders=[shared])
    finishers, clean, interrupted = cycle([("doctor", "--repair"), ("redact", "--yes"), command]), home.everything(), 0
    for step in killer.kills(6 * effort):
        home.assert_sound()
        if secret.id in ids(home):
            assert len(home.turns(secret.id)) == 4
            assert home.run(*command).status == 0
        elif traces(home, shared):
            interrupted += 1
            assert findings(home, "deletions")[0]["status"] == "error", step
        assert home.run(*next(finishers)).status == 0
        assert (traces(home, shared), home.everything()) == ([], clean), step
    assert interrupted


def test_this_machines_files_in_the_sync_folder_are_erased_too(home, machine, secret, tmp_path):
    shared, desktop = tmp_path / "shared", machine("desktop")
    home.run("sync", shared, "--no-encrypt")
    desktop.run("sync", shared, "--no-encrypt")
    home.run("sync")
    assert traces(home, shared) != traces(home)
    assert "The machine desktop may have a copy" in purge(home, secret.id)["still_held"][-1]
    assert traces(home, shared) == []
    desktop.run("sync", "--apply-purges")
    assert traces(desktop, shared) == []
    assert len(desktop.found("innocent")) == 1


def test_a_sync_folder_that_is_out_of_reach_is_erased_once_it_is_back(home, secret, tmp_path):
    shared = tmp_path / "shared"
    home.run("sync", shared, "--no-encrypt")
    unmounted = shared.rename(tmp_path / "unmounted")
    outcome = home.run("delete", "--purge", "--yes", secret.id)
    assert (outcome.status, str(shared) in outcome.out, traces(home)) == (2, True, [])
    assert "purge or redaction is not finished" in home.run("schedule", "run").out
    unmounted.rename(shared)
    snapshot(home)
    assert traces(home, shared) == []
