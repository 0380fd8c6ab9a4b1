import json

import apsw
import pytest
import zstandard

from support.growing import read_by_line
from support.shown import said, tokens
from support.systems import with_slashes
from vibemem_providers import Edit, Machine
from vibemem_providers.codex import Codex

CWD = "/home/dev/code/tide-table"
REWOUND, AGENT, PACKED, OLDER, OLDER_AGENT, BARE, NEW = (
    f"codex:019c000{number}-0000-7000-8000-00000000000{number}" for number in (1, 3, 4, 5, 6, 7, 9)
)


def native(session):
    return session.removeprefix("codex:")


def record(kind, /, **payload):
    return {"timestamp": "2026-03-02T11:00:00Z", "type": kind, "payload": payload}


def response(kind, /, **fields):
    return record("response_item", type=kind, **fields)


def event(kind, /, **fields):
    return record("event_msg", type=kind, **fields)


def item(kind, /, **fields):
    return event("item_completed", item={"type": kind, **fields})


def sent(role, *texts):
    return response("message", role=role, content=[{"type": "input_text", "text": text} for text in texts])


def call(name, arguments, id="c", **fields):
    return response("function_call", name=name, call_id=id, arguments=json.dumps(arguments), **fields)


def output(text, id="c"):
    return response("function_call_output", call_id=id, output=text)


def script(source, id="c"):
    return response("custom_tool_call", name="exec", call_id=id, input=source)


def write(home, *records, **meta):
    lines = [record("session_meta", id=native(NEW), cwd=CWD, **meta), *records]
    path = f".codex/sessions/2026/03/02/rollout-2026-03-02T11-00-00-{native(NEW)}.jsonl"
    return home.write(path, "".join(json.dumps(line) + "\n" for line in lines))


def read(home, *records, **meta):
    write(home, *records, **meta)
    return home.everything()[NEW]


@pytest.fixture
def current(home):
    home.install("codex/current")
    return home.everything()


def test_a_thread_reads_as_it_was_said_across_its_files(current):
    assert said(current[REWOUND]) == [
        ("user", "High tide is an hour off in summer. Why?"),
        ("thinking", "This smells of daylight saving."),
        ("tool_call", "pytest -q"),
        ("tool_result", "FAILED test_solstice\n"),
        ("tool_call", f"*** Update File: {CWD}/tides.py\n+offset = zone.dst(day)"),
        ("tool_result", "Patched."),
        ("tool_call", "port: Brest"),
        ("tool_result", "Drawn."),
        ("assistant", "The offset ignored daylight saving."),
        ("user", "Drop the almanac."),
        ("assistant", "The almanac is gone."),
        ("user", "Keep the almanac, café and all."),
        ("assistant", "It stays."),
        ("summary", "We corrected the summer offset."),
    ]


def test_thread_facts(current):
    session = current[REWOUND].session
    assert (session.title, session.cwd, session.branch, session.model) == ("Summer tide offset", CWD, "main", "gpt-5.5")
    assert tokens(current[REWOUND]) == (200, 40, 1800)


def test_tools_failures_files_and_rewinds_are_marked(current):
    messages = current[REWOUND].messages
    calls = [message.tool for message in messages if message.kind == "tool_call"]
    assert calls == ["exec_command", "apply_patch", "mcp__charts__draw"]
    assert [message.index for message in messages if message.failed] == [2, 3]
    assert [message.index for message in messages if message.files_written] == [4]
    assert [message.text for message in messages if message.rewound] == ["Drop the almanac.", "The almanac is gone."]


def test_a_sub_agent_keeps_its_own_id_and_leaves_out_what_it_inherited(current):
    agent = current[AGENT]
    assert (agent.session.parent, agent.session.title) == (REWOUND, "List the ports that keep summer time.")
    assert said(agent) == [("tool_call", "List the ports that keep summer time."), ("assistant", "Horta and Brest.")]


