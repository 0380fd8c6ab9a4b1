"""`Memory`: keeping up with the agents' transcripts."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, cast

from vibemem.api.base import Connected
from vibemem.config import RulesChangedError, Settings
from vibemem.progress import OnProgress

if TYPE_CHECKING:
    import threading

    from vibemem.api import Memory
    from vibemem.ingest.report import IndexReport


class Indexing(Connected):
    def reindex(self, *, full: bool = False, wait: bool = True, progress: OnProgress | None = None) -> "IndexReport":
        """Read what is new in the transcripts, or with `full` all of them again. No session is ever lost by it.

        With `wait=False` it gives way to another writer at once, and the report says `busy`.
        """
        from vibemem.ingest.indexer import reindex

        while True:
            with suppress(RulesChangedError), self._using() as db:
                return reindex(db, self._settings, full, wait, progress)

    def watch(
        self,
        stop: "threading.Event",
        *,
        on_report: "Callable[[IndexReport], None] | None" = None,
        progress: OnProgress | None = None,
        on_notice: Callable[[str], None] | None = None,
    ) -> None:
        """Catch up, then index each change until `stop` is set. It blocks, and gives way to other writers.

        `on_report` is called once it has caught up, and then after each scan that finds the memory changed,
        by this process or another. `on_notice` is told, once, of each trouble that it works around.
        """
        from vibemem.ingest.watcher import Listeners, Watcher

        def embed(seconds: float) -> int:
            return cast("Memory", self).embed_new(seconds=seconds)

        def settings() -> Settings:
            self._refresh()
            return self._enforce()

        with self._using() as db:
            Watcher(db, settings, stop, Listeners(on_report, progress, on_notice), embed).run()
