"""Checks of when things last happened, and of whether they will happen in time."""

import os
from collections.abc import Iterator
from pathlib import Path

from vibemem.agents.roots import find_roots
from vibemem.base import paths, times
from vibemem.base.errors import ConfigError
from vibemem.config import Settings
from vibemem.health.findings import Finding
from vibemem.scheduler import this_scheduler
from vibemem.store.database import Database
from vibemem.text.clean import one_line
from vibemem.text.phrases import counted, size
from vibemem_providers.limits import passed_over
from vibemem_providers.registry import installed

_STALE_MS = 7 * times.DAY_MS
_SCHEDULE = "`vibemem schedule install` has it done unattended."


def last_index(db: Database, settings: Settings) -> Iterator[Finding]:
    lock = paths.lock(db.path, "reindex")
    when = _modified(lock) if lock.exists() and db.meta("host") else None
    yield _recency("last index", when, f"Run `vibemem reindex`. {_SCHEDULE}")


def last_sync(db: Database, settings: Settings) -> Iterator[Finding]:
    if settings.sync_folder and not settings.sync_folder.is_dir():
        summary = f"The sync folder {settings.sync_folder} is not there."
        yield Finding("last sync", "warning", summary, "Mount it, or name another with `vibemem sync DIR`.")
    if settings.sync_folder:
        yield _recency("last sync", db.meta("last_sync"), f"Run `vibemem sync`. {_SCHEDULE}")
    else:
        yield Finding("last sync", "ok", "No sync folder is set.")


def snapshots(settings: Settings) -> Iterator[Finding]:
    remedy = "`vibemem schedule install` takes one daily, and `vibemem doctor --repair` takes one now."
    if found := paths.snapshots(settings.db):
        newest = max(map(_modified, found))
        summary = f"{len(found)} in {found[0].parent}, {_total_size(found)}; newest {_age(newest)}."
        yield _judged("snapshots", summary, newest, remedy)
    else:
        yield Finding("snapshots", "warning", "There is none for a repair to start from.", remedy)
    if aside := paths.set_aside(settings.db):
        summary = f"{counted(len(aside), 'damaged database')} set aside by a repair, {_total_size(aside)}."
        yield Finding("snapshots", "warning", summary, f"Remove {aside[0].parent} once you miss nothing.")


def expiry(settings: Settings) -> Iterator[Finding]:
    trouble = _trouble_with_schedule(settings.db)
    for name, roots in find_roots(settings).items():
        provider = installed().providers[name]
        for root in filter(os.path.isdir, roots):
            with passed_over() as problems:
                days = provider.expiry_days(root)
            for problem in problems:
                summary = f"{one_line(problem.path)}: {problem.detail}."
                yield Finding("expiry", "warning", summary, "Put the agent's settings there.")
            if days is None or problems:
                continue
            fact = f"{provider.label} deletes transcripts after {counted(days, 'day')}"
            remedy = f"To resume them for longer, change {provider.expiry_setting}, under {one_line(root)}."
            if trouble:
                remedy = f"Run `vibemem schedule install`, and later `vibemem schedule status`. {remedy}"
                yield Finding("expiry", "warning", f"{fact}, and {trouble}", remedy)
            else:
                yield Finding("expiry", "ok" if days else "warning", f"{fact}. What was indexed by then stays.", remedy)


def _trouble_with_schedule(db: Path) -> str | None:
    """Where there is no scheduler that vibemem can ask, the log alone shows whether another is at work."""
    if scheduler := this_scheduler():
        try:
            job = next((job for job in scheduler.installed() if job.is_on), None)
        except (ConfigError, OSError) as error:
            return f"the schedule could not be checked. {error}"
        if not job or job.db not in (None, str(db)):
            return "no schedule indexes them before that."
        if not os.path.exists(job.program):
            return f"the schedule runs {one_line(job.program)}, which is gone."
    if not (log := paths.schedule_log(db)).exists():
        return "no schedule has ever indexed them."
    if times.now() - _modified(log) > _STALE_MS:
        return f"no schedule has run for {counted((times.now() - _modified(log)) // times.DAY_MS, 'day')}."
    return None


def _recency(check: str, when: int | None, remedy: str) -> Finding:
    if when is None:
        return Finding(check, "warning", "Never.", remedy)
    return _judged(check, f"{times.local_time(times.to_datetime(when))} ({_age(when)}).", when, remedy)


def _judged(check: str, summary: str, when: int, remedy: str) -> Finding:
    if times.now() - when > _STALE_MS:
        return Finding(check, "warning", summary, remedy)
    return Finding(check, "ok", summary)


def _age(when: int) -> str:
    return times.age(times.to_datetime(when))


def _modified(path: Path) -> int:
    return path.stat().st_mtime_ns // 1_000_000


def _total_size(paths: list[Path]) -> str:
    return size(sum(path.stat().st_size for path in paths))
