import os
import random
import shutil
from contextlib import closing

import apsw
import pytest

from support.databases import execute
from support.killing import Killer
from support.mishaps import (
    PAGE,
    files_limited_to,
    ids,
    leaves_of,
    overwrite,
    posix_only,
    secret_chat,
    snapshot,
    traces,
)
from support.systems import make_link
from support.transcripts import Chat
from vibemem.base import paths
from vibemem.base.quoting import shell_line
from vibemem.store.migrations import MIGRATIONS


def expired(home, name):
    """A session that exists only in the database."""
    chat = Chat(home, name).user(f"{name} wombat").shell("ls", "a long listing\n" * 30).title(f"Titled {name}")
    home.run("reindex")
    chat.path.unlink()
    return chat


def repair(home):
    checkup = home.json("doctor", "--repair")
    assert checkup["healthy"]
    home.assert_sound()
    return " ".join(checkup["repairs"])


def host_id(home):
    return execute(home.db, "SELECT value FROM meta WHERE name = 'host'")


def destroy(home):
    overwrite(home.db, 0, b"\xff" * home.db.stat().st_size)


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM talk_words_data WHERE id > 10",
        "UPDATE tool_words_data SET block = x'ffffffffffffffff'",
        "DELETE FROM talk_words_config",
        "DROP TABLE title_words",
        "DROP TABLE talk_words_idx",
        "INSERT INTO talk_words (talk_words) VALUES ('delete-all')",
    ],
)
def test_a_damaged_index_is_rebuilt_in_place(home, damage):
    chat = expired(home, "old")
    execute(home.db, damage)
    assert "full-text index is damaged" in home.run("doctor").err
    repair(home)
    assert home.found("wombat") == home.found("listing") == home.found("titled") == [chat.id]
    assert paths.set_aside(home.db) == []


@pytest.mark.parametrize("lost_bytes", [100, PAGE])
@pytest.mark.parametrize("history", ["snapshot", "no snapshot", "compacted"])
def test_a_destroyed_header_loses_nothing(home, lost_bytes, history):
    expired(home, "old")
    if history == "snapshot":
        snapshot(home)
    if history == "compacted":
        execute(home.db, "VACUUM")
    expired(home, "newer than the snapshot")
    before, host = home.everything(), host_id(home)
    overwrite(home.db, 0, b"\xff" * lost_bytes)
    damaged = home.db.read_bytes()
    assert "doctor --repair" in home.run("search", "wombat").err
    assert home.run("doctor").status == 2

    repair(home)
    assert (home.everything(), host_id(home)) == (before, host)
    assert [path.read_bytes() for path in paths.set_aside(home.db)] == [damaged]


@pytest.mark.parametrize(("old", "new"), [(b"vibe\0", b"????\0"), (b"digest INTEGER", b"d\xffgest INTEGER")])
def test_a_few_wrong_bytes_in_the_header_or_the_schema_lose_nothing(home, old, new):
    expired(home, "old")
    before = home.everything()
    home.db.write_bytes(home.db.read_bytes().replace(old, new))
    assert "doctor --repair" in home.run("doctor").err
    repair(home)
    assert home.everything() == before


def test_what_is_only_in_the_wal_is_salvaged(home, tmp_path):
    expired(home, "old")
    with home.open() as memory:
        memory.sessions()
        chat = expired(home, "newest")
        crashed = {path: path.read_bytes() for path in (home.db, paths.companions(home.db)[0])}
    for path, content in crashed.items():
        path.write_bytes(content)
    overwrite(home.db, 0, bytes(PAGE))
    repair(home)
    assert chat.id in ids(home)


