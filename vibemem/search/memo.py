"""Sparing a search what the one before has read. While a person types, most of the query stays the same."""

from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

from vibemem.store.database import Database

Read = TypeVar("Read", bound=Callable[..., Any])


def until_changed(most: int) -> Callable[[Read], Read]:
    """Keep the last `most` answers of a function that takes a database and depends only on what that holds."""

    def decorate(read: Read) -> Read:
        @lru_cache(most)
        def kept(version: Hashable, db: Database, *arguments: Hashable) -> Any:
            return read(db, *arguments)

        return cast(Read, wraps(read)(lambda db, *arguments: kept(db.version(), db, *arguments)))

    return decorate
