"""The user's own patterns, in Python's syntax.

RE2 runs those that it can. For the others it finds where a match may start, and a backtracking engine decides, with
an allowance of time that is in proportion to the text.
"""

import re
import time
import warnings
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from vibemem.base.errors import ConfigError
from vibemem.text.dialect import pieces, translate

# Processor time, so that a busy machine makes no difference.
_SECONDS_FOR_A_TEXT = 0.2
_SECONDS_FOR_A_BYTE = 2e-6
_SECONDS_FOR_A_MATCH = 40e-6

_ORDINARY_LINES = (
    "Please look at why the build fails on my branch, and then run all of the tests again.",
    "I changed two functions so that an empty list is handled before the loop starts.",
    "    for item in sorted(items, key=len): total += price(item) * 2  # see line 14",
    "The quick brown fox jumps over a lazy dog while we wait for it to finish",
)
_MOST_OF_ORDINARY_TEXT = 0.1


class UserPattern:
    """Finds the whole of each match, or only its group named `secret` if it has one."""

    def __init__(self, typed: str) -> None:
        # TOML reads the \b of a string in double quotes as a backspace, which stored text never has.
        self._source = typed.replace("\b", r"\b")
        try:
            with warnings.catch_warnings(action="ignore"):  # about [[:digit:]], which both engines know
                checked = re.compile(self._source)
        except (re.error, OverflowError, RecursionError) as error:
            raise self._refusal(f"is not a regular expression ({error})") from error
        self._group = checked.groupindex.get("secret", 0)
        self._ends_with_the_text = "$" in pieces(self._source)
        self._for_ascii = translate(self._source, for_ascii=True)
        self._for_unicode = translate(self._source, for_ascii=False)
        self._check_spelling()
        self._check_breadth(checked)

    def find(self, data: bytes) -> Iterator[tuple[int, int]]:
        """The start and end of each secret, in bytes of UTF-8."""
        yield from self._find(data)
        if self._ends_with_the_text and data.endswith(b"\n"):
            yield from self._find(data[:-1])

    def _find(self, data: bytes) -> Iterator[tuple[int, int]]:
        deadline = time.thread_time() + _SECONDS_FOR_A_TEXT + _SECONDS_FOR_A_BYTE * len(data)
        linear = self._for_ascii if data.isascii() else self._for_unicode
        spans: Iterator[tuple[int, int]]
        if linear and linear.is_exact:
            spans = (match.span(self._group) for match in linear.compiled.finditer(data))
        else:
            spans = self._backtrack(data, linear.compiled if linear else None, deadline)
        for start, end in spans:
            # Even RE2 is quadratic if it has to read to the end of the text to settle each of many matches.
            deadline += _SECONDS_FOR_A_MATCH
            if time.thread_time() > deadline:
                raise self._too_slow()
            if start < end:
                yield start, end

    def _backtrack(self, data: bytes, nearly: Any, deadline: float) -> Iterator[tuple[int, int]]:
        text = ""
        character = byte = 0  # the same place, counted in both ways
        while byte < len(data):
            if nearly:
                if not (possible := nearly.search(data, byte)):
                    return
                character += len(data[byte : possible.start()].decode())
                byte = possible.start()
            text = text or data.decode()
            try:
                match = self._backtracking.search(text, character, timeout=max(deadline - time.thread_time(), 1e-3))
            except TimeoutError:
                raise self._too_slow() from None
            if not match:
                return
            start, end = match.span(self._group)
            yield (byte + _size(text, character, start), byte + _size(text, character, end)) if start < end else (0, 0)
            following = max(match.end(), character + 1)
            byte += _size(text, character, following)
            character = following
            deadline += _SECONDS_FOR_A_MATCH

    @cached_property
    def _backtracking(self) -> Any:
        import regex  # noqa: PLC0415 - slow to load, and most people have no pattern that needs it

        return regex.compile(self._source)

    def _check_spelling(self) -> None:
        """These compile, and would never match what was meant."""
        if re.search(r"(?<!\\)\\\\[dswDSW][+*{]", self._source):
            raise self._refusal("has a doubled backslash, which in single quotes looks for a real one")
        if re.fullmatch(r"/.+/(?:i|g|gi|ig|gm)", self._source):
            raise self._refusal("is written between slashes. Leave them out, and start with (?i) to ignore case")
        if re.search(r"[\x00-\x07\x0b-\x1f]", re.sub(r"\r[?*]|\[[^\]]*\]", "", self._source)):
            raise self._refusal("has a control character, which stored text never has. Put it in single quotes")

    def _check_breadth(self, checked: re.Pattern[str]) -> None:
        """A new pattern is applied to all that is stored, and that cannot be undone."""
        if checked.search(""):
            raise self._refusal("matches the empty string, so it asks for nothing in particular")
        removed = sum(end - start for line in _ORDINARY_LINES for start, end in self.find(line.encode()))
        spaces = sum(line.count(" ") for line in _ORDINARY_LINES)
        if removed > _MOST_OF_ORDINARY_TEXT * (sum(map(len, _ORDINARY_LINES)) - spaces):
            raise self._refusal("matches nearly any text, and would destroy what is stored")

    def _too_slow(self) -> ConfigError:
        return self._refusal(
            "takes too long on some text. Start it with fixed text, or bound its repeats, as in {1,64}"
        )

    def _refusal(self, reason: str) -> ConfigError:
        shown = self._source if self._source.isprintable() else repr(self._source)[1:-1]
        return ConfigError(
            f"The redaction pattern '{shown}' {reason}. Correct or remove it under [redact] patterns in config.toml."
        )


def _size(text: str, start: int, end: int) -> int:
    """In bytes, and negative if `end` comes first, as a group in a lookbehind does."""
    return len(text[start:end].encode()) - len(text[end:start].encode())
