"""Aider: one Markdown file in each project holds all the chats that were had there."""

import os
from collections.abc import Iterator, Sequence

from vibemem_providers.files import NotRegularError, stamp_of, unreadable
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, Source

_HISTORY = ".aider.chat.history.md"


class Aider(Provider):
    name = "aider"
    label = "Aider"
    variables = ("AIDER_CHAT_HISTORY_FILE",)
    project_file = _HISTORY

    def roots(self, machine: Machine) -> list[str]:
        moved = machine.environ.get("AIDER_CHAT_HISTORY_FILE", "")
        return [os.path.join(machine.home, _HISTORY), *([moved] if os.path.isabs(moved) else [])]

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        found: dict[str, Source | Problem] = {}
        for root in roots:
            for path in _histories(root):
                real = os.path.realpath(path)
                try:
                    stat = os.stat(path)
                    if not os.path.isfile(path):
                        raise NotRegularError(path)
                    found.setdefault(real, Source(real, root, (path,), stamp_of(stat), stat.st_size, stat.st_mtime))
                except OSError as error:
                    found[real] = unreadable(path, error)
        yield from found.values()

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        from vibemem_providers.aider.history import read_history

        folder, name = os.path.split(source.paths[0])
        return read_history(source.paths[0], folder if name == _HISTORY else None, checkpoint)

    def resume(self, session: str, path: str) -> Launch:
        command = ("aider", "--restore-chat-history", "--chat-history-file", path)
        return Launch(command, "Aider cannot pick one chat, so it takes up all that this file holds.")


def _histories(root: str) -> list[str]:
    """A root is a history, a project, or a folder of projects."""
    if not os.path.isdir(root):
        return [root]
    folders = [root, *(os.path.join(root, name) for name in sorted(os.listdir(root)))]
    return [path for folder in folders if os.path.exists(path := os.path.join(folder, _HISTORY))]
