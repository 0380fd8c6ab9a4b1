"""What passes a limit is reported, and costs nothing else."""

import json
import tracemalloc

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from support.databases import execute, install_with_databases
from support.effort import examples
from support.transcripts import Chat
from vibemem_providers import jsonl, limits, snapshot, structure

MANY = 1_500_000
SHAPES = {
    "open": b"[" * 2 * MANY,
    "deep": b"[" * 2000 + b"]" * 2000,
    "wide": b"[" + b"[]," * MANY + b"[]]",
}
SNAPSHOT = ".gemini/tmp/app/chats/session-2026-03-01T09-00-00000000.json"


def reindex(home):
    """The problems, and the most memory that was held."""
    home.run("stats")
    tracemalloc.start()
    try:
        problems = home.json("reindex")["problems"]
        return [(problem["kind"], problem["detail"]) for problem in problems], tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def said(text):
    return json.dumps({"id": text[:9], "type": "user", "content": text}).encode()


def write_snapshot(home, *messages):
    home.write(SNAPSHOT, b'{"sessionId": "s", "messages": [' + b",\n".join(messages) + b'], "summary": "Last [word]"}')


@pytest.mark.parametrize("shape", SHAPES)
def test_a_line_of_brackets_is_skipped_without_being_built(home, shape):
    chat = Chat(home).user("before").append(b'{"type": "user", "x": ' + SHAPES[shape] + b"}\n").user("after")

    [(kind, detail)], peak = reindex(home)

    assert kind == "oversize" and ("1,024 deep" if shape == "deep" else "2,000,000 values") in detail
    assert [text for _, text in home.turns(chat.id)] == ["before", "after"]
    assert peak < 40 << 20


def test_brackets_and_commas_in_text_count_for_nothing(home):
    chat = Chat(home).shell("cat data", '"[{,\\' * 1_000_000 + "end")

    assert home.json("reindex")["problems"] == []
    assert home.turns(chat.id)[1][1].endswith("end")


def test_a_long_name_over_a_long_list_is_not_multiplied(home):
    Chat(home).tool("mcp__x__y", {"name " * 2000: [1] * 20_000})

    problems, peak = reindex(home)

    assert problems == [] and peak < 40 << 20


@pytest.mark.parametrize("filler", [b"x" * 1000, b'{"type": "compacted", "payload": {}}' + b" " * 9000 + b"\n"])
def test_an_archive_is_unpacked_up_to_a_limit(home, monkeypatch, filler):
    monkeypatch.setattr(jsonl, "max_unpacked", lambda packed: 2 << 20)
    prompt = b'{"type": "event_msg", "payload": {"type": "user_message", "message": "before"}}\n'
    packed = zstandard.compress(prompt + filler * ((12 << 20) // len(filler)))
    home.write(".codex/sessions/rollout-2026-03-01T09-00-00-thread.jsonl.zst", packed)

    assert reindex(home)[0] == [("oversize", "the rest was skipped: it unpacks to over 2 MiB")]
    assert home.turns("thread") == [("user", "before")]


def test_a_snapshot_over_the_limit_is_read_a_message_at_a_time(home, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", 2 << 20)
    image = b'{"type": "info", "image": "' + b"QUJD" * (1 << 18) + b'"}'
    write_snapshot(home, said("before"), *[image] * 12, said("x" * (3 << 20)), said("after"))

    problems, peak = reindex(home)

    assert problems == [("oversize", "a message of 3 MiB was skipped: the limit is 2 MiB")]
    assert home.turns("gemini:s") == [("user", "before"), ("user", "after")]
    assert peak < 20 << 20


def test_brackets_cost_one_message_of_a_snapshot(home):
    write_snapshot(home, said("before"), b'{"x": ' + SHAPES["deep"] + b"}", said("after"))

    assert [problem["kind"] for problem in home.json("reindex")["problems"]] == ["oversize"]
    assert home.turns("gemini:s") == [("user", "before"), ("user", "after")]


@examples(30)
@given(texts=st.lists(st.text('\\"[]{},é ', max_size=12), min_size=1, max_size=4), chunk=st.integers(1, 9))
def test_a_snapshot_reads_the_same_wherever_its_chunks_end(home, monkeypatch, texts, chunk):
    monkeypatch.setattr(snapshot, "_READ_WHOLE_BYTES", 0)
    monkeypatch.setattr(structure, "_CHUNK_BYTES", chunk)
    write_snapshot(home, *map(said, texts))

    read = snapshot.Snapshot.of(str(home.path / SNAPSHOT))

    assert ([message["content"] for message in read.messages()], read.fields["summary"]) == (texts, "Last [word]")


def test_a_side_file_over_a_limit(home):
    agent = Chat(home, "a1", parent=Chat(home).user("delegate")).user("a task")
    agent.path.with_suffix(".meta.json").write_bytes(SHAPES["wide"])

    assert reindex(home)[0] == [("oversize", "a file with over 2,000,000 values was skipped")]
    assert home.turns(agent.id) == [("tool_call", "a task")]


@pytest.mark.parametrize(
    ("layout", "database", "update"),
    [
        ("opencode/database", "opencode.db", "UPDATE part SET data = {} WHERE rowid = 1"),
        (
            "cursor/editor",
            "globalStorage/state.vscdb",
            "UPDATE cursorDiskKV SET value = {} WHERE key = (SELECT min(key) FROM cursorDiskKV WHERE key LIKE 'bub%')",
        ),
    ],
)
def test_a_cell_over_the_limit_costs_that_record(home, machine, monkeypatch, layout, database, update):
    install_with_databases(home, layout)
    install_with_databases(whole := machine("laptop"), layout)
    execute(next(home.path.rglob(database)), update.format("zeroblob(3 << 20)"))
    for module in ("limits", "sqlite"):
        monkeypatch.setattr(f"vibemem_providers.{module}.MAX_RECORD_BYTES", 2 << 20)

    assert ("oversize", "a value of 3 MiB was skipped: the limit is 2 MiB") in reindex(home)[0]
    assert home.everything().keys() == whole.everything().keys()
