import json

import pytest

from support.databases import execute, install_with_databases
from support.systems import with_slashes
from vibemem_providers import Edit, Machine, Message, Request, WholeFile
from vibemem_providers.opencode import OpenCode

CWD = "/home/dev/code/seed-bank"
MAIN, CHILD, FORK = "opencode:ses_main", "opencode:ses_child", "opencode:ses_fork"


@pytest.fixture
def database(home):
    install_with_databases(home, "opencode/database")
    return home.path / ".local/share/opencode/opencode.db"


def turns(transcript):
    return [(message.kind, message.text) for message in transcript.messages]


def put_part(database, part, name="prt_main29"):
    """Write a part at the end of the main session, leaving the session's own row as it is."""
    data = part if isinstance(part, str) else json.dumps(part)
    execute(database, "INSERT OR REPLACE INTO part VALUES (?, 'msg_main2', 'ses_main', 0, 0, ?)", name, data)


def tool(name, arguments, **state):
    return {"type": "tool", "tool": name, "state": {"status": "completed", "input": arguments, **state}}


def events(home, kind):
    """What the adapter yields for the main session."""
    sources = OpenCode().discover([str(home.path / ".local/share/opencode")], {})
    main = next(source for source in sources if source.key == "ses_main")
    return [event for event in OpenCode().read(main, None) if isinstance(event, kind)]


def test_a_session(home, database):
    transcript = home.everything()[MAIN]
    assert turns(transcript) == [
        ("user", 'Why is the "stock" count negative?\n[image: png, 3 B]'),
        ("thinking", "Returns may be counted twice."),
        ("tool_call", "pytest -k stock"),
        ("tool_result", "1 failed"),
        ("tool_call", f"{CWD}/old.py"),
        ("tool_result", "File not found"),
        ("tool_call", f"{CWD}/stock.py"),
        ("tool_result", "Edited."),
        ("assistant", "Returns were subtracted twice."),
    ]
    assert [m.failed for m in transcript.messages if m.kind == "tool_result"] == [True, True, False]
    assert transcript.messages[4].files_read and transcript.messages[6].files_written
    session = transcript.session
    assert (session.title, session.cwd, session.model) == ("Negative stock", CWD, "claude-sonnet-4-5")
    assert (session.input_tokens, session.output_tokens, session.cached_tokens) == (110, 25, 400)
    assert session.headless


def test_sub_agents_are_sessions_and_drafts_are_not(home, database):
    assert home.json("reindex")["problems"] == []
    everything = home.everything()
    assert everything.keys() == {MAIN, CHILD, FORK}
    child = everything[CHILD]
    assert (child.session.parent, child.session.title) == (MAIN, "Find the callers of restock.")
    assert [message.kind for message in child.messages] == ["tool_call", "assistant"]


def test_a_fork_gives_no_second_hit_even_when_the_original_goes_on(home, database):
    later = json.dumps({"role": "user", "time": {"created": 1_777_999_999_000}})
    execute(database, "INSERT INTO message VALUES ('msg_main3', 'ses_main', 1777999999000, 0, ?)", later)
    execute(
        database,
        "INSERT INTO part VALUES ('p', 'msg_main3', 'ses_main', 0, 0, ?)",
        '{"type": "text", "text": "Go on."}',
    )
    assert home.everything()[FORK].session.input_tokens == 110
    assert home.found("subtracted") == [MAIN]
    assert home.found("floor") == [FORK]


def test_a_part_that_changes_in_place_updates_its_session_alone(home, database):
    put_part(database, {"type": "text", "text": "Checking"})
    before = home.everything()[MAIN].messages
    put_part(database, {"type": "text", "text": "Checking the ledger."})
    assert home.json("reindex")["indexed"] == 1
    after = home.everything()[MAIN].messages
    assert [message.id for message in after] == [message.id for message in before]
    assert after[-1].text == "Checking the ledger."


def test_reverted_turns_stay_and_are_marked(home, database):
    execute(database, "UPDATE session SET revert = ? WHERE id = 'ses_fork'", '{"messageID": "msg_fork3"}')
    reverted = ["Add a floor at zero instead.", "The count stops at zero."]
    assert [message.text for message in home.everything()[FORK].messages if message.rewound] == reverted
    execute(database, "UPDATE session SET revert = NULL")
    assert not any(message.rewound for message in home.everything()[FORK].messages)
    execute(database, "DELETE FROM message WHERE id IN ('msg_fork3', 'msg_fork4')")
    assert [message.text for message in home.everything()[FORK].messages if message.rewound] == reverted


