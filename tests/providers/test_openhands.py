"""OpenHands' folders of events."""

import shutil

from support.adapters import messages_of
from support.home import FIXTURES
from support.shown import endings, talk, tokens
from vibemem_providers import Edit
from vibemem_providers.openhands import OpenHands

FILE = "/home/dev/code/kiln/fire.py"


def test_a_conversation(home):
    home.install("openhands/current")

    shown = home.everything()["openhands:7c1d2e3f-0000-4000-8000-000000000001"]

    assert talk(shown) == [
        ("user", "Fire the kiln hotter"),
        ("thinking", "One constant."),
        ("assistant", "Raising it."),
        ("summary", "It is hotter."),
        ("assistant", "Fired."),
    ]
    assert endings(shown) == [("file_editor", "ok", None), ("terminal", "failed", 1)]
    assert (shown.session.cwd, shown.session.model, tokens(shown)) == ("/home/dev/code/kiln", "gpt-5", (60, 20, 40))
    assert [edit for each in messages_of(home, OpenHands()) for edit in each.edits] == [
        Edit(FILE, old="900", new="1200"),
        Edit(FILE, original="HEAT = 900\n"),
    ]


def test_a_sub_agent_lies_within_its_parent(home):
    home.install("openhands/current")
    [folder] = (home.path / ".openhands/conversations").iterdir()
    shutil.copytree(FIXTURES / "openhands/current" / folder.relative_to(home.path), folder / "subagents/scout")

    scout = home.everything()["openhands:scout"]

    assert (scout.session.parent, scout.messages[0].tool) == ("openhands:7c1d2e3f-0000-4000-8000-000000000001", "task")
