"""Chats in the editor's databases. A chat is a "composer", and each piece of a turn is a "bubble"."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from itertools import chain

import apsw

from vibemem_providers.catalog import has_table
from vibemem_providers.cursor import project, state
from vibemem_providers.cursor.bubble import bubble_messages, bubble_time, is_prompt
from vibemem_providers.cursor.changes import Changes
from vibemem_providers.cursor.content import model_name
from vibemem_providers.cursor.discovery import Chat, Copy
from vibemem_providers.editors import folder_of_workspace
from vibemem_providers.model import Event, Json, Message, Problem, Request, Rewind, SessionInfo
from vibemem_providers.records import guarded, load_object, short_id
from vibemem_providers.sqlite import bounded, cell_bytes, read_only
from vibemem_providers.values import as_count, as_object, as_objects, as_text, as_time, checksum

_BRANCH_FIELDS = ("committedToBranch", "lastMessageSentOnBranch")
_CLOCK_SLACK_MS = 60_000


def read_editor(chat: Chat, copy: Copy) -> Generator[Event, None, None]:
    with read_only(copy.path) as database:
        if state.lists_only(database):
            yield Problem("unknown", copy.path, "composerHeaders")
            return
        composer = load_object(state.value_of(database, f"composerData:{chat.id}"))
        if composer is None:
            yield Problem("damaged", copy.path, f"the record of chat {chat.id} is not JSON")
            composer = {}
        rows = _Rows(database, chat.id, copy.path)
        listed, unlisted = rows.bubbles(composer)
        first = next(listed, {})
        if not first and composer.get("fullConversationHeadersOnly"):
            yield Problem("empty", copy.path, "a chat lists messages that are not in the database")
        elif not first and state.has_opaque_state(composer):
            yield Problem("unknown", copy.path, "conversationState")
        context = _request_context(database, chat.id)
        info = _describe(chat.id, composer)
        info.cwd = (
            project.of_identifier(composer.get("workspaceIdentifier"), chat.editors)
            or folder_of_workspace(chat.workspace)
            or project.of_identifier(_header(database, chat.id).get("workspaceIdentifier"), chat.editors)
            or project.of_bubble(first, context)
            or project.of_transcripts(chat)
        )
        yield info
        conversation = _Conversation(info, composer, copy.path, partial(state.value_of, database))
        yield from conversation.events(chain([first] if first else [], listed), unlisted, _branch_in(context))
        yield from rows.problems


def read_workspace(chat: Chat, copy: Copy) -> Generator[Event, None, None]:
    with read_only(copy.path) as database:
        composer = dict(state.workspace_chats(database)).get(chat.id, {})
    info = _describe(chat.id, composer)
    info.cwd = folder_of_workspace(chat.workspace)
    yield info
    yield from _Conversation(info, composer, copy.path, lambda key: None).events(state.inline_bubbles(composer), [])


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


class _Conversation:
    """`row` gives the value of a key in the editor's database."""

    def __init__(self, info: SessionInfo, composer: Json, path: str, row: Callable[[str], bytes | None]) -> None:
        self._session, self._started, self._composer, self._path = info.session, info.started, composer, path
        self._row, self._changes = row, Changes(composer, row)
        self._names = set[str]()
        self._news = SessionInfo(info.session)

    def events(self, bubbles: Iterable[Json], abandoned: list[Json], any_branch: str | None = None) -> Iterator[Event]:
        for bubble in bubbles:
            if is_prompt(bubble):
                yield from self._taken_back(abandoned, bubble_time(bubble) or 0)
            yield from self._events_of(bubble)
        yield from self._taken_back(abandoned, float("inf"))
        # The chat's own branch and model are the latest, and say nothing of its earlier messages.
        composer, news = self._composer, self._news
        branches = [as_object(composer.get("activeBranch")).get("branchName"), *map(composer.get, _BRANCH_FIELDS)]
        branches += [news.branch, composer.get("createdOnBranch"), any_branch]
        news.branch = next(filter(None, map(as_text, branches)), None)
        news.model = news.model or model_name(as_object(composer.get("modelConfig")).get("modelName"))
        yield news

    def _taken_back(self, abandoned: list[Json], before: float) -> Iterator[Event]:
        events: list[Event] = []
        while abandoned and (bubble_time(abandoned[0]) or float("inf")) <= before:
            events += self._events_of(abandoned.pop(0))
        yield from events
        if first := next((event for event in events if isinstance(event, Message) and event.text.strip()), None):
            self._changes.forget()
            yield Rewind(self._session, first.id)

    def _events_of(self, bubble: Json) -> Iterator[Event]:
        name = as_text(bubble.get("bubbleId") or bubble.get("id")) or checksum(as_text(bubble.get("text")))
        self._changes.reach(name, is_prompt(bubble))
        yield from self._environment(bubble, name)
        while name in self._names:
            name += "+"
        self._names.add(name)
        time, tokens = bubble_time(bubble), as_object(bubble.get("tokenCount"))
        sent, received = as_count(tokens.get("inputTokens")), as_count(tokens.get("outputTokens"))
        # A duplicated chat starts with bubbles that are older than itself.
        if (sent or received) and not (time and self._started and time < self._started - _CLOCK_SLACK_MS):
            yield Request(self._session, f"{name} {time}", time, input=sent, output=received)
        if time and is_prompt(bubble) and not self._news.lineage:
            self._news.lineage = (short_id(f"{time} {bubble.get('text')}"),)
        blank = Message(self._session, short_id(name), "user", "", time)
        yield from guarded(bubble_messages(bubble, blank, self._changes, self._path), self._path)

    def _environment(self, bubble: Json, name: str) -> Iterator[SessionInfo]:
        if chosen := as_object(bubble.get("modelInfo")).get("modelName") or bubble.get("modelType"):
            self._news.model = model_name(chosen) or self._news.model
            yield SessionInfo(self._session, model=model_name(chosen) or "")
        if is_prompt(bubble):
            context = load_object(self._row(f"messageRequestContext:{self._session}:{name}"))
            if branch := _branch_in(bubble) or _branch_in(as_object(context)):
                self._news.branch = branch
                yield SessionInfo(self._session, branch=branch)


def _branch_in(context: Json) -> str | None:
    return status[1] if (status := re.match(r"On branch (\S+)", as_text(context.get("gitStatusRaw")))) else None


def _describe(chat: str, composer: Json) -> SessionInfo:
    return SessionInfo(
        chat,
        title=as_text(composer.get("name")) or None,
        branch=as_text(composer.get("createdOnBranch")),
        model="",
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