def test_a_compaction_is_a_summary(home, database):
    execute(database, "UPDATE message SET data = json_set(data, '$.summary', json('true')) WHERE id = 'msg_fork4'")
    assert turns(home.everything()[FORK])[-1] == ("summary", "The count stops at zero.")


def test_a_long_result_comes_from_its_side_file_and_outlives_it(home, database):
    side = home.write(".local/share/opencode/tool-output/tool_1", "start middle end")
    put_part(database, tool("bash", {"command": "make"}, output="Full output saved to: /moved/tool-output/tool_1\nend"))
    assert turns(home.everything()[MAIN])[-1] == ("tool_result", "start middle end")
    side.unlink()
    home.json("reindex", "--full")
    assert home.found("middle") == [MAIN]


def test_plans_patches_and_reports(home, database):
    patch = "*** Begin Patch\n*** Add File: floor.py\n+ZERO = 0\n*** End Patch"
    put_part(database, tool("apply_patch", {"patchText": patch}), "prt_x1")
    put_part(
        database, tool("todowrite", {"todos": [{"content": "Recount", "status": "pending"}]}, output="[]"), "prt_x2"
    )
    put_part(database, tool("task", {"prompt": "Look."}, output="<task_result>\nNothing.\n</task_result>"), "prt_x3")
    assert turns(home.everything()[MAIN])[-4:] == [
        ("tool_call", "[pending] Recount"),
        ("tool_result", ""),
        ("tool_call", "Look."),
        ("tool_result", "Nothing."),
    ]
    assert home.found("zero", "--file", "floor.py") == [MAIN]


@pytest.mark.parametrize(
    ("state", "outcome"),
    [
        ({"metadata": {"exit": 0}}, "ok"),
        ({"metadata": {"exit": 2}}, "failed"),
        ({}, "unknown"),
        ({"output": "so far\n<shell_metadata>\nUser aborted the command\n</shell_metadata>"}, "cancelled"),
        ({"output": "<bash_metadata>\nterminated command after exceeding timeout\n</bash_metadata>"}, "failed"),
        ({"status": "error", "error": "Tool execution aborted"}, "cancelled"),
        ({"status": "error", "error": "Error: The user rejected permission to use this specific tool call."}, "denied"),
    ],
)
def test_how_a_command_ended(home, database, state, outcome):
    put_part(database, tool("bash", {"command": "make", "workdir": "lib"}, **state))
    call, result = events(home, Message)[-2:]
    assert (call.command, call.folder, call.input) == ("make", "lib", {"command": "make", "workdir": "lib"})
    assert (result.outcome, result.exit_status) == (outcome, state.get("metadata", {}).get("exit"))


def test_a_refusals_reason_and_an_answer_are_the_persons_words(home, database):
    refusal = "The user rejected permission to use this specific tool call"
    state = {"status": "error", "error": f"{refusal} with the following feedback: Keep it."}
    put_part(database, tool("bash", {"command": "rm stock.db"}, **state), "prt_x1")
    put_part(database, tool("question", {}, output="Answered.", metadata={"answers": [["Kale", "Leek"]]}), "prt_x2")
    said = turns(home.everything()[MAIN])
    assert (said[-5:-3], said[-1]) == ([("tool_result", refusal), ("user", "Keep it.")], ("user", "Kale, Leek"))


@pytest.mark.parametrize(
    ("new", "metadata", "recorded"),
    [
        ("if a:\n        c", {"diff": "--- f\n+++ f\n@@ -7,2 +7,2 @@\n if a:\n-    b\n+    c\n"},
         [Edit("f", diff="@@ -7,2 +7,2 @@\n     if a:\n-        b\n+        c\n")]),
        ("c", {"diff": "@@ -7,1 +7,1 @@\n-b\n+c\n"}, []),
        ("c", {"diff": "@@ -1,1 +1,1 @@\n-b\n+c\n"}, [Edit("f", diff="@@ -1,1 +1,1 @@\n-b\n+c\n")]),
        ("c", {"diff": "@@ -1,1 +1,1 @@\n-b\n+c\n", "filediff": {"before": "b\n"}}, [Edit("f", original="b\n")]),
    ],
)  # fmt: skip
def test_a_diff_is_kept_only_with_its_true_indentation(home, database, new, metadata, recorded):
    put_part(database, tool("edit", {"filePath": "f", "oldString": "b", "newString": new}, metadata=metadata))
    call, result = events(home, Message)[-2:]
    assert (call.edits, list(result.edits)) == ((Edit("f", old="b", new=new),), recorded)


