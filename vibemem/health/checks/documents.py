"""The check of the folders in the setting `documents`."""

import os
from collections.abc import Iterator

from vibemem.base.session import DOCUMENT
from vibemem.config import Settings
from vibemem.health import sql
from vibemem.health.findings import Finding
from vibemem.ingest.scan import document_roots, scan
from vibemem.store.database import Database
from vibemem.text.clean import one_line
from vibemem.text.phrases import counted


def folders(db: Database, settings: Settings) -> Iterator[Finding]:
    if not settings.documents:
        return
    stored, read = sql.sessions_by_root(db), document_roots(db, settings)
    for root in dict.fromkeys(map(os.path.realpath, settings.documents)):
        state = f"gave {counted(stored.get((DOCUMENT, root), 0), 'document')}" if root in read else "is excluded"
        yield Finding("documents", "ok", f"{one_line(root)} {state}.")
    problems = scan(db, settings, full=False, retry=False).problems
    if details := [f"{it.path}: {it.detail}" for it in problems if it.provider == DOCUMENT]:
        remedy = "Mount them, check their permissions, or correct `documents` in the config."
        yield Finding("documents", "warning", "Some places could not be looked into.", remedy, details)
