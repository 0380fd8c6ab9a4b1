"""A note in full: its text, its evidence, and its links both ways."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from rich.text import Text

from vibemem.api import Memory
from vibemem.errors import NotFoundError
from vibemem.notes.models import Evidence, Note
from vibemem.notes.reports import NoteLinks
from vibemem.text.clean import clean
from vibemem.times import age, local_time
from vibemem.transcript import Transcript
from vibemem.tui import jumps
from vibemem.tui.noting.labels import flags, origin, plain
from vibemem.tui.theme import Inks
from vibemem.tui.transcript import prose
from vibemem.tui.widgets.drawing import fitted, joined, phrase, spread, wrapped
from vibemem.tui.widgets.page import Link, Part, section

if TYPE_CHECKING:
    from vibemem.tui.app import VibememApp

_WIKILINK = r"\[\[[^\[\]]*\]\]"


class Dossier(NamedTuple):
    note: Note
    links: NoteLinks
    cited: dict[Evidence, Transcript]
    """Each cited message that is here, with its session."""
    heir: Note | None
    """The note that superseded it."""


def gather(memory: Memory, note: Note) -> Dossier:
    links, heir, cited = NoteLinks([], [], []), None, {}
    with suppress(NotFoundError):  # a deleted note has no links
        links = memory.notes.links(note.id)
        heir = memory.notes.get(note.superseded_by) if note.superseded_by else None
    for each in note.evidence:
        if each.session and each.index is not None and each.validity != "unverifiable":
            with suppress(NotFoundError):
                cited[each] = memory.context(each.session, each.index, 0)
    return Dossier(note, links, cited, heir)


def write(app: "VibememApp", dossier: Dossier, width: int) -> Iterator[Part]:
    note, links, inks = dossier.note, dossier.links, app.inks
    yield spread(joined([phrase(note.slug, inks.strong), flags(note, inks)]), origin(note, inks), width)
    yield from wrapped(phrase(" · ".join(_facts(note)), inks.muted), width)
    if note.clashes:
        yield from wrapped(Text("It has another wording too. The Review tab settles that.", inks.error), width)
    yield Text()
    yield from body(note.text, width, inks)
    yield from section("Evidence", [_citation(app, dossier, each, width) for each in note.evidence], inks)
    missing = [spread(phrase(name, inks.muted), Text("no such note", inks.muted), width) for name in links.missing]
    yield from section("Links", [*links_to(app, links.links, width), *missing], inks)
    yield from section("Backlinks", links_to(app, links.backlinks, width), inks)
    yield from section("Superseded by", links_to(app, filter(None, [dossier.heir]), width), inks)


def body(markdown: str, width: int, inks: Inks) -> list[Text]:
    lines = prose.render(clean(markdown), width, inks)
    for line in lines:
        line.highlight_regex(_WIKILINK, inks.secondary)
    return lines


def links_to(app: "VibememApp", notes: Iterable[Note], width: int) -> list[Part]:
    def link(note: Note) -> Link:
        words = joined([phrase(note.slug, app.inks.secondary), plain(note.text, app.inks.muted)])
        return Link([spread(words, flags(note, app.inks), width)], partial(jumps.to_note, app, note.id))

    return [link(note) for note in notes]


def _facts(note: Note) -> Iterator[str]:
    yield f"changed {age(note.updated)}"
    yield f"strength {note.strength:.0%}"
    if note.due:
        yield f"due {note.due}"
    if note.expires:
        yield f"{'expired' if note.expired else 'expires'} {local_time(note.expires)}"
    if note.tags:
        yield " ".join(f"#{tag}" for tag in note.tags)
    if note.aliases:
        yield f"also called {', '.join(note.aliases)}"


def _citation(app: "VibememApp", dossier: Dossier, evidence: Evidence, width: int) -> Part:
    inks = app.inks
    ink = {"valid": inks.success, "moved": inks.warning, "stale": inks.error}.get(evidence.validity, inks.muted)
    validity = Text(evidence.validity, ink)
    if transcript := dossier.cited.get(evidence):
        session, [message] = transcript.session, transcript.messages
        place = Text.assemble(phrase(session.title, inks.secondary), (f" message [{message.index}]", inks.muted))
        quote = fitted(Text.assemble(("│ ", inks.faint), plain(message.text, inks.muted)), width)
        follow = partial(jumps.to_message, app, session.session, message.index)
        return Link([spread(place, validity, width), quote], follow)
    if evidence.path and evidence.validity != "unverifiable":
        line = spread(phrase(evidence.place, inks.secondary), validity, width)
        return Link([line], partial(jumps.to_file, app, jumps.project_of(dossier.note), evidence.path))
    return spread(phrase(evidence.place, inks.muted), validity, width)
