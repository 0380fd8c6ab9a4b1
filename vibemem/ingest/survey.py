"""Finding out what has changed since the last run. It precedes every search, so it reads no transcript."""

import os
from typing import TYPE_CHECKING, NamedTuple

import orjson

from vibemem import times
from vibemem.config import Settings
from vibemem.ingest.roots import find_roots
from vibemem.store.database import Database
from vibemem.store.table import from_rows
from vibemem.text.clean import one_line, storable
from vibemem_providers import model
from vibemem_providers.decode import loads
from vibemem_providers.registry import installed

if TYPE_CHECKING:
    from vibemem.ingest.report import Problem

_RETRY_AFTER_MS = 300_000


class Known(NamedTuple):
    """A row of `source`."""

    key: int
    name: str
    path: bytes
    stamp: str | None
    version: int
    done: int
    failed: int | None
    gone: bool
    withheld: str | None


class Pending(NamedTuple):
    provider: model.Provider
    source: model.Source
    known: Known | None
    from_start: bool

    @property
    def name(self) -> str:
        return storable(self.source.key)

    @property
    def new_bytes(self) -> int:
        done = self.known.done if self.known and not self.from_start else 0
        return self.source.size - done if done < self.source.size else self.source.size


class Survey(NamedTuple):
    pending: list[Pending]
    gone: list[int]
    """Keys of the sources that are newly missing."""
    meta: dict[str, bytes]
    """Entries of `meta` that have new values."""
    problems: "list[Problem]"


def survey(db: Database, settings: Settings, full: bool, retry: bool) -> Survey:
    """`retry` reads again at once what failed before; otherwise that waits for a change or for five minutes."""
    found = Survey([], [], {}, problems=[reported("", failure) for failure in installed().failures])
    exclude = orjson.dumps(settings.exclude)
    if rules_changed := exclude != (db.meta("exclude") or b"[]"):
        found.meta["exclude"] = exclude
    retry_before = times.now() - (0 if retry else _RETRY_AFTER_MS)
    for name, roots in find_roots(settings).items():
        provider = installed().providers[name]
        select = f"SELECT {', '.join(Known._fields)} FROM source WHERE provider = ?"
        unseen = {known.name: known for known in from_rows(Known, db.rows(select, name))}
        sources, out_of_reach = _discover(db, provider, roots, full, found)
        for source in sources:
            known = unseen.pop(storable(source.key), None)
            if known is None or full or known.version != provider.version or (rules_changed and known.withheld):
                found.pending.append(Pending(provider, source, known, from_start=True))
            elif (
                known.stamp != source.stamp
                or known.gone
                or known.path != os.fsencode(source.paths[-1])
                or (known.failed and known.failed <= retry_before)
            ):
                found.pending.append(Pending(provider, source, known, from_start=False))
        found.gone.extend(
            known.key for known in unseen.values() if not known.gone and not known.path.startswith(out_of_reach)
        )
    # Oldest first, so that session keys follow time and a bounded search keeps the newest.
    found.pending.sort(key=lambda pending: pending.source.modified)
    return found


def _discover(
    db: Database, provider: model.Provider, roots: list[str], full: bool, found: Survey
) -> tuple[list[model.Source], tuple[bytes, ...]]:
    """The provider's sources, and the paths under which it could not look."""
    memo_name = f"memo:{provider.name}:{provider.version}"
    saved = db.meta(memo_name) or b"{}"
    memo = {} if full else loads(saved)
    sources, problems = {}, []
    try:
        for item in provider.discover([root for root in roots if os.path.exists(root)], memo):
            if isinstance(item, model.Problem):
                problems.append(item)
            else:
                sources[item.key] = item if item.stamp.isascii() else item._replace(stamp=storable(item.stamp))
    except Exception as error:  # one adapter's fault must not stop the others
        problems += [model.Problem("unreadable", root, f"{type(error).__name__}: {error}") for root in roots]
    else:
        if (dumped := dump_state(memo)) != saved:
            found.meta[memo_name] = dumped
    found.problems.extend(reported(provider.name, problem) for problem in problems)
    return list(sources.values()), tuple(os.fsencode(problem.path) for problem in problems)


def dump_state(state: model.Json) -> bytes:
    try:
        return orjson.dumps(state)
    except TypeError:  # a lone surrogate in an id or a path, or a huge number
        import json

        return json.dumps(state).encode()


def reported(provider: str, problem: model.Problem) -> "Problem":
    from vibemem.ingest.report import Problem

    return Problem(problem.kind, provider, one_line(problem.path), one_line(problem.detail, 200), problem.line)
