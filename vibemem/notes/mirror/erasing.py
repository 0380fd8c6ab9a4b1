"""What a purge, a redaction or an `exclude` rule takes out of the mirror's files."""

import re
from pathlib import PurePosixPath

from vibemem.config import Settings
from vibemem.notes import derived, excluding, names, revisions
from vibemem.notes.files import documents, properties
from vibemem.notes.revisions import Revision
from vibemem.store import tombstones
from vibemem.store.database import Database
from vibemem.text.scrub import Scrubber

_NOTE = re.compile(rb"""^id: *['"]?([0-9a-f]{16})\b""", re.MULTILINE)
_REVISION = re.compile(rb"""^revision: *['"]?([0-9a-f]{24})\b""", re.MULTILINE)
_FRONT_MATTER = re.compile(rb"\A.*?^revision:.*?^---", re.MULTILINE | re.DOTALL)


def named_in(content: bytes) -> tuple[str, str] | None:
    """The note and the revision of a note's file, however it has been edited since."""
    note, revision = _NOTE.search(content), _REVISION.search(content)
    return (note[1].decode(), revision[1].decode()) if note and revision else None


class Eraser:
    def __init__(self, db: Database, settings: Settings) -> None:
        self._db, self._scrubber = db, Scrubber(settings.redact_patterns, settings.redact_personal)

    def file(self, path: bytes, content: bytes, is_unedited: bool) -> tuple[bytes, bytes] | None:
        """What may stay of it. A note that the database has merely lost stays: this may be the only copy."""
        if self.is_barred(content):
            return None
        revision = self.revision_in(content)
        if not revision or (revision.salt and not is_unedited):
            return path, self.redacted(content)
        document, slug = properties.to_document(revision), revision.content.slug
        if not is_unedited:
            text = self.redacted(_FRONT_MATTER.sub(b"", content)).decode(errors="replace")
            document = document._replace(text=text.strip("\r\n"))
        if not revision.salt and PurePosixPath(path.decode(errors="replace")).stem != slug:
            path = f"{names.numbered(slug, revision.note[:8])}.md".encode()  # the old name may spell the secret
        return path, documents.as_markdown(document).encode()

    def is_barred(self, content: bytes) -> bool:
        """Whether it is the file of a note that is purged or kept aside."""
        note, _ = named_in(content) or (None, None)
        db = self._db
        return bool(note and (tombstones.is_marked_purged(db, derived.subject(note)) or excluding.is_aside(db, note)))

    def revision_in(self, content: bytes) -> Revision | None:
        note, id = named_in(content) or ("", "")
        return next((each.as_shown() for each in revisions.of_note(self._db, note) if each.id == id), None)

    def redacted(self, content: bytes) -> bytes:
        try:
            return self._scrubber.verbatim([content.decode()])[0].encode()
        except UnicodeError:  # a picture of the user's
            return content
