import json

import pytest

from support.adapters import messages_of
from support.shown import said, tokens
from support.systems import with_slashes
from vibemem_providers import Edit, Machine, WholeFile
from vibemem_providers.copilot import Copilot

CWD = "/home/dev/code/tide-table"
SESSION, FLAT = (f"copilot:{c * 8}-{c * 4}-4{c * 3}-8{c * 3}-{c * 12}" for c in "12")
FOLDER = f".copilot/session-state/{SESSION.removeprefix('copilot:')}"


def append(home, kind, /, id=None, **data):
    with (home.path / FOLDER / "events.jsonl").open("a") as log:
        log.write(json.dumps({"type": kind, "id": id, "data": data}) + "\n")


@pytest.fixture
def current(home):
    home.install("copilot/current")
    return home.everything()


def test_a_session_reads_as_it_was_said(current):
    assert said(current[SESSION]) == [
        ("user", "High tide is an hour off in summer. Why?"),
        ("thinking", "This smells of daylight saving."),
        ("tool_call", "pytest -q"),
        ("tool_call", f"{CWD}/tides.py"),
        ("tool_result", "offset = 0"),
        ("tool_result", "FAILED test_solstice"),
        ("tool_call", "List the ports that keep summer time."),
        ("tool_result", "Horta and Brest."),
        ("assistant", "The offset ignored daylight saving."),
        ("tool_call", f"{CWD}/tides.py\nnew_str: offset = zone.dst(day)"),
        ("tool_call", "port: Brest"),
        ("tool_result", "Edited."),
        ("tool_result", "No such chart"),
        ("user", "Ship it, café and all."),
    ]


def test_session_facts(current):
    session = current[SESSION].session
    assert (session.title, session.cwd, session.branch) == ("Summer tide offset", CWD, "fix/dst")
    assert (session.model, tokens(current[SESSION])) == ("claude-sonnet-4.5", (100, 20, 900))


def test_tools_failures_and_files_are_marked(current):
    messages = current[SESSION].messages
    assert messages[10].tool == "mcp__charts__draw"
    assert [message.index for message in messages if message.failed] == [2, 5, 10, 12]
    assert [message.index for message in messages if message.files_read] == [3]
    assert [message.index for message in messages if message.files_written] == [9]


def test_a_sub_agent_is_a_session_of_its_own(current):
    agent = current[f"{SESSION}/ports"]
    assert (agent.session.parent, agent.session.title, agent.session.cwd) == (SESSION, "Survey ports", CWD)
    assert said(agent) == [("tool_call", "List the ports that keep summer time."), ("assistant", "Horta and Brest.")]
    assert tokens(agent) == (100, 20, 900)


@pytest.mark.parametrize(
    ("written", "title"),
    [
        ("Plain words", "Plain words"),
        ("'The moon''s pull'", "The moon's pull"),
        ('"Caf\\u00e9 tides"', "Café tides"),
        ("|-\n  Two\n\n  lines", "Two lines"),
        ("Folded\n  over", "Folded over"),
    ],
)
def test_a_rename_is_noticed(home, current, written, title):
    home.write(f"{FOLDER}/workspace.yaml", f"name: {written}\nuser_named: true\n")
    assert home.everything()[SESSION].session.title == title


def test_a_large_output_is_taken_from_its_temporary_file_and_outlives_it(home, current):
    saved = home.write("tmp/17-copilot-tool-output-ab.txt", "start\nwalrus")
    notice = f"Output too large to read at once (30 KB). Saved to: {saved}\n\nPreview (first 5 chars):\nstart"
    append(home, "tool.execution_complete", id="big", result={"content": notice})
    assert said(home.everything()[SESSION])[-1] == ("tool_result", "start\nwalrus")
    saved.unlink()
    home.run("reindex", "--full")
    assert home.found("walrus") == [SESSION]


def test_an_output_cannot_name_any_other_file(home, current):
    notice = f"Output too large to read at once. Saved to: {home.write('notes.txt', 'walrus')}"
    append(home, "tool.execution_complete", result={"content": notice})
    assert home.found("walrus") == []


