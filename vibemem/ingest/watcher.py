"""Keeping the index fresh: read when there are file events, and rescan on a timer for whatever it missed."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain

from vibemem.agents.roots import find_roots, this_machine
from vibemem.base.errors import (
    BusyError,
    CancelledError,
    ConfigError,
    DamagedError,
    ReplacedError,
    StoreError,
    VibememError,
)
from vibemem.base.progress import OnProgress, Progress
from vibemem.config import RulesChangedError, Settings
from vibemem.ingest.file_events import FileEvents, layout_of
from vibemem.ingest.indexer import reindex
from vibemem.ingest.project_files import project_files
from vibemem.ingest.report import IndexReport
from vibemem.ingest.scan import document_roots
from vibemem.projects import is_within
from vibemem.store.database import Database, explained

_TICK_SECONDS = 0.25
_QUIET_SECONDS = 0.2
_LONGEST_HOLD_SECONDS = 0.7
_LAYOUT_SECONDS = 1
_FIRST_PAUSE_SECONDS = 1.0
_RETRY_SECONDS = 30
_EMBED_SECONDS = 0.5


@dataclass(frozen=True)
class _Pace:
    """A pause that follows what the last scan cost, so that a large history takes no greater share of the CPU."""

    times_the_cost: float
    shortest: float
    longest: float

    def after(self, cost: float) -> float:
        return min(max(cost * self.times_the_cost, self.shortest), self.longest)


_RESCAN = _Pace(500, 1.5, 120)
_POLL = _Pace(100, 1.5, 30)
_AFTER_NEWS = _Pace(2, 0.3, 1)
_AFTER_FALSE_ALARM = _Pace(50, 1, 5)


@dataclass(frozen=True)
class Listeners:
    on_report: Callable[[IndexReport], None] | None
    progress: OnProgress | None
    on_notice: Callable[[str], None] | None


class Watcher:
    def __init__(
        self,
        db: Database,
        settings: Callable[[], Settings],
        stop: threading.Event,
        listeners: Listeners,
        embed: Callable[[float], int],
    ) -> None:
        """`settings` is asked before each read, so that a new privacy rule holds."""
        self._db, self._settings, self._stop, self._listeners, self._embed = db, settings, stop, listeners, embed
        self._roots = [root for roots in find_roots(settings()).values() for root in roots]
        self._events = FileEvents(db)
        self._layout = layout_of(self._roots)
        self._told: set[str] = set()
        self._unreadable: set[tuple[str, str]] = set()
        self._data_version: int | None = None
        self._polling = False
        self._news = False
        self._first_heard = self._last_heard = 0.0
        self._scan_cost = 0.0
        self._rescan_pause = _RESCAN.longest
        # When each job is next due, by time.monotonic.
        self._read_at = self._rescan_at = self._layout_at = self._listen_at = 0.0
        self._embed_at = math.inf

    def run(self) -> None:
        with closing(self._events):
            while not self._stop.is_set():
                try:
                    with explained(self._db.path):
                        self._step()
                except RulesChangedError:
                    continue
                except CancelledError:
                    if not self._stop.is_set():
                        raise
                except BusyError:
                    self._read_at = time.monotonic() + _AFTER_NEWS.longest
                except (DamagedError, ReplacedError):
                    raise
                except ConfigError as error:  # it may be half edited
                    self._tell(f"Nothing is indexed until the config is mended. {error}")
                    self._read_at = time.monotonic() + _AFTER_NEWS.longest
                except StoreError as error:  # such as a full disk, which may pass
                    self._tell(f"The index is not up to date. {error}")
                    self._read_at = time.monotonic() + _RETRY_SECONDS
                self._stop.wait(0 if time.monotonic() >= self._embed_at else _TICK_SECONDS)

    def _step(self) -> None:
        self._check_cancelled()
        self._listen(self._events.has_news)
        now = time.monotonic()
        if now >= self._layout_at:
            self._check_layout()
        rescan = now >= self._rescan_at
        if (self._news or rescan) and now >= self._read_at and self._has_settled(now):
            self._read()
            if rescan:
                self._after_rescan()
        elif now >= self._embed_at:
            self._embed_a_slice()

    def _has_settled(self, now: float) -> bool:
        """A database's write is heard before its commit can be seen, so wait for a lull, though not for long."""
        return now - self._last_heard >= _QUIET_SECONDS or now - self._first_heard >= _LONGEST_HOLD_SECONDS

    def _check_layout(self) -> None:
        self._layout_at = time.monotonic() + _LAYOUT_SECONDS
        before, self._layout = self._layout, layout_of(self._roots)
        if self._layout - before:
            self._rescan_soon()

    def _rescan_soon(self) -> None:
        """Now, and again after pauses that double."""
        self._rescan_at, self._rescan_pause = 0, _FIRST_PAUSE_SECONDS

    def _read(self) -> None:
        started = time.thread_time()
        report = reindex(self._db, self._settings(), full=False, wait=False, progress=self._advance)
        cost = time.thread_time() - started
        if not report.has_news:
            self._scan_cost = cost
        pace = _AFTER_FALSE_ALARM if self._news and not (report.has_news or report.busy) else _AFTER_NEWS
        self._read_at = time.monotonic() + pace.after(cost)
        self._news = report.busy
        if report.has_news or not report.busy:
            self._announce(report)

    def _after_rescan(self) -> None:
        windows_home = this_machine().windows_home
        settings = self._settings()
        roots = chain(self._roots, document_roots(self._db, settings), *project_files(self._db, settings).values())
        audible = [root for root in roots if not (windows_home and is_within(root, windows_home))]
        if time.monotonic() >= self._listen_at:
            self._polling = bool(windows_home)  # its drives send no events into WSL
            self._listen(lambda: self._events.cover(audible))
        usual = (_POLL if self._polling else _RESCAN).after(self._scan_cost)
        self._rescan_at = time.monotonic() + min(self._rescan_pause, usual)
        self._rescan_pause = min(2 * self._rescan_pause, _RESCAN.longest)

    def _listen(self, ask: Callable[[], bool]) -> None:
        try:
            if ask():
                self._last_heard = time.monotonic()
                if not self._news:
                    self._news, self._first_heard = True, self._last_heard
        except (OSError, RuntimeError, UnicodeError) as error:
            self._events.close()
            self._rescan_soon()
            if not isinstance(error, FileNotFoundError):
                self._polling, self._listen_at = True, time.monotonic() + _RETRY_SECONDS
                self._tell(f"Cannot listen for changes ({error}), so new messages will take a little longer.", "listen")

    def _announce(self, report: IndexReport) -> None:
        """Pass on a report that brings something new, which includes what another process has written."""
        unreadable = {(it.path, it.detail) for it in report.problems if it.kind in ("unreadable", "missing")}
        fresh = replace(report, errors=0, problems=[])
        for problem in report.problems:
            if (problem.path, problem.detail) not in self._unreadable:
                fresh.note(problem)
        self._unreadable |= unreadable
        before, self._data_version = self._data_version, self._db.pragma("data_version")
        if fresh.has_news or fresh.problems or self._data_version != before:
            self._embed_at = time.monotonic()
            if self._listeners.on_report:
                self._listeners.on_report(fresh)

    def _embed_a_slice(self) -> None:
        self._embed_at = math.inf
        try:
            if self._embed(_EMBED_SECONDS):
                self._embed_at = 0
        except BusyError:
            self._embed_at = time.monotonic() + _AFTER_FALSE_ALARM.longest
        except (CancelledError, DamagedError, ReplacedError):
            raise
        except VibememError as error:
            self._tell(f"New messages cannot be found by meaning yet. {error}")

    def _advance(self, progress: Progress) -> None:
        self._check_cancelled()
        if self._listeners.progress:
            self._listeners.progress(progress)

    def _check_cancelled(self) -> None:
        if self._stop.is_set() or self._db.cancelled:
            raise CancelledError("Interrupted.")

    def _tell(self, notice: str, subject: str | None = None) -> None:
        """Once for each subject."""
        if (subject or notice) not in self._told and self._listeners.on_notice:
            self._told.add(subject or notice)
            self._listeners.on_notice(notice)
