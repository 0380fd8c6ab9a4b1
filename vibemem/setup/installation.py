"""All that `install` or `uninstall` covers: the agents' files and the schedule."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import get_args

from vibemem.api.notes import Notes
from vibemem.setup import scheduling
from vibemem.setup.agents import Agent, known_agents
from vibemem.setup.entries import Part
from vibemem.setup.launcher import Launcher
from vibemem.setup.own_memory import Takeover, take_over
from vibemem.setup.registration import Change, Request, is_set_up
from vibemem.setup.scheduling import ScheduleChange


@dataclass(frozen=True)
class Outcome:
    """The field names are those of the JSON output."""

    applied: bool
    changes: list[Change]
    schedule: ScheduleChange | None
    """None if it is left alone."""
    memories: Takeover | None
    """None unless the agents' own are to be switched off."""

    def errors(self) -> list[str]:
        changes: list[Change | ScheduleChange | Takeover | None] = [*self.changes, self.schedule, self.memories]
        return [change.error for change in changes if change and change.error]


@dataclass(frozen=True)
class Installation:
    agents: list[Agent]
    request: Request
    change_schedule: Callable[[bool], ScheduleChange] | None
    take_memories: Callable[[bool], Takeover] | None = None

    def carry_out(self, write: bool) -> Outcome:
        request, memories = self.request, self.take_memories(write) if self.take_memories else None
        if memories and memories.error:
            request = replace(request, parts=request.parts - {"only-memory"})
        changes = request.carry_out(self.agents, write)
        return Outcome(write, changes, self.change_schedule(write) if self.change_schedule else None, memories)


def installing(
    agents: list[Agent], launcher: Launcher, db: Path, parts: set[Part], schedule: bool, open_notes: Callable[[], Notes]
) -> Installation:
    """The server, and these `parts` too."""
    return Installation(
        agents,
        Request(launcher, frozenset({"server", *parts})),
        partial(scheduling.add, launcher, db) if schedule else None,
        partial(take_over, agents, open_notes) if "only-memory" in parts else None,
    )


def uninstalling(agents: list[Agent], parts: set[Part], schedule: bool) -> Installation:
    """These `parts`, or with none all. The schedule serves all agents, so it goes with the last of them."""
    names = {agent.name for agent in agents}
    others = [agent for name, agent in known_agents().items() if name not in names]
    is_last = not others or (any(map(is_set_up, agents)) and not any(map(is_set_up, others)))
    ends_schedule = schedule and is_last and not parts
    return Installation(
        agents, Request(None, frozenset(parts or get_args(Part))), scheduling.remove if ends_schedule else None
    )