def test_an_encrypted_task_is_left_out(home):
    mail = [{"text": "Message Type: NEW_TASK\nPayload:\n"}, {"encrypted_content": "gAAAA" + "x" * 200}]
    task = response("agent_message", author="/root", recipient="/root/ports", content=mail)
    agent = read(home, task, sent("assistant", "Done."), parent_thread_id="p", agent_path="/root/ports")
    assert (agent.session.title, said(agent)) == ("ports", [("assistant", "Done.")])


def test_the_layout_with_plain_events(home):
    home.install("codex/events")
    thread = home.everything()[OLDER]
    assert [(message.kind, message.text, message.rewound) for message in thread.messages] == [
        ("user", "Plot the neap tides.", False),
        ("tool_call", "[completed] Fetch the gauges\n[pending] Draw the chart", False),
        ("tool_result", "Plan updated", False),
        ("tool_call", "cat gauges.csv", False),
        ("tool_result", "brest,6.1\n", False),
        ("assistant", "The chart is next.", False),
        ("user", "Use a pie chart.", True),
        ("assistant", "A pie it is.", True),
        ("tool_call", "make chart", False),
        ("tool_result", "no rule for chart\n", False),
    ]
    assert thread.messages[-1].failed
    assert tokens(thread) == (200, 40, 1800)
    assert home.found("neap", "--file", "gauges.csv") == [OLDER]


def test_an_older_sub_agent_repeats_its_parent_but_gives_no_second_hit(home):
    home.install("codex/events")
    agent = home.everything()[OLDER_AGENT]
    assert (agent.session.title, tokens(agent)) == ("Check the axis labels.", (100, 20, 900))
    assert said(agent)[-2] == ("tool_call", "Check the axis labels.")
    assert home.found("neap") == [OLDER]


def test_a_fork_that_lost_its_header_leaves_its_original_alone(home):
    home.install("codex/events")
    original = said(home.everything()[OLDER])
    [fork] = home.path.rglob(f"*{native(OLDER_AGENT)}.jsonl")
    fork.write_bytes(b"\0" * 20 + b"\n" + fork.read_bytes().partition(b"\n")[2])
    home.db.unlink()

    threads = home.everything()

    assert said(threads[OLDER]) == original
    assert said(threads[OLDER_AGENT])[-1] == ("assistant", "The labels are right.")


def test_the_layout_without_envelopes(home):
    home.install("codex/bare")
    thread = home.everything()[BARE]
    assert (thread.session.cwd, thread.session.started.isoformat()) == (CWD, "2026-03-02T10:07:00+00:00")
    prompt, patch, _, command, failure, reply = thread.messages
    assert (prompt.text, reply.text) == ("Correct the offset.", "One test still fails.")
    assert (patch.tool, patch.files_written[0].endswith("tides.py")) == ("apply_patch", True)
    assert (command.text, failure.text, failure.failed) == ("pytest -q", "1 failed", True)


def test_a_compressed_archive_is_read(home):
    home.install("codex/compressed")
    thread = home.everything()[PACKED]
    assert said(thread) == [("user", "Export the spring tides."), ("assistant", "Exported.")]
    assert thread.session.headless
    assert "codex unarchive" in Codex().resume(native(PACKED), str(next(home.path.rglob("*.zst")))).advice


def test_archiving_and_compressing_change_nothing(home, current):
    archive = home.path / ".codex/archived_sessions"
    archive.mkdir()
    moved = [path.rename(archive / path.name) for path in list(home.path.rglob("rollout-*"))]
    assert home.everything() == current
    for path in moved:
        home.write(f"{path}.zst", zstandard.compress(path.read_bytes()))
    assert home.everything() == current
    for path in moved:
        path.unlink()
    assert home.everything() == current


FORMS = {
    "r": lambda text: sent("user", text),
    "e": lambda text: event("user_message", message=text),
    "i": lambda text: item("UserMessage", content=[{"type": "text", "text": text}]),
}