def test_no_later_action_is_undone_though_nothing_can_be_read(home):
    deleted, restored, pruned = (Chat(home, name).user(f"{name} wombat") for name in ("deleted", "restored", "pruned"))
    purged, lifted = secret_chat(home), Chat(home, "lifted").user("purged, then restored")
    home.run("reindex")
    home.run("delete", restored.id)
    home.run("delete", "--purge", "--yes", lifted.id)
    snapshot(home)
    shutil.copytree(paths.snapshot_folder(home.db), home.path / "backup")
    home.run("delete", deleted.id)
    home.run("restore", restored.id, lifted.id)
    home.run("delete", "--purge", "--yes", purged.id)
    pruned.path.unlink()
    with home.open() as memory:
        assert memory.prune() == [pruned.id]
    host = host_id(home)
    shutil.rmtree(paths.snapshot_folder(home.db))
    shutil.copytree(home.path / "backup", paths.snapshot_folder(home.db))
    destroy(home)

    repair(home)
    assert (ids(home), host_id(home), traces(home)) == ({restored.id, lifted.id}, host, [])
    assert b"wombat" not in paths.ledger(home.db).read_bytes()


def test_tombstones_from_an_import_and_of_notes_are_kept_too(home):
    chat = expired(home, "old")
    snapshot(home)
    execute(home.db, "INSERT INTO tombstone VALUES (?, 5, 'other', 1, 0), ('note:1', 6, 'other', 1, 0)", chat.id)
    with home.open() as memory:
        assert not memory.snapshot_if_due()
    destroy(home)
    repair(home)
    assert ids(home) == set()
    assert execute(home.db, "SELECT subject FROM tombstone") == [(chat.id,), ("note:1",)]


def test_with_no_snapshot_the_host_id_and_the_deletes_survive(home):
    kept, deleted = Chat(home, "kept").user("hello"), Chat(home, "deleted").user("goodbye")
    home.run("reindex")
    home.run("delete", deleted.id)
    host = host_id(home)
    destroy(home)
    assert "no sound snapshot" in repair(home)
    assert (ids(home), host_id(home)) == ({kept.id}, host)


def test_an_old_copy_put_in_its_place_is_noticed(home):
    chat = expired(home, "old")
    old = home.db.read_bytes()
    home.run("delete", chat.id)
    home.db.write_bytes(old)
    assert "lacks 1 delete" in home.run("doctor").err
    repair(home)
    assert ids(home) == set()


def test_a_new_database_stores_nothing_that_is_excluded(home):
    secret_chat(home, cwd="/work/client")
    home.configure('exclude = ["/work/client"]')
    home.run("reindex")
    destroy(home)
    repair(home)
    assert traces(home) == []


def test_a_missing_database_is_restored(home):
    chat = expired(home, "old")
    snapshot(home)
    host = host_id(home)
    home.db.unlink()
    assert "is missing or empty" in home.run("doctor").err
    repair(home)
    assert (ids(home), host_id(home)) == ({chat.id}, host)


def test_a_damaged_snapshot_is_passed_over(home):
    chat = expired(home, "old")
    snapshot(home)
    snapshot(home)
    overwrite(paths.snapshots(home.db)[0], 0, bytes(PAGE))
    destroy(home)
    repair(home)
    assert ids(home) == {chat.id}


def test_changed_text_is_noticed_and_taken_from_the_snapshot(home):
    chat = expired(home, "old")
    snapshot(home)
    before = home.turns(chat.id)
    home.db.write_bytes(home.db.read_bytes().replace(b"old wombat", b"old w\xffmbat"))
    assert home.run("doctor").status == 2
    repair(home)
    assert home.turns(chat.id) == before


@pytest.mark.parametrize("seed", range(int(os.environ.get("DAMAGE_SEEDS", 6))))
def test_random_damage_loses_nothing_that_a_snapshot_or_a_transcript_holds(home, seed):
    expired(home, "old")
    snapshot(home)
    Chat(home, "new").user("still in its transcript")
    before = home.everything()
    chance, size = random.Random(seed), home.db.stat().st_size
    if seed % 3 == 0:
        os.truncate(home.db, chance.randrange(100, size))
    for page in chance.sample(range(0, home.db.stat().st_size, PAGE), seed % 3 * 3):
        overwrite(home.db, page, chance.randbytes(chance.choice([20, PAGE])))
    repair(home)
    assert home.everything() == before


