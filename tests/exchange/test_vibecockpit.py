from contextlib import closing

import apsw
import pytest

from exchange.helpers import assert_one_error, contents, counts, said, send, shown
from support.databases import execute
from support.transcripts import Chat

META = "session_id, content_hash, indexed_at, message_count, summary, provider, project_name, project_path, model, git_branch, host, modified"  # noqa: E501
UNINDEXED = "session_id message_idx role timestamp provider project_name project_path model git_branch host modified"


class Cockpit:
    def __init__(self, path):
        path.parent.mkdir()
        self.path = path
        columns = ", ".join(f"{name} UNINDEXED" for name in UNINDEXED.split())
        execute(
            path,
            f"""PRAGMA journal_mode = wal; PRAGMA user_version = 3;
                CREATE TABLE session_meta ({META}, PRIMARY KEY (session_id));
                CREATE TABLE session_tombstones (session_id, deleted_at, provider, project_name, summary, host);
                CREATE VIRTUAL TABLE message_fts USING fts5({columns}, content)""",
        )

    def put(self, id, *turns, provider="claude", indexed="2026-03-02T00:00:00Z"):
        """A turn is a role, a time on the day of a `Chat` or nothing, and the text."""
        facts = (provider, "shop", "/code/shop", "some-model", "main", "old-mac", "2026-03-01T10:00:00Z")
        with closing(apsw.Connection(str(self.path))) as db:
            db.execute("DELETE FROM message_fts WHERE session_id = ?", (id,))
            meta = (id, "hash", indexed, len(turns), "Its summary", *facts)
            db.execute(f"INSERT OR REPLACE INTO session_meta VALUES ({', '.join('?' * 12)})", meta)
            for index, (role, time, text) in reversed(list(enumerate(turns))):
                row = (id, index, role, time and f"2026-03-01T{time}Z", *facts, text)
                db.execute(f"INSERT INTO message_fts VALUES ({'?, ' * 11} CAST(? AS TEXT))", row)

    def delete(self, id):
        tombstone = "INSERT INTO session_tombstones VALUES (?, '2026-03-05T00:00:00Z', 'claude', '', '', 'old-mac')"
        execute(self.path, tombstone, id)


@pytest.fixture
def cockpit(tmp_path):
    return Cockpit(tmp_path / "cache" / "memory.db")


def test_its_sessions_arrive_whatever_the_agent(home, cockpit):
    cockpit.put("s1", ("user", "09:00:00", "find the platypus"), ("assistant", "", b"cut inside \xe2\x82"))
    cockpit.put("s2", ("user", "", "a title and a platypus prompt"), provider="antigravity")
    cockpit.put("../s3", ("user", "", "a platypus with an unfit id"))
    before = contents(cockpit.path.parent)

    report = home.json("import", cockpit.path)

    assert (counts(report), len(report["warnings"])) == ({"added": 2}, 1)
    assert contents(cockpit.path.parent) == before
    assert counts(home.json("import", cockpit.path)) == {}
    assert home.turns("claude:s1") == [("user", "find the platypus"), ("assistant", "cut inside \ufffd")]
    assert home.found("platypus", "--provider", "antigravity") == ["antigravity:s2"]
    session = home.json("show", "s1")["session"]
    assert [session[name] for name in ("title", "project", "branch", "host", "started", "updated")] == [
        *("Its summary", "shop", "main", "old-mac"),
        *("2026-03-01T09:00:00Z", "2026-03-01T10:00:00Z"),
    ]


@pytest.mark.parametrize("transcript_first", [True, False])
def test_a_transcript_is_the_better_copy_and_no_turn_shows_twice(home, cockpit, transcript_first):
    chat = Chat(home).user("fix it").assistant("First,").assistant("then.")
    cockpit.put(
        chat.native_id,
        ("user", "08:59:59", "<local-command-caveat>injected</local-command-caveat>"),
        ("user", "09:00:00", "fix it"),
        ("assistant", "09:00:10", "First, then."),
        ("user", "", "Its summary\nfix it"),
        ("user", "09:30:00", "said after this transcript was copied"),
    )
    if transcript_first:
        home.run("reindex")

    assert counts(home.json("import", cockpit.path)) == ({} if transcript_first else {"added": 1})

    session = home.everything()[chat.id].session
    assert (session.host, session.title) == ("laptop", "fix it")
    assert said(home, chat.id) == ["fix it", "First,", "then.", "said after this transcript was copied"]
    assert home.found("injected") == []
    home.assert_sound()


def test_two_machines_that_import_it_agree_and_a_later_file_wins(home, desktop, cockpit):
    cockpit.put("s1", ("user", "09:00:00", "one"))
    home.json("import", cockpit.path)
    desktop.json("import", cockpit.path)
    assert counts(send(home, desktop)) == {}

    cockpit.put("s1", ("user", "09:00:00", "one"), ("assistant", "09:01:00", "two"), indexed="2026-03-03T00:00:00Z")
    assert counts(desktop.json("import", cockpit.path)) == {"updated": 1}
    assert counts(send(home, desktop)) == {}
    send(desktop, home)
    assert shown(home) == shown(desktop)
    assert said(home, "s1") == ["one", "two"]


@pytest.mark.parametrize("provider", ["claude", ""])
def test_its_tombstones_are_honoured_until_a_restore(home, cockpit, provider):
    chat = Chat(home).user("deleted over there")
    cockpit.delete(chat.native_id)
    execute(cockpit.path, "UPDATE session_tombstones SET provider = ?", provider)
    home.run("reindex")

    assert counts(home.json("import", cockpit.path)) == {"deleted": 1}
    home.json("restore", chat.id)
    assert counts(home.json("import", cockpit.path)) == {}
    assert list(shown(home)) == [chat.id]


def test_a_newer_version_is_refused(home, cockpit):
    execute(cockpit.path, "PRAGMA user_version = 4")
    status, _, errors = home.run("import", cockpit.path)
    assert_one_error(status, errors, "newer")


def test_only_the_one_in_its_own_place_is_the_users_unasked(home, desktop, cockpit):
    cockpit.put("s1", ("user", "09:00:00", "find the platypus"))
    installed = home.write(".config/vibecockpit/cache/memory.db", cockpit.path.read_bytes())

    assert [home.json("import", installed)["foreign"], desktop.json("import", installed)["foreign"]] == [0, 1]