@pytest.mark.parametrize("forms", ["r", "e", "i", "re", "er", "ri", "rei"])
def test_a_prompt_is_stored_as_often_as_it_was_typed(home, forms):
    prompt = [FORMS[form]("Go on.") for form in forms]
    assert said(read(home, *prompt, *prompt)) == [("user", "Go on.")] * 2


def test_the_same_words_in_another_form_after_a_reply_are_a_new_prompt(home):
    thread = read(home, FORMS["r"]("Go on."), sent("assistant", "Yes."), FORMS["e"]("Go on."))
    assert [kind for kind, _ in said(thread)] == ["user", "assistant", "user"]


@pytest.mark.parametrize(
    ("blocks", "shown", "prompt"),
    [
        (["Warning: use another tool."], None, None),
        (["<skill>\nA recipe.\n</skill>"], None, None),
        (["<turn_aborted>\nStopped.\n</turn_aborted>"], None, None),
        (["Warning: what is this?"], "Warning: what is this?", "Warning: what is this?"),
        (["<div>Why red?</div>"], "<div>Why red?</div>", "<div>Why red?</div>"),
        (["<image name=[Image #1]>", "</image>", "This one."], "This one.", "This one."),
        (
            ["# Open tabs\n\n## My request for Codex:\nFix it."],
            "# Open tabs\n\n## My request for Codex:\nFix it.",
            "Fix it.",
        ),
    ],
)
def test_what_is_written_under_the_user_role(home, blocks, shown, prompt):
    events = [event("user_message", message=shown)] if shown else []
    thread = read(home, sent("user", *blocks), *events, sent("assistant", "Yes."))
    assert said(thread)[:-1] == ([("user", prompt)] if prompt else [])


def test_a_reply_with_a_plan_and_citations_is_stored_once(home):
    whole = "Here.\n<proposed_plan>\nMove it.\n</proposed_plan>\n<oai-mem-citation>notes.md</oai-mem-citation>"
    thread = read(
        home, event("agent_message", message="Here."), item("Plan", text="Move it."), sent("assistant", whole)
    )
    assert said(thread) == [("assistant", "Here."), ("assistant", "Move it.")]


@pytest.mark.parametrize(
    ("written", "text", "failed"),
    [
        ("Exit code: 2\nWall time: 0 seconds\nOutput:\nno", "no", True),
        ("Chunk ID: 1\nWall time: 1 seconds\nProcess running with session ID 7\nOutput:\nhalf", "half", False),
        ("Chunk ID: 1\nWall time: 1 seconds\nProcess exited with code 0\nOutput:\nExit code: 3", "Exit code: 3", False),
        ("apply_patch verification failed: no such line", "apply_patch verification failed: no such line", True),
        ('[{"type":"text","text":"one\\ntwo"}]', "one\ntwo", False),
        ('{"output":"data of its own"}', '{"output":"data of its own"}', False),
        ({"content": "denied", "success": False}, "denied", True),
    ],
)
def test_outputs_lose_their_envelope(home, written, text, failed):
    result = read(home, call("shell", {"command": ["ls"]}), output(written)).messages[1]
    assert (result.text, result.failed) == (text, failed)


def test_the_fuller_of_an_event_and_an_output_is_kept(home):
    ended = event("exec_command_end", call_id="c", command=["ls"], aggregated_output="a…", exit_code=1)
    _, result = read(home, call("exec_command", {"cmd": "ls"}), ended, output("a b c")).messages
    assert (result.text, result.failed) == ("a b c", True)


def test_a_reused_call_id_loses_nothing(home):
    twice = [call("shell", {"command": ["ls", "my docs"]}), output("a")] * 2
    assert said(read(home, *twice)) == [("tool_call", "ls 'my docs'"), ("tool_result", "a")] * 2


@pytest.mark.parametrize("names", [{"name": "charts__draw"}, {"name": "draw", "namespace": "mcp__charts__"}])
def test_an_mcp_tool_is_named_with_its_server(home, names):
    assert read(home, call(arguments={"port": "Brest"}, **names)).messages[0].tool == "mcp__charts__draw"


