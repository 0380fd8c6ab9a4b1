"""goose: one database holds every session. Before 1.10 each had a log, and those stay behind once they are taken in."""

import os
from collections.abc import Iterator, Sequence

from vibemem_providers.conflicts import original
from vibemem_providers.files import sources_by_key, walk
from vibemem_providers.integration import Identity
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, Source


class Goose(Provider):
    name = "goose"
    label = "goose"
    name_is_a_word = True
    variables = ("GOOSE_PATH_ROOT", "XDG_DATA_HOME", "APPDATA")
    identity = Identity(other_variables=("GOOSE_TERMINAL",))

    def roots(self, machine: Machine) -> list[str]:
        on_windows = os.path.join("Block", "goose", "data")
        if moved := machine.environ.get("GOOSE_PATH_ROOT"):
            roots = [os.path.join(moved, "data")]
        elif machine.platform == "win32":
            roots = [os.path.join(machine.folder("APPDATA", os.path.join("AppData", "Roaming")), on_windows)]
        else:
            roots = [os.path.join(machine.folder("XDG_DATA_HOME", os.path.join(".local", "share")), "goose")]
        if machine.windows_home:
            roots.append(os.path.join(machine.windows_home, "AppData", "Roaming", on_windows))
        return roots

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        from vibemem_providers.goose.database import sessions_in

        taken_in = set()
        for found in sessions_in(roots, memo):
            if isinstance(found, Source) and found.hints:
                taken_in.add(found.hints["session"])
            yield found
        logs = walk(roots, ["sessions"], (".jsonl",), lambda _name, _depth: False)
        for found in sources_by_key(logs, lambda file: original(file.name.removesuffix(".jsonl"), r"\d{8}_\d+")):
            if isinstance(found, Problem) or found.key not in taken_in:
                yield found

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        from vibemem_providers.goose.session import read_session

        return read_session(source)

    def resume(self, session: str, path: str) -> Launch:
        return Launch(("goose", "session", "--resume", "--session-id", session))

    def side_files(self, source: Source) -> list[str]:
        folder = os.path.dirname(source.paths[-1])
        return [os.path.join(folder, f"{source.hints['session']}.jsonl")] if source.hints else []
