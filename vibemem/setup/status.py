"""Whether the scheduled run is set up, and whether it works."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vibemem.base import paths, times
from vibemem.base.errors import ConfigError
from vibemem.config import Settings
from vibemem.scheduler import this_scheduler
from vibemem.scheduler.base import Job, Scheduler
from vibemem.setup.launcher import this_launcher
from vibemem.setup.runs import Run, history

_MISSED_RUNS = 3


@dataclass(frozen=True)
class Status:
    installed: bool
    entry: str | None
    every_minutes: int | None
    last_run: Run | None
    last_success: Run | None
    log: Path
    warnings: list[str]


def look(settings: Settings) -> Status:
    scheduler = this_scheduler()
    job = next(iter(scheduler.installed()), None) if scheduler else None
    db = Path(job.db) if job and job.db else settings.db
    runs = history(db)
    return Status(
        installed=job is not None,
        entry=job.line if job else None,
        every_minutes=job.minutes if job else None,
        last_run=runs[-1] if runs else None,
        last_success=next((run for run in reversed(runs) if run.ok), None),
        log=paths.schedule_log(db),
        warnings=list(_warnings(scheduler, job, runs, settings)) if scheduler and job else [],
    )


def _warnings(scheduler: Scheduler, job: Job, runs: list[Run], settings: Settings) -> Iterator[str]:
    if not os.path.exists(job.program):
        yield f"The entry runs {job.program}, which is gone. Run `vibemem schedule install` again."
        return
    if not job.is_on:
        yield f"The entry is switched off in {scheduler.place}. `vibemem schedule install` switches it on."
        return
    with suppress(ConfigError):  # run from a cache, this vibemem has no entry of its own to compare
        if (command := this_launcher(settings).scheduled_command()) != job.command:
            yield "The entry's program or settings differ from this shell's. `vibemem schedule install` updates it."
        elif scheduler.installed() != [scheduler.planned(command, None)]:
            yield f"The entry is of an older kind. `vibemem schedule install` puts a new one in {scheduler.place}."
    if runs and job.minutes and times.now() - times.to_millis(runs[-1].time) > _MISSED_RUNS * job.minutes * 60_000:
        yield f"Runs have been missed. Unless the machine was off or asleep, {scheduler.advice}."
