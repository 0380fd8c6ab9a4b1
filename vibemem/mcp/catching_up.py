"""Indexing behind the answers: once at the start, and again whenever a tool is called.

Nothing runs between calls, so ten idle servers cost nothing. They share the indexer's lock, and give way to its holder.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from vibemem.api.memory import Memory
from vibemem.base.errors import CancelledError, VibememError
from vibemem.base.progress import Progress

_PATIENCE_SECONDS = 1.5
_FIRST_RETRY_SECONDS = 0.1
_LONGEST_RETRY_SECONDS = 120
_EMBED_SECONDS = 0.5
_LAST_WORDS_SECONDS = 0.5


class CatchingUp:
    def __init__(self, open_memory: Callable[[], Memory]) -> None:
        self._open_memory = open_memory
        self._changed = threading.Condition()
        # Requests are numbered. A pass answers all that were made before it began.
        self._requested, self._answered = 1, 0
        self._behind_since = time.monotonic()
        self._progress: Progress | None = None
        self._trouble = ""
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="catching up", daemon=True)

    def __enter__(self) -> "CatchingUp":
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        """Every batch is a transaction, so a pass that does not stop in time can be left to die with the process."""
        with self._changed:
            self._stopping = True
            self._changed.notify_all()
        self._thread.join(_LAST_WORDS_SECONDS)

    def wait(self) -> str:
        """Give the index a moment to take in what has just been said. Returns a caveat if it has not."""
        with self._changed:
            if self._answered == self._requested:
                self._behind_since = time.monotonic()
            self._requested = ticket = self._requested + 1
            self._changed.notify_all()
            long_job = time.monotonic() - self._behind_since > 2 * _PATIENCE_SECONDS
            if self._changed.wait_for(lambda: self._answered >= ticket, _PATIENCE_SECONDS / (5 if long_job else 1)):
                return self._trouble
            done = f" ({self._progress.done / max(1, self._progress.total):.0%})" if self._progress else ""
            return f"Indexing is still going on{done}, so recent sessions may be missing. Ask again shortly."

    def _run(self) -> None:
        pause = _FIRST_RETRY_SECONDS
        while not self._stopping:
            ticket = self._requested
            if self._index(ticket):
                pause = _FIRST_RETRY_SECONDS
                self._rest(ticket, None)
            else:
                woken = self._rest(ticket, pause)
                pause = _FIRST_RETRY_SECONDS if woken else min(2 * pause, _LONGEST_RETRY_SECONDS)

    def _rest(self, ticket: int, seconds: float | None) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: self._stopping or self._requested > ticket, seconds)

    def _index(self, ticket: int) -> bool:
        """False if another process is writing."""
        try:
            with self._open_memory() as memory:
                report = memory.reindex(wait=False, progress=self._advance)
                if report.busy:
                    return False
                self._answer(ticket, "")
                if report.has_news:
                    with suppress(VibememError):
                        memory.embed_new(seconds=_EMBED_SECONDS)
        except Exception as error:  # what is stored can still be read, and the next call tries again
            reason = error if isinstance(error, VibememError) else "`vibemem reindex` shows why."
            self._answer(ticket, f"Recent sessions could not be indexed. {reason}")
        finally:
            self._progress = None
        return True

    def _answer(self, ticket: int, trouble: str) -> None:
        with self._changed:
            self._answered, self._trouble = ticket, trouble
            self._changed.notify_all()

    def _advance(self, progress: Progress) -> None:
        if self._stopping:
            raise CancelledError("The server is stopping.")
        self._progress = progress
