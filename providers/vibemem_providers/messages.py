"""Making the messages of a session that is read whole, from a format that gives them no lasting ids."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from vibemem_providers.model import Event, Image, Kind, Message, SessionInfo
from vibemem_providers.records import load_object, short_id
from vibemem_providers.tools import Ending
from vibemem_providers.turns import headline
from vibemem_providers.values import as_text


class MessageMaker:
    """Unless it is given an id, a message is named after its content, since a rewrite may shift its position."""

    def __init__(self, session: str, is_sub_agent: bool = False) -> None:
        self.session = session
        self.time: int | None = None
        """Of the messages that are made next."""
        self._awaits_task = is_sub_agent
        self._seen: Counter[str] = Counter()

    def id_for(self, content: str) -> str:
        self._seen[name := short_id(content)] += 1
        return f"{name}.{self._seen[name]}"

    def say(self, kind: Kind, text: str, images: Sequence[Image] = (), id: str = "") -> list[Event]:
        """No message if there is nothing to it. A sub-agent's first prompt is its parent's call, and its title."""
        if not (text := text.strip()) and not images:
            return []
        if kind == "user" and self._awaits_task:
            self._awaits_task = False
            return [SessionInfo(self.session, title=headline(text)), self.call("task", {"prompt": text}, id)]
        return [Message(self.session, id or self.id_for(f"{kind} {text}"), kind, text, self.time, images=tuple(images))]

    def call(self, tool: Any, given: Any, id: str = "") -> Message:
        """`given` is the arguments, perhaps as JSON text."""
        if (arguments := load_object(given)) is None:
            arguments = {"input": given} if given else {}
        id = id or self.id_for(f"{tool} {arguments}")
        return Message(self.session, id, "tool_call", "", self.time, as_text(tool) or "unknown", id, input=arguments)

    def result(self, call: Message, text: str, ending: Ending) -> Message:
        result = Message(call.session, self.id_for(f"result {call.id}"), "tool_result", text, self.time, call=call.call)
        result.outcome, result.exit_status = ending
        return result
