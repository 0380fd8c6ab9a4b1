"""Whether a Gemini CLI session is due a briefing. Its hook runs at every prompt, so the transcript has to tell."""

from collections import deque
from typing import Literal

from vibemem_providers.decode import load_file
from vibemem_providers.gemini.parts import text_of
from vibemem_providers.integration import RECALLED
from vibemem_providers.jsonl import LogParser, read_logs
from vibemem_providers.model import Json
from vibemem_providers.values import as_object, as_objects, as_text

_Role = Literal["briefing", "summary", "reply", "other"]


def is_due(transcript: str, mark: str) -> bool:
    """At the first prompt, and once a compression has dropped the briefing."""
    context = _Context(mark.strip("<>"))  # Gemini escapes the brackets
    if transcript.endswith(".jsonl"):
        deque(read_logs([transcript], None, lambda _: context), maxlen=0)
    else:
        context.parse(load_file(transcript), transcript, 1)
    roles = set(context.messages.values())
    return "briefing" not in roles and ("summary" in roles or "reply" not in roles)


class _Context(LogParser):
    """The messages that the model still sees."""

    def __init__(self, mark: str) -> None:
        self._mark = mark
        self.messages: dict[str, _Role] = {}

    def parse(self, record: Json, path: str, line: int) -> tuple[()]:
        match record:
            case {"messages": messages} | {"$set": {"messages": messages}}:
                self.messages = {
                    as_text(message.get("id")): _role(message, self._mark) for message in as_objects(messages)
                }
            case {"$patch": patch}:
                for id in as_object(patch).get("removeIds", ()):
                    self.messages.pop(id, None)
            case {"$rewindTo": id}:
                while self.messages and self.messages.popitem()[0] != id:
                    pass
            case {"type": _}:
                self.messages[as_text(record.get("id")) or str(line)] = _role(record, self._mark)
        return ()

    def state(self) -> Json:
        return {}


def _role(message: Json, mark: str) -> _Role:
    if message.get("type") == "gemini":
        return "reply"
    text = text_of(message.get("content"))
    # What starts with the tag came from a SessionStart hook, and is dropped on a resume.
    added = text.partition("<hook_context>")[2]
    if text.find("<hook_context>") > 0 and added.count(mark) > added.count(RECALLED):
        return "briefing"
    return "summary" if "<state_snapshot>" in text else "other"
