"""Amp's threads."""

from support.adapters import messages_of
from support.shown import endings, talk, tokens
from vibemem_providers import Edit, WholeFile
from vibemem_providers.amp import Amp

FILE = "/home/dev/code/seed-bank/sow.py"


def test_a_thread(home):
    home.install("amp/current")

    shown = home.everything()["amp:T-00000000-0000-4000-8000-000000000902"]

    assert talk(shown) == [
        ("user", "Sow deeper"),
        ("thinking", "One line sets it."),
        ("assistant", "Reading it."),
        ("summary", "Depth is two."),
    ]
    assert endings(shown) == [
        ("Read", "ok", None),
        ("edit_file", "ok", None),
        ("Bash", "failed", 1),
        ("Bash", "denied", None),
        ("Bash", "ok", 0),
    ]
    assert (shown.session.title, shown.session.branch, tokens(shown)) == ("Deeper sowing", "main", (60, 20, 40))
    assert (shown.session.project, home.found("useful"), home.found("mentioned")) == ("seed-bank", [], [])
    messages = messages_of(home, Amp())
    assert [edit for each in messages for edit in each.edits] == [Edit(FILE, old="1", new="2")]
    assert [each.whole_file for each in messages if each.whole_file] == [WholeFile(FILE, gutter=": ")]
