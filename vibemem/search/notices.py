"""Telling the reader why nothing was found, or less than they meant."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from vibemem.agents.roots import where_it_looks
from vibemem.base.errors import InvalidInputError
from vibemem.base.filters import Filters
from vibemem.config import Settings
from vibemem.search.query import Query, Slip
from vibemem.search.request import Request
from vibemem.search.scope import as_filters, is_filter, selects_any
from vibemem.search.sql import archive
from vibemem.store.database import Database
from vibemem.store.filters import known_values
from vibemem.text.clean import one_line
from vibemem.text.phrases import counted

_VALUES_LISTED = 12
SLIPS_TOLD = 5
NO_WORD = "The query has no word to look for. Only letters and digits are indexed."
_OTHER_NAMES = {"after": "since", "before": "until", "agent": "provider", "repo": "project", "role": "kind"}


def why_nothing(
    db: Database, settings: Settings, request: Request, query: Query, count: Callable[[bool, bool], int]
) -> list[str]:
    """`count(filtered, strict)` says how many sessions the query would match."""
    if not archive.has_active_sessions(db):
        if archive.has_excluded_sessions(db):
            return ["No session is left to search: `exclude` in the config covers their projects."]
        if archive.has_had_sessions(db):
            return ["Every session is deleted. `vibemem excluded` lists them, and `vibemem restore` brings one back."]
        return [f"Nothing is indexed. {where_it_looks(settings)}"]
    filters = [*_named(request.filters), *_named(as_filters(query.filters))]
    unknown = [] if request.within else list(_unknown_values(db, filters))
    filters += [(f"not {name}", value) for name, value in query.negated_filters]
    if not (query.terms or query.excluded or filters or request.like):
        return [NO_WORD]
    if filters and (hidden := count(False, request.strict)):
        names = ", ".join(
            name if name.endswith("starred") else f"{name} {one_line(value, 60)}" for name, value in filters
        )
        matches = counted(hidden, "session matches", "sessions match")
        return [f"{matches}, but {'it is' if hidden == 1 else 'they are'} hidden by the filter: {names}.", *unknown]
    if request.strict and (partial := count(True, False)):
        return [f"No session matches every word. Without --strict, {counted(partial, 'session')} would match in part."]
    if request.like:
        return ["No other session is related to this one.", *unknown]
    return [f"No session matches {one_line(request.query, 80)!r}.", *unknown]


def corrected(typed: str, better: str) -> str:
    return f"Nothing holds {typed!r}, so {better!r} was searched for."


def past_the_end(total: int) -> str:
    return f"The offset is past the last hit, which is number {total:,}."


def by_words_alone(cause: Exception) -> str:
    return f"This search went by words alone. {cause}"


def too_broad(prefix: str) -> str:
    return f"{prefix} is too common to look for everywhere, so more may match. {prefix} with --strict finds them all."


def pasted_text_is_excluded(sessions: int) -> str:
    holding = counted(sessions, "session has", "sessions have")
    return f"{holding} this very text, but -word and NOT rule a word out. To look for it, put it in double quotes."


def matches_are_excluded(sessions: int) -> str:
    return f"{counted(sessions, 'session was', 'sessions were')} left out by -word or NOT."


def not_filters(db: Database, request: Request, query: Query) -> list[str]:
    """For each word that looks like a filter and narrowed nothing."""
    slips = {(slip.name, slip.value): slip for slip in query.slips if not slip.value.startswith("//")}
    named = [slip for slip in slips.values() if _OTHER_NAMES.get(slip.name, slip.name) in Filters.__annotations__]
    return [notice for slip in named[:SLIPS_TOLD] for notice in _not_a_filter(db, request, slip)]


def _not_a_filter(db: Database, request: Request, slip: Slip) -> list[str]:
    typed, name = slip.typed, _OTHER_NAMES.get(slip.name, slip.name)
    if name != slip.name or not slip.is_well_formed:
        with suppress(InvalidInputError):
            if is_filter(db, name, slip.value):
                value = f'"{slip.value}"' if " " in slip.value else slip.value
                return [f"{one_line(typed, 60)!r} was taken for text. As a filter, it is {name}:{one_line(value, 60)}"]
        return []
    known = (
        "" if request.within and name in ("branch", "model", "tag") else _known(db, name)
    )  # it may say what others work on
    return [no_such_value(slip) + known]


def no_such_value(slip: Slip) -> str:
    noun = "date" if slip.name in ("since", "until") else slip.name
    return f"{one_line(slip.typed, 60)!r} was taken for text, as there is no such {noun}."


def _named(filters: Filters) -> Iterator[tuple[str, str]]:
    for name, values in filters.items():
        for value in values if isinstance(values, list | tuple) else [values]:
            if value:
                yield name, str(value)


def _unknown_values(db: Database, filters: list[tuple[str, str]]) -> Iterator[str]:
    for name, value in filters:
        if name in ("project", "host", "branch", "model", "tag") and not selects_any(db, name, value):
            yield f"No session has the {name} {one_line(value, 60)!r}.{_known(db, name)}"


def _known(db: Database, name: str) -> str:
    known = known_values(db, name) if name in ("provider", "kind", "project", "host", "branch", "model", "tag") else []
    listed = ", ".join(known[:_VALUES_LISTED]) + (", …" if len(known) > _VALUES_LISTED else ".")
    return f" Known: {listed}" if known else ""
