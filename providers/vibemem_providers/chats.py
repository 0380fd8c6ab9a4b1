"""What the adapters of chat services share. They have no files to find, and a chat is a tree of edits and retries."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from vibemem_providers.model import Event, Json, Machine, Message, Problem, Provider, Rewind, Source
from vibemem_providers.records import guarded


class ChatService(Provider):
    def roots(self, machine: Machine) -> list[str]:
        return []

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        return (Problem("unreadable", root, "an export is read by `vibemem import` alone") for root in roots)

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        return iter(())


def read_tree(
    parents: Mapping[str, str | None], leaf: str | None, read: Callable[[str], Iterable[Event]]
) -> Iterator[Event]:
    """The events of every node. Those that do not lead to `leaf` are rewound, and precede what replaced them."""
    shown = set()
    while leaf is not None and leaf in parents and leaf not in shown:
        shown.add(leaf)
        leaf = parents[leaf]
    children: dict[str | None, list[str]] = {}
    for node in sorted(parents, key=shown.__contains__):
        children.setdefault(parents[node] if parents[node] in parents else None, []).append(node)
    order: dict[str, None] = {}
    pending = children.get(None, [])[::-1]
    while pending:
        order[node := pending.pop()] = None
        pending += reversed(children.get(node, []))
    for node in order | dict.fromkeys(parents):  # with any that lie in a cycle
        for event in guarded(read(node), ""):
            yield event
            if node not in shown and isinstance(event, Message):
                yield Rewind(event.session, event.id)
