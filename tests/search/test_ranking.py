"""What comes first. In each test the session that should lose is the newer, so that recency cannot pass it."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import apsw
import pytest

from support.transcripts import START, Chat
from vibemem.base import times
from vibemem.search import ranking

LATER = START + timedelta(days=1)


def test_conversation_outranks_tool_output(home, say, ranked):
    spoken = say("Can you see why the walrus cache is stale on the staging server?")
    dump = Chat(home, at=LATER).user("Look")
    for _ in range(5):
        dump.shell("cat log", "walrus cache stale " * 50)
    assert ranked("walrus") == ranked("walrus cache") == [spoken, dump.id]


def test_a_pasted_error_is_found_in_tool_output_before_scattered_talk(home, say, ranked):
    failing = Chat(home).user("Run it").shell("make", "ld: cannot find symbol in archive", failed=True)
    talk = say("The archive is big", "Which symbol?", "I cannot say", "Then find ld", day=1)
    assert ranked("ld: cannot find symbol in archive") == [failing.id, talk]


def test_a_persons_session_outranks_automated_runs_which_can_still_be_reached(home, say, ranked):
    own = say("Why is the walrus slow on Mondays?")
    parent = Chat(home, "parent", at=LATER).user("Delegate")
    for number in range(30):
        Chat(home, f"helper{number}", parent=parent, at=LATER).user("Task").assistant(f"walrus {number}")
        headless = Chat(home, f"run{number}", at=LATER)
        headless.append(headless.record("user", f"walrus report{number}") | {"entrypoint": "sdk-cli"})
    found = ranked("walrus", "--limit", "100")
    assert (found[0], len(found)) == (own, 61)


@pytest.mark.parametrize("query", ["walrus cache", "walrus", "cache in March 2026"])
def test_among_more_matches_than_are_looked_into_the_best_is_first_and_none_is_lost(
    home, say, ranked, monkeypatch, query
):
    monkeypatch.setattr(ranking, "_LOOKED_INTO", 1)
    best = say("The walrus cache is stale", "I flushed the walrus cache")
    others = [say(f"A walrus, number {number}", "and its cache", day=200 + number) for number in range(3)]
    for number in range(3):
        run = Chat(home, f"run-{number}", at=START + timedelta(days=300))
        run.marks["entrypoint"] = "sdk-cli"
        others.append(run.user(f"walrus cache {number}").assistant("walrus cache").user("walrus cache").id)
    first, *rest = ranked(query)
    assert (first, sorted(rest)) == (best, sorted(others))


def test_one_enormous_session_is_one_hit_and_does_not_bury_the_answer(home, say, ranked):
    answer = say("The walrus ate the narwhal")
    enormous = say(*["walrus again", "more", "other", "things"] * 200, "none", "none", "a narwhal", day=1)
    assert ranked("walrus narwhal") == [answer, enormous]


def test_a_phrase_beats_one_message_beats_neighbours_beats_far_apart(say, ranked):
    filler = ["one", "two", "three", "four"]
    order = [
        say("go", "the socket timeout was raised", *filler, "five"),
        say("go", "a timeout hit our socket", *filler, "five", day=1),
        say("go", "that socket is closed", "some timeout I guess", *filler, day=2),
        say("go", "this socket looks odd", *filler, "perhaps raise its timeout", day=3),
    ]
    assert ranked("socket timeout") == order


def test_the_snippet_comes_from_the_best_message(home, say):
    say("walrus", "narwhal", "unrelated", "Here the walrus meets the narwhal", "walrus")
    assert home.json("search", "walrus narwhal")["hits"][0]["index"] == 3


def test_recency_breaks_a_tie_but_does_not_bury_a_better_answer(say, ranked):
    best = say("The walrus cache is stale", day=-900)
    newer, older = say("cache of one walrus", day=1), say("cache for some walrus", day=-30)
    assert ranked("walrus cache") == [best, newer, older]


def test_sorting_by_date_puts_partial_matches_after_whole_ones(say, ranked):
    old, new, partial = say("walrus cache"), say("a cache", "a walrus", day=1), say("a cache", day=2)
    assert ranked("walrus cache", "--sort", "recent") == [new, old, partial]


@pytest.mark.parametrize("when", ["in March", "March 2025", "on 3 March 2025", "on March 3rd", "during 2025"])
def test_a_named_date_favours_sessions_without_hiding_any(home, say, when):
    then = say("Somehow the walrus test was flaky again", at=datetime(2025, 3, 3, 12, tzinfo=UTC))
    other = say("flaky walrus test", at=datetime(2026, 7, 1, tzinfo=UTC))
    hits = home.json("search", f"test flaky {when}")["hits"]
    assert [(hit["session"], hit["match"]) for hit in hits] == [(then, "all"), (other, "all")]


@pytest.mark.parametrize(("when", "days"), [("last week", 7), ("two months ago", 60), ("last year", 365)])
def test_a_relative_date_is_a_hint(say, ranked, when, days):
    now = datetime.now(UTC)
    then, other = say("our walrus", at=now - timedelta(days)), say("the walrus", at=now + timedelta(6))
    assert ranked(f"walrus {when}") == [then, other]


def test_a_month_is_only_a_word_unless_it_reads_as_a_date(home, say):
    session = say("Ants march on", "It broke yesterday")
    say("Ants sleep")
    assert home.found("ants march") == home.found("yesterday") == [session]


def test_a_date_in_the_text_counts_too_and_strict_requires_it(home, say, ranked):
    named, bare = say("The invoice from June 2021"), say("The invoice", day=1)
    assert ranked("invoice June 2021") == [named, bare]
    assert home.found("invoice June 2021") == [named]


def test_near_identical_hits_are_spread_out(say, ranked):
    for day in range(50):
        say(f"Nightly report {day}: the walrus cache was rebuilt and all checks passed as usual", day=day)
    different = {say("Why does the walrus cache grow without bound when two workers share a folder on the server?")}
    different.add(say("Rename things", "I moved the walrus cache into its own module and updated every import of it"))
    assert different <= set(ranked("walrus cache", "--limit", "5"))


def test_explain_gives_the_parts_of_the_score(home, say):
    say("The walrus cache")
    [hit] = home.json("search", "--explain", "walrus cache zebra")["hits"]
    assert hit["explanation"][:2] == ["holds walrus, cache", "lacks zebra"]
    added = sum(float(line.split()[0]) for line in hit["explanation"] if line.startswith("+"))
    assert added * 1.04 == pytest.approx(hit["score"], abs=0.03)
    assert "stand close together" in home.run("search", "--explain", "walrus cache").out
    assert home.json("search", "walrus")["hits"][0]["explanation"] == []


def test_like_finds_related_sessions_which_a_query_narrows(home, say, ranked):
    source = say("The JWT refresh token expires too early", "The refresh cookie is rotated twice")
    close = say("Rotate the JWT refresh token and its cookie", "Done in redis")
    loose = say("Is the cookie banner needed?")
    say("Resize the images")
    assert ranked("", "--like", source[:15]) == [close]
    assert home.json("search", "--like", source)["match"] == "all"
    assert ranked("banner", "--like", source) == [loose]
    assert "No other session is related" in home.run("search", "--like", say("Xylophone")).err


def test_the_message_shown_is_the_reply_that_settles_the_matter(home):
    chat = Chat(home).user("Why does the login test flake?").assistant("Let me look at the login test that flakes.")
    chat.shell("pytest", "login test flake: 1 failed").thinking("The login test may flake on time.")
    chat.assistant("The test of login flaked because it read the clock twice. " + "Now it reads it once. " * 8)
    chat.user("Thanks. And the deploy?").assistant("The deploy needs no test. " * 30)
    assert [home.json("search", query)["hits"][0]["index"] for query in ("login test flake", "thanks")] == [5, 6]


def test_a_pasted_error_is_shown_where_it_stands_and_not_in_a_long_reply_with_its_words(home):
    chat = Chat(home).user("Run it").shell("make", "fatal: the index file is corrupt")
    chat.assistant(f"Nothing fatal. {'All is well. ' * 30} One file is left. {'Go on. ' * 40} An index. None corrupt.")
    assert home.json("search", "fatal: the index file is corrupt")["hits"][0]["kind"] == "tool_result"


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda _: True, raising=False)


@pytest.fixture
def wait(monkeypatch):
    def wait(minutes):
        later = times.now() + minutes * 60_000
        monkeypatch.setattr(times, "now", lambda: later)

    return wait


def test_what_the_user_came_back_to_ranks_higher_but_not_above_a_better_match(home, say, terminal, wait, tmp_path):
    texts = ("walrus ate narwhal", "walrus hit narwhal", "walrus bit narwhal", "walrus met narwhal", "walrus narwhal")
    starred, resumed, read, plain, better = (say(text, day=day, cwd=str(tmp_path)) for day, text in enumerate(texts))
    home.run("reindex")
    for command in (("star", starred), ("resume", "--print", resumed), ("context", resumed), ("context", read)):
        assert home.run(*command).status == 0
    wait(31)
    hits = home.json("search", "--explain", "walrus narwhal")["hits"]
    assert [hit["session"] for hit in hits] == [better, starred, resumed, read, plain]
    assert [[line for line in hit["explanation"] if " you " in line] for hit in hits[1:]] == [
        ["×1.12 you starred it"],
        ["×1.08 you resumed it"],
        ["×1.05 you read it"],
        [],
    ]


def test_reading_hits_does_not_reorder_them_until_the_user_has_paused(home, say, ranked, terminal, wait):
    old, middle, new = (say(f"walrus {word}", day=day) for day, word in enumerate(("one", "two", "six")))
    for session in (old, middle):
        home.run("show", "--json", session)
        wait(20)
        assert ranked("walrus") == [new, middle, old]
    wait(11)
    assert ranked("walrus") == [middle, old, new]


def test_a_script_or_an_agent_reads_uncounted_and_a_read_waits_for_no_writer(home, say, ranked, wait, request):
    old, new = say("walrus one"), say("walrus two", day=1)
    home.run("show", old)
    request.getfixturevalue("terminal")
    with closing(apsw.Connection(str(home.db))) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert home.run("show", "--json", old).status == 0
    home.env["CLAUDECODE"] = "1"
    assert home.run("show", "--json", old).status == 0
    wait(31)
    assert ranked("walrus") == [new, old]


def test_a_purge_takes_the_visit_with_it(home, say):
    session = say("walrus")
    home.run("reindex")
    with home.open() as memory, closing(apsw.Connection(str(home.db))) as db:
        memory.visited(session)
        assert db.execute("SELECT count(*) FROM visit").get == 1
        home.run("delete", "--purge", "--yes", session)
        assert db.execute("SELECT count(*) FROM visit").get == 0
