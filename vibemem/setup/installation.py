"""All that `install` or `uninstall` covers: the agents' files and the schedule."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from vibemem.setup import scheduling
from vibemem.setup.agents import Agent, known_agents
from vibemem.setup.launcher import Launcher
from vibemem.setup.registration import Change, Request, is_set_up
from vibemem.setup.scheduling import ScheduleChange


@dataclass(frozen=True)
class Outcome:
    """The field names are those of the JSON output."""

    applied: bool
    changes: list[Change]
    schedule: ScheduleChange | None
    """None if it is left alone."""

    def errors(self) -> list[str]:
        changes: list[Change | ScheduleChange | None] = [*self.changes, self.schedule]
        return [change.error for change in changes if change and change.error]


@dataclass(frozen=True)
class Installation:
    agents: list[Agent]
    request: Request
    change_schedule: Callable[[bool], ScheduleChange] | None

    def carry_out(self, write: bool) -> Outcome:
        changes = self.request.carry_out(self.agents, write)
        return Outcome(write, changes, self.change_schedule(write) if self.change_schedule else None)


def installing(agents: list[Agent], launcher: Launcher, db: Path, hooks: bool, schedule: bool) -> Installation:
    return Installation(agents, Request(launcher, hooks), partial(scheduling.add, launcher, db) if schedule else None)


def uninstalling(agents: list[Agent], only_hooks: bool, schedule: bool) -> Installation:
    """The schedule serves all agents, so it goes with the last of them."""
    names = {agent.name for agent in agents}
    others = [agent for name, agent in known_agents().items() if name not in names]
    is_last = not others or (any(map(is_set_up, agents)) and not any(map(is_set_up, others)))
    ends_schedule = schedule and is_last and not only_hooks
    return Installation(agents, Request(None, only_hooks), scheduling.remove if ends_schedule else None)
