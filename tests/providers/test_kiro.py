"""Kiro's two logs and its database."""

from support.adapters import messages_of
from support.databases import execute, install_with_databases
from support.shown import endings, talk
from vibemem_providers import Edit
from vibemem_providers.kiro import Kiro

FILE = "/home/dev/code/kiln/fire.py"


def test_a_session_in_each_form(home):
    install_with_databases(home, "kiro/current")

    cli, stored, editor = (each for _, each in sorted(home.everything().items()))

    assert talk(cli) == [
        ("user", "Fire the kiln hotter"),
        ("thinking", "One constant."),
        ("assistant", "Raising it."),
        ("summary", "It is hotter."),
    ]
    assert (cli.session.title, endings(cli)) == ("Hotter firing", [("write", "ok", None), ("shell", "failed", 1)])
    assert talk(editor) == [("user", "Count the shelves"), ("assistant", "Four.")]
    assert talk(stored) == [
        ("user", "Empty the kiln now"),
        ("assistant", "Emptying."),
        ("user", "Not those"),
        ("assistant", "Left alone."),
    ]
    assert endings(editor) + endings(stored) == [("execute_bash", "ok", None), ("execute_bash", "cancelled", None)]
    assert {each.session.cwd for each in (cli, stored, editor)} == {"/home/dev/code/kiln"}
    assert [edit for each in messages_of(home, Kiro()) for edit in each.edits] == [Edit(FILE, old="900", new="1200")]


def test_a_conversation_that_cannot_be_found_by_its_id_is_no_error(home):
    install_with_databases(home, "kiro/current")
    execute(next(home.path.rglob("data.sqlite3")), "UPDATE conversations_v2 SET conversation_id = x'fffe'")
    assert home.json("reindex")["errors"] == 0
