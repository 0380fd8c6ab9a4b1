"""`Memory`: following the agents' transcripts as they grow."""

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from vibemem.api.base import Connected
from vibemem.progress import OnProgress

if TYPE_CHECKING:
    import threading

    from vibemem.api import Memory
    from vibemem.ingest.report import IndexReport


class Watching(Connected):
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

        with self._using() as db:
            Watcher(db, self._settings, stop, Listeners(on_report, progress, on_notice), embed).run()
