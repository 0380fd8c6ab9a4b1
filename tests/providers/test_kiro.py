"""Kiro's two logs and its database."""

from support.adapters import messages_of
from support.databases import install_with_databases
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
