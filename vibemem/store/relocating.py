"""The part of the upgrade from schema 6 that needs the disk: giving stored sessions their real path and remote."""

import os
from dataclasses import replace
from functools import cache

from vibemem.config import Settings
from vibemem.projects import locate, real_path
from vibemem.store.change import changing
from vibemem.store.copies import CopyWriter
from vibemem.store.database import Database
from vibemem.text.scrub import Scrubber


def relocate(db: Database, settings: Settings) -> None:
    scrubber, located = Scrubber(settings.redact_patterns, settings.redact_personal), cache(locate)
    with changing(db) as change:
        for session, key, path in db.rows("SELECT session, key, project_path FROM copy WHERE source NOT NULL"):
            # A folder that has since become part of another repository keeps its own history.
            if path and os.path.isdir(path) and (place := located(path)).project_path == real_path(path):
                copy = CopyWriter(session, key)
                facts = replace(copy.facts(db), project_path=place.project_path, remote=place.remote)
                copy.set_facts(change, facts.scrubbed(scrubber))
                copy.advance(db)
        db.set_meta("relocate", None)
