"""Checks of the agents' folders: what they gave, and what could not be read."""

import os
from collections.abc import Iterator

from vibemem.agents.roots import not_found
from vibemem.base.session import DOCUMENT
from vibemem.config import Settings, config_file
from vibemem.health import sql
from vibemem.health.findings import Finding
from vibemem.ingest.project_files import all_roots
from vibemem.ingest.scan import scan
from vibemem.store.database import Database
from vibemem.text.clean import one_line
from vibemem.text.phrases import counted
from vibemem_providers.history import is_history


def roots(db: Database, settings: Settings) -> Iterator[Finding]:
    found = scan(db, settings, full=True, retry=False)
    transcripts = [item for item in found.pending if not is_history(item.source)]
    stored = {place: count for place, count in sql.sessions_by_root(db).items() if place[0] != DOCUMENT}
    troubles = [problem for problem in found.problems if problem.provider != DOCUMENT]
    configured = [(name, root) for name, paths in all_roots(db, settings).items() for root in paths]
    absent = []
    for name, root in dict.fromkeys([*configured, *stored]):
        sources = [item for item in transcripts if (item.provider.name, item.source.root) == (name, root)]
        place, kept = f"{name}: {one_line(root)}", counted(stored.get((name, root), 0), "session")
        if not root:
            yield Finding("roots", "ok", f"{name}: {kept} imported.")
        elif (name, root) not in configured:
            yield Finding("roots", "ok", f"{place} is no longer read; {kept} kept from it.")
        elif os.path.exists(root):
            unread = sum(not item.known or item.known.stamp != item.source.stamp for item in sources)
            news = f" ({unread:,} with news)" if unread else ""
            yield Finding("roots", "ok", f"{place} has {counted(len(sources), 'transcript')}{news} and gave {kept}.")
        elif (name, root) in stored or root in settings.roots.get(name, ()):
            yield Finding(
                "roots", "warning", f"{place} is not there; {kept} kept from it.", "Mount it, or correct [roots]."
            )
        else:
            absent.append((name, root))
    agents_here = {name for name, _ in {*configured, *stored}.difference(absent)}
    others = {name for name, _ in absent} - agents_here
    if not agents_here:
        remedy = f"Add your agents' folders under [roots] in {config_file()}."
        yield Finding("roots", "warning", "No agent's folder was found.", remedy, [not_found(others)] if others else [])
    elif others:
        yield Finding("roots", "ok", not_found(others))
    for is_unknown, summary, remedy in (
        (False, "Some places could not be looked into.", "Check their permissions."),
        (True, "Some sessions are kept in an unknown form, and are not read.", "A newer vibemem may read them."),
    ):
        if details := [f"{it.path}: {it.detail}" for it in troubles if (it.kind == "unknown") == is_unknown]:
            yield Finding("roots", "warning", summary, remedy, details)


def problems(db: Database, settings: Settings) -> Iterator[Finding]:
    unreadable, unknown = sql.unreadable_records(db), sql.unknown_records(db)
    for rows, what, remedy in (
        (
            unreadable,
            "could not be read",
            "The rest is indexed. After an upgrade, `vibemem reindex --full` tries again.",
        ),
        (unknown, "of unknown types skipped", "An agent's format may have changed. A newer vibemem may read them."),
    ):
        if rows:
            details = [line + (f" ({count:,} times)" if count > 1 else "") for count, line in rows]
            summary = f"{counted(sum(count for count, _ in rows), 'record')} {what}."
            yield Finding("records", "warning", summary, remedy, details)
    if not unreadable and not unknown:
        yield Finding("records", "ok", "None was damaged or of an unknown type.")
