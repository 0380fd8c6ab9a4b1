"""Finding out what has changed since the last run. It precedes every search, so it reads no transcript."""

import json
import os
from collections.abc import Iterator
from typing import NamedTuple

import orjson

from vibemem.base import times
from vibemem.base.session import DOCUMENT
from vibemem.config import Settings
from vibemem.ingest.project_files import all_roots
from vibemem.ingest.report import Problem
from vibemem.store import exclusions, sources
from vibemem.store.database import Database
from vibemem.store.sources import StoredSource
from vibemem.text.clean import one_line, storable
from vibemem_providers import model
from vibemem_providers.decode import loads
from vibemem_providers.history import histories, is_history
from vibemem_providers.registry import installed

_RETRY_AFTER_MS = 300_000


class Pending(NamedTuple):
    provider: model.Provider
    source: model.Source
    known: StoredSource | None
    from_start: bool

    @property
    def name(self) -> str:
        return storable(self.source.key)

    @property
    def only_adds(self) -> bool:
        """An imported chat has no checkpoint, and may still go on from what is stored."""
        return not self.from_start and self.source.key.startswith(sources.IMPORTED)

    @property
    def new_bytes(self) -> int:
        done = self.known.done if self.known and not self.from_start else 0
        return self.source.size - done if done < self.source.size else self.source.size


class Scan(NamedTuple):
    pending: list[Pending]
    gone: list[tuple[str, str]]
    """The provider and name of each source that is newly missing."""
    meta: dict[str, bytes]
    """Entries of `meta` that have new values."""
    problems: list[Problem]


def scan(db: Database, settings: Settings, full: bool, retry: bool) -> Scan:
    """`retry` reads again at once what failed before; otherwise that waits for a change or for five minutes."""
    found = Scan([], [], {}, problems=[reported("", failure) for failure in installed().failures])
    retry_before = times.now() - (0 if retry else _RETRY_AFTER_MS)
    rules = exclusions.in_force(db)
    for provider, roots in _adapters(db, settings):
        name = provider.name
        unseen = sources.last_seen(db, name, provider.version, retry_before)
        present, out_of_reach = _discover(db, provider, roots, full, found)
        for source in present:
            key = storable(source.key)
            if unseen.pop(key, None) != (key, source.stamp, os.fsencode(source.paths[-1])) or full:
                known = sources.find(db, name, key)
                if name == DOCUMENT and rules.covers(source.paths[-1]):  # or its file's name would be stored
                    found.gone.extend([(name, key)] if known else [])
                    continue
                afresh = not known or full or known.version != provider.version
                found.pending.append(Pending(provider, source, known, from_start=afresh))
        found.gone.extend((name, key) for key, _, path in unseen.values() if not path.startswith(out_of_reach))
    # Newest first, since a long run can be searched as it goes. A prompt history adds only what has expired.
    found.pending.sort(key=lambda pending: (is_history(pending.source), -pending.source.modified))
    return found


def adapter(name: str) -> model.Provider:
    if name != DOCUMENT:
        return installed().providers[name]
    from vibemem.ingest.documents import Documents  # noqa: PLC0415 - most people name no folder

    return Documents()


def document_roots(db: Database, settings: Settings) -> list[str]:
    """Their real paths. A rule may cover a folder only as it is spelt, through a link."""
    spelt = [root for root in settings.documents if not exclusions.in_force(db).covers(root)]
    return list(dict.fromkeys(map(os.path.realpath, spelt)))


def _adapters(db: Database, settings: Settings) -> Iterator[tuple[model.Provider, list[str]]]:
    yield from ((adapter(name), roots) for name, roots in all_roots(db, settings).items())
    if settings.documents or sources.has_any(db, DOCUMENT):
        yield adapter(DOCUMENT), document_roots(db, settings)


def _discover(
    db: Database, provider: model.Provider, roots: list[str], full: bool, found: Scan
) -> tuple[list[model.Source], tuple[bytes, ...]]:
    """The provider's sources, and the paths under which it could not look."""
    minds_absence = provider.name == DOCUMENT  # it tells of a folder that is gone, and needs its memo for that
    if not (roots := [root for root in roots if minds_absence or os.path.exists(root)]):
        return [], ()
    saved = db.meta(memo_name(provider)) or b"{}"
    memo = {} if full and not minds_absence else loads(saved)
    present, problems = {}, []
    try:
        for item in provider.discover(roots, memo):
            if isinstance(item, model.Problem):
                problems.append(item)
            else:
                present[item.key] = item if item.stamp.isascii() else item._replace(stamp=storable(item.stamp))
    except Exception as error:  # one adapter's fault must not stop the others
        problems += [model.Problem("unreadable", root, f"{type(error).__name__}: {error}") for root in roots]
    else:
        if (dumped := dump_state(memo)) != saved:
            found.meta[memo_name(provider)] = dumped
    found.problems.extend(reported(provider.name, problem) for problem in problems)
    listed = list(present.values())
    if provider.prompt_history:
        listed += histories(provider.prompt_history, roots, present.values())
    return listed, tuple(os.fsencode(problem.path) for problem in problems)


def memo_name(provider: model.Provider) -> str:
    return f"memo:{provider.name}:{provider.version}"


def dump_state(state: model.Json) -> bytes:
    try:
        return orjson.dumps(state)
    except TypeError:  # a lone surrogate in an id or a path, or a huge number
        return json.dumps(state).encode()


def reported(provider: str, problem: model.Problem) -> Problem:
    return Problem(problem.kind, provider, one_line(problem.path), one_line(problem.detail, 200), problem.line)
