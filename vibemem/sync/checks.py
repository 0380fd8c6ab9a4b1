"""Checks for single values from a file that is not trusted. Each returns the value, or raises MalformedError."""

import re
from collections.abc import Callable
from typing import Any, TypeAlias

from vibemem.base import times
from vibemem.text.clean import clean
from vibemem_providers.values import as_time

Check: TypeAlias = Callable[[Any], Any]

NOTE_PREFIX = "note:"

_SUBJECT = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}:[^\t\n]{1,400}")
_CLIMBS_OUT = re.compile(r"[:/\\]\.\.(?:[/\\]|$)")
_HOST_ID = re.compile(r"[a-z0-9][a-z0-9-]{0,63}")
_MOST_AHEAD_MS = 1000 * 365 * times.DAY_MS


class MalformedError(ValueError):
    """Says what is wrong as a clause, and never quotes stored text."""


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise MalformedError("a value that must be text is not")
    return value


def integer(value: Any) -> int:
    if not isinstance(value, int):
        raise MalformedError("a value that must be a whole number is not")
    return value


def flag(value: Any) -> bool:
    return bool(integer(value))


def moment(value: Any) -> int | None:
    """An absurd time is unknown, as it is in a transcript."""
    return None if value is None else as_time(integer(value))


def clock(value: Any) -> int:
    """A number that its successors have to exceed.

    The limit moves with the time of day. With a fixed one, a value just inside it would push every
    later one outside, and this machine's own files would be refused.
    """
    if not 0 <= integer(value) <= times.now() + _MOST_AHEAD_MS:
        raise MalformedError(f"the clock value {value} is out of range")
    return int(value)


def host_id(value: Any) -> str:
    if not _HOST_ID.fullmatch(text(value)):
        raise MalformedError(f"{value[:80]!r} is not a machine's id")
    return str(value)


def is_subject(value: str) -> bool:
    """Whether it is fit to be the id of a session or a note, which other programs may put into a file name."""
    return bool(_SUBJECT.fullmatch(value)) and not _CLIMBS_OUT.search(value) and clean(value) == value


def is_session_id(value: str) -> bool:
    return is_subject(value) and not value.startswith(NOTE_PREFIX)


def subject(value: Any) -> str:
    if not is_subject(text(value)):
        raise MalformedError(f"{value[:80]!r} is not a valid id")
    return str(value)


def session_id(value: Any) -> str:
    if not is_session_id(text(value)):
        raise MalformedError(f"{value[:80]!r} is not a session's id")
    return str(value)
