"""Input that is huge, or made to be slow."""

import json
import os
import tracemalloc

import pytest
import zstandard

from exchange.helpers import noise
from support.transcripts import Chat
from vibemem_providers import limits

ARCHIVE = ".codex/archived_sessions/rollout-2026-03-01T09-00-00-thread.jsonl.zst"


def lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records).encode()


def prompt(text):
    return {"type": "event_msg", "payload": {"type": "user_message", "message": text}}


def kinds(report):
    return [problem["kind"] for problem in report["problems"]]


def test_an_archive_with_a_line_over_the_limit_is_read_in_bounded_memory(home):
    with zstandard.open(home.write(ARCHIVE, ""), "wb") as archive:
        for _ in range(200):
            archive.write(b"x" * (1 << 20))
        archive.write(b"\n" + lines(prompt("word " * (1 << 20)) | {"type": "compacted"}, prompt("after")))
    home.run("stats")
    tracemalloc.start()
    try:
        report = home.json("reindex")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert (kinds(report), home.turns("thread")[-1]) == (["oversize"], ("user", "after"))
    assert peak < limits.MAX_RECORD_BYTES


def test_an_archive_of_endless_lines_is_given_up(home):
    home.write(ARCHIVE, zstandard.compress(lines(prompt("before")) + b"\n" * (50 << 20)))

    assert kinds(home.json("reindex")) == ["oversize"]
    assert home.turns("thread") == [("user", "before")]


def test_an_archive_that_ends_in_the_middle_of_a_record_is_reported(home):
    home.write(ARCHIVE, zstandard.compress(lines(prompt("before"), prompt("cut"))[:-9]))

    assert kinds(home.json("reindex")) == ["damaged"]
    assert home.turns("thread") == [("user", "before")]


def test_copies_images_and_encrypted_reasoning_take_no_room(home):
    bulk = "QUJD" * 500_000
    chat = Chat(home).user("wombat before").append({"type": "progress", "data": {"output": bulk}})
    chat.append(chat.record("user", [{"type": "image", "source": {"data": bulk}}]))
    history = [{"type": "message", "role": "user", "content": bulk}]
    records = [
        prompt("wombat before"),
        {"type": "response_item", "payload": {"type": "reasoning", "encrypted_content": bulk}},
        {"type": "compacted", "payload": {"message": "", "replacement_history": history}},
    ]
    home.write(ARCHIVE, zstandard.compress(lines(*records)))

    assert sorted(home.found("wombat")) == [chat.id, "codex:thread"]
    assert home.json("stats")["messages"] == 3  # one is the picture's line
    assert b"QUJDQUJD" not in home.stored_bytes()


def test_a_source_that_grows_many_times_is_stored_once(home, machine):
    growing, whole = Chat(home), Chat(at_once := machine("laptop"))
    with home.open() as memory:
        for turn in range(100):
            for chat in (growing, whole):
                chat.shell("make", noise(8000, turn))
            memory.reindex()

    assert home.everything() == at_once.everything()
    assert home.json("stats")["bytes"] < 2 * at_once.json("stats")["bytes"]


def test_what_lies_beyond_four_gigabytes_is_read(home, effort):
    if effort == 1:
        pytest.skip("takes seconds, so it is one of the long versions")
    chat = Chat(home).user("before")
    os.truncate(chat.path, 1 << 32)  # a hole, which takes no room
    chat.append(b"\n").user("after")
    assert kinds(home.json("reindex")) == ["oversize"]

    chat.user("later")

    assert kinds(home.json("reindex")) == []
    assert [text for _, text in home.turns(chat.id)] == ["before", "after", "later"]


def codex(*payloads):
    return ARCHIVE.removesuffix(".zst"), [{"type": "response_item", "payload": payload} for payload in payloads]


def gemini(**record):
    return ".gemini/tmp/app/chats/session-2026-03-01T09-00-00000000.jsonl", [{"sessionId": "s"}, record]


def gemini_call(**call):
    return gemini(type="gemini", toolCalls=[{"name": "read_file", **call}])


def cursor(text):
    return ".cursor/projects/app/agent-transcripts/chat.jsonl", [{"role": "user", "content": text}]


N = 100_000
TYPED = "\n```\nThis produced the following result:\n```\n"
SLOW = {
    "folder": codex({"type": "message", "role": "user", "content": "<environment_context>" + "<cwd>" * N}),
    "patch": codex({"type": "custom_tool_call", "name": "apply_patch", "input": f"*** Add File: a{' ' * 4 * N}b"}),
    "hook": gemini(type="user", content="<hook_context>" * N),
    "command": gemini(type="user", content="I ran the following shell command:\n```sh\nls" + TYPED * (N // 4)),
    "server": gemini_call(displayName="(" * 4 * N),
    "side file": gemini_call(result="Output too large." + "For full output see: " * (N // 4)),
    "injected": cursor("<rules>" * N),
    "unclosed": cursor("<rules " * N),
}


@pytest.mark.parametrize("case", SLOW)
def test_text_that_a_pattern_could_backtrack_over_is_read(home, case):
    """Each of these would take minutes if its pattern were quadratic."""
    path, records = SLOW[case]
    home.write(path, lines(*records))
    chat = Chat(home).shell("\n" * 19_000 + "echo vibemem")

    assert home.json("reindex")["errors"] == 0
    assert [kind for kind, _ in home.turns(chat.id)] == ["tool_call", "tool_result"]
