import json
import os
import shutil
import signal
import sys
import threading
import time
from contextlib import closing, contextmanager

import apsw
import pytest
import watchfiles

import vibemem
from support.databases import execute, install_with_databases
from support.systems import WINDOWS, posix_only
from support.transcripts import Chat
from vibemem.ingest import watcher


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def stored(text):
    """Reads the memory without catching up, which is the watcher's job."""
    with vibemem.open() as memory:
        return any(text in message.text for s in memory.sessions() for message in memory.show(s.session).messages)


class Watch:
    def __init__(self):
        self.reports, self.notices, self.scans = [], [], 0

    def settle(self):
        """Wait until several ticks in a row pass without a scan."""
        before = None
        while before != self.scans:
            before = self.scans
            time.sleep(0.3)


@pytest.fixture
def watching(monkeypatch):
    """Starts a watcher whose clock runs faster. Unless `rescans`, only events can make it read."""
    quick = watcher._Pace(0, 0.05, 0.05)
    for name in ("_RESCAN", "_POLL", "_AFTER_NEWS", "_AFTER_FALSE_ALARM"):
        monkeypatch.setattr(watcher, name, quick)
    monkeypatch.setattr(watcher, "_TICK_SECONDS", 0.01)
    monkeypatch.setattr(watcher, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(watcher, "_LAYOUT_SECONDS", 0.01)

    @contextmanager
    def start(rescans=False, caught_up=True):
        watch, stop, reindex = Watch(), threading.Event(), watcher.reindex

        def counted(*args, **keywords):
            report = reindex(*args, **keywords)
            watch.scans += 1
            return report

        monkeypatch.setattr(watcher, "reindex", counted)
        if not rescans:
            monkeypatch.setattr(watcher, "_RESCAN", watcher._Pace(0, 3600, 3600))
            monkeypatch.setattr(watcher, "_FIRST_PAUSE_SECONDS", 3600)
        with vibemem.open() as memory:
            listeners = {"on_report": watch.reports.append, "on_notice": watch.notices.append}
            thread = threading.Thread(target=memory.watch, args=[stop], kwargs=listeners)
            thread.start()
            try:
                eventually(lambda: watch.reports or not caught_up)
                yield watch
            finally:
                stop.set()
                thread.join()

    return start


def test_it_catches_up_and_then_follows(home, watching):
    chat = Chat(home).user("written before")
    with watching() as watch:
        assert watch.reports[0].indexed == 1
        watch.settle()
        chat.assistant("appended later")
        eventually(lambda: stored("appended later"))
        Chat(home, "helper", parent=Chat(home, "other", cwd="/srv/new").user("in a new project")).user("deep down")
        eventually(lambda: stored("in a new project") and stored("deep down"))
        assert watch.notices == []
    home.assert_sound()


def test_a_change_between_catching_up_and_listening_is_not_lost(home, watching, monkeypatch):
    chat, watch = Chat(home).user("first"), watchfiles.watch

    def late(*paths, **options):
        chat.user("in the gap")
        return watch(*paths, **options)

    monkeypatch.setattr(watchfiles, "watch", late)
    with watching():
        eventually(lambda: stored("in the gap"))


def test_a_root_may_come_late_and_be_replaced(home, watching):
    first = Chat(home).user("the first ever")
    (home.path / ".claude").rename(home.path / "first")
    chat = Chat(home, "second").user("after the move")
    (home.path / ".claude").rename(home.path / "second")
    with watching() as watch:
        (home.path / "first").rename(home.path / ".claude")
        eventually(lambda: stored("the first ever"))
        watch.settle()
        # On Windows a folder stays until the watcher lets go of it.
        eventually(
            lambda: shutil.rmtree(home.path / ".claude", ignore_errors=True) or not (home.path / ".claude").exists()
        )
        (home.path / "second").rename(home.path / ".claude")
        eventually(lambda: stored("after the move"))
        watch.settle()
        chat.user("heard again")
        eventually(lambda: stored("heard again"))
    assert home.json("show", first.id)["session"]["source_gone"]


def test_the_timer_finds_what_no_event_tells_of(home, watching):
    (home.path / ".claude/projects").mkdir(parents=True)
    with watching(rescans=True):
        Chat(home).user("in a folder that was empty")
        eventually(lambda: stored("in a folder that was empty"))


def test_it_embeds_what_it_has_indexed_until_nothing_is_left(home, watching, monkeypatch):
    left = [0, 5, 5]
    monkeypatch.setattr(vibemem.Memory, "embed_new", lambda memory, seconds: left.pop())
    chat = Chat(home).user("first")
    with watching() as watch:
        eventually(lambda: not left)
        watch.settle()
        left.append(0)
        chat.user("second")
        eventually(lambda: not left)


def test_it_reports_what_another_process_has_written(home, watching):
    chat = Chat(home).user("first")
    with watching(rescans=True) as watch:
        home.run("delete", chat.id, "--yes")
        eventually(lambda: len(watch.reports) > 1)


def test_a_row_in_an_agents_database_is_heard(home, watching, monkeypatch):
    install_with_databases(home, "opencode/database")
    path = next(home.path.rglob("opencode.db"))
    execute(path, "PRAGMA journal_mode = WAL")
    with watching() as watch, closing(apsw.Connection(str(path))) as agent:
        watch.settle()
        monkeypatch.setattr(watcher, "_QUIET_SECONDS", 1)
        agent.pragma("synchronous", "off")
        agent.execute("""UPDATE part SET time_updated = time_updated + 1, data = json_set(data, '$.text', 'quokka')
                         WHERE data ->> 'type' = 'text'""")
        eventually(lambda: stored("quokka"))


def test_other_files_and_its_own_database_do_not_wake_it(home, watching, monkeypatch):
    chat = Chat(home).user("first")
    monkeypatch.setenv("VIBEMEM_DB", str(chat.path.parent / "memory.jsonl.db"))
    home.write(".claude/worktrees/app/data.jsonl", "")
    with watching() as watch:
        chat.user("makes it write")
        eventually(lambda: stored("makes it write"))
        watch.settle()
        scans = watch.scans
        for name in ("history.jsonl", "worktrees/app/data.jsonl", "projects/debug.log"):
            home.write(f".claude/{name}", "{}\n")
        watch.settle()
        assert watch.scans == scans


def test_it_comes_back_when_another_writer_is_done(home, watching):
    chat = Chat(home).user("first")
    with watching() as watch, closing(apsw.Connection(str(home.db))) as other:
        watch.settle()
        other.execute("BEGIN IMMEDIATE")
        scans = watch.scans
        chat.user("while it was locked")
        eventually(lambda: watch.scans > scans + 1)
        assert not stored("while it was locked")
        other.execute("COMMIT")
        eventually(lambda: stored("while it was locked"))


def test_a_file_that_always_fails_is_reported_once(home, watching):
    home.write(".config/Cursor/User/globalStorage/state.vscdb", "not a database" * 100)
    with watching(rescans=True) as watch:
        eventually(lambda: watch.scans > 4)
    assert [[problem.kind for problem in report.problems] for report in watch.reports] == [["unreadable"]]


def test_it_polls_and_says_so_once_when_no_watch_is_to_be_had(home, watching, monkeypatch):
    def refuse(*paths, **options):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(watchfiles, "watch", refuse)
    monkeypatch.setattr(watcher, "_RETRY_SECONDS", 0)
    chat = Chat(home).user("first")
    with watching() as watch:
        eventually(lambda: watch.scans > 3)
        chat.user("found by polling")
        eventually(lambda: stored("found by polling"))
    [notice] = watch.notices
    assert "watch limit" in notice


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_it_survives_a_name_that_is_not_utf8(home, watching):
    chat = Chat(home).user("first")
    with watching() as watch:
        watch.settle()
        (chat.path.parent / os.fsdecode(b"caf\xe9.txt")).touch()
        chat.user("still followed")
        eventually(lambda: stored("still followed"))


def test_an_interrupt_alone_raises(home):
    with vibemem.open() as memory, pytest.raises(vibemem.CancelledError):
        memory.watch(threading.Event(), on_report=lambda report: memory.interrupt())


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
@posix_only
def test_the_command_prints_a_line_for_each_change_and_ends_cleanly(home, ending):
    chat = Chat(home).user("first")
    with home.spawn("reindex", "--watch", "--json") as process:
        try:
            assert json.loads(process.stdout.readline())["indexed"] == 1
            chat.user("second")
            assert json.loads(process.stdout.readline())["indexed"] == 1
        finally:
            process.send_signal(ending)
        assert process.wait(30) == 0
        assert b"Traceback" not in process.stderr.read()
    assert stored("second")


def test_new_rules_hold_in_a_watcher_that_is_running(home, watching):
    chat = Chat(home).user("hello")
    with watching(rescans=True) as watch:
        home.configure("exclude = [")
        chat.user("while the config is broken")
        eventually(lambda: watch.notices)
        home.configure("exclude = ['client']\nredact.patterns = ['ACME-[0-9]+']")
        Chat(home, "client", "/srv/client").user("okapi")
        chat.user("the key is ACME-123456").user("marker")
        eventually(lambda: stored("marker"))

    assert "not valid TOML" in watch.notices[0]
    assert not {word for word in (b"okapi", b"ACME-123456") if word in home.stored_bytes()}


@pytest.mark.skipif(WINDOWS, reason="Windows does not remove an open file")
def test_a_watcher_stops_when_its_database_is_removed(home):
    chat = Chat(home).user("hello")

    def start_afresh(report):
        shutil.rmtree(home.db.parent, ignore_errors=True)
        chat.user("the later emu")

    with home.open() as memory, pytest.raises(vibemem.StoreError, match="removed or replaced"):
        memory.watch(threading.Event(), on_report=start_afresh)
