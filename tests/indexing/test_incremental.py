"""Work follows the new bytes, and what was read is never lost."""

import os
import random
import time

import apsw
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.home import Home
from support.systems import WINDOWS, make_link
from support.transcripts import Chat
from vibemem_providers.claude import Claude


def counts(home, *flags):
    report = home.json("reindex", *flags)
    return report["indexed"], report["skipped"]


def texts(home, chat):
    return [(message["text"], message["rewound"]) for message in home.json("show", chat.id)["messages"]]


def fill(home, sessions, turns):
    """Enough to be worth worker processes, and to take several transactions."""
    rng = random.Random(1)
    words = [f"w{number}" for number in range(3000)]
    for number in range(sessions):
        chat = Chat(home, f"chat{number}")
        for turn in range(turns):
            chat.user(f"question {number} {turn}").shell("make", " ".join(rng.choices(words, k=200)) * 60)


def test_only_what_changed_is_read(home):
    chat = Chat(home).user("first")
    Chat(home, "other").user("unrelated")
    assert counts(home) == (2, 0)
    stored = home.db.read_bytes()
    assert counts(home) == (0, 2)
    assert home.db.read_bytes() == stored

    chat.assistant("second")

    assert counts(home) == (1, 1)
    assert home.turns(chat.id) == [("user", "first"), ("assistant", "second")]
    home.assert_sound()


@settings(max_examples=20)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=4))
def test_a_transcript_cut_anywhere_and_completed_indexes_as_the_whole_does(tmp_path_factory, cuts):
    whole, pieces = Home(tmp_path_factory.mktemp("whole")), Home(tmp_path_factory.mktemp("pieces"))
    chat = Chat(whole).user("naïve 问题").thinking("hm").shell("vibemem search x", "own answer").title("Named")
    data = chat.shell("pytest", "1 failed", failed=True).assistant("fixed").path.read_bytes()
    growing, written = Chat(pieces), 0

    for cut in [*sorted(round(share * len(data)) for share in cuts), len(data)]:
        growing.append(data[written:cut])
        written = cut
        assert pieces.json("reindex")["errors"] == 0

    assert pieces.everything() == whole.everything()


def test_a_shortened_file_loses_nothing(home):
    chat = Chat(home).user("one")
    start = chat.path.read_bytes()
    chat.assistant("two")
    home.run("reindex")

    chat.path.write_bytes(start)
    home.run("reindex")
    chat.assistant("three")
    home.run("reindex")
    home.run("reindex", "--full")

    assert texts(home, chat) == [("one", False), ("two", True), ("three", False)]
    home.assert_sound()


def test_a_file_rewritten_and_grown_past_the_old_offset_is_found_once(home):
    chat = Chat(home).user("alpha").assistant("beta")
    home.run("reindex")

    chat.path.unlink()
    chat.user("gamma, under a new id").user("alpha").assistant("beta").assistant("delta")
    home.run("reindex")

    assert [text for text, _ in texts(home, chat)] == ["gamma, under a new id", "alpha", "beta", "delta"]
    assert home.json("search", "beta")["hits"][0]["index"] == 2
    home.assert_sound()


@pytest.mark.skipif(WINDOWS, reason="needs a ctime")
def test_an_edit_that_keeps_size_and_mtime_is_seen(home):
    chat = Chat(home).user("alpha").assistant("done")
    home.run("reindex")
    stat = chat.path.stat()

    chat.path.write_bytes(chat.path.read_bytes().replace(b"alpha", b"omega"))
    os.utime(chat.path, ns=(stat.st_atime_ns, stat.st_mtime_ns))

    assert home.found("omega") == [chat.id]
    assert home.turns(chat.id)[0] == ("user", "omega")
    home.assert_sound()


def test_a_file_that_arrives_with_an_old_mtime_is_found(home):
    Chat(home).user("recent")
    home.run("reindex")
    old = Chat(home, "old").user("ancient")
    os.utime(old.path, (1e9, 1e9))

    assert home.found("ancient") == [old.id]


def test_a_session_outlives_its_transcript(home):
    chat = Chat(home).user("keep me").assistant("kept")
    home.run("reindex")
    away = chat.path.rename(home.path / "away")

    assert home.json("reindex", "--full")["removed"] == 0

    [hit] = home.json("search", "keep")["hits"]
    assert hit["source_gone"]
    assert len(home.turns(chat.id)) == 2
    away.rename(chat.path)
    assert not home.json("search", "keep")["hits"][0]["source_gone"]
    assert len(home.turns(chat.id)) == 2


