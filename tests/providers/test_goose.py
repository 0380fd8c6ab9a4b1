"""goose's database, and the logs of its early versions."""

from support.adapters import messages_of
from support.databases import execute, install_with_databases
from support.shown import endings, talk, tokens
from vibemem_providers import Edit
from vibemem_providers.goose import Goose

LEAD, SCOUT = "goose:20260504_1+b330a717", "goose:20260504_2+981df4d4"
WOMBAT = '[{"type": "text", "text": "a wombat"}]'


def test_a_compacted_session_and_its_sub_agent(home):
    install_with_databases(home, "goose/database")

    sessions = home.everything()

    shown, scout = sessions[LEAD], sessions[SCOUT]
    assert talk(shown) == [
        ("user", "Sow deeper"),
        ("thinking", "One line sets it."),
        ("assistant", "Changing it."),
        ("summary", "Depth is two."),
        ("assistant", "Sown."),
    ]
    assert endings(shown) == [("edit", "ok", None), ("shell", "failed", 1), ("shell", "denied", None)]
    assert (shown.session.title, shown.session.model, tokens(shown)) == ("Deeper sowing", "gpt-5", (60, 20, 40))
    assert (scout.session.parent, talk(scout), tokens(scout)) == (LEAD, [("assistant", "Forty.")], (7, 3, 0))
    assert [edit for each in messages_of(home, Goose()) for edit in each.edits] == [
        Edit("/home/dev/code/seed-bank/sow.py", old="1", new="2")
    ]


def test_an_early_log(home):
    home.install("goose/logs")

    shown = home.everything()["goose:20250504_090000"]

    assert [each.text for each in shown.messages if each.kind == "tool_result"] == ["Wrote it.", "kale"]
    assert endings(shown) == [("developer__text_editor", "ok", None), ("developer__shell", "unknown", None)]
    assert (shown.session.title, tokens(shown)) == ("Labels", (50, 9, 0))
    assert [edit.content for each in messages_of(home, Goose()) for edit in each.edits] == ["kale\n"]


def test_a_log_that_the_database_has_taken_in_is_passed_over(home):
    install_with_databases(home, "goose/database")
    home.install("goose/logs")
    [log] = home.path.rglob("*.jsonl")
    log.rename(log.with_stem("20260504_1"))

    assert (len(home.everything()), home.found("kale")) == (2, [])


def begin_anew(home):
    """Another session, with the first one's id."""
    [database] = home.path.rglob("sessions.db")
    execute(database, "UPDATE sessions SET created_at = '2026-05-04 10:00:00'; DELETE FROM messages")
    execute(database, "INSERT INTO messages VALUES (1, '20260504_1', 'user', ?, 1777888800, NULL)", WOMBAT)


def test_an_id_that_is_used_again_is_another_session(home):
    install_with_databases(home, "goose/database")
    home.run("reindex")

    begin_anew(home)

    [later] = home.found("wombat")
    assert (home.turns(later), home.found("sown")) == ([("user", "a wombat")], [LEAD])


def test_two_machines_first_sessions_of_a_day_stay_apart(home, machine, tmp_path):
    desk = machine("desk")
    for each in (home, desk):
        install_with_databases(each, "goose/database")
    begin_anew(desk)
    for each in (home, desk, home):
        each.run("sync", tmp_path / "folder")
    assert home.turns(*home.found("wombat")) == [("user", "a wombat")]

    home.run("delete", "--purge", "--yes", *home.found("sown"))
    for each in (home, desk):
        each.run("sync")

    assert [(len(each.found("wombat")), each.found("sown")) for each in (home, desk)] == [(1, []), (1, [])]


def test_gooses_own_id_names_the_session_and_reopens_it(home):
    install_with_databases(home, "goose/database")
    [database] = home.path.rglob("sessions.db")
    execute(database, "INSERT INTO sessions (id, created_at) VALUES ('20260504_10', '2026-05-04 18:00:00')")
    execute(database, "INSERT INTO messages VALUES (11, '20260504_10', 'user', ?, 1777917600, NULL)", WOMBAT)
    execute(database, "UPDATE sessions SET working_dir = ?", str(home.path))
    home.script("goose")
    home.run("reindex")

    assert home.turns("goose:20260504_1") == home.turns("20260504_1") == home.turns(LEAD)
    assert home.run("resume", LEAD, "--print").out.endswith("--session-id 20260504_1\n")


def test_a_log_that_the_person_named_is_known_by_its_first_message_also_once_it_is_taken_in(home, machine):
    desk = machine("desk")
    for each, began in ((home, "1746349200"), (desk, "1746349100")):
        each.install("goose/logs")
        [log] = each.path.rglob("*.jsonl")
        log.with_stem("labels").write_text(log.read_text().replace("1746349200", began))
        log.unlink()
    [named] = home.everything()
    assert named not in desk.everything()

    install_with_databases(home, "goose/database")
    [database] = home.path.rglob("sessions.db")
    execute(database, "INSERT INTO sessions (id, created_at) VALUES ('labels', '2025-10-01 08:00:00')")
    execute(database, "INSERT INTO messages VALUES (11, 'labels', 'user', ?, 1746349200, NULL)", WOMBAT)

    assert home.found("wombat") == [named]
