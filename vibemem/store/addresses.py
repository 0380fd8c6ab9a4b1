"""A message's rowid in the full-text tables says where it is, so that a search can rank without a join.

From the top: the session's key, whether it is tool text, its ordinal among the session's messages
of that sort, and its kind. Neighbours in conversation thus have neighbouring addresses, whatever
tool text lies between them.
"""

from vibemem_providers.model import Kind

SESSION_SHIFT = 27
TOOL_BIT = 1 << 26
ORDINAL_SHIFT = 2
SLOT_MASK = 0b11
TABLE_BITS = {"talk_words": 0, "tool_words": TOOL_BIT}
"""What `address & TOOL_BIT` is in each full-text table."""

TALK_KINDS: tuple[Kind, ...] = ("user", "assistant", "thinking", "summary")
TOOL_KINDS: tuple[Kind, ...] = ("tool_call", "tool_result")
KINDS = (*TALK_KINDS, *TOOL_KINDS)

KIND_BITS: dict[str, int] = {kind: slot for slot, kind in enumerate(TALK_KINDS)} | {
    kind: TOOL_BIT | slot for slot, kind in enumerate(TOOL_KINDS)
}


class Addresser:
    """Hands out the next addresses of a session that already shows `messages`, `talk` of them conversation."""

    def __init__(self, session: int, messages: int = 0, talk: int = 0) -> None:
        self.base = session << SESSION_SHIFT
        self.messages = messages
        self.talk = talk

    def next(self, kind: str) -> int:
        bits = KIND_BITS[kind]
        if bits & TOOL_BIT:
            ordinal = self.messages - self.talk
        else:
            ordinal = self.talk
            self.talk += 1
        self.messages += 1
        return self.base | ordinal << ORDINAL_SHIFT | bits