def test_a_whole_read_is_marked_and_its_instructions_are_left_out(home, database):
    shown = "<path>f</path>\n<type>file</type>\n<content>\n{}\n\n(End of file - total 2 lines)\n</content>"
    whole = shown.format("1: a\n2: b")
    put_part(database, tool("read", {"filePath": "f"}, output=f"{whole}\n\n<system-reminder>\nObey."), "prt_x1")
    put_part(database, tool("read", {"filePath": "f", "offset": 2}, output=shown.format("2: b")), "prt_x2")
    _, first, _, second = events(home, Message)[-4:]
    assert (first.text, first.whole_file, second.whole_file) == (whole, WholeFile("f", 3, 3, ": "), None)


def test_each_step_of_a_message_is_a_request(home, database):
    put_part(database, {"type": "step-finish", "tokens": {"input": 7, "output": 1}})
    counts = [(each.input, each.output, each.cache_read, each.cache_write) for each in events(home, Request)]
    assert counts == [(100, 25, 400, 10), (7, 1, 0, 0)]


@pytest.mark.parametrize(
    ("name", "change", "table"),
    [
        ("opencode.db", "CREATE TABLE session_v3 AS SELECT 'ses_1' AS id", "session_v3"),
        ("opencode.db", "ALTER TABLE session ADD tokens_output DEFAULT 9", "session"),
        ("opencode-next.db", "CREATE TABLE ledger AS SELECT 'ses_1' AS id", "ledger"),
    ],
)
def test_sessions_in_an_unknown_form_are_reported_every_time(home, database, name, change, table):
    execute(database.with_name(name), change)
    for _ in range(2):
        assert [(p["kind"], p["detail"]) for p in home.json("reindex")["problems"]] == [("unknown", table)]
    assert "unknown form" in home.run("doctor").out
    assert home.found("subtracted") == [MAIN]


def test_a_database_of_any_name_is_read_where_the_variable_says(home, database):
    home.env["OPENCODE_DB"] = str(database.rename(home.path / "work.sqlite"))
    assert home.found("subtracted") == [MAIN]


def test_damage_costs_one_part_and_unknown_types_are_reported(home, database):
    put_part(database, '{"type": "te', "prt_main20")
    put_part(database, {"type": "hologram"})
    assert sorted(problem["kind"] for problem in home.json("reindex")["problems"]) == ["damaged", "unknown"]
    assert len(home.turns(MAIN)) == 9


def test_a_session_kept_only_in_a_newer_table_is_reported(home, database):
    columns = "'ses_draft' AS session_id, 'user' AS type, 0 AS time_updated, '{}' AS data"
    execute(database, f"CREATE TABLE session_message AS SELECT {columns}")
    assert ("unknown", "session_message") in [(p["kind"], p["detail"]) for p in home.json("reindex")["problems"]]


def test_sessions_in_an_unreadable_database_are_not_taken_for_gone(home, database):
    before = home.everything()
    database.write_bytes(b"not a database" * 100)
    problems = json.loads(home.run("reindex", "--json").out)["problems"]
    assert [(p["kind"], p["path"]) for p in problems] == [("unreadable", str(database))]
    assert home.everything() == before


@pytest.mark.parametrize(
    ("layout", "title", "reply"),
    [
        ("files", "Humidity log", "The plot peaks in August."),
        ("files-per-project", "Vault door", "Openings go to door.log."),
    ],
)
def test_the_older_files(home, layout, title, reply):
    home.install(f"opencode/{layout}")
    (transcript,) = home.everything().values()
    assert (transcript.session.title, transcript.session.cwd) == (title, CWD)
    assert turns(transcript)[1:] == [("assistant", reply)]

    next(home.path.rglob("prt_2.json")).with_name("prt_3.json").write_text('{"type": "text", "text": "Anything else?"}')
    (transcript,) = home.everything().values()
    assert turns(transcript)[-1] == ("assistant", "Anything else?")


def test_a_migrated_session_is_read_from_the_database(home, database):
    home.write(".local/share/opencode/storage/session/global/ses_main.json", '{"title": "Stale"}')
    assert home.everything()[MAIN].session.title == "Negative stock"


def test_resume(home, database):
    execute(database, "UPDATE session SET directory = ?", str(home.path))
    with home.open() as memory:
        memory.reindex()
        assert memory.resumption(FORK).command == ("opencode", "--session", "ses_fork")


def test_roots():
    assert with_slashes(OpenCode().roots(Machine("/h", {"OPENCODE_DB": ":memory:"}, "darwin"))) == [
        "/h/.local/share/opencode"
    ]
    moved = Machine("/h", {"XDG_DATA_HOME": "/xdg", "OPENCODE_DB": "/db/opencode.db"}, "linux", "/w")
    assert with_slashes(OpenCode().roots(moved)) == ["/xdg/opencode", "/db", "/w/.local/share/opencode"]
