"""Between a note's content and a document's properties."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

from vibemem.base import times
from vibemem.base.errors import InvalidInputError
from vibemem.base.times import to_datetime
from vibemem.notes import attributes, evidence
from vibemem.notes.content import Content, FileCitation, MessageCitation, Project, author_from, identifier, moment
from vibemem.notes.context import NoteContext
from vibemem.notes.files.documents import Document
from vibemem.notes.models import KINDS, STATES, check_choice
from vibemem.notes.revisions import SOMEONE_ELSE, Revision

NAMES = frozenset(
    ("id", "revision", "slug", "kind", "state", "scope", "project", "aliases", "tags", "pinned", "expires", "due")
) | {"cites", "messages", "superseded_by", "author", "session", "created", "origin"}

_HASHED_LINES = re.compile(r"(.+):([0-9]{1,9})(?:-([0-9]{1,9}))? @([0-9a-f]{12})")
_HASHED_SYMBOL = re.compile(r"(.+)#(.+):([1-9][0-9]{0,8})-([0-9]{1,9}) @([0-9a-f]{8})")
_KNOWN_MESSAGE = re.compile(r"(.+?):([0-9]{1,9}) @(.+)")


def to_document(revision: Revision) -> Document:
    return Document(revision.content.text, {"id": revision.note, "revision": revision.id, **_of(revision.content)})


def edited(context: NoteContext, before: Content, document: Document) -> Content:
    """`before` with what the document says otherwise. A property that is as it would be written is not read."""
    was, origin = Document("", _of(before)), _origin(document)
    project = _project(context, before, document, origin)
    readers: dict[str, Callable[[str], dict[str, Any]]] = {
        "slug": lambda slug: {"slug": slug or before.slug},
        "kind": lambda kind: {"kind": _choice("kind", kind or before.kind, KINDS)},
        "state": lambda state: {"state": _choice("state", state or before.state, STATES)},
        "aliases": lambda _: {"aliases": tuple(document.values("aliases"))},
        "tags": lambda tags: {"tags": tuple(tags.split(","))},
        "pinned": lambda pinned: {"pinned": _flag(pinned)},
        "expires": lambda expires: {"expires": _time(expires) if expires else None},
        "due": lambda due: {"due": attributes.due_date(due) if due else None},
        "superseded_by": lambda heir: {"superseded_by": _id(heir) if heir else None},
        "cites": lambda _: {"files": tuple(_file(context, before, origin, it) for it in document.values("cites"))},
        "messages": lambda _: {"messages": tuple(_message(context, it) for it in document.values("messages"))},
    }
    content = before._replace(text=document.text, project=project)
    for name, read in readers.items():
        if document.values(name) != was.values(name):
            content = content._replace(**read(document.value(name)))
    return content


def provenance(document: Document) -> dict[str, Any]:
    """Who wrote it and when, which only a note that is new here takes from its file."""
    kind, _, name = document.value("author").partition(" ")
    session = document.value("session") or None
    known = kind in ("person", "agent", "import")
    author = author_from({"kind": kind, "name": name or None, "session": session}) if known else SOMEONE_ELSE
    return {"author": author, "created": _time(created) if (created := document.value("created")) else 0}


def _of(content: Content) -> dict[str, Any]:
    origin = content.project or next((cited.project for cited in content.files), None)
    properties = {
        "slug": content.slug,
        "kind": content.kind,
        "state": content.state,
        "scope": "project" if content.project else "global",
        "project": content.project and content.project.name,
        "aliases": list(content.aliases),
        "tags": list(content.tags),
        "pinned": content.pinned,
        "expires": content.expires and _iso(content.expires),
        "due": content.due,
        "cites": list(map(_as_entry, content.files)),
        "messages": [f"{cited.session}:{cited.position} @{cited.message}" for cited in content.messages],
        "superseded_by": content.superseded_by,
        "author": " ".join(filter(None, (content.author.kind, content.author.name))),
        "session": content.author.session,
        "created": _iso(content.created),
        "origin": origin and " | ".join(origin),
    }
    return {name: value for name, value in properties.items() if value}


def _as_entry(cited: FileCitation) -> str:
    lines = f":{cited.first}-{cited.last}" if cited.symbol else ""
    return f"{cited.place}{lines} @{cited.hash}" if cited.hash else cited.place


def _origin(document: Document) -> Project | None:
    parts = document.value("origin").split(" | ")
    return Project(*parts) if len(parts) == len(Project._fields) else None


def _project(context: NoteContext, before: Content, document: Document, origin: Project | None) -> Project | None:
    scope, name = document.value("scope").lower(), document.value("project")
    if scope and _choice("scope", scope, ("project", "global")) == "global":
        return None
    is_new = not before.created
    known = (origin, before.project) if is_new else (before.project, origin)
    if named := next((project for project in known if project and project.name.strip() == name), None):
        return named
    return context.choose(name) if name else before.project or (context.project if scope else None)


def _file(context: NoteContext, before: Content, origin: Project | None, entry: str) -> FileCitation:
    for cited in before.files:
        if entry in (cited.place, _as_entry(cited)):
            return cited
    if lines := _HASHED_LINES.fullmatch(entry):
        return FileCitation(origin or context.project, lines[1], int(lines[2]), int(lines[3] or lines[2]), lines[4])
    if it := _HASHED_SYMBOL.fullmatch(entry):
        return FileCitation(origin or context.project, it[1], int(it[3]), int(it[4]), it[5], it[2])
    if origin and not (re.search(r":[0-9-]+$", entry) or evidence.split_symbol(entry)):
        return FileCitation(origin, entry, 0, 0, "")
    checkout = context.checkout_of(origin) if origin else context.checkout
    if checkout is None:
        raise InvalidInputError(f"{entry} cannot be cited, since its project is not at hand. Import from inside it.")
    return evidence.cite_file(context.at(checkout), entry)


def _message(context: NoteContext, entry: str) -> MessageCitation:
    known = _KNOWN_MESSAGE.fullmatch(entry)
    return MessageCitation(known[1], known[3], int(known[2])) if known else evidence.cite_message(context, entry)


def _choice(name: str, value: str, known: tuple[str, ...]) -> str:
    check_choice(name, value.lower(), known)
    return value.lower()


def _flag(value: str) -> bool:
    return _choice("value of `pinned`", value or "no", ("true", "false", "yes", "no")) in ("true", "yes")


def _id(value: str) -> str:
    try:
        return identifier(value)
    except ValueError:
        raise InvalidInputError(f"{value[:40]!r} is not the id of a note. Give the whole id.") from None


def _iso(millis: int) -> str:
    return to_datetime(millis).isoformat(timespec="seconds").replace("+00:00", "Z")


def _time(value: str) -> int:
    try:
        return moment(times.to_millis(datetime.fromisoformat(value)))
    except (ValueError, OverflowError, OSError):
        raise InvalidInputError(f"{value[:40]!r} is not a time. Use 2026-03-01 or 2026-03-01T09:30:00Z.") from None
