"""Searching at each keystroke: unfinished words, phrases, and one search after another in one process."""

import pytest

import vibemem
from support.transcripts import Chat
from vibemem.search import bonuses, index
from vibemem.search.sql import archive

QUESTION = "return value of the function"


def sessions(memory, query, **options):
    return [hit.session for hit in memory.search(query, **options).hits]


@pytest.mark.parametrize("typing", [False, True])
def test_each_keystroke_gives_what_a_new_process_would(home, say, typing):
    say("What is the return value of the function?", "It returns a value.")
    say("the function", "has no return", "value", cwd="/home/dev/other")
    Chat(home).user("Go").tool("Read", {}, "# the return value of the functor")
    Chat(home, "third", cwd="/home/dev/other").user("Return it").tool("Read", {}, "a value of the function")
    home.run("reindex")
    with vibemem.open() as typist:
        for filters in ({}, {"project": "other"}, {"kind": "tool_result"}):
            for end in range(1, len(QUESTION) + 1):
                with vibemem.open() as newcomer:
                    expected = newcomer.search(QUESTION[:end], typing=typing, **filters)
                assert typist.search(QUESTION[:end], typing=typing, **filters) == expected
            assert expected.hits


@pytest.mark.parametrize(("query", "start"), [("kube", "kube"), ("k", "k"), ("deploy kuberne ", "kuberne")])
def test_a_last_word_that_nothing_holds_is_the_start_of_one(home, say, marked, query, start):
    said = say("Deploy it on Kubernetes")
    results = home.json("search", query)
    assert [(hit["session"], hit["match"]) for hit in results["hits"]] == [(said, "corrected")]
    assert results["corrections"] == {start: f"{start}*"}
    assert results["notices"] == [f"Nothing holds '{start}', so '{start}*' was searched for."]
    assert "Kubernetes" in marked(query)


@pytest.mark.parametrize(
    "arguments", [["kube", "--strict"], ['"kube"'], ["kube zebra"], ["kube OR zebra"], ["kube of"]]
)
def test_no_other_word_is_completed(home, say, arguments):
    say("Kubernetes")
    assert home.run("search", *arguments).status == 1


def test_a_word_that_is_held_is_not_completed_unless_the_filters_hide_it(say, ranked):
    whole, longer = say("auth", cwd="/home/dev/one"), say("authentication", cwd="/home/dev/two")
    assert ranked("auth") == [whole]
    assert ranked("auth", "--project", "two") == [longer]


def test_completing_comes_before_respelling(home, say):
    say("a socket")
    assert home.json("search", "sockep")["corrections"] == {"sockep": "socket"}
    say("a sockepuppet")
    assert home.json("search", "sockep")["corrections"] == {"sockep": "sockep*"}


def test_a_word_is_completed_from_the_notes_too(home, say):
    say("Other things")
    home.run("note", "add", "--global", "The codename is zanzibar")
    assert [note["text"] for note in home.json("search", "zanzi")["notes"]] == ["The codename is zanzibar"]


def test_a_search_sees_what_was_written_since_the_last(home, say):
    first = say("a walrus")
    with vibemem.open() as memory:
        memory.reindex()
        assert sessions(memory, "walrus") == [first]
        second = say("the walrus again", day=1)
        home.run("reindex")
        assert set(sessions(memory, "walrus")) == {first, second}
        memory.delete(first)
        assert sessions(memory, "walrus") == [second]


def test_a_phrase_that_was_nowhere_is_found_once_it_is_written(home, say):
    say("Go", "the quota", "Go", "No", "Go", "a disk", "Go", "No", "Go", "it is exceeded")
    with vibemem.open() as memory:
        memory.reindex()
        assert not any(has_phrase(memory, query, typing=True) for query in ("disk quota ", "disk quota exceeded"))
        Chat(home).user("Go").tool("Bash", {}, "disk quota exceeded")
        memory.reindex()
        assert has_phrase(memory, "disk quota exceeded", typing=True)


def test_an_interrupted_search_spoils_no_later_one(home, say, monkeypatch):
    said = say("a walrus")
    say("a penguin")
    home.run("reindex")
    with vibemem.open() as memory:
        memory.search("penguin")
        facts = archive.facts
        with monkeypatch.context() as patch, pytest.raises(vibemem.CancelledError):
            patch.setattr(archive, "facts", lambda *arguments: memory.interrupt() or facts(*arguments))
            memory.search("walrus")
        assert sessions(memory, "walrus") == [said]


