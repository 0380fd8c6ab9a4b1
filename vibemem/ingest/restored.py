"""Leaving out the turns that `resume` put into a new transcript. The archive has them in the original.

They are known by their words and their times, which every agent keeps, also in a fork.
"""

import re
from dataclasses import dataclass, field, replace

from vibemem.render.frame import OPENING
from vibemem.store.revivals import Link
from vibemem_providers.model import Message

LABEL = "[restored]"
"""It starts every restored prompt, and the title."""

_SIGNATURE = re.compile(r"\n\(vibemem restored (.{1,400}) as of ([0-9]{1,15})\)\s*\Z")
_AT_ONCE_MS = 2000


def signature(link: Link) -> str:
    """The last line of the first prompt."""
    return f"(vibemem restored {link.original} as of {link.as_of})"


@dataclass
class Restored:
    """All of it goes into the checkpoint."""

    time: int | None = None
    """When they were written, or 0 if that is not recorded. None in a session that has none."""
    awaits_reply: bool = False
    prompts: list[str] = field(default_factory=list)
    first_own: str | None = None
    """The ids of the restored prompts, and of the message that followed them."""

    def opened_by(self, message: Message) -> tuple[Link, Message] | None:
        """If this prompt begins a revived session: where from, and the one message to store for all that it repeats."""
        if self.time is not None or message.kind != "user" or not message.text.startswith((LABEL, OPENING)):
            return None
        if not (signed := _SIGNATURE.search(message.text)):
            return None
        self.time, self.awaits_reply = message.time or 0, message.text.startswith(LABEL)  # a briefing gets a real one
        return Link(signed[1], int(signed[2])), replace(message, kind="summary", text=f"Goes on from {signed[1]}")

    def include(self, message: Message) -> bool:
        """Whether it is one of them. A restored prompt that the person sends again comes later, and is not."""
        if self.time is None:
            return False
        is_as_old = not (self.time and message.time) or abs(message.time - self.time) <= _AT_ONCE_MS
        is_reply = self.awaits_reply and message.kind == "assistant"
        is_prompt = message.kind == "user" and message.text.startswith(LABEL)
        self.awaits_reply = is_as_old and (is_prompt or is_reply)
        if not self.awaits_reply:
            self.first_own = self.first_own or message.id
        elif is_prompt:
            self.prompts.append(message.id)
        return self.awaits_reply

    def first_taken_back(self, id: str) -> str:
        """A rewind to a restored prompt takes back all that the session said itself."""
        return self.first_own if self.first_own and id in self.prompts else id
