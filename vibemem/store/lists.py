"""Passing SQLite a list of any length as one value."""

from collections.abc import Iterable

import orjson

IN_LIST = "IN (SELECT value FROM json_each(?))"


def as_json(values: Iterable[object]) -> str:
    return orjson.dumps(list(values)).decode()
