"""Waiting for a lock: saying what for, and giving up once its holder makes no progress."""

import logging
import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from vibemem.base.errors import BusyError

SILENT_SECONDS = 2.0
STOPPED_SECONDS = 10.0
IDLE_SECONDS = 30.0
LOCK_TABLE = Path("/proc/locks")

_LOOK_EVERY_SECONDS = 0.5
_LONGEST_NAP_SECONDS = 0.05
_WORKING_SHARE = 0.02  # of a processor; a process that only polls or redraws takes less
_LONGEST_RUN_SECONDS = 3600
_STOPPED = (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)

log = logging.getLogger("vibemem")


class Wait:
    """One wait for the lock on one of `files`. `doing` completes "process 12, which ..."."""

    def __init__(self, files: Sequence[Path], doing: str) -> None:
        self._files, self._doing = files, doing
        self._began = self._looked = self._progressed = self._listing_due = time.monotonic()
        self._holders: list[psutil.Process] = []
        self._team: list[psutil.Process] = []
        self._work: dict[int, float] = {}
        self._writes = _last_writes(files)
        self._announced = False

    def pause(self) -> None:
        """Sleep until the next attempt, or raise BusyError if there is no point in one."""
        time.sleep(min(_LONGEST_NAP_SECONDS, 0.001 + time.monotonic() - self._began))
        if (now := time.monotonic()) - self._looked < _LOOK_EVERY_SECONDS:
            return
        if now >= self._listing_due:
            self._list_holders()
        stopped = list(filter(_is_stopped, self._holders))
        if self._sees_progress(now - self._looked) and not (stopped and stopped == self._holders):
            self._progressed = now
        self._looked = now
        if not self._announced and now - self._began > SILENT_SECONDS:
            self._announced = True
            log.warning("Waiting for %s, which %s.", _in_words(stopped or self._holders), self._doing)
        if now - self._progressed > (STOPPED_SECONDS if stopped else IDLE_SECONDS):
            raise _stuck(stopped or self._holders, self._doing)

    def _list_holders(self) -> None:
        """So seldom that another waiter does not take the effort for work."""
        before = time.thread_time()
        self._holders = _holders(self._files)
        self._team = _with_workers(self._holders)
        self._listing_due = time.monotonic() + 2 * (time.thread_time() - before) / _WORKING_SHARE

    def _sees_progress(self, seconds: float) -> bool:
        """The lock changed hands, or its holder computed or wrote."""
        work, self._work = self._work, {process.pid: _processor_seconds(process) for process in self._team}
        writes, self._writes = self._writes, _last_writes(self._files)
        spent = sum(total - work.get(pid, total) for pid, total in self._work.items())
        return writes != self._writes or work.keys() != self._work.keys() or spent > seconds * _WORKING_SHARE


def refuse_if_stuck(file: Path, doing: str) -> None:
    """For those that give way rather than wait: raise BusyError if the holder is stopped, or old and idle."""
    holders = _holders([file])
    if stopped := list(filter(_is_stopped, holders)):
        raise _stuck(stopped, doing)
    if any(map(_is_overdue, holders)):
        team = _with_workers(holders)
        before = sum(map(_processor_seconds, team))
        time.sleep(SILENT_SECONDS)
        if abs(sum(map(_processor_seconds, team)) - before) < SILENT_SECONDS * _WORKING_SHARE:
            raise _stuck(holders, doing)


def _stuck(holders: list[psutil.Process], doing: str) -> BusyError:
    if holders and _is_stopped(holders[0]):
        remedy = f"Resume it with `fg` or `kill -CONT {holders[0].pid}`, or end it, and try again."
    else:
        remedy = "Try again once it has finished, or end it."
    return BusyError(f"Gave up waiting for {_in_words(holders)}, which {doing} and makes no progress. {remedy}")


def _holders(files: Sequence[Path]) -> list[psutil.Process]:
    """The processes that may hold the lock. No file is opened, since closing it would drop our own locks."""
    holders = []
    for pid in sorted(set(_locking(files) if LOCK_TABLE.exists() else _having_open(files))):
        with suppress(psutil.Error, ValueError):  # it has ended, or runs in another container
            holders.append(psutil.Process(pid))
    return holders


def _locking(files: Sequence[Path]) -> list[int]:
    """By Linux's table of locks: the writers, or else the readers that keep a writer out."""
    inodes = {str(stat.st_ino) for stat in _stats(files)}
    locks = [line.split()[-5:-2] for line in LOCK_TABLE.read_text().splitlines() if "->" not in line]
    held = [(mode, int(pid)) for mode, pid, file in locks if file.rpartition(":")[2] in inodes]
    return [pid for mode, pid in held if mode == "WRITE"] or [pid for _, pid in held if pid != os.getpid()]


def _having_open(files: Sequence[Path]) -> Iterator[int]:
    paths = set(map(os.path.realpath, files))
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):  # the wait goes on, with or without a name
            if _is_worth_asking(process) and any(file.path in paths for file in process.open_files()):
                yield process.pid


def _is_worth_asking(process: psutil.Process) -> bool:
    """On Windows, each answer takes a walk through every handle of the system."""
    return process.pid != os.getpid() and (sys.platform != "win32" or process.name().lower().startswith("python"))


def _with_workers(holders: list[psutil.Process]) -> list[psutil.Process]:
    team = list(holders)
    for holder in holders:
        with suppress(psutil.Error):
            team += holder.children()
    return team


def _processor_seconds(process: psutil.Process) -> float:
    if process.pid == os.getpid():  # another thread has the lock
        return time.process_time() - time.thread_time()
    with suppress(psutil.Error):
        return sum(process.cpu_times()[:2])
    return 0


def _is_stopped(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.status() in _STOPPED
    return False


def _is_overdue(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return time.time() - process.create_time() > _LONGEST_RUN_SECONDS
    return False


def _in_words(holders: list[psutil.Process]) -> str:
    names = []
    for holder in holders:
        with suppress(psutil.Error):  # not its arguments, which may be private
            names.append(f"process {holder.pid} ({holder.name()}{', stopped' * _is_stopped(holder)})")
    return " or ".join(names) or "another process"


def _last_writes(files: Sequence[Path]) -> list[tuple[int, int]]:
    return [(stat.st_size, stat.st_mtime_ns) for stat in _stats(files)]


def _stats(files: Sequence[Path]) -> Iterator[os.stat_result]:
    for file in files:
        with suppress(FileNotFoundError):
            yield os.stat(file)
