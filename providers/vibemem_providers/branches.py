"""Logs in which each record names its parent, so that going back to an earlier prompt starts a branch."""

from collections.abc import Iterable, Iterator

from vibemem_providers.model import Event, Json, Message, Rewind
from vibemem_providers.records import short_id
from vibemem_providers.tally import remember

_PROMPTS = 512
_QUIET_RECORDS = 16


class Branches:
    def __init__(self, state: Json | None) -> None:
        self.state: Json = state or {"since": [], "before": {}}
        """The records since the last message, and of those that stood right before a prompt, that prompt."""

    def taken_back(self, session: str, parent: object) -> list[Rewind]:
        """What a record with this parent leaves behind."""
        if (name := short_id(str(parent))) in self.state["since"] or name not in self.state["before"]:
            return []
        self.state["since"] = [name]
        return [Rewind(session, self.state["before"].pop(name))]

    def follow(self, record: object, parent: object, events: Iterable[Event]) -> Iterator[Event]:
        """Pass on the events of the record with this id."""
        since = self.state["since"] or [short_id(str(parent))]
        for event in events:
            if isinstance(event, Message):
                for name in since if event.kind == "user" else ():
                    remember(self.state["before"], name, event.id, _PROMPTS)
                since = []
            yield event
        self.state["since"] = [*since[-_QUIET_RECORDS:], short_id(str(record))]
