"""Codex: one or more rollout files per thread, which may be archived or compressed."""

import os
from collections.abc import Iterator, Sequence

from vibemem_providers.codex.names import name_checksums, thread_key
from vibemem_providers.conflicts import UUID, original
from vibemem_providers.files import File, original_first, source_of, walk, with_copies
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, Source

_ARCHIVE = "archived_sessions"
_PREFIX_LENGTH = len("rollout-2026-01-31T23-59-59-")
_NAME = rf"rollout-[\dT-]{{20}}{UUID}(?:_{UUID})?"


class Codex(Provider):
    name = "codex"
    label = "Codex"
    variables = ("CODEX_HOME",)
    resume_elsewhere = ("--cd", ".")

    def roots(self, machine: Machine) -> list[str]:
        roots = [machine.environ.get("CODEX_HOME") or os.path.join(machine.home, ".codex")]
        if machine.windows_home:
            roots.append(os.path.join(machine.windows_home, ".codex"))
        return roots

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        threads: dict[str, dict[str, list[File]]] = {}
        for found in walk(roots, ["sessions", _ARCHIVE], (".jsonl", ".zst")):
            if isinstance(found, Problem):
                yield found
            elif ".jsonl" in found.name:
                thread, rollout = ids_in(found.name)
                threads.setdefault(thread, {}).setdefault(rollout, []).append(found)
        names = {}
        for root in roots:
            names[root], problem = name_checksums(root, memo)
            if problem:
                yield problem
        for thread, rollouts in threads.items():
            # Rollout ids sort by age, which the local times in the file names need not.
            versions = [original_first(rollouts[rollout]) for rollout in sorted(rollouts)]
            files = [own for own, *_ in versions]
            name = names[files[-1].root].get(thread_key(thread))
            source = source_of(thread, files, f" {name}", {"named": True}) if name else source_of(thread, files)
            yield with_copies(source, (source_of(thread, [file]) for _, *others in versions for file in others))

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        from vibemem_providers.codex.rollout import read_thread

        return read_thread(source, checkpoint)

    def resume(self, session: str, path: str) -> Launch:
        archived = os.path.basename(os.path.dirname(path)) == _ARCHIVE
        advice = f"This session is archived. Run `codex unarchive {session}` first."
        return Launch(("codex", "resume", session), advice if archived else None)


def ids_in(name: str) -> tuple[str, str]:
    """The thread's id, and the rollout's if this file continues the thread after a rewind."""
    stem = original(name.removesuffix(".zst").replace(".jsonl", ""), _NAME)
    if not stem.startswith("rollout-") or stem[18:19] != "T" or len(stem) <= _PREFIX_LENGTH:
        return stem, ""
    thread, _, rollout = stem[_PREFIX_LENGTH:].partition("_")
    return thread, rollout
