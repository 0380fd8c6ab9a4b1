"""The Active tab: typing, the list, the filters, and what is said about a query."""

import os
import re
import threading
from dataclasses import replace
from datetime import timedelta

import pytest

from support.mcp_client import connected
from support.transcripts import START, Chat
from vibemem.api.memory import Memory
from vibemem.search import index
from vibemem.tui.tabs import active

RECENT = ["Fix the login loop", "Stop the 502s", "Tidy the handbook"]


def many(home, count):
    for number in range(count):
        Chat(home, f"n{number}", at=START - timedelta(hours=number)).title(f"Chore {number}").user("sweep the floor")


async def test_it_opens_on_recent_sessions_and_searches_as_you_type(start, chats):
    async with start() as person:
        assert person.titles == RECENT
        assert "Thanks" in person.transcript
        await person.type("kubec")
        assert person.titles == ["Stop the 502s"]
        row = "\n".join(person.lines[3:5])
        assert all(part in row for part in ("claude", "infra", "10 Apr 2026", "1 match", "kubectl rollout"))
        assert "Nothing holds" not in person.screen
        assert any(word.startswith("kubec") for word in person.marked())
        await person.press("escape")
        assert person.titles == RECENT


async def test_quick_typing_keeps_its_order_and_enter_waits_for_the_search(start, chats):
    async with start() as person:
        person.send(*"hanx", "backspace", *"dbook", "enter")
        await person.settle()
        assert person.tab.box.value == "handbook"
        assert "Tidy the handbook" in person.lines[0]


async def test_a_total_that_may_be_short_says_so(start, chats, monkeypatch):
    monkeypatch.setattr(index, "_ENOUGH_TALK_ROWS", 1)
    async with start("tok*") as person:
        assert "2 sessions" in person.screen and "more may match" in person.screen
        await person.type(" -chapter")
        assert "2 sessions" in person.screen and "more may match" not in person.screen


async def test_keys_the_command_line_and_mcp_give_the_same_hits(start, chats, home):
    Chat(home, "tokenizer").user("The tokenizer drops that tag").assistant("Then refresh the table")
    Chat(home, "theme").user("A theme to refer to").shell("ls", "token_theme.py")
    home.run("reindex")
    query, seen = "tok th refr", set()
    with connected(home) as agent:
        async with start() as person:
            for end, key in enumerate(query, 1):
                await person.type(key)
                listed = [row.session for row in person.tab.listing.rows]
                assert listed == [hit["session"] for hit in home.json("search", query[:end])["hits"]], query[:end]
                answer = agent.ask("search_memory", query=query[:end], project="*")
                assert listed == re.findall(r"session_id=(\S+)", answer), query[:end]
                seen.add(tuple(listed))
    assert len(seen) > 2 and () not in seen


async def test_keys_in_quick_succession_make_one_search(start, chats, monkeypatch):
    search, asked = Memory.search, []
    monkeypatch.setattr(
        Memory, "search", lambda memory, query, **rest: asked.append(query) or search(memory, query, **rest)
    )
    monkeypatch.setattr(active, "_DEBOUNCE_SECONDS", 600)
    async with start() as person:
        for key in "token":
            person.send(key)
            await person.until(lambda key=key: person.tab.scope.query.endswith(key), idle=False)
        await person.press("f2")
        assert (asked, person.titles) == (["token"], RECENT)


@pytest.mark.parametrize("width", [80, 140])
async def test_hits_that_were_typed_for_fill_the_list_at_any_size(start, home, width):
    many(home, 90)
    async with start(size=(width, 24)) as person:
        await person.press(*"sweep")
        rows, first = person.tab.list, person.titles
        assert rows.max_scroll_y > 0
        await person.pilot.resize_terminal(width, 70)
        await person.until(lambda: len(person.titles) > len(first))
        assert rows.max_scroll_y > 0
        await person.press(*["pagedown"] * 8)
        assert person.titles[: len(first)] == first
        assert len(set(person.titles)) == len(person.titles) == 90


async def test_more_rows_load_on_the_way_down(start, home):
    many(home, 90)
    async with start("sweep", size=(80, 60)) as person:
        assert len(person.titles) < 90
        await person.press(*["pagedown"] * 8)
        assert len(set(person.titles)) == len(person.titles) == 90
        assert person.tab.list.cursor == 89
        await person.press("up", "pageup")
        assert person.tab.list.cursor == 88 - person.tab.list.size.height // 2
        assert person.selected in person.screen


async def test_five_hits_and_the_context_fit_a_small_terminal(start, home):
    many(home, 8)
    async with start("sweep zebra") as person:
        assert "No session has every word" in person.screen
        assert sum("some words" in line for line in person.lines) == 5
        assert "sweep the floor" in person.transcript


async def test_filters_are_set_shown_and_lifted(start, chats):
    async with start("token") as person:
        for typed, titles in (("infra", RECENT[1:2]), ("handbook", RECENT[2:]), ("handbook", RECENT)):
            await person.press("ctrl+f")
            await person.type(typed)
            await person.press("enter")
            assert sorted(person.titles) == titles
            assert (typed in person.lines[2]) == (titles != RECENT)
        await person.click("kind▾")
        await person.press("down", "enter")
        assert person.tab.scope.filters == {"kind": "assistant"}
        assert (person.titles, person.view.matches) == (RECENT[:1], [4])


