"""What has to be remembered about each conversation in a Claude Code transcript."""

from dataclasses import dataclass, field
from typing import Any

from vibemem_providers.model import Json, Request, SessionInfo
from vibemem_providers.tally import remember
from vibemem_providers.turns import lineage_of
from vibemem_providers.values import as_count, as_object, as_objects, as_text

_NOT_IN_THE_TOTAL = ("advisor_message", "compaction")


@dataclass(eq=False)
class Thread:
    """The session, or a sub-agent that writes into the session's file. All of it goes into the checkpoint."""

    session: str
    parent: str | None = None
    placed: bool = False
    muted: bool = False
    """A warm-up run, which nobody asked for."""
    titled: bool = False
    attended: bool = False
    lineage_wanted: list[str] = field(default_factory=lambda: ["user", "assistant"])
    prompts: dict[str, str] = field(default_factory=dict)
    """The latest prompts, each with the record that it follows."""
    prompted: bool = False
    response: str = ""
    request: str = ""
    requested: int | None = None
    """The id of the latest response, and the id and the time of its request."""

    def requests(self, message: Json, record_id: str, time: int | None) -> list[Request]:
        """Each block of a response is a record that repeats its usage, and the last has the final count."""
        response, usage = as_text(message.get("id")), as_object(message.get("usage"))
        if response != self.response or not response:
            self.response, self.request, self.requested = (
                response,
                response if lineage_of(response) else record_id,
                time,
            )
        requests = [self._request(self.request, message.get("model"), usage)]
        for number, step in enumerate(as_objects(usage.get("iterations"))):
            if step.get("type") in _NOT_IN_THE_TOTAL:
                requests.append(self._request(f"{self.request}.{number}", step.get("model"), step))
        return requests

    def _request(self, id: str, model: Any, usage: Json) -> Request:
        for_an_hour = as_count(as_object(usage.get("cache_creation")).get("ephemeral_1h_input_tokens"))
        return Request(
            self.session,
            id,
            self.requested,
            as_text(model) or None,
            input=as_count(usage.get("input_tokens")),
            output=as_count(usage.get("output_tokens")),
            cache_read=as_count(usage.get("cache_read_input_tokens")),
            cache_write=max(as_count(usage.get("cache_creation_input_tokens")), for_an_hour),
            cache_write_1h=for_an_hour,
        )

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
