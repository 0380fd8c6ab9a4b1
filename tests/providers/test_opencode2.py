"""The tables of OpenCode 2, alone and beside those of OpenCode 1."""

import json
from itertools import count

import pytest

from support.databases import execute, install_with_databases
from vibemem_providers import Edit, Message, SessionInfo, WholeFile
from vibemem_providers.opencode import OpenCode

MAIN, NEW = "opencode:ses_main", "opencode:ses_new"
FIRST_PROMPT, FIRST_REPLY, MIGRATED = 1777885200010, 1777885200020, 1777885300000
TOKENS = {"input": 100, "output": 20, "reasoning": 5, "cache": {"read": 400, "write": 10}}
SCHEMA = """
CREATE TABLE session_v2 (id, parent_id, fork_session_id, directory, title, revert, time_created, time_updated);
CREATE TABLE session_message (id TEXT PRIMARY KEY, session_id TEXT, type, seq, time_created, time_updated, data);
CREATE TABLE session_part (message_id TEXT, session_id TEXT, ordinal, time_updated, data);
CREATE TABLE kv (key, time_created)"""


class Tables:
    def __init__(self, home):
        self.path = home.path / ".local/share/opencode/opencode.db"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.folder, self.numbers = str(home.path), count(1)
        execute(self.path, SCHEMA)

    def session(self, id, parent=None, fork_of=None):
        self.current = id
        row = id, parent, fork_of, self.folder, MIGRATED, MIGRATED
        execute(self.path, "INSERT INTO session_v2 VALUES (?, ?, ?, ?, NULL, NULL, ?, ?)", *row)
        return self

    def add(self, kind, id=None, at=None, **data):
        seq = next(self.numbers)
        data["time"] = {"created": (at := at or MIGRATED + seq)}
        row = id or f"msg_{-seq}", self.current, kind, seq, at, at, json.dumps(data)
        execute(self.path, "INSERT INTO session_message VALUES (?, ?, ?, ?, ?, ?, ?)", *row)
        return self

    def reply(self, *content, **data):
        items = [{"type": "text", "text": item} if isinstance(item, str) else item for item in content]
        return self.add("assistant", content=items, model={"id": "gpt-5"}, tokens=TOKENS, **data)

    def events(self, kind):
        [source] = OpenCode().discover([str(self.path.parent)], {})
        return [event for event in OpenCode().read(source, None) if isinstance(event, kind)]


def tool(name, arguments, output="", **state):
    content = [{"type": "text", "text": output}]
    return {
        "type": "tool",
        "name": name,
        "state": {"status": "completed", "input": arguments, "content": content} | state,
    }


@pytest.fixture
def fresh(home):
    return Tables(home).session("ses_new")


@pytest.fixture
def upgraded(home):
    """The main session of the first generation's fixture, indexed and then copied."""
    install_with_databases(home, "opencode/database")
    home.run("reindex")
    tables = Tables(home).session("ses_main")
    execute(tables.path, "INSERT INTO kv VALUES ('migration.v1-v2', ?)", MIGRATED)
    prompt = '[Attachment unavailable after migration: a.py (text/plain)]\n\n"Why is the \\"stock\\" count negative?"'
    tables.add(
        "user",
        "msg_main1",
        FIRST_PROMPT,
        text=prompt,
        files=[{"mime": "image/png", "data": "AAAA", "source": {"type": "inline"}}],
    )
    return tables.reply("Returns were subtracted twice.", id="msg_main2", at=FIRST_REPLY)


def say_in_first(tables, id, time, text):
    message = json.dumps({"role": "user", "time": {"created": time}})
    execute(tables.path, "INSERT INTO message VALUES (?, 'ses_main', ?, 0, ?)", id, time, message)
    part = json.dumps({"type": "text", "text": text})
    execute(tables.path, "INSERT INTO part VALUES (?, ?, 'ses_main', 0, 0, ?)", f"prt_{id}", id, part)


def test_a_session(home, fresh):
    fresh.add("user", text='"Sow the leeks."\n\n<file name="plan.txt">\nAttached.\n</file>')
    fresh.add("system", text="Injected.").add("synthetic", text="Injected.").add("model-switched")
    fresh.reply(
        {"type": "reasoning", "text": "In March."}, tool("shell", {"command": "sow"}, "No", metadata={"exit": 3})
    )
    fresh.add("shell", command="ls", status="exited", exit=0, output={"output": "leeks"}).add("idle")
    fresh.add("compaction", status="completed", summary="Leeks are sown.", tokens=TOKENS)
    assert home.json("reindex")["problems"] == []
    assert home.turns(NEW) == [
        ("user", "Sow the leeks."),
        ("thinking", "In March."),
        ("tool_call", "sow"),
        ("tool_result", "No"),
        ("tool_call", "ls"),
        ("tool_result", "leeks"),
        ("summary", "Leeks are sown."),
    ]
    session = home.everything()[NEW].session
    assert (session.model, session.input_tokens, session.output_tokens, session.cached_tokens) == (
        "gpt-5",
        220,
        50,
        800,
    )
    fresh.add("hologram")
    assert [problem["detail"] for problem in home.json("reindex")["problems"]] == ["message:hologram"]


