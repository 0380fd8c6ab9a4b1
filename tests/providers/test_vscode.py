import json

import pytest

from support.adapters import outcomes_of
from support.shown import said, tokens
from vibemem_providers.vscode import VSCode

LOG, DOCUMENT = (f"vscode:{c * 8}-{c * 4}-4{c * 3}-8{c * 3}-{c * 12}" for c in "ab")
RAMP = "/home/dev/code/kiln/ramp.py"
STORAGE = ".config/Code/User/workspaceStorage/0a1b2c"


@pytest.fixture
def chats(home):
    home.install("vscode/current")
    return home.everything()


def test_a_log_reads_as_it_was_said(home, chats):
    assert said(chats[LOG]) == [
        ("user", "Why does the glaze crack?"),
        ("thinking", "It cools too fast."),
        ("assistant", "I will test ramp.py first."),
        ("tool_call", "pytest -q"),
        ("tool_result", "1 failed"),
        ("tool_call", "Find the logs"),
        ("tool_result", "There is one."),
        ("tool_call", f"{RAMP}\noldString: rate = 200\nnewString: rate = 60"),
        ("tool_result", f"The following files were successfully edited:\n{RAMP}"),
        ("assistant", "It now cools slowly."),
        ("summary", "The ramp was too steep."),
        ("user", "Wipe the logs"),
        ("tool_call", "rm -r logs"),
        ("tool_result", ""),
        ("assistant", "Nothing is left."),
    ]
    assert [message.index for message in chats[LOG].messages if message.rewound] == [11, 12, 13]
    assert outcomes_of(home, VSCode())[:5] == [("failed", 1), ("ok", None), ("ok", 0), ("ok", None), ("denied", None)]


def test_parts_that_move_within_a_response_are_stored_once(home, chats):
    [log] = (home.path / STORAGE).rglob("*.jsonl")
    lines = log.read_bytes().splitlines(keepends=True)
    log.write_bytes(b"".join(lines[:2] + lines[3:]))

    assert sorted(said(home.everything()[LOG])) == sorted(said(chats[LOG]))


def test_session_facts(chats):
    session = chats[LOG].session
    assert (session.title, session.cwd, session.model) == ("Cracked glaze", "/home/dev/code/kiln", "gpt-5")
    assert tokens(chats[LOG]) == (900, 30, 0)
    [agent] = (chat for chat in chats.values() if chat.session.parent == LOG)
    assert said(agent) == [("tool_call", "ls logs"), ("tool_result", "cone6.log")]


def test_an_older_document_has_its_calls_in_order_and_edits_without_calls(chats):
    assert said(chats[DOCUMENT]) == [
        ("user", "Read the cone table"),
        ("tool_call", "/cones.txt"),
        ("tool_result", "6 1222"),
        ("assistant", "Cone 6 is 1222 C."),
        ("user", "Add cone 7"),
        ("tool_call", "/cones.txt\ntext: 7 1239"),
        ("tool_result", ""),
    ]


def test_folders_opened_together_belong_to_the_first(home):
    home.install("vscode/current")
    clay = str(home.path / "clay")
    listing = home.write(".config/Code/Workspaces/1/workspace.json", json.dumps({"folders": [{"path": clay}]}))
    home.write(f"{STORAGE}/workspace.json", json.dumps({"workspace": listing.as_uri()}))

    assert home.everything()[LOG].session.cwd == clay
