"""One transaction of writes, which leaves everything that is derived from them up to date."""

from collections.abc import Iterator
from contextlib import contextmanager

from vibemem.store import forks, showing, tombstones
from vibemem.store.arranging import arrange
from vibemem.store.database import Database
from vibemem.store.fulltext import FullText, optimize
from vibemem.store.schema import schema_version


class Change:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.fulltext = FullText(db)
        self.touched: set[int] = set()
        """Keys of the sessions whose copies or tombstones changed."""
        self.disordered: set[int] = set()
        """Those of them whose messages need new places."""

    def touch_children(self, session: str) -> None:
        self.touched.update(self.db.column("SELECT session FROM copy WHERE parent = ?", session))

    def touch_family(self, session: str) -> None:
        for id in tombstones.with_descendants(self.db, [session]):
            self.touched.update(self.db.column("SELECT key FROM session WHERE id = ?", id))

    def refresh_all_hidden(self) -> None:
        self.touched |= tombstones.refresh_hidden(self.db, self.db.column("SELECT key FROM session"))

    def settle(self) -> None:
        for session in sorted(self.disordered):
            arrange(self.db, self.fulltext, session)
        for session in sorted(self.touched):
            showing.summarise(self.db, self.fulltext, session)
        self.fulltext.flush()
        self.touched |= tombstones.refresh_hidden(self.db, self.touched)
        forks.mark_copied(self.db, self.touched)
        self.touched, self.disordered = set(), set()


@contextmanager
def changing(db: Database, wait: bool = True) -> Iterator[Change]:
    with db.transaction(wait):
        schema_version(db)  # a newer vibemem may have upgraded it since this process started
        change = Change(db)
        yield change
        change.settle()


@contextmanager
def filling(db: Database, wait: bool = True) -> Iterator[None]:
    """Around a series of changes that may be long: afterwards, tidy the file."""
    before = last_message_key(db)
    yield
    with db.transaction(wait):
        # A search is a tenth quicker in one segment. Only after a doubling, so that the cost follows what was added.
        if last_message_key(db) > 2 * before:
            optimize(db, "talk_words")
        db.shrink()


def last_message_key(db: Database) -> int:
    return db.value("SELECT max(key) FROM message") or 0
