"""goose's database, and the logs of its early versions."""

from support.adapters import messages_of
from support.databases import execute, install_with_databases
from support.shown import endings, talk, tokens
from vibemem_providers import Edit
from vibemem_providers.goose import Goose

WOMBAT = '[{"type": "text", "text": "a wombat"}]'


def test_a_compacted_session_and_its_sub_agent(home):
    install_with_databases(home, "goose/database")

    sessions = home.everything()

    shown, scout = sessions["goose:20260504_1"], sessions["goose:20260504_2"]
    assert talk(shown) == [
        ("user", "Sow deeper"),
        ("thinking", "One line sets it."),
        ("assistant", "Changing it."),
        ("summary", "Depth is two."),
        ("assistant", "Sown."),
    ]
    assert endings(shown) == [("edit", "ok", None), ("shell", "failed", 1), ("shell", "denied", None)]
    assert (shown.session.title, shown.session.model, tokens(shown)) == ("Deeper sowing", "gpt-5", (60, 20, 40))
    assert (scout.session.parent, talk(scout), tokens(scout)) == (
        "goose:20260504_1",
        [("assistant", "Forty.")],
        (7, 3, 0),
    )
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


def test_a_new_message_is_noticed_and_an_id_that_is_used_again_loses_nothing(home):
    install_with_databases(home, "goose/database")
    [database] = home.path.rglob("sessions.db")
    home.run("reindex")

    execute(database, "UPDATE sessions SET created_at = '2026-05-04 10:00:00'; DELETE FROM messages")
    execute(database, "INSERT INTO messages VALUES (1, '20260504_1', 'user', ?, 1777888800, NULL)", WOMBAT)

    assert home.found("wombat") == home.found("sown") == ["goose:20260504_1"]
