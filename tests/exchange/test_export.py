import os

import pytest

import vibemem
from exchange.helpers import assert_one_error, contents, counts, export, noise, on_full_disk, said, send, shown
from support.databases import execute, install_with_databases
from support.systems import is_private, make_link
from support.transcripts import Chat


def test_an_export_is_one_private_file_that_says_what_it_holds(home):
    Chat(home).user("fix the login").shell("pytest", "3 passed")
    out = home.path / "out"
    out.mkdir()

    report = home.json("export", out / "all.vibemem")

    assert os.listdir(out) == ["all.vibemem"]
    file = out / "all.vibemem"
    assert (report["sessions"], report["messages"], report["tombstones"]) == (1, 3, 0)
    assert (report["path"], report["bytes"]) == (str(file), file.stat().st_size)
    assert is_private(file)
    assert "Exported 1 session with 3 messages" in home.run("export", file).out


def test_the_format_is_what_other_versions_expect(home):
    chat = Chat(home).user("hello").tool("Edit", {"file_path": "/src/a.py"})
    file = export(home)

    assert execute(file, "SELECT * FROM pragma_application_id, pragma_user_version") == [(0x76696278, 1)]
    tables = execute(file, "SELECT name FROM sqlite_schema WHERE type = 'table'")
    assert {"copy", "message", "host", "tombstone"} <= {name for (name,) in tables}
    assert not [name for (name,) in tables if "words" in name or name in ("source", "checkpoint", "meta")]
    copies = execute(file, "SELECT session, messages, host.name FROM copy JOIN host ON host.id = copy.host")
    assert copies == [(chat.id, 3, "laptop")]
    assert execute(file, "SELECT seq, kind, tool, files_written, body FROM message") == [
        (0, "user", None, None, "hello"),
        (1, "tool_call", "Edit", "/src/a.py", "/src/a.py"),
        (2, "tool_result", None, None, "ok"),
    ]


def test_every_agents_sessions_arrive_exactly_as_they_left(home, desktop):
    for fixture in (
        "claude/current",
        "codex/current",
        "copilot/current",
        "cursor/editor",
        "gemini/log",
        "opencode/database",
    ):
        install_with_databases(home, fixture)

    report = send(home, desktop)

    assert shown(desktop) == shown(home)
    assert report["added"] == len(shown(home))
    assert len(desktop.json("stats")["providers"]) == 6
    desktop.assert_sound()


def test_deleted_text_stays_behind_but_its_tombstone_travels(home):
    chat = Chat(home).user("a wombat secret").title("Wombat plans")
    Chat(home, "helper", parent=chat).user("the wombat errand")
    home.run("reindex")
    home.json("delete", chat.id, "--yes")

    report = home.json("export", "out.vibemem")

    assert (report["sessions"], report["tombstones"]) == (0, 1)
    assert b"wombat" not in (home.path / "out.vibemem").read_bytes().lower()


def test_filters_select_whole_sessions_and_only_their_tombstones(home, desktop):
    kept = Chat(home, "kept", cwd="/code/shop").user("question").shell("ls")
    gone = Chat(home, "gone", cwd="/code/shop").user("deleted in shop")
    other = Chat(home, "other", cwd="/code/blog").user("deleted in blog")
    send(home, desktop)
    Chat(home, "private", cwd="/code/blog").user("not for the desktop")
    home.json("delete", gone.id, other.id, "--yes")
    kept.user("one more")

    report = desktop.json("import", export(home, "--project", "shop", "--kind", "user"))

    assert counts(report) == {"updated": 1, "deleted": 1}
    assert set(shown(desktop)) == {kept.id, other.id}
    assert said(desktop, kept.id) == ["question", "ls", "ok", "one more"]


def test_tombstones_of_any_subject_travel_in_an_unfiltered_export(home, desktop):
    home.run("reindex")
    execute(home.db, "INSERT INTO tombstone VALUES ('note:1234', 5, 'abc', 1, 1)")

    desktop.json("import", export(home, "--provider", "claude"))
    assert execute(desktop.db, "SELECT subject FROM tombstone") == []
    assert counts(send(home, desktop, "--own")) == {}
    assert execute(desktop.db, "SELECT subject FROM tombstone") == [("note:1234",)]


