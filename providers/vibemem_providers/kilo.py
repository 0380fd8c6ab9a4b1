"""Kilo Code is built on OpenCode. Until March 2026 it was a fork of Roo Code, and kept tasks as Cline did."""

import os
from collections.abc import Iterator, Sequence

from vibemem_providers import editors
from vibemem_providers.cline import Cline, read_folder
from vibemem_providers.cline.discovery import tasks
from vibemem_providers.files import merged
from vibemem_providers.integration import Identity
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Source
from vibemem_providers.opencode import OpenCode


class Kilo(OpenCode):
    name = "kilo"
    label = "Kilo Code"
    name_is_a_word = True
    version = OpenCode.version + Cline.version
    variables = ("XDG_DATA_HOME", "KILO_DB", *editors.VARIABLES)
    identity = Identity(other_variables=("KILO",), outer=-1)  # it sets OpenCode's variable too
    takes_transcripts = False  # OpenCode's is imported by its own program

    def roots(self, machine: Machine) -> list[str]:
        return [*super().roots(machine), *editors.extension_folders(machine, "kilocode.kilo-code")]

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        yield from super().discover(roots, memo)
        yield from merged(tasks(roots))

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        return read_folder(source, counts_cache_as_input=True) if _is_task(source.key) else super().read(source, None)

    def side_files(self, source: Source) -> list[str]:
        return [os.path.dirname(source.paths[-1])] if _is_task(source.key) else super().side_files(source)

    def start(self, prompt: str, machine: Machine) -> Launch:
        return Launch(("kilo", "--prompt", prompt))

    def resume(self, session: str, path: str) -> Launch:
        return editors.from_history("code", self.label) if _is_task(session) else Launch(("kilo", "--session", session))


def _is_task(session: str) -> bool:
    return not session.startswith("ses")
