"""`Memory`: the door to the notes."""

from typing import TYPE_CHECKING

from vibemem.agent_shell import current_agent
from vibemem.api.base import Connected

if TYPE_CHECKING:
    from vibemem.api.noting.notes import Notes


class Noting(Connected):
    @property
    def notes(self) -> "Notes":
        """The notes as seen from the current folder: by a person, or by the agent in whose shell this runs.

        `notes.seen_by` gives another view.
        """
        from vibemem.api.noting.notes import Notes
        from vibemem.notes.models import PERSON, Author

        agent = current_agent()
        return Notes(self, Author("agent", agent.provider, agent.session) if agent else PERSON)
