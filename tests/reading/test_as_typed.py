"""Ids, ages and filters as people type them."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from support.mcp_client import connected
from support.transcripts import Chat


@pytest.fixture
def chats(home):
    """From ten minutes, two hours and four months ago."""
    ages = {"new": timedelta(minutes=10), "today": timedelta(hours=2), "old": timedelta(days=120)}
    made = [Chat(home, name, at=datetime.now(UTC) - age).user(f"gecko {name}") for name, age in ages.items()]
    home.run("reindex")
    return [chat.id for chat in made]


@pytest.mark.parametrize(
    "command",
    [
        ("sessions", "--since", "30m"),
        ("stats", "--until", "30M"),
        ("delete", "--since", "30 m", "--purge", "--yes"),
        ("search", "gecko since:30m"),
        ("search", "gecko -Until:30m"),
        ("note", "add", "Soon over", "--global", "--ttl", "30m"),
        ("note", "add", "Do it", "--global", "--kind", "todo", "--due", "30m"),
        ("note", "list", "--since", "30m"),
        ("note", "search", "since:30m"),
    ],
)
def test_a_bare_m_is_refused(home, chats, command):
    outcome = home.run(*command)

    assert outcome.status == 2
    assert "30min or 30mo" in outcome.err
    assert len(home.found("gecko")) == 3


def test_an_agent_is_told_the_same(home, chats):
    with connected(home) as agent:
        assert "30min or 30mo" in agent.refusal("search_memory", query="gecko", since="30m")


@pytest.mark.parametrize(("age", "count"), [("30min", 1), ("30Minutes", 1), ("3h", 2), ("3mo", 2), ("6MO", 3)])
def test_minutes_and_months(home, chats, age, count):
    assert set(home.found("gecko", "--since", age)) == set(home.found(f"gecko since:{age}")) == set(chats[:count])


def test_a_note_may_live_for_minutes(home):
    expires = datetime.fromisoformat(home.json("note add", "Soon over", "--global", "--ttl", "30min")["expires"])

    assert timedelta(minutes=25) < expires - datetime.now(UTC) <= timedelta(minutes=30)


@pytest.mark.parametrize(
    "form", ["{up}", "Claude:{id}", "CLAUDE:{up}", " {id}\n", '"{id}",', "`claude:{id}`", "“{id}…”", "(claude: {id})."]
)
def test_an_id_may_be_pasted_in_any_case_with_what_surrounded_it(home, chats, form):
    id = chats[0].removeprefix("claude:")[:13]
    typed = form.format(id=id, up=id.upper())

    assert home.json("show", typed)["session"]["session"] == chats[0]
    assert home.json("delete", typed, "--yes")["sessions"] == chats[:1]
    assert home.json("restore", typed)["restored"] == chats[:1]


def test_an_id_in_capitals_is_found_by_a_search(home, chats):
    assert home.found(chats[0].upper()) == chats[:1]


def test_case_counts_where_it_tells_sessions_apart(home):
    for project, name in (("app", "chatAb"), ("blog", "chataB")):
        home.write(f".cursor/projects/{project}/agent-transcripts/{name}.txt", f"user:\n{name}")
    home.run("reindex")

    assert home.turns("chatA") == [("user", "chatAb")]
    assert "2 sessions start with" in home.run("delete", "CHATAB", "--yes").err


@pytest.mark.parametrize("nothing", ["''", " ", "()", "claude"])
def test_what_is_no_id_deletes_nothing(home, chats, nothing):
    assert home.run("delete", nothing, "--yes").status != 0
    assert len(home.found("gecko")) == 3


@pytest.mark.parametrize("typed", ["Since:1h", "SINCE:1H", "since:'1h'", "since:“1h”", "since:1h,", "-Until:1h"])
def test_a_filter_in_a_query(home, chats, typed):
    assert home.found(f"gecko {typed}") == chats[:1]


@pytest.mark.parametrize(
    ("typed", "notice"),
    [
        ("since:someday", "no such date"),
        ("Provider:codx", "no such provider"),
        ("-provider:codx", "no such provider"),
        ("provider: codex", "it is provider:codex"),
        ("provider=codex", "it is provider:codex"),
        ("--since 3d", "it is since:3d"),
        ("after:2026-03-01", "it is since:2026-03-01"),
    ],
)
def test_what_looks_like_a_filter_and_narrows_nothing_is_said(home, typed, notice):
    Chat(home).user("gecko, broken since monday")

    [told] = json.loads(home.run("search", "--json", "--", f"gecko {typed}").out)["notices"]

    assert f"{typed!r} was taken for text" in told and notice in told


def test_pasted_text_is_not_suspected(home, chats):
    assert home.json("search", "gecko file:///tmp/x Host: example.com kind=3 TypeError:bad")["notices"] == []


@pytest.mark.parametrize("option", ["--since", "--project", "--branch"])
def test_an_empty_filter_is_refused(home, chats, option):
    outcome = home.run("delete", "--provider", "claude", option, "", "--purge", "--yes")

    assert (outcome.status, len(home.found("gecko"))) == (2, 3)
    assert option in outcome.err


def test_stray_quotes_around_a_filters_value(home, chats):
    assert home.found("gecko", "--provider", " 'Claude'", "--branch", '"main"', "--since", "'1h' ") == chats[:1]
