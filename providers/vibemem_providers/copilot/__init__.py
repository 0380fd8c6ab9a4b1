"""GitHub Copilot CLI: one event log per session, below `session-state/`."""

import os
from collections.abc import Iterator, Sequence

from vibemem_providers.files import File, source_of, walk
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, Source

WORKSPACE = "workspace.yaml"
_STATE = "session-state"


class Copilot(Provider):
    name = "copilot"
    label = "GitHub Copilot CLI"
    variables = ("COPILOT_HOME",)

    def roots(self, machine: Machine) -> list[str]:
        roots = [machine.environ.get("COPILOT_HOME") or os.path.join(machine.home, ".copilot")]
        if machine.windows_home:
            roots.append(os.path.join(machine.windows_home, ".copilot"))
        return roots

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        logs: dict[str, File] = {}
        workspace_stamps: dict[str, str] = {}
        for found in walk(roots, [_STATE], (".jsonl", WORKSPACE), lambda _name, depth: depth == 1):
            if isinstance(found, Problem):
                yield found
            elif found.name == WORKSPACE:
                workspace_stamps[os.path.dirname(found.path)] = f" {found.stamp}"
            elif session := _session_of(found):
                logs[session] = max(logs.get(session, found), found, key=lambda file: file.size)
        for session, log in logs.items():
            yield source_of(session, [log], workspace_stamps.get(os.path.dirname(log.path), ""))

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        from vibemem_providers.copilot.events import read_events

        return read_events(source, checkpoint)

    def resume(self, session: str, path: str) -> Launch:
        main, _, agent = session.partition("/")
        advice = "A sub-agent cannot be reopened by itself, so this opens the session that started it."
        return Launch(("copilot", f"--resume={main}"), advice if agent else None)


def _session_of(log: File) -> str | None:
    """The log is `SESSION/events.jsonl`, or `SESSION.jsonl` in early versions."""
    folder = os.path.basename(os.path.dirname(log.path))
    if folder == _STATE:
        return log.name.removesuffix(".jsonl")
    return folder if log.name == "events.jsonl" else None
