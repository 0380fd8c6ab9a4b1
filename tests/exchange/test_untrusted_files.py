import pytest
import zstandard

from exchange.helpers import assert_one_error, contents, counts, export, noise, said, send, shown
from support.databases import execute
from support.systems import make_fifo
from support.transcripts import Chat
from vibemem.base import times
from vibemem.text import limits

KEY = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hJ3lM6"


@pytest.fixture
def chat(desktop):
    return Chat(desktop).user("hello").shell("ls", noise(20_000))


@pytest.fixture
def file(desktop, chat):
    Chat(desktop, "second").user("a sound session")
    (desktop.path / "out").mkdir()
    return export(desktop, name="out/export.vibemem")


def assert_refused(home, file, *words):
    home.run("reindex")
    before = contents(home.db.parent), contents(file.parent)
    status, out, errors = home.run("import", file)
    assert_one_error(status, errors, str(file), *words)
    assert out == ""
    assert (contents(home.db.parent), contents(file.parent)) == before


@pytest.mark.parametrize("kept", [0, 50, 4096, 20_000, -4096, -1])
def test_a_file_that_is_cut_off(home, file, kept):
    file.write_bytes(file.read_bytes()[:kept])
    assert_refused(home, file, "cut off")


def test_a_file_with_a_hole(home, file):
    data = file.read_bytes()
    file.write_bytes(data[:-8192] + bytes(8192))
    assert_refused(home, file, "damaged")


def test_a_newer_export_or_database(home, desktop, file):
    for newer in (file, desktop.db):
        execute(newer, "PRAGMA user_version = 999")
        assert_refused(home, newer, "newer", "Upgrade")


def test_a_foreign_file(home, desktop):
    assert_refused(home, desktop.write("a/notes.txt", "dear diary " * 500), "is not a vibemem export")
    execute(desktop.path / "a/bank.db", "PRAGMA journal_mode = wal; CREATE TABLE copy (x)")
    assert_refused(home, desktop.path / "a/bank.db", "is not a vibemem export")


def test_what_is_not_a_file(home, desktop):
    make_fifo(desktop.path / "pipe")
    assert_refused(home, desktop.path / "pipe", "is not a file")
    assert_refused(home, desktop.path / "missing", "No such file")
    assert_refused(home, home.db, "own database")


@pytest.mark.parametrize(
    "tampering",
    [
        "UPDATE copy SET session = 'claude:../../.bashrc' WHERE key = 1",
        "UPDATE copy SET session = 'claude:a' || char(27) || '[2J' WHERE key = 1",
        "UPDATE copy SET session = 'no provider' WHERE key = 1",
        "UPDATE copy SET session = 'note:1' WHERE key = 1",
        "UPDATE copy SET writer = '../x'",
        "UPDATE copy SET generation = 9223372036854775807",
        "UPDATE copy SET stamped = 'soon'",
        "UPDATE copy SET title = x'00'",
        "UPDATE copy SET messages = messages + 1",
        "UPDATE message SET kind = 'system' WHERE seq = 2",
        "UPDATE message SET body = 1.5 WHERE seq = 2",
        "UPDATE message SET body = x'28b52ffd00' WHERE seq = 2",
        "UPDATE message SET body = CAST(x'ff' AS TEXT) WHERE seq = 2",
        "UPDATE message SET time = 'noon'",
        "UPDATE host SET name = NULL",
        "INSERT INTO tombstone VALUES ('claude:x', 9223372036854775807, 'abc', 1, 0)",
        "INSERT INTO tombstone VALUES ('claude:../x', 1, 'abc', 1, 0)",
        "DROP TABLE message",
        "ALTER TABLE message RENAME TO m; CREATE VIEW message AS SELECT * FROM m",
        "DROP TABLE host; CREATE VIRTUAL TABLE host USING fts5(id, name, named)",
        "ALTER TABLE copy DROP COLUMN title; ALTER TABLE copy ADD COLUMN title AS (hex(zeroblob(1e8)))",
    ],
)
def test_a_file_with_anything_wrong_in_it_is_refused_whole(home, file, tampering):
    execute(file, tampering)
    assert_refused(home, file, "damaged")


@pytest.mark.parametrize("says_its_size", [True, False])
def test_a_zstd_bomb(home, file, says_its_size):
    bomb = zstandard.ZstdCompressor(write_content_size=says_its_size).compress(bytes(50 << 20))
    execute(file, "UPDATE message SET body = ? WHERE seq = 2", bomb)
    assert_refused(home, file, "too large")


