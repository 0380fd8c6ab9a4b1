"""Qwen Code's logs."""

from support.adapters import messages_of
from support.shown import endings, talk, tokens
from vibemem_providers import Edit, WholeFile
from vibemem_providers.qwen import Qwen

SESSION = "qwen:00000000-0000-4000-8000-000000000900"
FILE = "/home/dev/code/seed-bank/sow.py"


def test_a_session_and_its_sub_agent(home):
    home.install("qwen/current")

    sessions = home.everything()

    shown, scout = sessions[SESSION], sessions[f"{SESSION}/scout-c9"]
    assert talk(shown) == [
        ("user", "Sow deeper in @sow.py"),
        ("thinking", "One line sets it."),
        ("assistant", "Reading it."),
        ("user", "Try the hoe"),
        ("assistant", "Hoed."),
        ("user", "Try the rake"),
        ("summary", "Depth is two."),
    ]
    assert [each.text for each in shown.messages if each.rewound] == ["Try the hoe", "Hoed."]
    assert endings(shown) == [
        ("read_file", "ok", None),
        ("edit", "ok", None),
        ("run_shell_command", "failed", 1),
        ("run_shell_command", "denied", None),
    ]
    assert (shown.session.title, shown.session.branch, tokens(shown)) == ("Deeper sowing", "main", (120, 40, 80))
    assert (scout.session.parent, scout.session.title, talk(scout)) == (
        SESSION,
        "Seed count",
        [("assistant", "Forty.")],
    )
    messages = messages_of(home, Qwen())
    assert [edit for each in messages for edit in each.edits] == [
        Edit(FILE, old="1", new="2"),
        Edit(FILE, original="depth = 1\n", content="depth = 2\n"),
    ]
    assert [each.whole_file for each in messages if each.whole_file] == [WholeFile("", final_newline=False)]


def test_a_large_output_comes_from_its_file(home):
    home.install("qwen/current")
    home.write(".qwen/tmp/ab12/shell_1.output", "a wombat in the middle")
    [log] = home.path.rglob("chats/*.jsonl")
    notice = r"Tool output was too large.\nThe full output has been saved to: /moved/tmp/ab12/shell_1.output\n"
    log.write_text(log.read_text().replace("Not allowed.", notice))

    assert home.found("wombat") == [SESSION]


def test_looking_up_and_calling_vibemem_is_not_stored(home):
    home.install("qwen/current")
    [log] = home.path.rglob("chats/*.jsonl")
    text = log.read_text().replace(
        '"run_shell_command", "args": {"command": "pytest"', '"tool_search", "args": {"query": "vibemem"'
    )
    log.write_text(
        text.replace(
            '"run_shell_command", "args": {"command"', '"tool_call", "args": {"name": "mcp__vibemem__why", "of"'
        )
    )

    assert [tool for tool, _, _ in endings(home.everything()[SESSION])] == ["read_file", "edit"]