async def test_agent_host_and_date_filters(start, chats, home, machine):
    Chat(desk := machine("desk")).user("hello")
    desk.json("export", home.path / "desk.vibemem")
    home.json("import", home.path / "desk.vibemem")
    async with start() as person:
        await person.press("ctrl+f", "enter", "ctrl+f", "tab", "tab", "enter", "ctrl+f")
        await person.type("2026-04")
        await person.press("enter")
        assert all(chip in person.lines[2] for chip in (" claude ", " laptop ", " 2026-04 "))
        assert person.titles == ["Stop the 502s"]
        await person.press("escape")
        assert sorted(person.titles) == sorted([*RECENT, "hello"])


async def test_this_project_only(start, chats, monkeypatch):
    monkeypatch.chdir(chats.login.cwd)
    async with start() as person:
        await person.press("ctrl+g")
        assert person.titles == RECENT[:1]
        assert "this (shop-api)" in person.lines[2]
        await person.type("kubectl")
        assert "The filters hide every session" in person.screen
        await person.press("ctrl+g")
        assert person.titles == ["Stop the 502s"]


async def test_sorting_by_date(start, chats):
    async with start("token OR handbook OR chapter", (120, 24)) as person:
        assert person.selected == "Tidy the handbook"
        await person.press("f2")
        assert person.titles == RECENT
        assert "newest first" in person.screen


async def test_a_correction_is_said_and_marked(start, chats):
    async with start("rollotu status") as person:
        assert person.titles == ["Stop the 502s"]
        assert "rollotu" in person.lines[3] and "rollout" in person.lines[3]
        assert "rollout status" in person.marked()


async def test_hits_by_meaning_and_notices_are_said(start, chats, monkeypatch):
    search, notices = Memory.search, ["This search went by words alone. No [model]."]

    def by_meaning(memory, query, **options):
        results = search(memory, "kubectl", **options)
        hits = [replace(hit, match="meaning") for hit in results.hits]
        return replace(results, match="meaning", hits=hits, why_lexical=notices.pop() if notices else None)

    monkeypatch.setattr(Memory, "search", by_meaning)
    async with start("cluster") as person:
        await person.type(" tool")
        assert "close in meaning" in person.screen and "by meaning · 1 match" in person.screen
        assert "This search went by words alone. No [model]." in person.notices


async def test_related_sessions_and_back(start, chats, home):
    Chat(home, "again", cwd="/srv/infra").title("Stop the 503s").user("Deploys drop requests at kubectl rollout")
    async with start("502s") as person:
        await person.press("ctrl+l")
        assert "Related to “Stop the 502s”" in person.screen
        assert person.titles[0] == "Stop the 503s"
        assert "every word" not in person.screen and "some words" not in person.screen
        assert "Stop the 502s" not in person.titles
        await person.press("escape")
        assert (person.tab.box.value, person.selected) == ("502s", "Stop the 502s")


async def test_empty_states_say_what_to_do(start, home):
    home.use_usual_folders()
    (home.path / ".claude").mkdir()
    async with start(size=(100, 30)) as person:
        assert "No sessions yet" in person.screen and f"~{os.sep}.claude" in person.screen
        await person.press("enter", "ctrl+r", "ctrl+x", "ctrl+y", "ctrl+l", "ctrl+s", "ctrl+o", "down", "tab")
        await person.type("zebra")
        assert "Nothing found" in person.screen and "press esc" in person.screen


async def test_a_slow_search_is_interrupted_and_dropped(start, chats, monkeypatch):
    search, running, interrupted = Memory.search, threading.Event(), threading.Event()

    def slow(memory, query, **options):
        if query == "k":
            running.set()
            interrupted.wait(30)
            query = "handbook"
        return search(memory, query, **options)

    async with start() as person:
        shown = []
        monkeypatch.setattr(Memory, "search", slow)
        monkeypatch.setattr(Memory, "interrupt", lambda memory: running.is_set() and interrupted.set())
        person.send("k")
        await person.until(running.is_set, idle=False)
        person.send(*"ubectl")
        await person.until(lambda: shown.append(person.titles) or person.titles == ["Stop the 502s"])
        assert interrupted.is_set()
        assert ["Tidy the handbook"] not in shown


async def test_a_failing_worker_becomes_a_notice(start, chats, monkeypatch):
    async with start() as person:
        with monkeypatch.context() as patch:
            patch.setattr(Memory, "search", lambda *args, **options: {}["[/oops]"])
            await person.type("kube")
        assert "KeyError: '[/oops]'" in person.notices
        await person.type("ctl")
        assert person.titles == ["Stop the 502s"]


async def test_the_mouse_selects_and_opens(start, chats):
    async with start() as person:
        await person.click("Stop the 502s")
        assert "Deploys drop requests" in person.transcript
        await person.click("Deploys drop")
        await person.type("token")
        assert person.tab.box.value == "token"
        await person.click("Tidy the handbook", times=2)
        assert "Tidy the handbook" in person.lines[0]
        await person.click("back")
        await person.click("Overview")
        assert "3 sessions" in person.screen


async def test_a_bare_m_is_neither_minutes_nor_months(start, chats):
    async with start("token since:30m") as person:
        assert "30min or 30mo" in person.screen
        await person.press("ctrl+f")
        await person.type("30m")
        assert "since 30min" in person.screen and "since 30mo" in person.screen
