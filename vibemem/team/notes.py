"""Notes on the server. Only the current wording goes, and a teammate's is data until the user approves it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import orjson
from xxhash import xxh3_128_hexdigest

from vibemem.base.errors import InvalidInputError, NotFoundError
from vibemem.config import Settings
from vibemem.notes import derived, excluding, reading, revisions
from vibemem.notes.content import Content, from_fields, moment, to_fields, typed
from vibemem.notes.context import NoteContext
from vibemem.notes.models import Author, Note, NoteHit, OutdatedError
from vibemem.notes.revisions import Revision
from vibemem.notes.sanitizer import Sanitizer, check_content
from vibemem.notes.scopes import same_project
from vibemem.notes.search import strongest
from vibemem.notes.writer import Writer
from vibemem.search.query import Query
from vibemem.search.request import Request
from vibemem.store.database import Database
from vibemem.store.scratch import scratch_archive
from vibemem.team import words
from vibemem.team.membership import Share
from vibemem.team.sql.reading import SharedNote, notes_holding, notes_named
from vibemem.team.sql.server import Server

_TEAMMATE = "teammate "


def is_a_teammates(content: Content) -> bool:
    return content.author.kind == "import" and (content.author.name or "").startswith(_TEAMMATE)


def row(note: Revision, share: Share, machine: str, state: str) -> tuple[Any, ...]:
    """It cites no message and no other project, since those may not be shared."""
    content = note.content
    project = content.project
    assert project
    files = tuple(cited for cited in content.files if same_project(cited.project, project))
    kept = content._replace(files=files, messages=(), author=replace(content.author, session=None))
    body = orjson.dumps(to_fields(kept), default=list).decode()
    text = " ".join([content.slug, *content.aliases, *content.tags, content.text, *(cited.path for cited in files)])
    place = project.path, project.remote or None
    return share.key, note.note, machine, state, content.slug, *place, note.time, body, words.tsvector(text)


def search(db: Database, settings: Settings, server: Server, request: Request, query: Query) -> list[NoteHit]:
    """The few that stand above the sessions."""
    if not query.terms:
        return []
    members = [value for name, value in query.filters if name == "member"]
    shunned = [value.lower() for name, value in query.negated_filters if name == "member"]
    found = notes_holding(server, words.any_of(map(words.tsquery, query.terms)), members)
    taken = list(_checked(db, settings, (note for note in found if note.member.lower() not in shunned)))
    if not taken:
        return []
    query = query._replace(
        filters=tuple(pair for pair in query.filters if pair[0] != "member"),
        negated_filters=tuple(pair for pair in query.negated_filters if pair[0] != "member"),
    )
    by_id = {note.note: note for note in taken}
    hits = strongest(NoteContext(_archive_of(by_id.values()), settings, request.within), request, query)
    return [replace(hit, slug=_reference(by_id[hit.id])) for hit in hits]


def find(db: Database, settings: Settings, server: Server, reference: str) -> tuple[Note, Content]:
    member, _, name = reference.strip().rpartition("@")
    if not member or not name:
        raise InvalidInputError("Name the note as `vibemem search --team` does: MEMBER@NOTE.")
    with server.reading():
        found = list(_checked(db, settings, notes_named(server, member, name)))
    if len(found) != 1:
        ids = ", ".join(f"{member}@{note.note}" for note in found)
        raise NotFoundError(f"Several notes are called that: {ids}." if found else f"{member} shares no note {name!r}.")
    note = reading.get(NoteContext(_archive_of(found), settings), found[0].note)
    return replace(note, slug=_reference(found[0])), found[0].content


def adopt(writer: Writer, shown: Note, content: Content, expected: str | None) -> Note:
    """A project with no remote lies at another path here, so it is found by its name."""
    if expected not in (None, shown.revision):
        raise OutdatedError(f"{shown.slug} has changed since it was read. Read it again, then retry.", shown.revision)
    assert content.project
    project = content.project if content.project.remote else writer.context.choose(content.project.name)
    files = tuple(cited._replace(project=project) for cited in content.files)
    id, _ = writer.create(content._replace(project=project, files=files, slug="", aliases=()))
    return reading.get(writer.context, id)


def _checked(db: Database, settings: Settings, shared: Iterable[SharedNote]) -> Iterator[Revision]:
    """Those that could be saved here. Whatever its body claims, a note is by the member that the server names."""
    sanitizer, taken = None, set()
    for member, claimed, updated, body in shared:
        id = xxh3_128_hexdigest(f"{member} {claimed}".encode()) if claimed in taken else claimed  # or one would be lost
        taken.add(id)
        sanitizer = sanitizer or Sanitizer(settings)
        with suppress(*revisions.MALFORMED):
            author, given = Author("import", _TEAMMATE + member), from_fields(typed(orjson.loads(body), dict))
            plain = given._replace(author=author, state="active", pinned=False, superseded_by=None, messages=())
            check_content(content := sanitizer.content(plain))
            excluding.check_note(db, content)
            if content.project:
                yield revisions.named(Revision("", id, (), moment(updated), "", content, author, "added", None, ""))


def _archive_of(notes: Iterable[Revision]) -> Database:
    scratch = scratch_archive()
    with scratch.transaction():
        for note in notes:
            revisions.put(scratch, note)
            derived.refresh(scratch, note.note)
    return scratch


def _reference(note: Revision) -> str:
    return f"{(note.editor.name or '').removeprefix(_TEAMMATE)}@{note.content.slug}"
