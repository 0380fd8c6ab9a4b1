"""All that one revision says about its note, and the JSON form of that."""

from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple, TypeVar

from vibemem.notes.models import KINDS, PERSON, STATES, Author, Evidence, NoteKind, NoteState, Validity, check_choice

LAST_TIME = 221_845_392_000_000  # the year 9000, which leaves room for any time zone
_LARGEST_NUMBER = 1 << 31

Value = TypeVar("Value")


class Project(NamedTuple):
    """A project as the machine that wrote the note knew it."""

    name: str
    path: str
    remote: str
    """Such as `example.com/acme/shop-api`. Empty if it has none."""
    host: str


class FileCitation(NamedTuple):
    project: Project
    path: str
    first: int
    """With 0 the file is cited as a whole, and need only exist."""
    last: int
    hash: str
    symbol: str = ""
    """A function or a class. The lines are then only where it stood, and the hash is of its code."""

    @property
    def place(self) -> str:
        return self.as_evidence("valid").place

    def as_evidence(self, validity: Validity) -> Evidence:
        return Evidence(validity, self.path, self.first or None, self.last or None, symbol=self.symbol or None)


class MessageCitation(NamedTuple):
    session: str
    message: str
    position: int
    """The message's index when it was cited."""


class Content(NamedTuple):
    text: str
    slug: str = ""
    kind: NoteKind = "fact"
    state: NoteState = "active"
    project: Project | None = None
    aliases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    pinned: bool = False
    expires: int | None = None
    due: str | None = None
    files: tuple[FileCitation, ...] = ()
    messages: tuple[MessageCitation, ...] = ()
    superseded_by: str | None = None
    author: Author = PERSON
    created: int = 0

    def differences(self, other: "Content") -> dict[str, Any]:
        """The values of `other` that are not as here. Who wrote it and when is no difference."""
        pairs = zip(self._fields, self, other, strict=True)
        return {name: new for name, old, new in pairs if old != new and name not in ("author", "created")}


def to_fields(content: Content) -> dict[str, Any]:
    """Defaults are left out, so that a field added later does not change the form of older revisions."""
    defaults = Content._field_defaults
    fields = content._asdict() | {"files": tuple(cited if cited.symbol else cited[:-1] for cited in content.files)}
    return {name: value for name, value in fields.items() if value != defaults.get(name)}


def from_fields(fields: Mapping[str, Any]) -> Content:
    """Raises ValueError, TypeError or LookupError unless every value has the right shape."""
    given = Content._field_defaults | dict(fields)
    check_choice("kind", typed(given["kind"], str), KINDS)
    check_choice("state", typed(given["state"], str), STATES)
    return Content(
        text=typed(given["text"], str),
        slug=typed(given["slug"], str),
        kind=given["kind"],
        state=given["state"],
        project=None if given["project"] is None else project_from(given["project"]),
        aliases=_strings(given["aliases"]),
        tags=_strings(given["tags"]),
        pinned=typed(given["pinned"], bool),
        expires=None if given["expires"] is None else moment(given["expires"]),
        due=None if given["due"] is None else date.fromisoformat(given["due"]).isoformat(),
        files=tuple(_file_citation(*citation) for citation in given["files"]),
        messages=tuple(_message_citation(*citation) for citation in given["messages"]),
        superseded_by=None if given["superseded_by"] is None else identifier(given["superseded_by"]),
        author=author_from(fields.get("author", {})),
        created=moment(given["created"]),
    )


def project_from(parts: Any) -> Project:
    return Project(*_strings(parts))


def author_from(fields: Any) -> Author:
    author = Author(**fields)
    check_choice("kind of author", typed(author.kind, str), ("person", "agent", "import"))
    _strings([part for part in (author.name, author.session) if part is not None])
    return author


def typed(value: object, expected: type[Value]) -> Value:
    if not isinstance(value, expected):
        raise TypeError(f"expected {expected.__name__}, not {type(value).__name__}")
    return value


def moment(value: object) -> int:
    return number(value, LAST_TIME)


def number(value: object, most: int = _LARGEST_NUMBER) -> int:
    if not 0 <= (checked := typed(value, int)) <= most:
        raise ValueError("a number is out of range")
    return checked


def identifier(value: object) -> str:
    """An id or a checksum, which can hold no text and so needs no redacting."""
    if not 8 <= len(checked := typed(value, str)) <= 32 or checked.strip("0123456789abcdef"):
        raise ValueError("an id is malformed")
    return checked


def _strings(values: Any) -> tuple[str, ...]:
    return tuple(typed(value, str) for value in (values if isinstance(values, tuple) else typed(values, list)))


def _file_citation(project: Any, path: Any, first: Any, last: Any, hash: Any, symbol: Any = "") -> FileCitation:
    hash, symbol = (identifier(hash), typed(symbol, str)) if first else ("", "")
    return FileCitation(project_from(project), typed(path, str), number(first), max(first, number(last)), hash, symbol)


def _message_citation(session: Any, message: Any, position: Any) -> MessageCitation:
    return MessageCitation(typed(session, str), typed(message, str), number(position))
