"""The older stores: a folder for each session's messages and for each message's parts, with a file for each record."""

import os
from contextlib import suppress
from functools import lru_cache

from vibemem_providers.conflicts import original
from vibemem_providers.files import path_stamp
from vibemem_providers.opencode.ids import ID


def records_in(folder: str) -> dict[str, list[str]]:
    """The files of each record by its id, from the folder and its copies."""
    records: dict[str, list[str]] = {}
    for each in copies_of(folder):
        with suppress(FileNotFoundError):
            for name in sorted(os.listdir(each)):
                if name.endswith(".json"):
                    records.setdefault(original(name.removesuffix(".json"), ID), []).append(os.path.join(each, name))
    return records


def folders_of(messages: str, parts: str) -> list[str]:
    """All that hold a session's records."""
    own = [messages, *(os.path.join(parts, name) for name in records_in(messages))]
    return [copy for folder in own for copy in copies_of(folder)]


def copies_of(folder: str) -> list[str]:
    """The folder first."""
    above, name = os.path.split(folder)
    return [folder, *_copies_in(above, path_stamp(above)).get(name, ())]


@lru_cache(maxsize=8)
def _copies_in(folder: str, stamp: str) -> dict[str, list[str]]:
    """It has an entry for every message there is, so it is listed once. `stamp` only keeps the cache honest."""
    copies: dict[str, list[str]] = {}
    with suppress(OSError):
        for name in sorted(os.listdir(folder)):
            if (own := original(name, ID)) != name:
                copies.setdefault(own, []).append(os.path.join(folder, name))
    return copies