def test_an_export_shows_one_moment_while_indexing_goes_on(home, desktop):
    chats = [Chat(home, name).user("before") for name in "ab"]

    def index_more(progress):
        for chat in chats:
            chat.user("after")
        with vibemem.open() as other:
            other.reindex()

    with home.open() as memory:
        memory.reindex()
        memory.export("out.vibemem", progress=index_more)
    desktop.json("import", home.path / "out.vibemem")

    assert [said(desktop, chat.id) for chat in chats] == [["before"], ["before"]]


@pytest.mark.parametrize("suffix", ["", "-wal", "-shm", "-reindex.lock"])
def test_the_live_database_is_never_replaced(home, suffix):
    chat = Chat(home).user("precious")
    home.run("reindex")
    chat.path.unlink()
    make_link(home.path / "link", f"{home.db}{suffix}")

    for target in (f"{home.db}{suffix}", "link"):
        status, _, errors = home.run("export", target, "--yes")
        assert_one_error(status, errors, "belongs to the database")
    assert said(home, chat.id) == ["precious"]


def test_another_database_is_never_replaced(home, desktop):
    desktop.run("reindex")
    status, _, errors = home.run("export", desktop.db, "--yes")
    assert_one_error(status, errors, "is a vibemem database")


def test_an_unrelated_file_is_replaced_only_with_consent(home):
    thesis = home.write("thesis.tex", "years of work")

    status, _, errors = home.run("export", thesis)
    assert (status, thesis.read_text()) == (2, "years of work")
    assert "is not a vibemem export" in errors
    assert "--yes" in errors

    assert home.run("export", thesis, "--yes").status == 0
    assert home.run("export", thesis).status == 0


def test_an_export_that_may_be_an_only_copy_is_replaced_only_with_consent(home, desktop):
    chat = Chat(desktop).user("years of work")
    backup = export(desktop)

    status, _, errors = home.run("export", backup)

    assert status == 2 and "1 session or note that this memory lacks" in errors
    assert home.json("import", backup)["added"] == 1
    home.run("delete", chat.id, "--purge", "--yes")
    assert home.run("export", backup).status == 0


@pytest.mark.parametrize("target", ["file/out.vibemem", "missing/out.vibemem", "."])
def test_a_place_that_cannot_be_written_is_one_error(home, target):
    home.write("file", "not a folder")
    status, _, errors = home.run("export", target)
    assert_one_error(status, errors, str(home.path / target))


def test_a_full_disk_leaves_the_earlier_export_as_it_was(home):
    (home.path / "out").mkdir()
    file = export(home, name="out/all.vibemem")
    before = contents(file.parent)
    Chat(home).user(noise(300_000))
    home.run("reindex")

    assert_one_error(*on_full_disk(home, "export", file, room=100_000), str(file), "free space")
    assert contents(file.parent) == before


def test_one_odd_id_does_not_keep_the_rest_from_travelling(home, desktop):
    odd, plain = Chat(home, "odd").user("odd one"), Chat(home, "plain").user("plain one")
    home.run("reindex")
    execute(home.db, "UPDATE session SET id = 'claude:../up' WHERE id = ?", odd.id)

    assert "'claude:../up' was left out" in home.run("export", "out.vibemem").err
    desktop.json("import", home.path / "out.vibemem")
    assert list(shown(desktop)) == [plain.id]


def test_a_damaged_message_is_noticed_before_it_spoils_an_export(home):
    chat = Chat(home).shell("ls", noise(1000))
    home.run("reindex")
    execute(home.db, "UPDATE message SET body = x'0000' WHERE kind = 'tool_result'")

    status, _, errors = home.run("export", "out.vibemem")

    assert_one_error(status, errors, chat.id, "doctor")
    assert not (home.path / "out.vibemem").exists()


def test_it_never_writes_among_an_agents_files(home):
    chat = Chat(home).user("hello")
    before = chat.path.read_bytes()
    make_link(home.path / "link", chat.path)
    for target in (chat.path, home.path / "link", home.path / ".claude/new.vibemem", "-"):
        assert home.run("export", target, "--yes").status == 2
    home.configure("default_roots = false")
    assert "transcript" in home.run("export", chat.path, "--yes").err
    assert chat.path.read_bytes() == before
