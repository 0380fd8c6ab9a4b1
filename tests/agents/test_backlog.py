"""With much left to index, a briefing still names the project's last session, or says that it may not."""

import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

import vibemem
from support.repositories import repository
from support.transcripts import START, Chat
from vibemem.handoff import refresh
from vibemem.store.locks import exclusive


def chat(home, name, folder, day):
    """Its file is as old as its last turn."""
    made = Chat(home, name, cwd=folder, at=START + timedelta(days=day)).user(f"Work on {name}").assistant("Done.")
    os.utime(made.path, (made.clock.timestamp(),) * 2)
    return made


@pytest.fixture
def shop(home):
    """A project whose last session lies amid a backlog."""
    folder = repository(home, "code/shop", "git@example.com:dev/shop.git")
    chat(home, "the old cart", folder, 0)
    home.run("reindex")
    for number in range(220):
        chat(home, f"other {number}", home.path / "code/other", 1 + number / 10)
    chat(home, "the taxes", folder, 5)
    chat(home, "the checkout", repository(home, "code/clone", "git@example.com:dev/shop.git"), 10)
    return folder


def last_line(text):
    return next(line for line in text.splitlines() if line.startswith("Last session:"))


def hook(home, folder, session="new"):
    event = json.dumps({"cwd": str(folder), "session_id": session, "source": "startup"})
    with home.spawn("hook", "start", "claude", stdin=-1) as process:
        answer = json.loads(process.communicate(event.encode())[0])
    home.run("reindex")  # waits for the hook's own
    return answer["hookSpecificOutput"]["additionalContext"]


def test_only_the_projects_latest_transcripts_are_read_first(home, shop):
    outcome = home.run("brief", "--project", shop)
    assert "the checkout" in last_line(outcome.out) and refresh.BEHIND not in outcome.out + outcome.err
    assert len(home.json("sessions", "--no-refresh")["sessions"]) == 2


def test_the_hook_looks_past_its_own_session_and_a_sub_agent(home, shop):
    own = chat(home, "this very one", shop, 30)
    Chat(home, "helper", cwd=shop, at=START + timedelta(days=30), parent=own).user("task").assistant("report")
    text = hook(home, shop, own.native_id)
    assert "the checkout" in last_line(text) and refresh.BEHIND not in text


def test_files_that_were_copied_in_another_order_do_not_mislead(home, shop):
    for day in (6, 7, 8):
        chat(home, f"copied late {day}", shop, day).path.touch()
    assert "the checkout" in last_line(home.run("brief", "--project", shop).out)


def test_a_long_reindex_gives_way_and_then_finishes(home, shop):
    started, briefed = threading.Event(), threading.Event()

    def dawdle(progress):
        started.set()
        briefed.wait(0.1)

    def reindex():
        with vibemem.open() as memory:
            return memory.reindex(progress=dawdle)

    with ThreadPoolExecutor() as pool, vibemem.open() as memory:
        behind = pool.submit(reindex)
        started.wait()
        is_sure = memory.reindex_if_quick(shop)
        text = memory.brief(shop).text
        briefed.set()
        assert is_sure and "the checkout" in last_line(text)
        assert not behind.result().busy and len(memory.sessions()) == 223
    home.assert_sound()


def test_it_says_so_when_it_cannot_be_sure(home, shop, monkeypatch):
    monkeypatch.setattr(refresh, "_PATIENCE_SECONDS", 0.3)
    with exclusive(home.db, "reindex", wait=True):
        outcome = home.run("brief", "--project", shop)
    assert "the old cart" in last_line(outcome.out) and outcome.out.endswith(f"{refresh.BEHIND}\n")


def test_another_projects_backlog_is_no_reason_for_doubt(home, shop):
    home.run("brief", "--project", shop)
    with exclusive(home.db, "reindex", wait=True):
        assert refresh.BEHIND not in home.run("brief", "--project", shop).out