def test_what_calls_did(fresh):
    diff = "@@ -9,1 +9,1 @@\n-  a\n+  b\n"
    fresh.reply(
        tool("read", {"path": "f"}, "Read file f, lines 1-2\n1: a\n2: b"),
        tool("edit", {"path": "f", "oldString": "a", "newString": "b"}, metadata={"files": [{"patch": diff}]}),
        tool("write", {"path": "g", "content": ""}, "Created file successfully: g"),
        tool("write", {"path": "h", "content": ""}, status="error", error={"type": "permission.rejected"}),
        tool("shell", {"command": "serve"}, metadata={"status": "running", "shellID": "sh_1"}),
        tool("shell", {"command": "sleep 9"}, status="running"),
        tool("shell", '{"comm', status="streaming"),
        error={"type": "aborted"},
    )
    ended = {"source": "shell", "shellID": "sh_1", "exit": 1}
    fresh.add("synthetic", text='<shell id="sh_1" command="serve">\nPort taken\n</shell>', metadata=ended)
    read, edit, write, refused, *_, late = results = [m for m in fresh.events(Message) if m.kind == "tool_result"]
    assert [each.outcome for each in results] == ["ok", "ok", "ok", "denied", "unknown", "cancelled", "failed"]
    assert read.whole_file == WholeFile("f", head=1, gutter=": ")
    assert (edit.edits, write.edits, refused.edits) == ((Edit("f", diff=diff),), (Edit("g", created=True),), ())
    assert (late.call, late.text, late.exit_status) == (results[4].call, "Port taken\n", 1)


def test_parts_in_their_own_table_and_a_long_result(home, fresh):
    side = home.write(".local/share/opencode/shell/abc/sh_1.out", "start middle end")
    part = tool(
        "shell", {"command": "make"}, "end\n[showing lines 3-3 of 3; full output saved to /x/shell/abc/sh_1.out]"
    )
    fresh.reply(id="msg_1")
    execute(fresh.path, "INSERT INTO session_part VALUES ('msg_1', 'ses_new', 0, 0, ?)", json.dumps(part))
    assert home.found("middle") == [NEW]
    assert str(side) in "".join(home.run("delete", NEW, "--purge", "--yes")[1:])


def test_a_session_that_moves_keeps_the_folder_that_it_started_in(fresh):
    move = {"location": {"directory": fresh.folder}, "previous": {"location": {"directory": "/srv/first"}}}
    fresh.add("user", text="Move.").add("location-switched", **move).add("user", text="Go on.")
    places = [(info.cwd, info.folder) for info in fresh.events(SessionInfo) if info.cwd or info.folder]
    assert places == [("/srv/first", None), (None, fresh.folder)]


def test_a_fork_and_a_sub_agent(home, fresh):
    fresh.add("user", at=FIRST_PROMPT, text="Sow the leeks.").reply("Sown.", at=FIRST_REPLY)
    fresh.session("ses_fork", fork_of="ses_new").add("user", at=FIRST_PROMPT, text="Sow the leeks.")
    fresh.reply("Sown.", at=FIRST_REPLY).add("user", text="And kale.").reply("Done.")
    fresh.session("ses_child", parent="ses_new").add(
        "user", text="You are a subagent spawned by another session.\nDig."
    )
    assert home.found("leeks") == [NEW]
    everything = home.everything()
    assert [everything[id].session.output_tokens for id in (NEW, "opencode:ses_fork")] == [25, 25]
    assert home.turns("opencode:ses_child") == [("tool_call", "Dig.")]


def test_vibemems_own_answers_are_not_stored(home, fresh):
    fresh.add("user", text="Look.").reply(tool("execute", {"code": "await tools.vibemem.search_memory({})"}, "Found."))
    assert [message.kind for message in home.everything()[NEW].messages] == ["user"]


def test_a_migrated_session_is_stored_once_with_what_either_side_added(home, upgraded):
    before = [(message["id"], message["text"]) for message in home.json("show", MAIN)["messages"]]
    upgraded.add("user", text="Said in the second.")
    say_in_first(upgraded, "msg_late", MIGRATED + 500, "Said in the first.")
    upgraded.add("user", at=MIGRATED + 900, text="And in the second again.")
    transcript = home.everything()[MAIN]
    *old, one, two, three = transcript.messages
    assert [(message.id, message.text) for message in old] == before
    assert [one.text, two.text, three.text] == ["Said in the second.", "Said in the first.", "And in the second again."]
    assert not any(message.rewound for message in transcript.messages)
    assert (transcript.session.output_tokens, transcript.session.headless) == (25, True)

    execute(upgraded.path, "DROP TABLE session; DROP TABLE message; DROP TABLE part")
    later = home.everything()[MAIN]
    assert sorted(message.text for message in later.messages) == sorted(message.text for message in transcript.messages)
    assert later.session.output_tokens == 25


def test_a_turn_from_before_the_migration_that_was_undone_after_it_is_marked(home, upgraded):
    say_in_first(upgraded, "msg_undone", MIGRATED - 5, "Undone.")
    upgraded.add("user", text="Instead.")
    assert [message.text for message in home.everything()[MAIN].messages if message.rewound] == ["Undone."]


def test_resume_never_has_the_second_generation_start_an_empty_session(home, upgraded):
    execute(upgraded.path, "UPDATE session SET directory = ?", str(home.path))
    upgraded.add("user", text="Said in the second.")
    home.run("reindex")
    assert "opencode --session ses_main" in home.run("resume", MAIN, "--print").out
    home.script("opencode2")
    assert "opencode2 --session ses_main" in home.run("resume", MAIN, "--print").out
    home.script("opencode")
    refused = home.run("resume", "opencode:ses_fork", "--print")
    assert refused.status == 2 and "Only OpenCode 1" in refused.err
    say_in_first(upgraded, "msg_late", MIGRATED + 500, "Back in the first.")
    assert "opencode --session ses_fork" in home.run("resume", "opencode:ses_fork", "--print").out
