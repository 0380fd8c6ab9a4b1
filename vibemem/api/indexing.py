"""`Memory`: keeping up with the agents' transcripts."""

from typing import TYPE_CHECKING

from vibemem.api.base import Connected
from vibemem.progress import OnProgress

if TYPE_CHECKING:
    from vibemem.ingest.report import IndexReport


class Indexing(Connected):
    def reindex(self, *, full: bool = False, wait: bool = True, progress: OnProgress | None = None) -> "IndexReport":
        """Read what is new in the transcripts, or with `full` all of them again. No session is ever lost by it.

        With `wait=False` it gives way to another writer at once, and the report says `busy`.
        """
        from vibemem.ingest.indexer import reindex

        with self._using() as db:
            return reindex(db, self._settings, full, wait, progress)
