import pytest

import vibemem
from support.databases import execute
from support.killing import Killer
from support.mishaps import files_limited_to, ids, leaves_of, overwrite, posix_only, snapshot
from support.transcripts import Chat
from vibemem.base import paths
from vibemem.store.migrations import MIGRATIONS

NEXT = (*MIGRATIONS, "CREATE TABLE later (id); UPDATE session SET title = 'migrated'", "CREATE TABLE latest (id)")


@pytest.fixture
def upgrade(monkeypatch):
    """Calling it gives this process a later schema, and returns the code that does the same for another."""

    def upgrade():
        for module in ("schema", "opening"):
            monkeypatch.setattr(f"vibemem.store.{module}.MIGRATIONS", NEXT)
        return f"import vibemem.store.migrations as m; m.MIGRATIONS = {NEXT!r}"

    return upgrade


@pytest.fixture
def expired(home):
    chat = Chat(home).user("only in the database")
    home.run("reindex")
    chat.path.unlink()
    return chat


def version(path):
    return execute(path, "PRAGMA user_version")[0][0]


def test_one_is_taken_a_day_and_takes_the_place_of_the_last(home, expired):
    for _ in range(3):
        snapshot(home)
    with home.open() as memory:
        assert not memory.snapshot_if_due()
    kept = sorted(paths.snapshot_folder(home.db).iterdir())
    assert len(kept) == 1
    assert execute(kept[0], "SELECT body FROM message") == [("only in the database",)]


def test_a_damaged_database_displaces_no_sound_snapshot(home, expired):
    snapshot(home)
    sound = paths.snapshots(home.db)
    overwrite(home.db, home.db.read_bytes().index(b"only in the database", leaves_of(home.db, "message")[0]), b"?")
    with pytest.raises(vibemem.DamagedError):
        snapshot(home)
    assert paths.snapshots(home.db) == sound


def test_an_emptied_database_does_not_rotate_the_last_copy_away(home, expired):
    snapshot(home)
    home.db.write_bytes(b"")
    for _ in range(3):
        snapshot(home)
    assert "that the database has lost" in home.run("doctor").err
    assert home.json("doctor", "--repair")["healthy"]
    assert ids(home) == {expired.id}


def test_an_upgrade_takes_one_first_and_loses_nothing(home, expired, upgrade):
    home.run("delete", expired.id)
    upgrade()
    assert home.json("restore", expired.id)["restored"] == [expired.id]
    assert [version(path) for path in (home.db, *paths.snapshots(home.db))] == [len(NEXT), len(MIGRATIONS)]


@posix_only
def test_an_upgrade_with_no_room_for_its_snapshot_changes_nothing(home, expired, upgrade):
    upgrade()
    with files_limited_to(100_000):
        outcome = home.run("stats")
    assert (outcome.status, outcome.err.count("error:"), "space" in outcome.err) == (2, 1, True)
    assert (version(home.db), paths.snapshots(home.db)) == (len(MIGRATIONS), [])


def test_an_upgrade_that_is_killed_is_whole_or_has_not_begun(home, expired, upgrade, effort):
    for _ in Killer(home, "excluded", prelude=upgrade()).kills(6 * effort):
        state = version(home.db), execute(home.db, "SELECT title FROM session")[0][0]
        assert state in [(len(MIGRATIONS), "only in the database"), (len(NEXT), "migrated")]
        assert home.turns(expired.id) == [("user", "only in the database")]
        assert {version(path) for path in paths.snapshots(home.db)} == {len(MIGRATIONS)}
        home.assert_sound()


def test_the_tests_short_cut_to_a_new_database_ends_where_the_migrations_do(home, machine):
    def contents(db):
        schema = execute(db, "SELECT type, name, sql FROM sqlite_schema ORDER BY name")
        return (
            schema,
            version(db),
            [execute(db, f"SELECT * FROM {name}") for kind, name, _ in schema if kind == "table"],
        )

    other = machine("other")
    home.run("excluded")
    other.spawn("excluded").communicate()
    assert contents(home.db) == contents(other.db)
