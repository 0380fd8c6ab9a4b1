"""What else may happen between two transactions of a reindex."""

import json
import os

import pytest

from exchange.helpers import export
from support.mishaps import SECRET, traces
from support.systems import WINDOWS
from support.transcripts import Chat
from vibemem.ingest import batches, lookback, workers, writer
from vibemem_providers import jsonl


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    """A transaction for each message."""
    monkeypatch.setattr(batches, "_DRAFTED_BYTES", 1)
    monkeypatch.setattr(batches, "_BATCH_BYTES", 1)
    monkeypatch.setattr(writer, "_TRANSACTION_BYTES", 1)


def reindex_with(home, event, after):
    """`event` happens once that many batches are stored."""
    calls = iter(range(1000))
    with home.open() as memory:
        memory.reindex(progress=lambda _: next(calls) == after and event())


def shown(home, chat):
    return [(message.text, message.rewound) for message in home.everything()[chat.id].messages]


def stop():
    raise KeyboardInterrupt


def test_a_rewind_that_is_met_again_takes_back_no_more(home):
    chat = Chat(home).user("hello")
    home.run("reindex")
    fork = chat.previous
    chat.user("wrong").previous = fork
    chat.user("right").assistant("done").user("thanks")

    with pytest.raises(KeyboardInterrupt):
        reindex_with(home, stop, after=3)

    assert [text for text, rewound in shown(home, chat) if rewound] == ["wrong"]


def test_a_rewrite_under_new_ids_that_is_cut_short_shows_nothing_twice(home):
    chat = Chat(home).user("one").assistant("two").user("three")
    home.run("reindex")
    chat.path.unlink()
    chat.user("one").assistant("two").user("four")

    with pytest.raises(KeyboardInterrupt):
        reindex_with(home, stop, after=2)

    assert shown(home, chat) == [("one", False), ("two", False), ("three", True), ("four", False)]


@pytest.mark.skipif(WINDOWS, reason="Windows does not replace an open file")
def test_a_file_that_is_replaced_while_it_is_read_is_read_again(home):
    chat = Chat(home).user("one").assistant("two")
    successor = Chat(home, "successor").user("three").assistant("four").user("five").path.rename(home.path / "next")

    reindex_with(home, lambda: successor.replace(chat.path), after=0)

    assert [text for text, _ in shown(home, chat)] == ["one", "two", "three", "four", "five"]


def test_a_file_that_expires_while_it_is_read_is_stored_whole(home, monkeypatch):
    monkeypatch.setattr(jsonl, "_CHUNK_BYTES", 600)
    chat = Chat(home).user("one").assistant("two").user("three").assistant("four")

    reindex_with(home, chat.path.unlink, after=0)

    assert [text for text, _ in shown(home, chat)] == ["one", "two", "three", "four"]


def test_a_purge_in_the_middle_leaves_nothing_and_a_restore_brings_all(home):
    chat = Chat(home).user(f"{SECRET} one").assistant(f"{SECRET} two").user(f"{SECRET} three")

    with home.open() as other:
        reindex_with(home, lambda: other.delete(chat.id, purge=True), after=1)

    assert (home.everything(), traces(home)) == ({}, [])
    home.json("restore", chat.id)
    assert shown(home, chat) == [(f"{SECRET} {word}", False) for word in ("one", "two", "three")]
    home.assert_sound()


@pytest.mark.parametrize("after", [1, 2])
def test_an_import_of_the_same_session_in_the_middle_shows_each_turn_once(home, machine, after):
    desktop = machine("desktop")
    Chat(desktop).user("one").assistant("two").user("only there")
    file = export(desktop)
    chat = Chat(home).user("one").assistant("two").user("three").assistant("four")

    reindex_with(home, lambda: home.json("import", file), after)

    assert [text for text, _ in shown(home, chat)] == ["one", "two", "three", "four", "only there"]
    home.assert_sound()


def test_a_worker_that_dies_costs_one_source_until_the_next_run(home, monkeypatch):
    fatal, other = Chat(home).user("one").assistant("fatal"), Chat(home, "other").user("unharmed")
    dying = "import os; from vibemem.text.scrub import Scrubber as S; scrub = S.messages; "
    dying += "S.messages = lambda *args: os._exit(1) if 'fatal' in args[-1] else scrub(*args); serve()"
    with monkeypatch.context() as patch:
        patch.setattr(os, "cpu_count", lambda: 1)
        patch.setattr(writer, "_WORTH_A_POOL_BYTES", 0)
        patch.setattr(workers, "_SERVE", workers._SERVE.replace("serve()", dying))
        outcome = home.run("reindex", "--json")

    assert (outcome.status, "index is incomplete" in outcome.err) == (2, True)
    problems = json.loads(outcome.out)["problems"]
    assert [(problem["kind"], problem["path"]) for problem in problems] == [("unreadable", str(fatal.path))]
    assert home.found("unharmed") == [other.id]
    assert shown(home, fatal) == [("one", False), ("fatal", False)]


def test_rows_that_could_not_be_made_are_read_again(home, monkeypatch):
    chat, other = Chat(home).user("one").assistant("two").user("three"), Chat(home, "other").user("unharmed")
    make_rows = lookback.make_rows

    def short_of_memory(scrubber, drafts):
        if any(draft.text == "two" for draft in drafts):
            raise MemoryError
        return make_rows(scrubber, drafts)

    with monkeypatch.context() as patch:
        patch.setattr(batches, "_DRAFTED_BYTES", 1 << 20)
        patch.setattr(jsonl, "_CHUNK_BYTES", 600)
        patch.setattr(lookback, "make_rows", short_of_memory)
        outcome = home.run("reindex", "--json")

    assert (outcome.status, "index is incomplete" in outcome.err) == (2, True)
    problems = json.loads(outcome.out)["problems"]
    assert [(problem["kind"], problem["path"]) for problem in problems] == [("unreadable", str(chat.path))]
    assert home.found("unharmed") == [other.id]
    assert [text for text, _ in shown(home, chat)] == ["one", "two", "three"]