def test_a_rewind_and_an_injected_skill(home, current):
    append(home, "user.message", content="A recipe.", source="skill-charts")
    append(home, "user.message", id="oops", content="Drop the almanac.")
    append(home, "session.snapshot_rewind", upToEventId="oops")
    last_two = [(message.text, message.rewound) for message in home.everything()[SESSION].messages[-2:]]
    assert last_two == [("Ship it, café and all.", False), ("Drop the almanac.", True)]


def test_the_flat_layout(home):
    home.install("copilot/flat")
    sessions = home.everything()
    assert said(sessions[FLAT]) == [
        ("user", "Plot the neap tides."),
        ("thinking", "Gauges first."),
        ("assistant", "The chart is next."),
        ("summary", "We began a chart."),
    ]
    assert tokens(sessions[FLAT]) == (100, 20, 900)
    assert said(sessions[f"{FLAT}/t9"]) == [("assistant", "Two gauges found.")]


def test_roots_and_resume():
    machine = Machine("/home/dev", {"COPILOT_HOME": "/srv/copilot"}, "linux", "/mnt/c/Users/dev")
    assert with_slashes(Copilot().roots(machine)) == ["/srv/copilot", "/mnt/c/Users/dev/.copilot"]
    assert Copilot().resume("abc/ports", "").command == ("copilot", "--resume=abc")


def record(home, *events):
    """A session that is indexed after each event, so that all it remembers has to pass through a checkpoint."""
    home.write(f"{FOLDER}/events.jsonl", "")
    with home.open() as memory:
        for number, (kind, data) in enumerate([("user.message", {"content": "Go."}), *events]):
            append(home, kind, id=f"e{number}", **data)
            assert memory.reindex().problems == []
    return home.everything()[SESSION]


def asks(call, tool, **arguments):
    return "assistant.message", {"toolRequests": [{"toolCallId": call, "name": tool, "arguments": arguments}]}


def answers(call, content, diff="", **more):
    result = {"content": content, "detailedContent": diff}
    return "tool.execution_complete", {"toolCallId": call, "success": True, "result": result, **more}


def test_how_commands_ended(home):
    refusal = {"kind": "denied-interactively-by-user", "feedback": "Keep the charts."}
    transcript = record(
        home,
        *(asks(name, "bash", command=name) for name in ("polled", "stopped", "noticed", "running", "forbidden")),
        *(answers(name, f"<command started in background with shellId: {name[0]}>") for name in ("polled", "noticed")),
        *(answers(name, f"<command with shellId: {name[0]} is still running.>") for name in ("stopped", "running")),
        answers("forbidden", "", success=False, error={"code": "denied"}),
        asks("1", "read_bash", shellId="p"),
        answers("1", "no\n<shellId: p completed with exit code 4>"),
        asks("2", "stop_bash", shellId="s"),
        answers("2", "<command with id: s stopped>"),
        ("system.notification", {"kind": {"type": "shell_completed", "shellId": "n", "exitCode": 0}}),
        *(asks(name, "bash", command=name) for name in ("refused", "escaped")),
        ("permission.completed", {"toolCallId": "refused", "result": refusal}),
        ("abort", {}),
    )
    assert {each.text: (each.outcome, each.exit_status) for each in transcript.messages if each.tool == "bash"} == {
        "polled": ("failed", 4),
        "stopped": ("cancelled", None),
        "noticed": ("ok", 0),
        "running": ("unknown", None),
        "forbidden": ("denied", None),
        "refused": ("denied", None),
        "escaped": ("cancelled", None),
    }
    assert ("user", "Keep the charts.") in said(transcript)


