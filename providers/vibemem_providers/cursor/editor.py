"""Chats in the editor's databases. A chat is a "composer", and each piece of a turn is a "bubble"."""

import re
from collections.abc import Generator, Iterable, Iterator
from itertools import chain

import apsw

from vibemem_providers.catalog import has_table
from vibemem_providers.cursor import project, state
from vibemem_providers.cursor.bubble import bubble_messages, bubble_time, is_prompt
from vibemem_providers.cursor.content import model_name
from vibemem_providers.cursor.discovery import Chat, Copy
from vibemem_providers.model import Event, Json, Message, Problem, Rewind, SessionInfo, Usage
from vibemem_providers.records import guarded, load_object, short_id
from vibemem_providers.sqlite import bounded, cell_bytes, read_only
from vibemem_providers.values import as_count, as_object, as_objects, as_text, as_time, checksum

_BRANCH_FIELDS = ("committedToBranch", "lastMessageSentOnBranch", "createdOnBranch")
_CLOCK_SLACK_MS = 60_000


def read_editor(chat: Chat, copy: Copy) -> Generator[Event, None, None]:
    with read_only(copy.path) as database:
        composer = load_object(state.value_of(database, f"composerData:{chat.id}"))
        if composer is None:
            yield Problem("damaged", copy.path, f"the record of chat {chat.id} is not JSON")
            composer = {}
        rows = _Rows(database, chat.id, copy.path)
        listed, unlisted = rows.bubbles(composer)
        first = next(listed, {})
        if not first and composer.get("fullConversationHeadersOnly"):
            yield Problem("empty", copy.path, "a chat lists messages that are not in the database")
        context = _request_context(database, chat.id)
        info = _describe(chat.id, composer)
        info.cwd = (
            project.of_identifier(composer.get("workspaceIdentifier"), chat.editors)
            or project.of_workspace(chat.workspace)
            or project.of_identifier(_header(database, chat.id).get("workspaceIdentifier"), chat.editors)
            or project.of_bubble(first, context)
            or project.of_transcripts(chat)
        )
        if not info.branch and (status := re.match(r"On branch (\S+)", as_text(context.get("gitStatusRaw")))):
            info.branch = status[1]
        yield info
        yield from _conversation(info, chain([first] if first else [], listed), unlisted, copy.path)
        yield from rows.problems


def read_workspace(chat: Chat, copy: Copy) -> Generator[Event, None, None]:
    with read_only(copy.path) as database:
        composer = dict(state.workspace_chats(database)).get(chat.id, {})
    info = _describe(chat.id, composer)
    info.cwd = project.of_workspace(chat.workspace)
    yield info
    yield from _conversation(info, state.inline_bubbles(composer), [], copy.path)


class _Rows:
    """The bubbles of one chat."""

    def __init__(self, database: apsw.Connection, chat: str, path: str) -> None:
        self._database, self._prefix, self._path = database, f"bubbleId:{chat}:", path
        self.problems: list[Problem] = []

    def bubbles(self, composer: Json) -> tuple[Iterator[Json], list[Json]]:
        """Those that the chat shows, in order, and those that were left behind when a prompt was edited."""
        headers = as_objects(composer.get("fullConversationHeadersOnly"))
        listed = {as_text(header.get("bubbleId")): header for header in headers}
        inline = {as_text(bubble.get("bubbleId")): bubble for bubble in state.inline_bubbles(composer)}
        if inline and not listed:
            return iter(state.inline_bubbles(composer)), []
        others = [self._load(name, {}) for name in state.keys_under(self._database, self._prefix) if name not in listed]
        unlisted = sorted(filter(None, others), key=lambda bubble: bubble_time(bubble) or 0)
        if not listed:
            return iter(unlisted), []  # the list is lost, and the times are the best order left
        shown = (self._load(name, header) or inline.get(name) for name, header in listed.items())
        return filter(None, shown), unlisted

    def _load(self, name: str, header: Json) -> Json | None:
        if not (value := state.value_of(self._database, self._prefix + name)):
            return None
        if (bubble := load_object(value)) is None:
            self.problems.append(Problem("damaged", self._path, f"the record {self._prefix}{name} is not JSON"))
            return None
        return header | bubble | {"bubbleId": name}


def _conversation(info: SessionInfo, bubbles: Iterable[Json], abandoned: list[Json], path: str) -> Iterator[Event]:
    news = SessionInfo(info.session)
    usage, names = Usage(), set[str]()

    def events_of(bubble: Json) -> list[Event]:
        nonlocal usage
        name = as_text(bubble.get("bubbleId") or bubble.get("id")) or checksum(as_text(bubble.get("text")))
        while name in names:
            name += "+"
        names.add(name)
        time, tokens = bubble_time(bubble), as_object(bubble.get("tokenCount"))
        # A duplicated chat starts with bubbles that are older than itself.
        if not (time and info.started and time < info.started - _CLOCK_SLACK_MS):
            sent, received = as_count(tokens.get("inputTokens")), as_count(tokens.get("outputTokens"))
            usage = Usage(usage.input + sent, usage.output + received)
        news.model = (
            model_name(as_object(bubble.get("modelInfo")).get("modelName") or bubble.get("modelType")) or news.model
        )
        if time and is_prompt(bubble) and not news.lineage:
            news.lineage = (short_id(f"{time} {bubble.get('text')}"),)
        return guarded(bubble_messages(bubble, Message(info.session, short_id(name), "user", "", time), path), path)

    def taken_back(before: float) -> Iterator[Event]:
        events = []
        while abandoned and (bubble_time(abandoned[0]) or float("inf")) <= before:
            events += events_of(abandoned.pop(0))
        yield from events
        if first := next((event for event in events if isinstance(event, Message) and event.text.strip()), None):
            yield Rewind(info.session, first.id)

    for bubble in bubbles:
        if is_prompt(bubble):
            yield from taken_back(bubble_time(bubble) or 0)
        yield from events_of(bubble)
    yield from taken_back(float("inf"))
    news.usage = usage if any(usage) else None
    yield news


def _describe(chat: str, composer: Json) -> SessionInfo:
    branches = [as_object(composer.get("activeBranch")).get("branchName"), *map(composer.get, _BRANCH_FIELDS)]
    return SessionInfo(
        chat,
        title=as_text(composer.get("name")) or None,
        branch=next(filter(None, map(as_text, branches)), None),
        model=model_name(as_object(composer.get("modelConfig")).get("modelName")),
        parent=as_text(as_object(composer.get("subagentInfo")).get("parentComposerId")) or None,
        started=as_time(composer.get("createdAt")),
        updated=as_time(composer.get("lastUpdatedAt")),
    )


def _header(database: apsw.Connection, chat: str) -> Json:
    """The chat's line in the history list, which has moved from a key to a table."""
    if has_table(database, "composerHeaders"):
        query = f"SELECT {bounded('value')} FROM composerHeaders WHERE composerId = ?"
        for (value,) in database.execute(query, (chat,)).fetchall():
            if header := load_object(cell_bytes(value)):
                return header
    headers = as_objects(state.item(database, "composer.composerHeaders").get("allComposers"))
    return next((header for header in headers if header.get("composerId") == chat), {})


def _request_context(database: apsw.Connection, chat: str) -> Json:
    """What the editor sent along with one of the chat's prompts."""
    prefix = f"messageRequestContext:{chat}:"
    keys = state.keys_under(database, prefix)
    return as_object(load_object(state.value_of(database, prefix + keys[0]))) if keys else {}
