"""vibemem's one entry in the system's scheduler."""

from vibemem.base import programs
from vibemem.scheduler.base import Scheduler
from vibemem.scheduler.cron import Cron
from vibemem.scheduler.launchd import Launchd
from vibemem.scheduler.windows import TaskScheduler


def this_scheduler() -> Scheduler | None:
    """launchd comes before cron, which macOS has too."""
    return next((each for each in (Launchd(), TaskScheduler(), Cron()) if programs.find(each.program)), None)
