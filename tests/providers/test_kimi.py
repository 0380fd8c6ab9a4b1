"""Kimi Code's logs."""

from support.adapters import messages_of
from support.shown import endings, talk, tokens
from vibemem_providers import Edit
from vibemem_providers.kimi import Kimi

FILE = "/home/dev/code/kiln/fire.py"


def test_a_session_and_its_sub_agent(home):
    home.install("kimi/current")

    scout, shown = (each for _, each in sorted(home.everything().items()))

    assert talk(shown) == [
        ("user", "Fire the kiln hotter"),
        ("thinking", "One constant."),
        ("assistant", "Raising it."),
        ("user", "/glaze blue"),
        ("summary", "It is hotter."),
    ]
    assert [each.text for each in shown.messages if each.rewound] == ["/glaze blue"]
    assert endings(shown) == [
        ("Edit", "ok", None),
        ("Bash", "failed", 1),
        ("Write", "denied", None),
        ("Bash", "ok", None),
    ]
    assert (shown.session.title, shown.session.model, tokens(shown)) == ("Hotter firing", "kimi-k2", (60, 20, 40))
    assert (scout.session.parent, talk(scout)) == (shown.session.session, [("assistant", "Four.")])
    messages = messages_of(home, Kimi())
    assert [edit for each in messages for edit in each.edits] == [Edit(FILE, old="900", new="1200"), Edit("log.txt")]
    assert [each.command for each in messages if each.command] == ["pytest", "ls > shelves"]
