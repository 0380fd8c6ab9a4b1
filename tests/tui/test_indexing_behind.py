"""The indexer runs behind the UI."""

import os
import threading
from datetime import timedelta

from support.transcripts import START, Chat
from vibemem.api.memory import Memory
from vibemem.base.errors import StoreError
from vibemem.base.progress import Progress
from vibemem.ingest import writer
from vibemem.tui import indexer

LATER = START + timedelta(days=100)


async def test_new_sessions_arrive_and_the_selection_stays(start, chats, home):
    async with start() as person:
        await person.press("down")
        Chat(home, "new", at=LATER).title("Brand new").user("hello")
        await person.until(lambda: "Brand new" in person.screen)
        assert person.selected == "Stop the 502s"
        for number in range(45):
            Chat(home, f"flood{number}", at=LATER).user("more than a page of these")
        await person.until(lambda: "Brand new" not in person.titles[:1] and len(person.titles) > 40)
        assert person.selected == "Stop the 502s"
        assert "Deploys drop requests" in person.transcript


async def test_a_first_run_shows_the_newest_sessions_while_it_reads_the_rest(start, home, monkeypatch):
    for day, title in enumerate(("Oldest quince", "Older quince", "Newest quince")):
        os.utime(Chat(home, title).user(title).path, (day + 10**9, day + 10**9))
    go_on, read = threading.Event(), writer.read_batches

    def held_up(job, scrubber):
        go_on.wait({1: 0.3, 2: 30}.get(job.number, 0))  # progress is passed on only so often
        return read(job, scrubber)

    monkeypatch.setattr(writer, "read_batches", held_up)
    monkeypatch.setattr(writer, "_TRANSACTION_BYTES", 1)
    monkeypatch.setattr(indexer, "_RELOAD_SECONDS", 0)
    async with start("quince", caught_up=False) as person:
        await person.until(lambda: "Newest quince" in person.titles)
        assert "Oldest quince" not in person.titles
        go_on.set()
        await person.until(lambda: "Oldest quince" in person.titles)


async def test_the_reader_follows_a_growing_session_without_moving(start, chats):
    async with start("loops") as person:
        await person.press("enter")
        chats.login.assistant("One more thing")
        await person.until(lambda: "[0] of 7 messages" in person.screen)
        await person.press("G")
        assert "One more thing" in person.transcript


async def test_progress_shows_and_quitting_does_not_wait_for_it(start, monkeypatch):
    release, ended = threading.Event(), threading.Event()

    def stuck(memory, stop, progress, **listeners):
        progress(Progress("Indexing", 42, 100))
        release.wait(30)
        ended.set()

    monkeypatch.setattr(Memory, "watch", stuck)
    async with start(caught_up=False) as person:
        await person.until(lambda: "42%" in person.lines[0])
        assert "Reading your agents' transcripts" in person.screen
        await person.type("abc")
        assert "❯ abc" in person.screen
        await person.press("ctrl+c")
    assert person.app.return_code == 0
    assert not ended.is_set()
    release.set()


async def test_a_watcher_that_fails_leaves_search_working(start, chats, monkeypatch):
    def fail(*args, **listeners):
        raise StoreError("The disk is on fire.")

    monkeypatch.setattr(Memory, "watch", fail)
    async with start("kubectl") as person:
        assert "not being indexed. The disk is on fire." in person.notices
        assert person.titles == ["Stop the 502s"]