def test_a_script_that_does_more_than_its_events_tell_is_kept(home):
    source = "await tools.exec_command({cmd: next}); text(await tools.web_search({q: 'neap'}));"
    ran = item("CommandExecution", id="exec-1", command=["ls"], aggregated_output="a", exit_code=0)
    thread = read(home, script(source), ran, output("Neap tides are weak."), history_mode="paginated")
    assert [text for _, text in said(thread)] == [source, "ls", "a", "Neap tides are weak."]


def test_a_script_that_asks_vibemem_is_not_stored(home):
    found = item("McpToolCall", id="exec-1", server="vibemem", tool="search_memory", result={"content": "walrus"})
    asked = script("text(await tools.mcp__vibemem__search_memory({query: 'walrus'}));")
    assert said(read(home, sent("user", "Recall."), asked, found, output("walrus"))) == [("user", "Recall.")]


def test_a_running_total_that_starts_again_is_added_up(home):
    totals = [event("token_count", info={"total_token_usage": {"output_tokens": count}}) for count in (5, 9, 9, 2)]
    assert read(home, sent("user", "Hello."), *totals).session.output_tokens == 11


def test_a_rename_reads_that_thread_alone(home, current):
    with (home.path / ".codex/session_index.jsonl").open("a") as index:
        index.write(f"damaged\n{json.dumps({'id': native(AGENT), 'thread_name': 'Ports'})}\n")
    assert home.json("reindex")["skipped"] == 1
    assert home.everything()[AGENT].session.title == "Ports"


@pytest.mark.parametrize(
    ("name", "title", "expected"),
    [("Named", "Hello.", "Named"), (None, "Renamed", "Renamed"), (None, "Hello.", "Hello.")],
)
def test_a_name_may_be_in_the_state_database(home, name, title, expected):
    write(home, sent("user", "Hello."))
    database = apsw.Connection(str(home.path / ".codex/state_5.sqlite"))
    database.execute("CREATE TABLE threads (id, name, title, first_user_message)")
    database.execute("INSERT INTO threads VALUES (?, ?, ?, 'Hello.')", (native(NEW), name, title))
    database.close()
    assert home.everything()[NEW].session.title == expected


def test_a_damaged_state_database_costs_only_its_names(home):
    home.install("codex/current")
    home.write(".codex/state_5.sqlite", "not a database" * 100)
    assert json.loads(home.run("reindex", "--json").out)["errors"] == 1
    assert home.everything()[REWOUND].session.title == "Summer tide offset"


def test_new_types_are_reported_and_an_unused_thread_is_not(home):
    write(home, sent("developer", "Rules."), event("task_started"))
    with home.open() as memory:
        assert memory.reindex().problems == []
        write(home, sent("user", "Hello."), record("hologram"), event("melody"), item("Scent"))
        details = [problem.detail for problem in memory.reindex().problems]
    assert details == ["hologram", "event_msg/melody", "item_completed/Scent"]


def test_roots():
    machine = Machine("/home/dev", {"CODEX_HOME": "/srv/codex"}, "linux", "/mnt/c/Users/dev")
    assert with_slashes(Codex().roots(machine)) == ["/srv/codex", "/mnt/c/Users/dev/.codex"]


PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-a\n+b\n*** End Patch"
MAKE, POLL = call("exec_command", {"cmd": "make"}), call("write_stdin", {"session_id": 7, "chars": ""}, "p")
RUN = 'text(await tools.exec_command({cmd: "make"}));'
RUN_BOTH = "const [a, b] = await Promise.all([tools.exec_command({cmd: 'make'}), tools.exec_command({cmd: `ls`,})]);"


def process(state, id="c"):
    return output(f"Chunk ID: 1\nWall time: 1 seconds\nProcess {state}\nOutput:\n", id)


def printed(*texts, state="completed", id="c"):
    return output([{"text": text} for text in (f"Script {state}\nWall time 1 seconds\nOutput:\n", *texts)], id)