def test_a_last_word_that_is_complete_counts_as_close_to_the_one_before(home, say):
    close = say("Check the return, and then its value")
    say("The return is here. " + "And so on. " * 4 + "Here is a value", day=1)
    home.run("reindex")
    with vibemem.open() as memory:
        first = memory.search("return value", typing=True, explain=True).hits[0]
    assert first.session == close
    assert any("close together" in line for line in first.explanation)


def test_a_phrase_that_is_often_said_is_not_looked_for_in_tool_text(home, say, ranked, monkeypatch):
    monkeypatch.setattr(bonuses, "PLENTY_OF_SESSIONS", 2)
    said = {say("a disk quota"), say("Raise the disk quota please")}
    printed = Chat(home).user("Go").tool("Bash", {}, "disk quota exceeded").id
    *first, last = ranked("disk quota")
    assert (set(first), last) == (said, printed)


def test_a_prefix_counts_as_adjacent_to_the_word_after_it(say, ranked):
    adjacent = say("the authentication token was then stale")
    apart = say("the token was then stale authentication", day=1)
    assert ranked("auth* token") == [adjacent, apart]


def has_phrase(memory, query, **options):
    return any("exact phrase" in line for line in memory.search(query, explain=True, **options).hits[0].explanation)


@pytest.mark.parametrize("typing", [False, True])
@pytest.mark.parametrize("query", ["cannot connect to", "cannot connect to the server a", "cannot connect to the serv"])
def test_a_phrase_of_common_words_is_found_in_tool_text(home, monkeypatch, query, typing):
    monkeypatch.setattr(bonuses, "_RARE_IN_TOOL_TEXT", 1)
    Chat(home).user("Go").tool("Bash", {}, "error: cannot connect to the server a second time")
    home.run("reindex")
    with vibemem.open() as memory:
        assert has_phrase(memory, query, typing=typing)


def test_a_prefix_that_is_often_said_ends_a_phrase_in_tool_text_only_as_a_whole_word(home, say, monkeypatch):
    monkeypatch.setattr(index, "_ENOUGH_TALK_ROWS", 1)
    say("The server is up")
    printed = Chat(home).user("Go").tool("Bash", {}, "cannot reach server")
    home.run("reindex")
    with vibemem.open() as memory:
        assert not has_phrase(memory, "cannot reach serv", typing=True)
        assert has_phrase(memory, "cannot reach server", typing=True)
        assert sessions(memory, "cannot reach serv", typing=True)[0] == printed.id


def test_a_word_that_many_say_is_still_found_in_tool_text(home, say, monkeypatch):
    monkeypatch.setattr(index, "_ENOUGH_TALK_ROWS", 3)
    said = {say(f"An error, number {number}") for number in range(3)}
    both = Chat(home).user("Go").shell("make", "error").shell("ls", "walrus").id
    printed = Chat(home, "printed").user("Go").shell("make", "error").id
    home.run("reindex")
    with vibemem.open() as memory:
        best = memory.search("walrus error", typing=True).hits[0]
        assert (best.session, best.match, best.matches) == (both, "all", 2)
        assert set(sessions(memory, "error", typing=True)) == {*said, both, printed}
        assert printed in sessions(memory, "error") and printed in sessions(memory, "error", typing=True, strict=True)


def test_words_with_one_stem_find_the_same_and_others_do_not(home, say):
    value, valve = say("the values"), say("a valve")
    home.run("reindex")
    with vibemem.open() as memory:
        found = [sessions(memory, word, strict=True) for word in ("value", "valued", "valve", "val*", "val")]
    assert list(map(set, found)) == [{value}, {value}, {valve}, {value, valve}, set()]


def test_a_phrase_that_is_often_printed_stays_above_scattered_words(home, say, ranked, monkeypatch):
    printed = {
        Chat(home, f"printed-{number}").user("Go").tool("Bash", {}, f"connection refused by peer{number}").id
        for number in range(2)
    }
    apart = "The connection " + "was tried again and again, " * 4 + "and refused"
    say(apart, "No.", f"So: {apart}", "No.", f"Still: {apart}")
    before = ranked("connection refused")
    monkeypatch.setattr(bonuses, "PLENTY_OF_SESSIONS", len(printed))
    assert ranked("connection refused") == before


@pytest.mark.parametrize("query", ["--ıs", "--ſo", "--\u212aey"])
def test_a_flag_with_a_letter_that_only_folds_to_ascii_is_found(home, say, query):
    said = say(f"run it with {query}")
    assert home.found(query) == [said]
