"""Ids and names as people type and paste them."""

import re
from collections.abc import Callable, Iterable

from vibemem_providers.values import as_the_agent_has_it

_QUOTES = "\"'`“”‘’«»"
_BLANKS = " \t\r\n\u00a0\u200b\ufeff"


def unquoted(text: str) -> str:
    """Without the blanks and quotes around it."""
    return text.strip(_BLANKS + _QUOTES)


def bare_id(text: str) -> str:
    """An id without what came along from the sentence or the JSON that it was copied from."""
    text = text.lstrip(_BLANKS + _QUOTES + "([<#").rstrip(_BLANKS + _QUOTES + ")]>,;.…")
    return re.sub(r"^([\w-]+):\s+", r"\1:", text).removesuffix(".jsonl")


def is_last(typed: str) -> bool:
    return bare_id(typed).lower() == "last"


def with_index(typed: str) -> tuple[str, int] | None:
    """The two parts, if it can be read as `SESSION:INDEX`. An id can end in a colon and digits too."""
    parts = re.fullmatch(r"(.+):([0-9]{1,9})", bare_id(typed))
    return (parts[1], int(parts[2])) if parts else None


def sessions_named(typed: str, ids: Iterable[str]) -> list[str]:
    """The ids that `typed` names, with or without the provider. Case counts only where it tells them apart.

    A whole id names its session alone. Where a parent's id qualifies a sub-agent's, each part may
    be a prefix, and a prefix of the parent's alone does not name the sub-agent.
    """
    ids, prefix = list(ids), bare_id(typed)
    if exact := [id for id in ids if typed in _spellings(id)]:
        return sorted(exact)
    return _named(prefix, ids, str) or _named(prefix, ids, str.lower) if prefix else []


def _named(prefix: str, ids: list[str], fold: Callable[[str], str]) -> list[str]:
    prefix = fold(prefix)
    found = {id for id in ids if any(_starts(spelling, prefix) for spelling in _spellings(fold(id)))}
    exact = [id for id in found if prefix in _spellings(fold(id))]
    # An agent's own id is whole without the `+mark` that tells it from another machine's.
    exact = exact or [id for id in found if prefix in _spellings(fold(as_the_agent_has_it(id)))]
    return sorted(exact or (id for id in found if id.rpartition("/")[0] not in found))


def _spellings(id: str) -> tuple[str, str]:
    return id, id.partition(":")[2]


def _starts(id: str, prefix: str) -> bool:
    parts, typed = id.split("/"), prefix.split("/")
    return len(typed) <= len(parts) and all(map(str.startswith, parts, typed))
