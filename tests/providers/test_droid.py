"""Droid's logs."""

from support.adapters import messages_of
from support.shown import endings, talk, tokens
from vibemem_providers import Edit, Task
from vibemem_providers.droid import Droid

FILE = "/home/dev/code/kiln/fire.py"


def test_a_session_and_its_sub_agent(home):
    home.install("droid/current")

    shown, scout = (each for _, each in sorted(home.everything().items()))

    assert talk(shown) == [
        ("user", "Fire the kiln hotter"),
        ("thinking", "One constant."),
        ("assistant", "Raising it."),
        ("summary", "It is hotter."),
    ]
    assert endings(shown) == [("Edit", "ok", None), ("Execute", "failed", 1), ("TodoWrite", "cancelled", None)]
    assert (shown.session.title, shown.session.model, tokens(shown)) == ("Hotter firing", "gpt-5", (60, 20, 40))
    assert (scout.session.parent, talk(scout)) == (shown.session.session, [("assistant", "Four.")])
    messages = messages_of(home, Droid())
    assert [edit for each in messages for edit in each.edits] == [Edit(FILE, old="900", new="1200")]
    assert [each.plan for each in messages if each.plan] == [(Task("Glaze", "in_progress"),)]
