"""Redacting JSON by key and value. It is laid out as `key: value` lines, so that the rules for text hold for it too."""

from collections.abc import Callable, Iterator
from typing import Any

from vibemem.text.scrub import Scrubber
from vibemem_providers.model import Json

_MAX_DEPTH = 64
_REPEATED_KEY = 64  # characters of it; a long key over a long list would multiply
_SCALARS, _CONTAINERS = (str, float, type(None)), (dict, list)
_INTEGERS = range(-(1 << 63), 1 << 63)


def scrubbed_json(scrubber: Scrubber, fields: Json) -> Json:
    """`fields` as they may be stored. Only the keys within `input` are an agent's, and may tell of a secret."""
    known: dict[str, str] = {}
    arguments = _scrubbed_arguments(scrubber, _storable(fields.get("input")), known)

    def scrub(text: str) -> str:
        # Most repeat an argument, which had more around it to be judged by.
        return known[text] if text in known else scrubber.verbatim([text])[0]

    return {key: arguments if key == "input" else map_strings(scrub, _storable(item)) for key, item in fields.items()}


def map_strings(change: Callable[[str], str], value: Any) -> Any:
    """The keys stay as they are."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {key: map_strings(change, item) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(change, item) for item in value]
    return value


def strings_in(value: Any) -> Iterator[str]:
    """Without recursion, since an agent's arguments may be nested as deep as JSON is read."""
    pending = [value]
    while pending:
        if isinstance(item := pending.pop(), str):
            yield item
        elif isinstance(item, _CONTAINERS):
            pending += reversed(item.values() if isinstance(item, dict) else item)


def readings(fields: Json) -> Iterator[str]:
    """The texts by which `scrubbed_json` judges them."""
    arguments = _storable(fields.get("input"))
    yield "".join(_lines(arguments, ""))
    yield from _command_lines(arguments)
    yield from strings_in(_storable({**fields, "input": None}))


def _command_lines(value: Any) -> Iterator[str]:
    if isinstance(value, list) and _are_words(value):
        yield " ".join(value)
    elif isinstance(value, _CONTAINERS):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _command_lines(item)


def _storable(value: Any, depth: int = 0) -> Any:
    if isinstance(value, _SCALARS) or (isinstance(value, int) and value in _INTEGERS):
        return value
    if depth >= _MAX_DEPTH:
        return "[nested too deeply]"
    if isinstance(value, dict):
        return {str(key): _storable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_storable(item, depth + 1) for item in value]
    return str(value)


def _scrubbed_arguments(scrubber: Scrubber, arguments: Any, known: dict[str, str]) -> Any:
    """Notes in `known` what became of each string."""
    if not arguments:
        return arguments
    parts = list(_lines(arguments, ""))
    if (cleaned := scrubber.verbatim(parts)) is parts and _is_flat(arguments):
        known.update(zip(parts, parts, strict=True))
        return arguments
    scrubbed = zip(parts, cleaned, strict=True)

    def take() -> tuple[str, str]:
        _, part, _ = next(scrubbed), next(scrubbed), next(scrubbed)
        return part

    def rebuilt(value: Any) -> Any:
        if isinstance(value, dict):
            return {take()[1]: rebuilt(item) for item in value.values()}
        if isinstance(value, list):
            items = list(map(rebuilt, value))
            return _as_command_line(scrubber, items) if _are_words(items) else items
        before, after = take()
        if after == before:
            known.setdefault(before, after)
            return value
        known[before] = after
        return after

    return rebuilt(arguments)


def _lines(value: Any, label: str) -> Iterator[str]:
    """Three parts for each key and each value: what stands before it, itself, and what stands after."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from ("", key, ": " if _is_plain(item) else ":\n")
            yield from _lines(item, "" if _is_plain(item) else f"{key[-_REPEATED_KEY:]}: ")
    elif isinstance(value, list):
        for item in value:
            yield from _lines(item, label)
    else:
        yield from (label, value if isinstance(value, str) else str(value).lower(), "\n")


def _as_command_line(scrubber: Scrubber, words: list[str]) -> list[str]:
    """In `["mysql", "--password", "…"]` it is the word before that tells."""
    return scrubber.verbatim([part for word in words for part in (word, " ")])[::2]


def _is_plain(value: Any) -> bool:
    return not isinstance(value, _CONTAINERS)


def _is_flat(value: Any) -> bool:
    return isinstance(value, dict) and all(map(_is_plain, value.values()))


def _are_words(items: list[Any]) -> bool:
    return len(items) > 1 and all(isinstance(item, str) for item in items)
