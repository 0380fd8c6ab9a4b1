"""The one place that all stored text passes, whether it was indexed, imported or written as a note."""

import re
from collections.abc import Sequence
from functools import lru_cache

from vibemem.text import limits
from vibemem.text.clean import clean

_UNMISTAKABLE = 8  # bytes
_WORDS = re.compile(rb"[A-Z]?[-a-z_. ]+|[-A-Z_. ]+")


class Scrubber:
    """Cleans text, redacts it and limits its size. Scrubbing the result again changes nothing.

    `patterns` are the user's own regular expressions, and `personal` names the kinds of personal data to redact.
    A bad one of either raises `ConfigError`.
    """

    def __init__(self, patterns: Sequence[str] = (), personal: Sequence[str] = ()) -> None:
        # The rules are slow to load, and most commands store nothing.
        from vibemem.text.edges import clean_around_tokens  # noqa: PLC0415
        from vibemem.text.redactor import Redactor  # noqa: PLC0415

        self._clean = clean_around_tokens
        self._redactor = Redactor(patterns, personal)
        self.name = lru_cache(maxsize=256)(lambda text: self.field(text) or None)
        """`field`, for the few values that recur in every other message, such as a tool's name. None if empty."""

    def message(self, text: str) -> str:
        """The text of a message, as it may be stored."""
        return self.messages([text])[0].decode()

    def messages(self, texts: Sequence[str]) -> list[bytes]:
        """The same for many, in UTF-8."""
        cleaned = [self._clean(text).encode() for text in texts]
        return [self._redact_and_cut(data, limits.MESSAGE) for data in cleaned]

    def verbatim(self, parts: list[str]) -> list[str]:
        """Parts of one text, such as the names and values of arguments, redacted by what stands around them.

        A file cannot be rebuilt without its carriage returns and control characters, so they stay, unless they hide a
        secret. Whoever shows a part has to `clean` it.
        """
        if self._leaves_alone("".join(parts)):
            return parts
        given = [part.encode(errors="replace") for part in parts]
        kept = self._redactor.redact_parts(given)
        if (cleaned := [self._clean(part.decode()).encode() for part in kept]) != kept:
            redacted = self._redactor.redact_parts(cleaned)
            kept = [raw if new == old else new for raw, old, new in zip(kept, cleaned, redacted, strict=True)]
        fitting = (part if limits.MESSAGE.fits(part) else self._redact_and_cut(part, limits.MESSAGE) for part in kept)
        return [part.decode() for part in fitting]

    def field(self, text: str) -> str:
        """A title, path, branch or other metadata, as it may be stored: on one line, with its spaces unchanged."""
        text = self._clean(text).replace("\t", " ")
        if (lines := text.splitlines()) != [text]:
            # Some secrets are known by where their line ends, so look for them before the lines are joined.
            lines = self._redactor.redact(text.encode()).decode().splitlines()
            text = " ".join(filter(None, map(str.strip, lines)))
        return self._redact_and_cut(text.encode(), limits.FIELD).decode()

    def secrets_in(self, text: str) -> dict[str, str]:
        """With their marks, those that could be nothing else wherever they stand: no short value, word or name."""
        found = self._redactor.secrets(text.encode(errors="replace"))
        return {
            secret.decode(errors="ignore"): mark.decode()
            for secret, mark in found
            if len(secret) >= _UNMISTAKABLE and not _WORDS.fullmatch(secret)
        }

    def _leaves_alone(self, text: str) -> bool:
        return clean(text) is text and limits.MESSAGE.fits(data := text.encode()) and self._redactor.passes(data)

    def _redact_and_cut(self, data: bytes, limit: limits.Limit) -> bytes:
        # Redaction comes first because half a secret is not recognised, and last because a cut makes new word edges.
        data = self._redactor.redact(data)
        while not limit.fits(data):
            data = self._redactor.redact(limit.cut(data))
        return data
