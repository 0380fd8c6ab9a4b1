import json

from support.adapters import messages_of, outcomes_of
from support.shown import said, tokens
from vibemem_providers import Edit, snapshot
from vibemem_providers.cline import Cline

SESSION, TASK, CWD = "cline:1790000000000_abcde", "cline:1790000000000", "/home/dev/code/kiln"
HISTORY = ".config/Code/User/globalStorage/saoudrizwan.claude-dev/tasks/1790000000000/api_conversation_history.json"


def test_a_session_reads_as_it_was_said(home):
    home.install("cline/sessions")
    sessions = home.everything()

    assert said(sessions[SESSION]) == [
        ("user", "Why does the glaze crack?"),
        ("thinking", "It cools too fast."),
        ("tool_call", "commands: pytest -q"),
        ("tool_call", f"path: {CWD}/ramp.py"),
        ("tool_result", "1 failed"),
        ("tool_result", "1 | rate = 200"),
        ("tool_call", f"{CWD}/NOTES\nnew_text: Cool slowly.\n"),
        ("tool_call", "question: How slowly?\noptions: 60\noptions: 100"),
        ("tool_result", "File created successfully at: NOTES"),
        ("tool_result", ""),
        ("user", "Eighty an hour"),
        ("summary", "The ramp was too steep."),
        ("assistant", "It now cools slowly."),
    ]
    session = sessions[SESSION].session
    assert (session.title, session.cwd, session.branch) == ("Cracked glaze", CWD, "ramp")
    assert tokens(sessions[SESSION]) == (330, 60, 120)
    assert outcomes_of(home, Cline()) == [("failed", 1), *[("ok", None)] * 3]
    assert said(sessions[f"{SESSION}/agent_1"]) == [("tool_call", "Find the logs"), ("assistant", "There is one.")]


def test_a_task_with_calls_as_xml(home, monkeypatch):
    monkeypatch.setattr(snapshot, "_READ_WHOLE_BYTES", 0)
    home.install("cline/tasks")
    task = home.everything()[TASK]

    assert [(kind, text.partition("\n")[0]) for kind, text in said(task)] == [
        ("user", "Why does the glaze crack? See 'ramp.py' (see below for file content)"),
        ("thinking", "It cools too fast."),
        ("assistant", "First the notes."),
        ("tool_call", "NOTES"),
        ("tool_result", "<answer>"),
        ("tool_call", "rm -r logs"),
        ("tool_result", "The user denied this operation and provided the following feedback:"),
        ("user", "Keep the logs"),
        ("tool_call", "ramp.py"),
        ("tool_result", "The content was successfully saved."),
        ("assistant", "It now cools slowly."),
    ]
    assert (task.session.cwd, tokens(task)) == (CWD, (200, 40, 80))
    assert outcomes_of(home, Cline()) == [("ok", None), ("denied", None), ("ok", None)]
    assert home.json("cat", f"{CWD}/ramp.py")["text"] == "rate = 60\n"
    assert "-rate = 200\n" in home.json("diff", TASK)["files"][0]["patch"]


def test_a_task_that_goes_on_as_a_session_says_nothing_twice(home):
    home.install("cline/tasks")
    before = said(home.everything()[TASK])
    reply = {"type": "tool_use", "name": "attempt_completion", "input": {"result": "It now cools slowly."}}
    more = [{"role": "assistant", "content": [reply]}, {"role": "user", "content": "Fire it again"}]
    messages = json.loads((home.path / HISTORY).read_text()) + more

    home.write(".cline/data/sessions/1790000000000/1790000000000.messages.json", json.dumps({"messages": messages}))

    task = home.everything()[TASK]
    assert (said(task), tokens(task)) == ([*before, ("user", "Fire it again")], (200, 40, 80))


def test_only_what_was_shown_says_that_a_file_is_new(home):
    saved = '[write_to_file] Result:\nSaved successfully.\n<final_file_content path="a">\nclay\n</final_file_content>'
    history = [
        {"role": "assistant", "content": "<write_to_file><path>a</path><content>clay</content></write_to_file>"},
        {"role": "user", "content": saved, "ts": 1790000000002},
    ]
    shown = [{"say": "tool", "text": json.dumps({"tool": "newFileCreated", "path": "a"}), "ts": 1790000000001}]
    home.write(HISTORY, json.dumps(history)).with_name("ui_messages.json").write_text(json.dumps(shown))

    assert messages_of(home, Cline())[-1].edits == (Edit("a", content="clay", created=True),)