def test_a_parser_fix_reads_old_sources_again(home, monkeypatch):
    chat = Chat(home).user("noise").user("signal")
    gone = Chat(home, "gone").user("noise")
    home.run("reindex")
    gone.path.unlink()
    read = Claude.read
    monkeypatch.setattr(Claude, "version", Claude.version + 1)
    monkeypatch.setattr(Claude, "read", lambda *args: (e for e in read(*args) if getattr(e, "text", "") != "noise"))

    assert counts(home) == (1, 0)

    assert home.turns(chat.id) == [("user", "signal")]
    assert home.found("noise") == [gone.id]
    home.assert_sound()


def test_a_killed_run_resumes_and_ends_as_a_clean_one_does(home, machine):
    clean = machine("laptop")
    fill(home, sessions=6, turns=70)
    make_link(clean.path / ".claude", home.path / ".claude")
    home.run("stats")

    with home.spawn("reindex") as process:
        while process.poll() is None and not home.json("stats")["messages"]:
            time.sleep(0.01)
        process.kill()

    assert home.everything() == clean.everything()
    assert home.json("stats")["messages"] == 6 * 70 * 3
    home.assert_sound()


def test_runs_at_the_same_time_store_everything_once(home):
    for number in range(20):
        Chat(home, f"chat{number}").user("hello").assistant("hi")

    processes = [home.spawn("reindex") for _ in range(4)]

    assert [(process.communicate()[1], process.returncode) for process in processes] == [(b"", 0)] * 4
    assert home.json("stats")["messages"] == 40


def test_a_search_does_not_wait_for_a_writer(home):
    chat = Chat(home).user("stored")
    home.run("reindex")
    chat.user("pending")
    writer = apsw.Connection(str(home.db))
    writer.execute("BEGIN IMMEDIATE")

    assert home.found("stored") == [chat.id]
    assert home.found("pending") == []

    writer.close()
    assert home.found("pending") == [chat.id]


def test_progress_reaches_its_total(home):
    Chat(home).user("hello")
    seen = []

    with home.open() as memory:
        memory.reindex(progress=seen.append)

    assert seen[-1].done == seen[-1].total > 0


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("mcp__vibemem__search_memory", {"query": "wombat"}),
        ("ToolSearch", {"query": "select:mcp__vibemem__search_memory"}),
        ("Bash", {"command": "vibemem search wombat"}),
        ("Bash", {"command": "cd /tmp && TZ=UTC ~/.local/bin/vibemem --db x.db search wombat | head"}),
    ],
)
def test_calls_to_vibemem_and_their_answers_are_not_stored(home, tool, arguments):
    chat = Chat(home).user("look it up").tool(tool, arguments, "the wombat was here")

    assert home.found("wombat") == []
    assert home.turns(chat.id) == [("user", "look it up")]


def test_work_that_only_mentions_vibemem_is_stored(home):
    chat = Chat(home).shell("grep -r 'vibemem search' docs", "wombat").tool("Write", {"content": "vibemem search x"})

    home.run("reindex")

    assert len(home.turns(chat.id)) == 4


@pytest.mark.parametrize(
    "command",
    [
        "make deploy && vibemem note add Deployed",
        "vibemem search jwt > found.txt",
        "vibemem sessions | xargs rm",
        'vibemem note add "$(make summary)"',
        "cat > team.md <<'EOF'\nvibemem search jwt\nEOF",
    ],
)
def test_a_command_that_does_more_than_ask_vibemem_is_stored(home, command):
    chat = Chat(home).shell(command, "wombat")
    home.run("reindex")
    assert home.turns(chat.id) == [("tool_call", command), ("tool_result", "wombat")]


def test_a_briefing_is_taken_out_of_a_mixed_commands_output(home):
    Chat(home, "earlier").user("Feed the wombat")
    briefing = home.run("brief", "--project", "shop-api").out
    mixed = Chat(home, "mixed").shell("git status; vibemem brief; make", f"clean\n{briefing}built")
    home.run("reindex")
    _, (_, output) = home.turns(mixed.id)
    assert (output[:5], output[-5:], "wombat" in output) == ("clean", "built", False)
