from support.adapters import messages_of
from support.shown import said, tokens
from vibemem_providers import Edit
from vibemem_providers.roo import Roo

TASK, SUBTASK = (f"roo:{c * 8}-{c * 4}-4{c * 3}-8{c * 3}-{c * 12}" for c in "ab")


def test_a_task_reads_as_it_was_said(home):
    home.install("roo/tasks")
    tasks = home.everything()

    assert [(kind, text.partition("\n")[0]) for kind, text in said(tasks[TASK])] == [
        ("user", "Why does the glaze crack?"),
        ("thinking", "It cools too fast."),
        ("tool_call", "pytest -q"),
        ("tool_result", "Command executed in terminal within working directory 'tests'. Exit code: 1"),
        ("user", "Only this once"),
        ("tool_call", "question: How slowly?"),
        ("tool_result", "Sixty"),
        ("tool_call", "ramp.py"),
        ("tool_result", '{"path":"ramp.py","operation":"modified"}'),
        ("summary", "The ramp was too steep."),
        ("assistant", "It now cools slowly."),
    ]
    session = tasks[TASK].session
    assert (session.cwd, session.model, tokens(tasks[TASK])) == ("/home/dev/code/kiln", "gpt-5", (100, 20, 40))
    messages = messages_of(home, Roo())
    assert [(it.outcome, it.exit_status) for it in messages if it.outcome] == [("failed", 1), *[("ok", None)] * 2]
    assert [it.edits for it in messages if it.edits] == [(Edit("ramp.py", old="rate = 200\n", new="rate = 60\n"),)]
    assert (tasks[SUBTASK].session.parent, tasks[SUBTASK].session.title) == (TASK, "Find the logs")