def chunk(**facts):
    return json.dumps({"chunk_id": "1", **facts, "output": "words"})


def ran(command, status):
    return item("CommandExecution", id=f"exec-{command}", command=["sh", "-c", command], exit_code=status)


RUNNING = process("running with session ID 7")
ENDINGS = {
    "running": ([MAKE, RUNNING], {"make": ("unknown", None)}),
    "polled": ([MAKE, RUNNING, POLL, process("exited with code 2", "p")], {"make": ("failed", 2)}),
    "poll fails": ([MAKE, RUNNING, POLL, output("write_stdin failed: closed", "p")], {"make": ("unknown", None)}),
    "poll aborted": ([MAKE, RUNNING, POLL, event("turn_aborted")], {"make": ("unknown", None)}),
    "ctrl-c": (
        [
            MAKE,
            RUNNING,
            call("write_stdin", {"session_id": 7, "chars": "\x03"}, "p"),
            process("exited with code 1", "p"),
        ],
        {"make": ("cancelled", 1)},
    ),
    "late event": ([MAKE, RUNNING, event("exec_command_end", call_id="c", exit_code=0)], {"make": ("ok", 0)}),
    "aborted": ([MAKE, event("turn_aborted")], {"make": ("cancelled", None)}),
    "refused": ([MAKE, output("exec command rejected by user")], {"make": ("denied", None)}),
    "badly worded": ([MAKE, output("failed to parse function arguments: EOF")], {"make": ("denied", None)}),
    "script hides it": ([script(RUN), printed("no rule")], {"make": ("unknown", None)}),
    "script prints it": ([script(RUN), printed(chunk(exit_code=2))], {"make": ("failed", 2)}),
    "script labels it": (
        [script(RUN + "text(`exit=${r.exit_code}`)"), printed("a", "exit=2")],
        {"make": ("failed", 2)},
    ),
    "script is waited for": (
        [
            *(script(RUN), printed(state="running with cell ID 3")),
            *(call("wait", {"cell_id": "3"}, "w"), printed(chunk(session_id=7), id="w")),
            *(script("text(await tools.write_stdin({session_id: 7}))", "p"), printed(chunk(exit_code=0), id="p")),
        ],
        {"make": ("ok", 0)},
    ),
    "two in order": (
        [script(RUN_BOTH + "text(a); text(b);"), printed(chunk(exit_code=2), chunk(exit_code=0))],
        {"make": ("failed", 2), "ls": ("ok", 0)},
    ),
    "two out of order": (
        [script(RUN_BOTH + "text(b); text(a);"), printed(chunk(exit_code=0), chunk(exit_code=2))],
        {"make": ("unknown", None), "ls": ("unknown", None)},
    ),
    "computed": ([script('text(await tools.exec_command({cmd: "make " + x}))'), printed(chunk(exit_code=0))], {}),
    "conditional": ([script(f"{RUN} if (x) {RUN}"), printed("")], {}),
}
ENDINGS_BY_EVENT = {
    "events": ([script(RUN_BOTH), ran("ls", 0), ran("make", 2), printed()], {"make": ("failed", 2), "ls": ("ok", 0)}),
    "killed": ([script(RUN), output("aborted by user after 1s"), ran("make", -1)], {"make": ("cancelled", None)}),
    "outlasts": ([script(RUN), printed(chunk(session_id=7)), ran("make", 2)], {"make": ("failed", 2)}),
}


@pytest.mark.parametrize("name", [*ENDINGS, *ENDINGS_BY_EVENT])
def test_each_command_is_followed_to_its_own_end(home, name):
    records, endings = (ENDINGS | ENDINGS_BY_EVENT)[name]
    path = write(home, *records, history_mode="paginated" if name in ENDINGS_BY_EVENT else "legacy")
    commands = {each.id: each.command for each in read_by_line(Codex(), home.path / ".codex", path) if each.command}
    stored = [each for each in home.everything()[NEW].messages if each.id in commands]
    assert [(commands[each.id], (each.outcome, each.exit_status)) for each in stored] == list(endings.items())


