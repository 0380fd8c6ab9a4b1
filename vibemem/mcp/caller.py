"""Who is calling. A session that found itself would only be told what it has just said."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from vibemem.agents.shell import Agent, enclosing_agents, qualified
from vibemem.api.memory import Memory
from vibemem.base import times
from vibemem.base.session import Session
from vibemem.text.clean import one_line
from vibemem_providers.registry import installed

_MID_TURN_MS = 600_000  # long enough for a person to approve the call
_AFTER_A_REMARK_MS = 60_000
_BEFORE_THE_SERVER_MS = 30_000
_CANDIDATES = 8


@dataclass(frozen=True)
class Caller:
    client: str
    """The name that the client gives itself."""
    meta: Mapping[str, Any]
    """The request's `_meta`."""
    folder: str
    server_started: int
    is_parent: bool
    """It started this process, so the environment tells of it."""

    @property
    def agent(self) -> Agent | None:
        """The client's name counts first: variables are inherited, so they may be those of an agent further out."""
        enclosing = enclosing_agents() if self.is_parent else []
        # Whole words, as a name may lie within another word. An agent's own comes before that of its editor.
        named = re.search(rf"(?<![a-z])(?:{'|'.join(installed().providers)})(?=code|cli|[^a-z]|$)", self.client.lower())
        provider = named[0] if named else None
        if provider is None:
            return next(iter(enclosing), None)
        return next((agent for agent in enclosing if agent.provider == provider), Agent(provider, None))

    @property
    def name(self) -> str:
        """The agent's, or else the client's own. It is not redacted."""
        return agent.provider if (agent := self.agent) else one_line(self.client, 200) or "agent"

    def sessions(self, memory: Memory) -> list[str]:
        """The session that asks: as the request says, or the environment, or failing those the transcripts."""
        providers = installed().providers
        for name, provider in providers.items():
            if told := qualified(name, provider.calling_session(self.meta)):
                return [told]
        if (agent := self.agent) is None:
            return []
        if agent.session and not providers[agent.provider].identity.keeps_servers:
            return [agent.session]
        recent = memory.sessions(provider=agent.provider, project=self.folder, limit=_CANDIDATES * 4)
        own = (
            self._after_a_switch(memory, recent, agent.session)
            if agent.session
            else self._being_written(memory, recent)
        )
        return [own] if own else []

    def _after_a_switch(self, memory: Memory, recent: list[Session], first: str) -> str:
        """A session that began only after the first fell silent has taken its place. One beside it has not."""
        family = [session for session in recent if first in (session.session, session.parent)]
        silent_since = max([self.server_started, *(_millis(session.updated) for session in family)])
        if family and self._is_waiting(memory, family[0], _AFTER_A_REMARK_MS, remarks=False):
            return first
        left_long_ago = silent_since < times.now() - _MID_TURN_MS
        others = [session for session in recent if session not in family and not session.parent]
        successors = [session for session in others if left_long_ago or _millis(session.started) > silent_since]
        return self._being_written(memory, successors) or first

    def _being_written(self, memory: Memory, recent: list[Session]) -> str | None:
        """The latest session of this agent and folder that is in the middle of a turn."""
        here = [session for session in recent if not session.source_gone][:_CANDIDATES]
        found = next((session for session in here if self._is_waiting(memory, session, _MID_TURN_MS)), None)
        return (found.parent or found.session) if found else None

    def _is_waiting(self, memory: Memory, session: Session, within: int, remarks: bool = True) -> bool:
        """Calls to vibemem are not stored, so a caller's last message may be a remark such as "Let me look".

        That reads like a final answer. But the agent started this server, so an answer from before then is one.
        """
        updated = _millis(session.updated)
        if updated < max(times.now() - within, self.server_started - _BEFORE_THE_SERVER_MS):
            return False
        last = memory.show(session.session, start=session.message_count - 1).messages[-1:]
        if last and last[0].kind != "assistant":
            return True
        return remarks and updated >= max(times.now() - _AFTER_A_REMARK_MS, self.server_started)


def _millis(moment: datetime | None) -> int:
    return times.to_millis(moment) if moment else 0
