import json

import pytest

from support.databases import execute, install_with_databases
from vibemem_providers import Machine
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


def test_a_session(home, database):
    transcript = home.everything()[MAIN]
    assert turns(transcript) == [
        ("user", 'Why is the "stock" count negative?'),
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
    assert turns(home.everything()[MAIN])[-3:] == [
        ("tool_call", "[pending] Recount"),
        ("tool_call", "Look."),
        ("tool_result", "Nothing."),
    ]
    assert home.found("zero", "--file", "floor.py") == [MAIN]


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
    assert OpenCode().roots(Machine("/h", {"OPENCODE_DB": ":memory:"}, "darwin")) == ["/h/.local/share/opencode"]
    moved = Machine("/h", {"XDG_DATA_HOME": "/xdg", "OPENCODE_DB": "/db/opencode.db"}, "linux", "/w")
    assert OpenCode().roots(moved) == ["/xdg/opencode", "/db", "/w/.local/share/opencode"]
