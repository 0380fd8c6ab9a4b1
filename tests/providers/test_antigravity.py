import pytest

from support.adapters import outcomes_of
from support.shown import said
from vibemem_providers.antigravity import Antigravity

MAIN, AGENT = (f"antigravity:{c * 8}-{c * 4}-4{c * 3}-8{c * 3}-{c * 12}" for c in "ab")
CWD = "/home/dev/code/kiln"


@pytest.fixture
def sessions(home):
    home.install("antigravity/cli")
    return home.everything()


def test_steps_are_put_in_order(home, sessions):
    assert [(kind, text.partition("\n")[0]) for kind, text in said(sessions[MAIN])] == [
        ("user", "Why does the glaze crack?"),
        ("thinking", "It cools too fast."),
        ("tool_call", "CommandLine: pytest -q"),
        ("tool_result", "The command failed with exit code: 1"),
        ("tool_call", f"AbsolutePath: {CWD}/ramp.py"),
        ("tool_result", "Total Lines: 2"),
        ("tool_call", f"TargetFile: {CWD}/ramp.py"),
        ("tool_result", "Changed."),
        ("tool_call", "Prompt: Find the logs"),
        ("tool_result", "Created the following subagents:"),
        ("tool_result", "There is one."),
        ("assistant", "It now cools slowly."),
    ]
    assert {("failed", 1), ("ok", None), ("unknown", None)} <= set(outcomes_of(home, Antigravity()))
    assert home.json("cat", f"{CWD}/ramp.py")["text"] == "rate = 60\n"


def test_session_facts(sessions):
    session = sessions[MAIN].session
    assert (session.title, session.cwd, session.model) == ("Cracked Glaze", CWD, "gemini-3.5-flash")


def test_a_sub_agent_with_only_the_shorter_log(sessions):
    assert (sessions[AGENT].session.parent, sessions[AGENT].session.cwd) == (MAIN, CWD)
    assert said(sessions[AGENT]) == [
        ("tool_call", "Find the logs"),
        ("tool_call", f"CommandLine: ls logs\nCwd: {CWD}\nWaitMsBeforeAsync: 500"),
        ("tool_result", "Still at it."),
    ]


def test_a_conversation_without_a_log_is_reported(home):
    home.write(".gemini/antigravity/conversations/earlier.pb", b"\x08\x01")

    assert [problem["kind"] for problem in home.json("reindex")["problems"]] == ["unknown"]
