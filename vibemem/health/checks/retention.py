"""What `retention.sessions` will take next."""

from collections.abc import Iterator

from vibemem.config import Settings
from vibemem.deletion import wording
from vibemem.deletion.retention import plan
from vibemem.health.findings import Finding
from vibemem.store.database import Database


def retention(db: Database, settings: Settings) -> Iterator[Finding]:
    with db.snapshot():
        found = plan(db, settings)
    if not (found.period or found.returned):
        return
    actions = wording.actions(found, ("deletes", "purges", "brings back"))
    setting = f"Sessions are kept for {found.period}." if found.period else "Retention is off."
    summary = " ".join([setting, f"The next run {actions or 'takes nothing'}.", *wording.outlook(found)])
    details = [f"delete {session.session}" for session in found.deleted] + [f"purge {id}" for id in found.purged]
    if found.sweeping:
        yield Finding("retention", "warning", summary, wording.HELD_BACK, details)
    else:
        listing = "`vibemem retention --dry-run` lists them." if details else None
        yield Finding("retention", "ok", summary, listing, details)
