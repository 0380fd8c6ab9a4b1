"""Kiro: two forms of log, and the database of its earlier CLI."""

import os
from collections.abc import Iterator, Sequence

from vibemem_providers.conflicts import UUID, is_named, original
from vibemem_providers.files import File, path_stamp, sources_by_key, walk
from vibemem_providers.integration import McpEntry, Setup
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, Source


class Kiro(Provider):
    name = "kiro"
    label = "Kiro"
    variables = ("KIRO_HOME", "XDG_DATA_HOME")

    def roots(self, machine: Machine) -> list[str]:
        data = machine.folder("XDG_DATA_HOME", os.path.join(".local", "share"))
        if machine.platform == "darwin":
            data = os.path.join(machine.home, "Library", "Application Support")
        on_windows = [os.path.join(machine.windows_home, ".kiro")] if machine.windows_home else []
        return [_home(machine), os.path.join(data, "kiro-cli"), *on_windows]

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        from vibemem_providers.kiro.database import conversations_in

        logs = walk(roots, ["sessions"], (".jsonl",), lambda _name, depth: depth <= 2)
        found = list(sources_by_key(logs, _id_of, lambda file: path_stamp(_described_in(file.path))))
        logged = {each.key for each in found if isinstance(each, Source)}
        yield from found
        yield from (it for it in conversations_in(roots, memo) if isinstance(it, Problem) or it.key not in logged)

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        from vibemem_providers.kiro import database, logs

        if not (path := source.paths[0]).endswith(".jsonl"):
            return database.read_conversation(path, source.key)
        return logs.read_log(source, _described_in(path), checkpoint)

    def resume(self, session: str, path: str) -> Launch:
        return Launch(("kiro-cli", "chat", "--resume-id", session))

    def start(self, prompt: str, machine: Machine) -> Launch:
        return Launch(("kiro-cli", "chat", prompt))

    def side_files(self, source: Source) -> list[str]:
        return [_described_in(path) for path in source.paths if path.endswith(".jsonl")]

    def setup(self, machine: Machine) -> Setup:
        return Setup(_home(machine), "kiro-cli", McpEntry(os.path.join(_home(machine), "settings", "mcp.json")))


def _home(machine: Machine) -> str:
    return machine.folder("KIRO_HOME", ".kiro")


def _id_of(file: File) -> str | None:
    folder = os.path.basename(os.path.dirname(file.path))
    if is_named(file.name, "messages.jsonl"):
        return original(folder, f"(?:sess_)?{UUID}")
    return original(file.name.removesuffix(".jsonl")) if is_named(folder, "cli") else None


def _described_in(log: str) -> str:
    folder, name = os.path.split(log)
    stem = "session" if is_named(name, "messages.jsonl") else original(name.removesuffix(".jsonl"))
    return os.path.join(folder, f"{stem}.json")
