"""Working out what becomes of the schedule, and doing it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from vibemem import crontab
from vibemem.base import paths
from vibemem.base.errors import ConfigError
from vibemem.crontab import Job
from vibemem.setup import schedulers
from vibemem.setup.launcher import Launcher


@dataclass
class ScheduleChange:
    action: Literal["create", "update", "delete", "none"] = "none"
    entry: str | None = None
    """The crontab's line afterwards."""
    diff: list[str] = field(default_factory=list)
    error: str | None = None
    instructions: str | None = None
    """Commands to paste, where there is no cron."""


def add(launcher: Launcher, db: Path, write: bool, minutes: int | None = None) -> ScheduleChange:
    """An entry that is there keeps its times, unless `minutes` is given."""
    command = launcher.whole_command("schedule", "run")
    job = Job.every(minutes or crontab.DEFAULT_MINUTES, command)
    if not crontab.is_available():
        return ScheduleChange(
            error="There is no `crontab` here, so nothing was installed to index the transcripts before they expire. "
            "Install cron and run this again, or paste the commands shown.",
            instructions=schedulers.instructions(minutes or crontab.DEFAULT_MINUTES, command),
        )
    change = _replace(job, write, keep_times=not minutes)
    if write and change.action != "none":
        _start_clock(db)
    return change


def remove(write: bool) -> ScheduleChange:
    return _replace(None, write) if crontab.is_available() else ScheduleChange()


def _replace(after: Job | None, write: bool, keep_times: bool = False) -> ScheduleChange:
    try:
        before = crontab.installed()
        if keep_times and before and after:
            after = after._replace(when=before.when)
        differs = crontab.replace(after) if write else before != after
    except ConfigError as error:
        return ScheduleChange(error=str(error))
    change = ScheduleChange(entry=after.line if after else None)
    if differs:
        change.action = "create" if before is None else "delete" if after is None else "update"
        change.diff = [f"{sign} {job.line}" for sign, job in (("-", before), ("+", after)) if job]
    return change


def _start_clock(db: Path) -> None:
    """The log's age is how `doctor` tells a new schedule from one that cron never runs."""
    db.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    paths.schedule_log(db).touch(mode=0o600)
