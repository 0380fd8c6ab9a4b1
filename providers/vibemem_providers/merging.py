"""Reading a source together with its copies, which may have gone their own ways since they were made."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from vibemem_providers.files import unreadable
from vibemem_providers.model import (
    Blank,
    Checkpoint,
    Event,
    Json,
    Message,
    Problem,
    Provider,
    Request,
    Restart,
    Rewind,
    SessionInfo,
    Source,
)
from vibemem_providers.values import checksum

_Name = tuple[str, str]
"""A session and the id of a message in it."""


def read_with_copies(provider: Provider, source: Source, checkpoint: Json | None) -> Iterator[Event]:
    """The source's events, with the turns that only its copies hold. While those stay as they are, it can resume."""
    if not source.copies:
        yield from provider.read(source, checkpoint)
        return
    stamp = checksum(" ".join(copy.stamp for copy in source.copies))
    resumed = provider.read(source, checkpoint) if checkpoint and checkpoint.get("copies") == stamp else iter(())
    first = next(resumed, Restart())
    if isinstance(first, Restart):
        parts: list[Iterable[Event]] = [[first] if checkpoint else [], _merged(provider, source)]
    else:
        parts = [[first], resumed]
    for part in parts:
        for event in part:
            yield event._replace(state=event.state | {"copies": stamp}) if isinstance(event, Checkpoint) else event


def _merged(provider: Provider, source: Source) -> Iterator[Event]:
    extras = _Extras(provider.read(source, None))
    for copy in source.copies:
        try:
            extras.add_copy(provider.read(copy, None))
        except Exception as error:  # whatever is wrong with a copy costs that copy alone
            extras.opening.append(unreadable(copy.paths[-1], error))
    yield from extras.opening
    checkpoint = None
    for event in provider.read(source, None):
        if isinstance(event, Message):
            yield from extras.around(event)
        elif isinstance(event, Checkpoint):
            checkpoint = event  # a read that resumed there would miss what is still to be added
        elif not (isinstance(event, Blank) and extras.branches):
            yield event
    for branch in extras.branches:
        yield from branch
    if checkpoint:
        yield checkpoint


class _Extras:
    """What copies hold and their original does not. Of the original, only hashes are kept."""

    def __init__(self, original: Iterable[Event]) -> None:
        self.opening: list[SessionInfo | Request | Problem] = []
        """It goes first, so that the original has the last word on titles and the like."""
        self.branches: list[list[Message | Rewind]] = []
        """For each copy, the turns that it went on with."""
        self._wordings: dict[_Name, list[Message]] = {}
        self._held: set[int] = set()
        self._latest: dict[_Name, int] = {}
        self._fidelity = 0
        for event in original:
            if isinstance(event, Message):
                self._held.update(_marks(event), [_words(event)])
                self._latest[event.session, event.id] = _words(event)
            elif isinstance(event, SessionInfo):
                self._fidelity = event.fidelity or self._fidelity

    def add_copy(self, events: Iterable[Event]) -> None:
        new: dict[_Name | int, Message | Rewind] = {}
        news: list[SessionInfo | Request] = []
        is_poorer = is_known_turn = False
        for number, event in enumerate(events):
            if isinstance(event, Problem):
                self.opening.append(event)
            elif isinstance(event, SessionInfo):
                is_poorer |= (event.fidelity or self._fidelity) < self._fidelity
                news.append(replace(event, fidelity=None) if is_poorer else event)
            elif isinstance(event, Request):
                news += [] if is_poorer else [event]
            elif isinstance(event, Rewind):
                if (name := (event.session, event.first)) in new and name not in self._latest:
                    new[number] = event
            elif isinstance(event, Message):
                # A poorer form has other ids and words its tools otherwise, so it is matched by its prompts.
                if is_poorer and (event.kind == "user" or event.tool == "task"):
                    is_known_turn = _words(event) in self._held
                if is_known_turn or not self._held.isdisjoint(_marks(event)):
                    new.pop((event.session, event.id), None)
                else:
                    new[event.session, event.id] = event
        # Where a file's time stands in for its messages', that of a mere copy says only when it was made.
        self.opening += news if new else map(_timeless, news)
        for session in {each.session for each in news}:  # the original starts afresh
            self.opening.append(SessionInfo(session, branch="", model="", folder=""))
        self._keep(list(new.values()))

    def _keep(self, events: list[Message | Rewind]) -> None:
        taken = {(said.session, said.id) for branch in self.branches for said in branch if isinstance(said, Message)}
        messages = [event for event in events if isinstance(event, Message)]
        branch: list[Message | Rewind] = []
        for event in events:
            if isinstance(event, Rewind):
                branch.append(event)
            elif (name := (event.session, event.id)) in self._latest:
                self._wordings.setdefault(name, []).append(event)
            else:
                branch.append(_renamed(event) if name in taken else event)
        self._held.update(mark for message in messages for mark in _marks(message))
        if branch:
            self.branches.append(branch)

    def around(self, message: Message) -> Iterator[Message | Rewind]:
        """A message of the original, after the branches that are older, in each wording that adds something."""
        if message.kind == "user" and message.time:
            for branch in [branch for branch in self.branches if _began(branch) < message.time]:
                self.branches.remove(branch)
                yield from branch
        name = message.session, message.id
        others = []
        for wording in self._wordings.pop(name, ()) if self._latest.get(name) == _words(message) else ():
            if wording.preview or message.text.startswith(wording.text):
                continue
            if message.preview or wording.text.startswith(message.text):
                message = wording
            else:
                others.append(_renamed(wording))
        yield message
        yield from others


def _timeless(event: SessionInfo | Request) -> SessionInfo | Request:
    return replace(event, started=None, updated=None) if isinstance(event, SessionInfo) else event


def _words(message: Message) -> int:
    return hash((message.session, message.kind, message.text))


def _marks(message: Message) -> list[int]:
    """The same words under the same id, or at the same moment, are one message."""
    return [hash((_words(message), mark)) for mark in (message.id, message.time) if mark]


def _renamed(message: Message) -> Message:
    return replace(message, id=f"{message.id}~{checksum(message.text)}")


def _began(branch: list[Message | Rewind]) -> float:
    return next((event.time for event in branch if isinstance(event, Message) and event.time), float("inf"))
