"""GitHub Copilot CLI: one event log per session, below `session-state/`."""

import os
from collections.abc import Iterator, Sequence

from vibemem_providers.conflicts import is_named, original, with_its_copies
from vibemem_providers.files import File, original_first, source_of, walk, with_copies
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, Source

WORKSPACE = "workspace.yaml"
_STATE = "session-state"


class Copilot(Provider):
    name = "copilot"
    label = "GitHub Copilot CLI"
    variables = ("COPILOT_HOME",)
    resume_elsewhere = ()

    def roots(self, machine: Machine) -> list[str]:
        roots = [machine.environ.get("COPILOT_HOME") or os.path.join(machine.home, ".copilot")]
        if machine.windows_home:
            roots.append(os.path.join(machine.windows_home, ".copilot"))
        return roots

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        logs: dict[str, list[File]] = {}
        workspace_stamps: dict[str, str] = {}
        for found in walk(roots, [_STATE], (".jsonl", WORKSPACE), lambda _name, depth: depth == 1):
            if isinstance(found, Problem):
                yield found
            elif found.name == WORKSPACE:
                workspace_stamps[os.path.dirname(found.path)] = f" {found.stamp}"
            elif session := _session_of(found):
                logs.setdefault(session, []).append(found)
        for session, files in logs.items():
            own, *others = (
                source_of(session, [log], workspace_stamps.get(os.path.dirname(log.path), ""))
                for log in original_first(files)
            )
            yield with_copies(own, others)

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        from vibemem_providers.copilot.events import read_events

        return read_events(source, checkpoint)

    def resume(self, session: str, path: str) -> Launch:
        main, _, agent = session.partition("/")
        advice = "A sub-agent cannot be reopened by itself, so this opens the session that started it."
        return Launch(("copilot", f"--resume={main}"), advice if agent else None)

    def side_files(self, source: Source) -> list[str]:
        return with_its_copies(os.path.dirname(source.paths[-1]), WORKSPACE)

    def original_id(self, session: str) -> str:
        main, nested, agent = session.partition("/")
        return original(main) + nested + agent


def _session_of(log: File) -> str | None:
    """The log is `SESSION/events.jsonl`, or `SESSION.jsonl` in early versions."""
    folder = os.path.basename(os.path.dirname(log.path))
    if is_named(folder, _STATE):
        return original(log.name.removesuffix(".jsonl"))
    return original(folder) if is_named(log.name, "events.jsonl") else None
