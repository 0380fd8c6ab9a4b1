"""The one place that all stored text passes, whether it was indexed, imported or written as a note."""

from collections.abc import Sequence
from functools import lru_cache

from vibemem.text import limits
from vibemem.text.edges import clean_around_tokens

_TOOL_KINDS = frozenset({"tool_call", "tool_result"})


class Scrubber:
    """Cleans text, redacts it and limits its size. Scrubbing the result again changes nothing.

    `patterns` are the user's own regular expressions, and `personal` names the kinds of personal data to redact.
    A bad one of either raises `ConfigError`.
    """

    def __init__(self, patterns: Sequence[str] = (), personal: Sequence[str] = ()) -> None:
        from vibemem.text.redactor import Redactor  # RE2 is slow to load, and most commands store nothing

        self._redactor = Redactor(patterns, personal)
        self.name = lru_cache(maxsize=256)(lambda text: self.field(text) or None)
        """`field`, for the few values that recur in every other message, such as a tool's name. None if empty."""

    def message(self, kind: str, text: str) -> str:
        """The text of a message of this kind, as it may be stored."""
        return self.messages([kind], [text])[0].decode()

    def messages(self, kinds: Sequence[str], texts: Sequence[str]) -> list[bytes]:
        """The same for many, in UTF-8."""
        cleaned = [clean_around_tokens(text).encode() for text in texts]
        sizes = [limits.TOOL_TEXT if kind in _TOOL_KINDS else limits.CONVERSATION for kind in kinds]
        return list(map(self._redact_and_cut, cleaned, sizes))

    def field(self, text: str) -> str:
        """A title, path, branch or other metadata, as it may be stored: on one line, with its spaces unchanged."""
        text = clean_around_tokens(text).replace("\t", " ")
        if (lines := text.splitlines()) != [text]:
            # Some secrets are known by where their line ends, so look for them before the lines are joined.
            lines = self._redactor.redact(text.encode()).decode().splitlines()
            text = " ".join(filter(None, map(str.strip, lines)))
        return self._redact_and_cut(text.encode(), limits.FIELD).decode()

    def _redact_and_cut(self, data: bytes, limit: limits.Limit) -> bytes:
        # Redaction comes first because half a secret is not recognised, and last because a cut makes new word edges.
        data = self._redactor.redact(data)
        while not limit.fits(data):
            data = self._redactor.redact(limit.cut(data))
        return data