def test_a_database_that_another_program_has_open_is_not_replaced(home):
    expired(home, "old")
    overwrite(home.db, leaves_of(home.db, "message")[0], bytes(PAGE))
    with closing(apsw.Connection(str(home.db))) as other:
        other.execute("INSERT INTO meta VALUES ('written', 'to the WAL')")
        assert "has it open" in home.run("doctor", "--repair").err
        assert paths.companions(home.db)[0].stat().st_size
    assert "Set the damaged database aside" in home.run("doctor", "--repair").out


@posix_only
def test_a_repair_on_a_full_disk_changes_nothing(home):
    expired(home, "old")
    snapshot(home)
    overwrite(home.db, 0, bytes(100))
    before = home.stored_bytes()
    with files_limited_to(100_000):
        outcome = home.run("doctor", "--repair")
    assert (outcome.status, outcome.err.count("error:"), "space" in outcome.err) == (2, 1, True)
    assert home.stored_bytes() == before


def test_a_repair_that_is_killed_can_be_run_again(home, effort):
    expired(home, "old")
    snapshot(home)
    expired(home, "newer than the snapshot")
    before = home.everything()
    overwrite(home.db, 0, bytes(PAGE))
    for step in Killer(home, "doctor", "--repair").kills(3 * effort):
        repair(home)
        assert (home.everything(), paths.drafts(home.db)) == (before, []), step


@posix_only
def test_a_linked_database_is_repaired_where_it_lies(home):
    chat = expired(home, "old")
    real = home.db.rename(home.path / "elsewhere.db")
    make_link(home.db, real)
    overwrite(real, 0, bytes(100))
    repair(home)
    assert (home.db.is_symlink(), ids(home)) == (True, {chat.id})


@pytest.mark.parametrize("damaged", [False, True])
def test_a_newer_schema_is_never_touched(home, damaged):
    expired(home, "old")
    execute(home.db, f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    if damaged:
        overwrite(home.db, 100, b"\xff" * 100)
    before = home.stored_bytes()
    for args in ([], ["--repair"]):
        assert "newer vibemem" in home.run("doctor", *args).err
    assert home.stored_bytes() == before


@pytest.mark.parametrize("kind", ["sqlite", "cut sqlite", "text", "archive"])
def test_another_programs_file_is_never_touched(home, kind):
    path = home.write("theirs/data.db", "an essay\n" * 100 if kind == "text" else "")
    if "sqlite" in kind:
        execute(path, "CREATE TABLE theirs (id)")
    if kind == "cut sqlite":
        os.truncate(path, 200)
    if kind == "archive":
        home.run("stats")
        path.write_bytes(b"vibemem.db".ljust(512, b"\0") + home.db.read_bytes())
    before = path.read_bytes()
    for args in (["search", "x"], ["doctor"], ["doctor", "--repair"]):
        assert "not a vibemem database" in home.run("--db", path, *args).err
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)


def test_a_lone_copy_that_is_cut_off_is_called_damaged(home):
    expired(home, "old")
    copy = home.write("backup/copy.db", home.db.read_bytes()[:8000])
    assert "is damaged" in home.run("--db", copy, "stats").err


def test_a_lone_copy_with_a_damaged_header_is_known_for_ours_and_repaired(home):
    chat = expired(home, "old")
    copy = home.write("backup/copy.db", home.db.read_bytes())
    overwrite(copy, 0, b"\xff" * 100)

    assert (
        shell_line(["vibemem", "--db", str(copy), "doctor", "--repair"])
        in home.run("--db", copy, "search", "wombat").err
    )
    assert home.json("doctor", "--repair", "--db", copy)["healthy"]
    assert home.found("wombat", "--db", copy) == [chat.id]