@pytest.mark.parametrize(
    ("asked", "written"),
    [
        (call("apply_patch", {"input": PATCH}), "a.py"),
        (call("shell", {"command": ["apply_patch", PATCH], "workdir": "src"}), "src/a.py"),
        (call("exec_command", {"cmd": f"cd src && apply_patch <<'EOF'\n{PATCH}\nEOF"}), "src/a.py"),
        (script(f"const patch = {json.dumps(PATCH)};\ntext(await tools.apply_patch(patch));"), "a.py"),
        (call("exec_command", {"cmd": f"cat >note <<'EOF'\n{PATCH}\nEOF"}), None),
    ],
)
def test_a_patch_is_known_however_it_is_applied(home, asked, written):
    [message] = read_by_line(Codex(), home.path / ".codex", write(home, asked))
    assert [edit.diff for edit in message.edits] == (["@@\n-a\n+b\n"] if written else [])
    assert home.everything()[NEW].messages[0].files_written == ((written,) if written else ())


def test_a_patch_in_a_script_gets_the_diff_of_its_event_or_the_failure(home):
    apply = f"await tools.apply_patch({json.dumps(PATCH)});"
    changes = {
        "/a": {"type": "update", "unified_diff": "@@ -1 +1 @@\n-a\n+b\n"},
        "/b": {"type": "delete", "content": "b"},
    }
    failure = printed("Script error:\napply_patch verification failed: no such line", state="failed")
    path = write(home, script(apply * 2), item("FileChange", id="exec-1", changes=changes), failure)
    first_result = read_by_line(Codex(), home.path / ".codex", path)[2]
    assert first_result.edits == (Edit("/a", diff="@@ -1 +1 @@\n-a\n+b\n"), Edit("/b", original="b", deleted=True))
    assert [each.outcome for each in home.everything()[NEW].messages[:2]] == ["ok", "failed"]


def goal(objective):
    return event("thread_goal_updated", goal={"objective": objective})


HANDOVER = FORMS["e"](
    "<realtime_delegation><input>Plot it</input><transcript_delta>user: a &lt; b\nassistant: Yes</transcript_delta>"
    "</realtime_delegation>"
)
ASKED = call("request_user_input", {"questions": [{"options": [{"label": "Brest"}]}]})


@pytest.mark.parametrize(
    ("records", "words"),
    [
        ([goal("Pass."), sent("assistant", "Yes."), goal("Pass."), goal("Ship.")], ["Pass.", "Ship."]),
        ([call("create_goal", {"objective": "Pass."}), goal("Pass."), output("{}"), goal("Pass.")], []),
        ([HANDOVER], ["a < b"]),
        ([record("realtime_item", id="1", role="user", text="Plot it."), HANDOVER], ["Plot it."]),
        (
            [ASKED, output(json.dumps({"answers": {"port": {"answers": ["Brest", "user_note: At dawn."]}}}))],
            ["At dawn."],
        ),
        ([FORMS["e"]("<heartbeat>Go on.</heartbeat>"), MAKE], []),
    ],
)
def test_all_that_the_person_typed_or_said_is_theirs(home, records, words):
    assert [text for kind, text in said(read(home, *records)) if kind == "user"] == words


@pytest.mark.parametrize("order", [1, -1])
def test_a_prompt_has_its_picture_and_the_folder_and_model_of_its_turn(home, order):
    picture = {"type": "input_image", "image_url": "data:image/png;base64,aW1n"}
    forms = [response("message", role="user", content=[picture, {"text": "This."}]), FORMS["e"]("This.")]
    [prompt] = read(home, record("turn_context", cwd="/srv", model="big"), *forms[::order]).messages
    assert (prompt.text, prompt.folder, prompt.model) == ("This.\n[image: png, 3 B]", "/srv", "big")
