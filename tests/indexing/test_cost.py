"""What indexing reads, writes and holds follows what is new, and not what is stored."""

import random
import tracemalloc
from contextlib import closing
from datetime import timedelta

import apsw
import pytest

from support.traffic import traffic
from support.transcripts import START, Chat
from vibemem.ingest import writer
from vibemem.store import fulltext, sources

WORDS = [f"w{number}" for number in range(50_000)]


def babble(dice, words):
    return " ".join(dice.choices(WORDS, k=words))


def test_a_line_added_to_a_large_file_costs_little(home):
    chat, dice = Chat(home), random.Random(1)
    for _ in range(150):
        chat.user(babble(dice, 6000)).shell("make", babble(dice, 6000))
    home.run("reindex")
    home.run("reindex", "--full")  # leaves nothing to be imported for the first time
    chat.user("one more").shell("make", "and its output")

    with traffic() as moved:
        assert home.json("reindex")["indexed"] == 1

    assert moved.read < chat.path.stat().st_size / 5
    assert moved.written < home.db.stat().st_size / 8


def test_the_memory_of_a_first_index_does_not_grow_with_the_text(machine, monkeypatch):
    monkeypatch.setattr(writer, "_TRANSACTION_BYTES", 200_000)
    text = babble(random.Random(1), 10_000)

    def peak(sessions):
        home = machine(f"with-{sessions}")
        for number in range(sessions):
            Chat(home, f"chat{number}").user(text)
        tracemalloc.start()
        try:
            assert home.json("reindex")["indexed"] == sessions
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)  # imports what a reindex needs
    assert peak(100) - peak(10) < 90 * len(text) / 10


def test_the_memory_of_a_repair_does_not_grow_with_the_messages(machine, monkeypatch):
    monkeypatch.setattr(fulltext, "_HELD_BYTES", 1000)

    def peak(sessions):
        home = machine(f"with-{sessions}")
        for number in range(sessions):
            chat = Chat(home, f"chat{number}")
            for turn in range(200):
                chat.user(f"turn {turn} of {number}")
        home.run("reindex")
        tracemalloc.start()
        try:
            assert "Rebuilt" in "".join(home.run("doctor", "--repair")[1:])
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)  # imports what a repair needs
    assert peak(30) - peak(2) < 28 * 200 * 20  # bytes a message


def test_a_first_index_that_was_stopped_goes_on_where_it_was(home, monkeypatch):
    monkeypatch.setattr(writer, "_TRANSACTION_BYTES", 1)
    for number in range(20):
        Chat(home, f"chat{number}").user(f"question {number}")

    def stop_half_way(progress):
        if progress.done > progress.total / 2:
            raise KeyboardInterrupt

    with home.open() as memory, pytest.raises(KeyboardInterrupt):
        memory.reindex(progress=stop_half_way)

    report = home.json("reindex")
    assert report["skipped"] >= 9 and report["indexed"] + report["skipped"] == 20


def test_old_small_sessions_keep_no_checkpoint_and_still_grow(home, monkeypatch):
    monkeypatch.setattr(sources, "_SMALL_CHECKPOINTS", 1)
    old, new = (Chat(home, f"day{day}", at=START + timedelta(days=day)).user("begin") for day in (0, 9))
    home.run("reindex")
    with closing(apsw.Connection(str(home.db))) as db:
        assert db.execute("SELECT name FROM checkpoint JOIN source ON key = source").get == new.native_id

    old.assistant("a late answer")

    assert home.found("late answer") == [old.id]
    assert [message["text"] for message in home.json("show", old.id)["messages"]] == ["begin", "a late answer"]
    home.assert_sound()
