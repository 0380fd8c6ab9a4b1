"""A secret that is recognised in one part of a tool call is removed from all of it, and from its results.

An edit may replace a bare value, whose name stands only in the diff or in the file as it was.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeAlias

from vibemem.text.scrub import Scrubber
from vibemem.text.structured import map_strings, readings, scrubbed_json, strings_in
from vibemem_providers.model import Json
from vibemem_providers.values import as_objects, as_text

_MAX_SECRETS = 100  # of one call; each costs a pass over its text
_AROUND = 200  # characters on each side of a replaced value
_LOOKBACK = 8  # texts of one file

_Contents: TypeAlias = tuple[bytes, Json | None]


class Said(NamedTuple):
    """A message, as it was given and as it was scrubbed by itself."""

    call: int | None
    given_text: str
    given_fields: Json | None
    text: bytes
    fields: Json | None


def without_echoes(scrubber: Scrubber, messages: Sequence[Said]) -> Iterator[tuple[int, _Contents]]:
    """The place, text and fields of those whose call has a secret."""
    secrets: defaultdict[int | None, dict[str, str]] = defaultdict(dict)
    for call, text in _telling_texts(messages):
        secrets[call] |= scrubber.secrets_in(text)
    for number, message in enumerate(messages):
        if found := secrets.get(message.call):
            yield number, _without(scrubber, message, found)


def _telling_texts(messages: Sequence[Said]) -> Iterator[tuple[int, str]]:
    """Those that may name a call's secrets."""
    files: defaultdict[str, list[str]] = defaultdict(list)
    asked: dict[int, list[Json]] = {}
    for call, given_text, given_fields, text, fields in messages:
        if call is None:
            continue
        if b"[redacted:" in text:
            yield call, given_text
        if not given_fields:
            continue
        if fields != given_fields:
            yield from ((call, each) for each in readings(given_fields))
        if edits := as_objects(given_fields.get("edits")):
            for edit in edits:
                files[as_text(edit.get("path"))] += filter(None, map(as_text, map(edit.get, ("original", "content"))))
            for edit in asked.setdefault(call, edits):
                yield from ((call, each) for each in _in_place(edit, files[as_text(edit.get("path"))]))


def _in_place(edit: Json, texts: list[str]) -> Iterator[str]:
    """The two sides of an edit within one line, each with what stands around it in the file."""
    old, new = as_text(edit.get("old")), as_text(edit.get("new"))
    if not old or "\n" in old:
        return
    for text in islice(reversed(texts), _LOOKBACK):
        if (start := text.find(old)) >= 0:
            before, after = text[max(0, start - _AROUND) : start], text[start + len(old) :][:_AROUND]
            yield from (before + side + after.partition("\n")[0] for side in (old, new))
            return


def _without(scrubber: Scrubber, message: Said, secrets: dict[str, str]) -> _Contents:
    text, fields = message.text, message.fields
    left = [
        secret
        for secret in islice(secrets, _MAX_SECRETS)
        if secret.encode() in text or any(secret in each for each in strings_in(fields))
    ]
    if not left:
        return text, fields

    def hidden(part: str) -> str:
        for secret in sorted(left, key=len, reverse=True):
            part = part.replace(secret, secrets[secret])
        return part

    [text] = scrubber.messages([hidden(text.decode())])
    return text, fields and scrubbed_json(scrubber, map_strings(hidden, fields))
