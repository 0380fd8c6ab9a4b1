"""Finding the conversations. Only a parent's log tells that one is a sub-agent's."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from vibemem_providers.conflicts import UUID, is_named, original, split_at
from vibemem_providers.files import STORE_SUFFIXES, File, open_regular, sources_by_key, unknown_store, walk
from vibemem_providers.model import Json, Problem, Source

_STEPS = {2: ".system_generated", 3: "logs"}
_PIECE_BYTES = 1 << 20


def discover(roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
    logs = list(walk(roots, ["brain"], (".jsonl",), _leads_to_logs))
    in_full = {os.path.dirname(log.path) for log in logs if log.path.endswith("transcript_full.jsonl")}

    def key_of(log: File) -> str | None:
        wanted = "transcript_full.jsonl" if os.path.dirname(log.path) in in_full else "transcript.jsonl"
        return original(split_at(log.path[len(log.root) :], "brain")[1][0]) if is_named(log.name, wanted) else None

    found, before = list(sources_by_key(logs, key_of)), dict(memo)
    memo.clear()
    for source in found:
        if isinstance(source, Source):
            known = before.get(source.key, [None])
            memo[source.key] = known if known[0] == source.stamp else [source.stamp, *_sub_agents(source.paths[-1])]
    parents = {child: parent for parent, (_, *children) in memo.items() for child in children}
    for source in found:
        if isinstance(source, Source) and (parent := parents.get(source.key)):
            own, *copies = (each._replace(hints={"parent": parent}) for each in (source, *source.copies))
            yield own._replace(stamp=f"{own.stamp} {parent}", copies=tuple(copies))
        else:
            yield source
    for store in walk(roots, ["conversations"], STORE_SUFFIXES, lambda name, depth: False):
        if isinstance(store, File) and original(os.path.splitext(store.name)[0]) not in memo:
            yield unknown_store(store)


def _leads_to_logs(name: str, depth: int) -> bool:
    return depth == 1 or (depth in _STEPS and (name == _STEPS[depth] or is_named(name, _STEPS[depth])))


def _sub_agents(path: str) -> Iterator[str]:
    with suppress(OSError), open_regular(path) as file:  # reading it will report the error
        for line in iter(partial(file.readline, _PIECE_BYTES), b""):
            if b"Z\\nCreated the following subagents:" in line[:400]:
                yield from re.findall(rf'conversationId\\":\s*\\"({UUID})', line.decode(errors="replace"))
