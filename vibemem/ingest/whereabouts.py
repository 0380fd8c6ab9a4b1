"""Every file that a stored source is read from. The database has only the one that the agent would resume from."""

import os
from collections.abc import Iterator
from contextlib import suppress

from vibemem.store.database import Database
from vibemem.store.lists import IN_LIST, as_json
from vibemem.text.clean import storable
from vibemem_providers.decode import loads
from vibemem_providers.model import Provider, Source
from vibemem_providers.registry import installed


def files_of(db: Database, sources: list[int]) -> list[str]:
    """Those that exist now, with their conflict copies and side files."""
    rows = db.rows(f"SELECT provider, name, path FROM source WHERE key {IN_LIST}", as_json(sources))
    paths = {os.fsdecode(path) for *_, path in rows}
    for provider in installed().providers.values():
        if names := {name for owner, name, _ in rows if owner == provider.name}:
            with suppress(Exception):  # an adapter's fault must not stop a purge
                paths.update(_found(db, provider, names))
    return sorted(filter(os.path.exists, paths))


def _found(db: Database, provider: Provider, names: set[str]) -> Iterator[str]:
    roots = db.column("SELECT DISTINCT root FROM source WHERE provider = ?", provider.name)
    memo = loads(db.meta(f"memo:{provider.name}:{provider.version}") or b"{}")
    for source in provider.discover([os.fsdecode(root) for root in roots if os.path.exists(root)], memo):
        if isinstance(source, Source) and storable(source.key) in names:
            for each in (source, *source.copies):
                yield from each.paths
                yield from provider.side_files(each)
