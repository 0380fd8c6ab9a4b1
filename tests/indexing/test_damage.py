"""A damaged line costs at most that record, and a damaged file at most that file."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.home import Home
from support.systems import any_bytes_in_names, make_fifo, make_link
from support.transcripts import Chat
from vibemem_providers import limits


def line(chat, text):
    return json.dumps(chat.record("user", text), ensure_ascii=False).encode()


def prompts(home, chat):
    return [text for _, text in home.turns(chat.id)]


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        pytest.param(lambda a, b: a[: len(a) // 2] + b, ["second"], id="cut off, then a whole record"),
        pytest.param(lambda a, b: a[: a.index(b"first") + 2] + b, ["second"], id="cut off inside a string"),
        pytest.param(lambda a, b: a + b, ["first", "second"], id="two on one line"),
        pytest.param(lambda a, b: a + b[:40], ["first"], id="whole, then cut off"),
        pytest.param(lambda a, b: b"\0" * 500 + b, ["second"], id="NUL bytes first"),
        pytest.param(lambda a, b: b"\xff\x00 not json", [], id="noise"),
        pytest.param(lambda a, b: b"[1, 2]", [], id="not an object"),
        pytest.param(lambda a, b: b"[" * 5000 + b"]" * 5000, [], id="nested too deeply"),
    ],
)
def test_whole_records_are_salvaged_and_the_damage_is_named(home, damage, expected):
    chat = Chat(home).user("before")
    chat.append(damage(line(chat, "first"), line(chat, "second")) + b"\n").user("after")

    outcome = home.run("reindex", "--json")

    assert outcome.status == 0
    assert json.loads(outcome.out)["errors"] == 1
    assert f"{chat.path}:2" in outcome.err
    assert prompts(home, chat) == ["before", *expected, "after"]


def test_line_endings_and_separators(home):
    chat = Chat(home)
    chat.append(b"\xef\xbb\xbf" + line(chat, "one") + b"\r\n\r\n" + line(chat, "two\u2028halves") + b"\r\n")

    assert home.json("reindex")["errors"] == 0
    assert prompts(home, chat) == ["one", "two\u2028halves"]


@pytest.mark.parametrize(
    ("inside", "stored"),
    [(rb"a\ud83db", "a\ufffdb"), (rb"a\udcb2b", "a\ufffdb"), (b"a\xffb", "a\ufffdb"), (b"a\tb", "a\tb")],
)
def test_bad_characters_are_replaced_and_the_message_kept(home, inside, stored):
    chat = Chat(home)
    chat.append(line(chat, "HERE").replace(b"HERE", inside) + b"\n")
    chat.append(line(chat, "numbers")[:-1] + b', "cost": NaN, "size": 1e999}\n')

    assert home.json("reindex")["errors"] == 0
    assert prompts(home, chat) == [stored, "numbers"]


def test_deep_and_huge_arguments_are_kept(home):
    nested = "core"
    for _ in range(300):
        nested = [nested]
    chat = Chat(home).tool("Calc", {"number": 1 << 70, "nested": nested}).user("after")

    home.run("reindex")

    assert [kind for kind, _ in home.turns(chat.id)] == ["tool_call", "tool_result", "user"]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["type", "text", "id"]), inner),
    max_leaves=5,
)


@given(st.sampled_from(["uuid", "parentUuid", "timestamp", "cwd", "gitBranch", "message", "type", "sessionId"]), JSON)
def test_a_field_of_any_type_costs_at_most_its_record(tmp_path_factory, field, value):
    home = Home(tmp_path_factory.mktemp("home"))
    chat = Chat(home).user("before")
    chat.append(chat.record("assistant", "odd") | {field: value}).user("after")

    assert home.run("reindex").status == 0
    assert [text for text in prompts(home, chat) if text in ("before", "after")] == ["before", "after"]


def test_a_format_change_is_never_silent(home):
    Chat(home, "known").user("hello").append({"type": "hologram"}).append({"type": "hologram"})
    strange = Chat(home, "strange").append({"type": "turn", "says": "hello"})

    outcome = home.run("reindex", "--json")

    report = json.loads(outcome.out)
    assert report["errors"] == 0
    assert {(p["kind"], p["count"]) for p in report["problems"] if p["detail"] == "hologram"} == {("unknown", 2)}
    assert "'hologram'" in outcome.err
    assert f"{strange.path}: no message" in outcome.err


def test_a_damaged_archive_costs_that_file_alone(home):
    name = "rollout-2026-03-01T09-00-00-0199aaaa-0000-7000-8000-000000000001.jsonl.zst"
    broken = home.write(f".codex/archived_sessions/{name}", b"this is not zstd")
    Chat(home).user("hello")

    outcome = home.run("reindex", "--json")

    assert (json.loads(outcome.out)["indexed"], json.loads(outcome.out)["errors"]) == (1, 1)
    assert str(broken) in outcome.err
    assert home.run("sessions").err == "", "a catch-up does not retry it at once"
    assert json.loads(home.run("reindex", "--json").out)["errors"] == 1


@any_bytes_in_names
def test_links_loops_and_odd_names(home):
    chat = Chat(home).user("hello")
    projects = chat.path.parent.parent
    make_link(projects / "again", chat.path.parent)
    make_link(chat.path.parent / "loop", projects)
    make_link(chat.path.parent / "dangling.jsonl", projects / "nowhere")
    (chat.path.parent / "folder.jsonl").mkdir()
    make_fifo(chat.path.parent / "pipe.jsonl")
    odd = Chat(home, "odd").user("an odd place")
    odd.path.rename(home.write(os.fsdecode(b".claude/projects/caf\xe9/") + odd.path.name, ""))

    assert home.json("reindex")["indexed"] == 2
    assert home.json("reindex")["indexed"] == 0
    assert prompts(home, chat) == ["hello"]
    assert not home.json("show", odd.id)["session"]["source_gone"]


def test_a_long_line_is_read_and_one_over_the_limit_is_skipped(home, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", 6 << 20)
    chat = Chat(home).shell("cat a", "start " + "word " * (1 << 20) + "finish").user("x " * (4 << 20)).user("after")

    report = home.json("reindex")

    assert [problem["kind"] for problem in report["problems"]] == ["oversize"]
    _, result, after = prompts(home, chat)
    assert (result, after) == ("start " + "word " * (1 << 20) + "finish", "after")


def test_times_come_from_the_transcript_and_order_from_the_file(home):
    chat = Chat(home)
    for number, time in enumerate(["2026-03-01T12:00:00+02:00", 1772323200, 1772323201000, "0001-01-01", "soon", None]):
        chat.append(chat.record("user", f"prompt {number}") | {"timestamp": time})

    home.run("reindex")

    shown = home.json("show", chat.id)
    assert [message["text"] for message in shown["messages"]] == [f"prompt {number}" for number in range(6)]
    assert [message["time"] for message in shown["messages"]] == [
        *("2026-03-01T10:00:00Z", "2026-03-01T00:00:00Z", "2026-03-01T00:00:01Z"),
        *[None] * 3,
    ]
    assert shown["session"]["updated"] == "2026-03-01T10:00:00Z"
