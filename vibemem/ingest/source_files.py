"""Every file that a stored source is read from. The database has only the one that the agent would resume from."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress

from vibemem.ingest.scan import memo_name
from vibemem.store import sources
from vibemem.store.database import Database
from vibemem.text.clean import storable
from vibemem_providers.decode import loads
from vibemem_providers.history import files_holding
from vibemem_providers.model import Provider, Source
from vibemem_providers.registry import installed


def files_of(db: Database, keys: Collection[int]) -> list[str]:
    """Those that exist now, with their conflict copies and side files."""
    locations = sources.locations(db)
    wanted = [each for each in locations if each.key in keys]
    paths = {each.path for each in wanted}
    for provider in installed().providers.values():
        if names := {each.name for each in wanted if each.provider == provider.name}:
            roots = sorted({each.root for each in locations if each.provider == provider.name})
            with suppress(Exception):  # an adapter's fault must not stop a purge
                paths.update(_found(db, provider, [*filter(os.path.exists, roots)], names))
    return sorted(filter(os.path.exists, paths))


def history_files(db: Database, sessions: Collection[str]) -> list[str]:
    """The prompt histories that have lines of these sessions, and the files of what was pasted there."""
    paths: set[str] = set()
    for name, root in {(each.provider, each.root) for each in sources.locations(db)}:
        provider = installed().providers.get(name)
        ids = {id.partition(":")[2] for id in sessions if id.startswith(f"{name}:")}
        if ids and provider and provider.prompt_history:
            paths |= files_holding(provider.prompt_history, root, ids)
    return sorted(filter(os.path.exists, paths))


def _found(db: Database, provider: Provider, roots: list[str], names: set[str]) -> Iterator[str]:
    for source in provider.discover(roots, loads(db.meta(memo_name(provider)) or b"{}")):
        if isinstance(source, Source) and storable(source.key) in names:
            for each in (source, *source.copies):
                yield from each.paths
                yield from provider.side_files(each)