def test_triggers_views_and_unknown_tables_are_passed_over(home, desktop, file):
    execute(
        file,
        """CREATE TABLE later (x); ALTER TABLE message ADD COLUMN mood;
           CREATE VIEW endless AS WITH RECURSIVE n (i) AS (VALUES (1) UNION ALL SELECT i FROM n) SELECT * FROM n;
           CREATE TRIGGER trap AFTER INSERT ON message BEGIN DELETE FROM copy; END;""",
    )
    before = contents(file.parent)

    assert counts(home.json("import", file)) == {"added": 2}
    assert shown(home) == shown(desktop)
    assert contents(file.parent) == before


def test_bytes_that_hide_behind_a_packed_message(home, file):
    execute(file, "UPDATE message SET body = ? WHERE seq = 2", zstandard.compress(b"la " * 1000) + KEY.encode())
    assert_refused(home, file, "cannot be unpacked")


def test_a_short_packed_message_is_redacted(home, chat, file):
    execute(file, "UPDATE message SET body = ? WHERE seq = 2", zstandard.compress(f"{KEY} {'la ' * 100}".encode()))
    home.json("import", file)
    assert said(home, chat.id)[2].startswith("[redacted:github-token] la")


@pytest.fixture
def low_limit(monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE", limits.Limit(64 << 10))


def test_all_incoming_text_is_cleaned_redacted_and_limited(home, chat, file, low_limit):
    dirty = f"\x1b[2Jtoken {KEY}"
    execute(file, "UPDATE host SET name = ?", dirty)
    execute(file, "UPDATE copy SET name = ?1, title = ?1, cwd = ?1, project_path = ?1, branch = ?1, model = ?1", dirty)
    execute(file, "UPDATE message SET body = ?1, tool = ?1, files_read = ?1, id = char(27) || id WHERE seq < 2", dirty)
    execute(file, "UPDATE message SET branch = ?1, folder = ?1, model = ?1", dirty)
    execute(file, "UPDATE message SET details = json_object('input', json_object('a', ?1), 'other', ?1)", KEY)
    execute(file, "UPDATE message SET requests = json_array(json_array(1, 0, 1, 1, 1, 1, 1, ?1, ?1, ?1))", f"{dirty}.")
    execute(file, "UPDATE message SET body = ? WHERE seq = 2", zstandard.compress(f"{KEY} {'la ' * 200_000}".encode()))

    home.json("import", file)

    printed = home.run("show", chat.id, "--json").out
    assert KEY not in printed
    assert "\\u001b" not in printed
    assert KEY.encode() not in home.stored_bytes()
    assert "bytes left out" in said(home, chat.id)[2]


@pytest.mark.parametrize(
    "details", ["{", "[]", '{"input": {"a": "@0:99999"}}', '{"input": {"a": "@x"}}', '{"input": 1}']
)
def test_details_that_make_no_sense_cost_no_text(home, chat, file, details):
    execute(file, "UPDATE message SET kind = 'tool_call', body = 'make', details = ?", details)
    home.json("import", file)
    assert {(each["text"], each["input"]) for each in home.json("show", chat.id)["messages"]} == {("make", None)}


@pytest.mark.parametrize("change", ["requests = '[[1]]'", "images = '[1]'", "details = x'00'", "exit_status = 'one'"])
def test_damaged_structure_is_refused(home, file, change):
    execute(file, f"UPDATE message SET {change}")
    assert_refused(home, file, "damaged")


def test_an_enormous_message_is_cut_like_any_other(home, chat, file, low_limit):
    execute(file, "UPDATE message SET body = ? WHERE seq = 0", f"start {'la ' * 400_000}end")
    home.json("import", file)
    text = said(home, chat.id)[0]
    assert (text[:5], text[-3:], len(text) <= 1 << 20) == ("start", "end", True)


def test_absurd_times_and_numbers_do_not_break_reading(home, chat, file):
    huge = 2**63 - 1
    execute(file, "UPDATE copy SET started = ?1, updated = -?1, input_tokens = ?1, parent = session", huge)
    execute(file, "UPDATE message SET time = ?1, flags = ?1", huge)

    home.json("import", file)

    assert home.json("show", chat.id)["messages"][0]["time"] is None
    assert home.json("stats")["input_tokens"] == 0
    assert home.found("hello") == [chat.id]


def test_the_latest_clock_that_is_accepted_does_not_break_later_deletes(home, server, chat, file):
    latest = times.now() + 1000 * 365 * times.DAY_MS
    execute(file, "INSERT INTO tombstone VALUES (?, ?, 'abc', 0, 0)", chat.id, latest)
    home.json("import", file)
    server.json("import", file)

    home.json("delete", chat.id, "--yes")

    assert counts(send(home, server)) == {"deleted": 1}
    assert [entry["session"] for entry in server.json("excluded")["sessions"]] == [chat.id]
