"""Working out what becomes of the schedule, and doing it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from vibemem.base import paths
from vibemem.base.errors import ConfigError
from vibemem.scheduler import systemd, this_scheduler
from vibemem.scheduler.base import DEFAULT_MINUTES, Job
from vibemem.scheduler.cron import Cron
from vibemem.setup.launcher import Launcher


@dataclass
class ScheduleChange:
    action: Literal["create", "update", "delete", "none"] = "none"
    entry: str | None = None
    """As it is afterwards. For cron, its line."""
    diff: list[str] = field(default_factory=list)
    error: str | None = None
    instructions: str | None = None
    """Commands to paste, where there is no scheduler that vibemem can set."""


def add(launcher: Launcher, db: Path, write: bool, minutes: int | None = None) -> ScheduleChange:
    """An entry that is there keeps its times, unless `minutes` is given."""
    command = launcher.scheduled_command()
    if not (scheduler := this_scheduler()):
        return ScheduleChange(
            error="There is no `crontab` here, so nothing was installed to index the transcripts before they expire. "
            "Install cron and run this again, or paste the commands shown.",
            instructions=systemd.instructions(minutes or DEFAULT_MINUTES, command),
        )
    try:
        change = _between(scheduler.installed(), [scheduler.planned(command, minutes)])
        if write and change.action != "none":
            scheduler.install(command, minutes)
            _start_clock(db)
    except (ConfigError, OSError) as error:
        return _failed(error)
    return change


def remove(write: bool) -> ScheduleChange:
    if not (scheduler := this_scheduler()):
        return ScheduleChange()
    try:
        change = _between(scheduler.installed(), [])
        if write and change.action != "none":
            scheduler.remove()
    except (ConfigError, OSError) as error:
        return _failed(error)
    return change


def place() -> str:
    """Where the entry is, or would be."""
    return (this_scheduler() or Cron).place


def _between(before: list[Job], after: list[Job]) -> ScheduleChange:
    change = ScheduleChange(entry=after[0].line if after else None)
    if before != after:
        change.action = "create" if not before else "delete" if not after else "update"
        change.diff = [f"{sign} {job.line}" for sign, jobs in (("-", before), ("+", after)) for job in jobs]
    return change


def _failed(error: ConfigError | OSError) -> ScheduleChange:
    if isinstance(error, OSError):
        return ScheduleChange(error=f"Cannot use {error.filename}: {error.strerror}. Check the path and free space.")
    return ScheduleChange(error=str(error))


def _start_clock(db: Path) -> None:
    """The log's age is how `doctor` tells a new schedule from one that never runs."""
    db.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    paths.schedule_log(db).touch(mode=0o600)
