"""A note in full: its text, its evidence, and its links both ways."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from rich.text import Text

from vibemem import Evidence, Memory, Note, NoteLinks, NotFoundError, Transcript
from vibemem.base.times import age, local_time
from vibemem.text.clean import clean
from vibemem.tui.messages import OpenFile, OpenMessage, OpenNote, project_of
from vibemem.tui.panes.notes.labels import flags, origin, plain
from vibemem.tui.panes.transcript import prose
from vibemem.tui.theme import ThemeStyles
from vibemem.tui.widgets.drawing import fitted, joined, phrase, quote_line, spread, wrapped
from vibemem.tui.widgets.page import Link, Part, section

_WIKILINK = r"\[\[[^\[\]]*\]\]"


class NoteDetails(NamedTuple):
    note: Note
    links: NoteLinks
    cited: dict[Evidence, Transcript]
    """Each cited message that is here, with its session."""
    successor: Note | None
    """The note that superseded it."""


def fetch(memory: Memory, note: Note) -> NoteDetails:
    links, successor, cited = NoteLinks([], [], []), None, {}
    with suppress(NotFoundError):  # a deleted note has no links
        links = memory.notes.links(note.id)
        successor = memory.notes.get(note.superseded_by) if note.superseded_by else None
    for each in note.evidence:
        if each.session and each.index is not None and each.validity != "unverifiable":
            with suppress(NotFoundError):
                cited[each] = memory.context(each.session, each.index, 0)
    return NoteDetails(note, links, cited, successor)


def render(details: NoteDetails, width: int, styles: ThemeStyles) -> Iterator[Part]:
    note, links = details.note, details.links
    yield spread(joined([phrase(note.slug, styles.strong), flags(note, styles)]), origin(note, styles), width)
    yield from wrapped(phrase(" · ".join(_facts(note)), styles.muted), width)
    if note.clashes:
        yield from wrapped(Text("It has another wording too. The Review tab settles that.", styles.error), width)
    yield Text()
    yield from body(note.text, width, styles)
    yield from section("Evidence", [_citation(styles, details, each, width) for each in note.evidence], styles)
    missing = [spread(phrase(name, styles.muted), Text("no such note", styles.muted), width) for name in links.missing]
    yield from section("Links", [*links_to(styles, links.links, width), *missing], styles)
    yield from section("Backlinks", links_to(styles, links.backlinks, width), styles)
    yield from section("Superseded by", links_to(styles, filter(None, [details.successor]), width), styles)


def body(markdown: str, width: int, styles: ThemeStyles) -> list[Text]:
    lines = prose.render(clean(markdown), width, styles)
    for line in lines:
        line.highlight_regex(_WIKILINK, styles.secondary)
    return lines


def links_to(styles: ThemeStyles, notes: Iterable[Note], width: int) -> list[Part]:
    def link(note: Note) -> Link:
        words = joined([phrase(note.slug, styles.secondary), plain(note.text, styles.muted)])
        return Link([spread(words, flags(note, styles), width)], OpenNote(note.id))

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


def _citation(styles: ThemeStyles, details: NoteDetails, evidence: Evidence, width: int) -> Part:
    colours = {"valid": styles.success, "moved": styles.warning, "stale": styles.error, "unverifiable": styles.muted}
    validity = Text(evidence.validity, colours[evidence.validity])
    if transcript := details.cited.get(evidence):
        session, [message] = transcript.session, transcript.messages
        place = Text.assemble(phrase(session.title, styles.secondary), (f" message [{message.index}]", styles.muted))
        quote = fitted(quote_line(plain(message.text, styles.muted), styles), width)
        return Link([spread(place, validity, width), quote], OpenMessage(session.session, message.index))
    if evidence.path and evidence.validity != "unverifiable":
        line = spread(phrase(evidence.place, styles.secondary), validity, width)
        return Link([line], OpenFile(project_of(details.note), evidence.path))
    return spread(phrase(evidence.place, styles.muted), validity, width)
