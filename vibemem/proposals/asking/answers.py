"""Reading what the model printed."""

import json
import re
from contextlib import suppress

import msgspec

from vibemem.proposals.asking.command import NoAnswer
from vibemem.text.clean import clean

_START = re.compile(r'\{\s*"proposals"\s*:')
_STARTS_TRIED = 10


class Suggestion(msgspec.Struct):
    kind: str
    text: str
    cites: list[str]
    topic: str | None = None


def suggestions_in(output: str, prompt: str) -> list[Suggestion | None]:
    """Of the last object that is whole, since a model may think aloud first. None for each that is malformed."""
    output = re.sub(r"\\+@", "@", clean(output).replace(prompt.strip(), ""))  # the prompt escapes each @
    for start in [found.start() for found in _START.finditer(output)][::-1][:_STARTS_TRIED]:
        with suppress(ValueError, RecursionError):
            items = json.JSONDecoder(strict=False).raw_decode(output, start)[0]["proposals"]
            if isinstance(items, list) and (any(found := list(map(_suggestion, items))) or not items):
                return found if items else []
    raise NoAnswer("The model's answer is not the JSON that it was asked for. Try a more capable one.", output)


def _suggestion(item: object) -> Suggestion | None:
    try:
        return msgspec.convert(item, Suggestion)
    except (msgspec.ValidationError, UnicodeError):
        return None
