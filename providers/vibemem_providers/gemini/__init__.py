"""Gemini CLI: `tmp/<project>/chats/` holds logs of changes (`.jsonl`) and, from older versions, snapshots (`.json`)."""

import os
from collections.abc import Iterator, Sequence

from vibemem_providers.files import File, source_of, walk
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, Source

_TIMED_NAME = len("session-2026-01-31T23-59")


class Gemini(Provider):
    name = "gemini"
    label = "Gemini CLI"
    variables = ("GEMINI_CLI_HOME",)
    expiry_setting = "`general.sessionRetention` in settings.json"

    def roots(self, machine: Machine) -> list[str]:
        homes = [machine.environ.get("GEMINI_CLI_HOME"), machine.home]
        if machine.platform == "darwin":
            homes.append(os.path.join(machine.home, ".cache"))  # where a sandboxed run may write
        homes.append(machine.windows_home)
        return [os.path.join(home, ".gemini") for home in dict.fromkeys(homes) if home]

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        sessions: dict[str, list[File]] = {}
        for file in walk(roots, ("tmp",), (".json", ".jsonl"), lambda name, depth: depth != 2 or name == "chats"):
            if isinstance(file, Problem):
                yield file
            elif key := _key_of(file):
                sessions.setdefault(key, []).append(file)
        for key, files in sessions.items():
            yield source_of(key, _worth_reading(files) if len(files) > 1 else files)

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        from vibemem_providers.gemini.session import read_session

        return read_session(source, checkpoint)

    def resume(self, session: str, path: str) -> Launch:
        if "/" in session or not os.path.basename(path).startswith("session-"):
            return Launch((), "Gemini CLI cannot reopen a sub-agent. Resume the session that started it.")
        return Launch(("gemini", "--resume", session))

    def expiry_days(self, root: str) -> int | None:
        from vibemem_providers.gemini.settings import retention_days

        return retention_days(root)


def _key_of(file: File) -> str | None:
    """What the files of one session have in common, or None for a file that is no transcript."""
    _, *folders, name = file.path[len(os.path.join(file.root, "tmp", "")) :].split(os.sep)
    stem = name.rpartition(".")[0]
    if len(folders) > 1:
        return f"{folders[-1]}/{stem}"
    # The name ends in the first eight characters of the id. Sessions that share those share a source.
    return stem[-8:] if folders and name.startswith("session-") else None


def _worth_reading(files: list[File]) -> list[File]:
    """The snapshots and then the logs, oldest first, less those that a log repeats."""
    logs = {file.name: file for file in sorted(files, key=lambda file: file.size) if file.name.endswith("l")}
    snapshots = [file for file in files if file.name not in logs and f"{file.name}l" not in logs]
    return sorted(snapshots, key=_age) + sorted(logs.values(), key=_age)


def _age(file: File) -> tuple[str, int, str]:
    # A second file in the same minute has a counter after the time.
    return file.name[:_TIMED_NAME], len(file.name), file.name
