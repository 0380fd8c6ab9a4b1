"""What has to be remembered about each conversation in a Claude Code transcript."""

from dataclasses import dataclass, field
from typing import Any

from vibemem_providers.model import Json, SessionInfo, Usage
from vibemem_providers.tally import remember
from vibemem_providers.turns import lineage_of
from vibemem_providers.values import as_count, as_object, as_text


@dataclass(eq=False)
class Thread:
    """The session, or a sub-agent that writes into the session's file. All of it goes into the checkpoint."""

    session: str
    parent: str | None = None
    opened: bool = False
    placed: bool = False
    muted: bool = False
    """A warm-up run, which nobody asked for."""
    titled: bool = False
    attended: bool = False
    lineage_wanted: list[str] = field(default_factory=lambda: ["user", "assistant"])
    prompts: dict[str, str] = field(default_factory=dict)
    """The latest prompts, each with the record that it follows."""
    response: str = ""
    response_tokens: list[int] = field(default_factory=lambda: [0, 0, 0])
    earlier_tokens: list[int] = field(default_factory=lambda: [0, 0, 0])

    def count(self, message: Json) -> None:
        """Each block of a response is a record that repeats its usage, and the last has the final count."""
        response = as_text(message.get("id"))
        if response != self.response or not response:
            self.response, self.earlier_tokens = response, self._tokens()
        usage = as_object(message.get("usage"))
        self.response_tokens = [
            as_count(usage.get("input_tokens")) + as_count(usage.get("cache_creation_input_tokens")),
            as_count(usage.get("output_tokens")),
            as_count(usage.get("cache_read_input_tokens")),
        ]

    def tally(self) -> SessionInfo:
        tokens = self._tokens()
        return SessionInfo(self.session, usage=Usage(*tokens) if any(tokens) else None)

    def _tokens(self) -> list[int]:
        earlier, latest = self.earlier_tokens, self.response_tokens
        return [earlier[0] + latest[0], earlier[1] + latest[1], earlier[2] + latest[2]]

    def lineage(self, role: str, identifier: Any) -> list[SessionInfo]:
        """The first id of each role. A fork keeps both; an early resume renews the uuids and keeps `message.id`."""
        if role not in self.lineage_wanted:
            return []
        self.lineage_wanted.remove(role)
        return [SessionInfo(self.session, lineage=lineage_of(identifier))]

    def displaced_by(self, prompt: str, follows: str) -> str | None:
        """A rewind leaves no marker: a new prompt just follows the same record as an earlier one did."""
        if not follows or prompt in self.prompts:
            return None
        displaced = next((other for other, parent in reversed(self.prompts.items()) if parent == follows), None)
        remember(self.prompts, prompt, follows)
        return displaced
