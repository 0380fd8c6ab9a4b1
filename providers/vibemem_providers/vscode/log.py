"""A chat's log is a list of changes to one JSON document."""

from collections.abc import Iterator
from typing import Any

from vibemem_providers.model import Json, Problem
from vibemem_providers.records import type_name
from vibemem_providers.values import as_objects

_WHOLE, _SET, _APPEND, _DELETE = range(4)


class Replay:
    def __init__(self, path: str) -> None:
        self._path = path
        self.document: Json = {}
        self.removed: list[tuple[int, list[Json]]] = []
        """Requests that were cut off the end, each time with how many were left."""

    def apply(self, change: Json) -> Iterator[Problem]:
        kind = change.get("kind")
        if kind == _WHOLE:
            self.document = {**change["v"]}
            return
        if kind not in (_SET, _APPEND, _DELETE):
            yield Problem("unknown", self._path, f"change:{type_name(kind)}")
            return
        *steps, last = change["k"]
        holder: Any = self.document
        for step in steps:
            holder = holder[step]
        if kind != _APPEND:
            holder[last] = change.get("v")
            return
        if isinstance(holder, dict) and holder.get(last) is None:
            holder[last] = []
        items = holder[last]
        kept = change.get("i", len(items))
        if change["k"] == ["requests"] and items[kept:]:
            self.removed.append((kept, as_objects(items[kept:])))
        items[kept:] = change.get("v") or ()

    def taken_back(self) -> dict[int, list[Json]]:
        """The requests that are gone, by the position that they had."""
        known = {str(request.get("requestId")) for request in as_objects(self.document.get("requests"))}
        gone: dict[int, list[Json]] = {}
        for position, requests in self.removed:
            gone.setdefault(position, []).extend(each for each in requests if str(each.get("requestId")) not in known)
        return gone