def test_the_user_is_only_the_person(home):
    transcript = record(
        home,
        ("user.message", {"content": "Use the queue.", "source": "agent-7"}),
        ("user.message", {"content": "Go on.", "isAutopilotContinuation": True}),
        asks("1", "ask_user", question="Which port?"),
        answers("1", "User responded: Horta"),
        asks("2", "ask_user", question="And then?"),
        ("human_response.recorded", {"toolCallId": "2", "actor": "human_response", "response": {"answer": "Brest"}}),
        answers("2", "User responded: Brest"),
        ("session.binary_asset", {"assetId": "a", "type": "image", "mimeType": "image/png", "data": "AAAA"}),
        ("user.message", {"content": "", "attachments": [{"assetId": "a", "mimeType": "image/png"}]}),
    )
    *typed, picture = [text for kind, text in said(transcript) if kind == "user"]
    assert typed == ["Go.", "Horta", "Brest"]
    assert picture.startswith("[image: png, 3 ")


def test_diffs_lose_their_surplus_line_and_a_whole_view_is_the_file(home):
    head = "\ndiff --git a/srv/a.py b/srv/a.py\nindex 0..0 100644\n--- a/srv/a.py\n+++ b/srv/a.py\n"
    record(
        home,
        asks("1", "view", path="/srv/a.py"),
        answers("1", "a\nb\n", f"{head}@@ -1,3 +1,3 @@\n a\n b\n \n"),
        asks("2", "view", path="/srv/a.py", view_range=[1, 1]),
        answers("2", "a", f"{head}@@ -1,1 +1,1 @@\n a\n"),
        asks("3", "edit", path="/srv/a.py", old_str="a", new_str="c"),
        answers("3", "Updated.", f"{head}@@ -1,3 +1,3 @@\n-a\n+c\n b\n \n"),
    )
    _, _, whole, _, part, call, edited = messages_of(home, Copilot())
    assert (whole.whole_file, part.whole_file) == (WholeFile("/srv/a.py", final_newline=False), None)
    assert call.edits == (Edit("/srv/a.py", old="a", new="c"),)
    assert edited.edits == (Edit("/srv/a.py", diff="@@ -1,2 +1,2 @@\n-a\n+c\n b\n"),)


def test_messages_and_sub_agents_follow_the_folder_and_branch(home):
    transcript = record(
        home,
        ("session.context_changed", {"cwd": "/srv/one", "branch": "neap"}),
        ("assistant.message", {"content": "Here.", "parentToolCallId": "helper"}),
        ("session.context_changed", {"cwd": "/srv/two"}),
        ("assistant.message", {"content": "There."}),
    )
    replies = home.everything()[f"{SESSION}/helper"].messages[0], transcript.messages[-1]
    assert [(each.folder, each.branch) for each in replies] == [("/srv/one", "neap"), ("/srv/two", None)]


def reply(output):
    return "assistant.message", {"content": "Done.", "outputTokens": output}


def leaves(sent, output, requests):
    usage = {"inputTokens": sent, "outputTokens": output}
    return "session.shutdown", {"modelMetrics": {"m": {"requests": {"count": requests}, "usage": usage}}}


RESUME = "session.resume", {}


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([reply(70), reply(30)], (0, 100)),
        ([reply(70), reply(30), leaves(900, 110, 3)], (900, 110)),
        ([reply(10), leaves(100, 10, 1), RESUME, reply(50), leaves(600, 60, 2)], (600, 60)),
        ([reply(10), leaves(100, 10, 1), RESUME, reply(50), leaves(500, 50, 1)], (600, 60)),
        ([reply(None), leaves(100, 10, 1), RESUME, reply(None), leaves(500, 50, 1)], (600, 60)),
        ([reply(10), RESUME, reply(50), leaves(500, 55, 1)], (500, 65)),
    ],
)
def test_tokens_without_usage_records_are_counted_once(home, events, expected):
    assert tokens(record(home, *events))[:2] == expected


def test_a_session_in_another_form_is_reported(home, current):
    home.write(f"{FOLDER}/session.db", "")
    home.write(f".copilot/history-session-state/session_{SESSION.removeprefix('copilot:')}_1.json", "{}")
    unread = [
        home.write(f".copilot/{name}", "{}") for name in ("history-session-state/a.json", "session-state/b/events.db")
    ]
    assert sorted(problem["path"] for problem in home.json("reindex")["problems"]) == list(map(str, unread))
