"""Codex: one or more rollout files per thread, which may be archived or compressed."""

import os
from collections.abc import Iterator, Sequence

from vibemem_providers.codex.names import name_checksums, thread_key
from vibemem_providers.files import File, source_of, walk
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, Source

_ARCHIVE = "archived_sessions"
_PREFIX_LENGTH = len("rollout-2026-01-31T23-59-59-")


class Codex(Provider):
    name = "codex"
    label = "Codex"
    variables = ("CODEX_HOME",)

    def roots(self, machine: Machine) -> list[str]:
        roots = [machine.environ.get("CODEX_HOME") or os.path.join(machine.home, ".codex")]
        if machine.windows_home:
            roots.append(os.path.join(machine.windows_home, ".codex"))
        return roots

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        threads: dict[str, dict[str, File]] = {}
        for found in walk(roots, ["sessions", _ARCHIVE], (".jsonl", ".jsonl.zst")):
            if isinstance(found, Problem):
                yield found
                continue
            thread, rollout = ids_in(found.name)
            rollouts = threads.setdefault(thread, {})
            rollouts[rollout] = max(rollouts[rollout], found, key=_merit) if rollout in rollouts else found
        names = {}
        for root in roots:
            names[root], problem = name_checksums(root, memo)
            if problem:
                yield problem
        for thread, rollouts in threads.items():
            # Rollout ids sort by age, which the local times in the file names need not.
            files = [rollouts[rollout] for rollout in sorted(rollouts)]
            name = names[files[-1].root].get(thread_key(thread))
            yield source_of(thread, files, f" {name}", {"named": True}) if name else source_of(thread, files)

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        from vibemem_providers.codex.rollout import read_thread

        return read_thread(source, checkpoint)

    def resume(self, session: str, path: str) -> Launch:
        archived = os.path.basename(os.path.dirname(path)) == _ARCHIVE
        advice = f"This session is archived. Run `codex unarchive {session}` first."
        return Launch(("codex", "resume", session), advice if archived else None)


def ids_in(name: str) -> tuple[str, str]:
    """The thread's id, and the rollout's if this file continues the thread after a rewind."""
    stem = name.removesuffix(".zst").removesuffix(".jsonl")
    if not stem.startswith("rollout-") or stem[18:19] != "T" or len(stem) <= _PREFIX_LENGTH:
        return stem, ""
    thread, _, rollout = stem[_PREFIX_LENGTH:].partition("_")
    return thread, rollout


def _merit(file: File) -> tuple[bool, int]:
    """Of two copies of one rollout, Codex writes to the plain one, and the longer is the later."""
    return file.name.endswith(".jsonl"), file.size
