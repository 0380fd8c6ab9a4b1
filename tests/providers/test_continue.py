import pytest

from support.adapters import outcomes_of
from support.shown import said, tokens
from vibemem_providers.continue_dev import Continue

OF_CLI, OF_EDITOR = (f"continue:{c * 8}-{c * 4}-4{c * 3}-8{c * 3}-{c * 12}" for c in "ab")


@pytest.fixture
def sessions(home):
    home.install("continue/current")
    return home.everything()


def test_a_session_of_the_cli(home, sessions):
    shown = sessions[OF_CLI]
    assert [turn for turn in said(shown) if not turn[0].startswith("tool")] == [
        ("user", "Why does the glaze crack?"),
        ("assistant", "First the tests."),
        ("summary", "The ramp was too steep."),
    ]
    outcomes = [("failed", 1), ("unknown", None), ("ok", None), ("ok", None), ("denied", None), ("failed", 2)]
    assert outcomes_of(home, Continue()) == outcomes
    assert (shown.session.title, tokens(shown)) == ("Why does the glaze crack?", (200, 40, 80))
    assert home.json("cat", "/home/dev/code/kiln/ramp.py")["text"] == "rate = 60\n"


def test_a_session_of_an_editor(sessions):
    shown = sessions[OF_EDITOR]
    assert said(shown) == [
        ("user", "List the firing logs"),
        ("thinking", "A listing will do."),
        ("tool_call", "ls logs"),
        ("tool_result", "No such folder"),
    ]
    assert (shown.session.cwd, tokens(shown)) == ("/home/dev/code/glaze lab", (50, 5, 0))
