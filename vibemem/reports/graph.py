"""The graph of [[wikilinks]] between notes. The field names are those of the JSON output."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from vibemem.notes import finding, reading
from vibemem.notes.context import NoteContext
from vibemem.notes.finding import NoteFilters
from vibemem.notes.links import Resolver
from vibemem.notes.models import Note
from vibemem.reports.sql import notes_labelled


@dataclass(frozen=True)
class Link:
    source: str
    """A note's id."""
    target: str | None
    """None if the link names no note, or several."""
    name: str
    """As the source spells it, made into a slug."""


@dataclass(frozen=True)
class NoteGraph:
    center: str | None
    """The id of the note that was asked about."""
    notes: list[Note]
    """By slug."""
    links: list[Link]
    unlinked: list[str]
    """The ids of the notes that have no link here, in or out."""


def of_selection(context: NoteContext, filters: NoteFilters) -> NoteGraph:
    chosen, links = finding.ids(context, filters), _all_links(context)
    return _graph(context, None, _reached(chosen, ((link.source, link.target) for link in links)), links)


def around(context: NoteContext, note: str) -> NoteGraph:
    center, links = finding.resolve(context, note), _all_links(context)
    onward = _reached([center], ((link.source, link.target) for link in links))
    backward = _reached([center], ((link.target, link.source) for link in links))
    return _graph(context, center, onward | backward, links)


def _all_links(context: NoteContext) -> list[Link]:
    """Of every project, since a link can cross into another. Each is looked up from the project of its source."""
    resolver = Resolver(context)
    links = (
        Link(source, target, name)
        for source in notes_labelled(context.db, "link")
        for name, target in sorted(resolver.links_of(source), key=lambda link: link[0])
    )
    # A note may name another twice, by its slug and by an alias.
    return list({(link.source, link.target or link.name): link for link in links}.values())


def _reached(starts: Iterable[str], edges: Iterable[tuple[str | None, str | None]]) -> set[str]:
    following = defaultdict(set)
    for origin, end in edges:
        if origin and end:
            following[origin].add(end)
    reached = set(starts)
    waiting = list(reached)
    while waiting:
        new = following[waiting.pop()] - reached
        reached |= new
        waiting += new
    return reached


def _graph(context: NoteContext, center: str | None, ids: set[str], links: list[Link]) -> NoteGraph:
    notes = sorted(reading.notes(context, ids), key=lambda note: (note.slug, note.id))
    links = [link for link in links if link.source in ids and (link.target is None or link.target in ids)]
    linked = {end for link in links for end in (link.source, link.target)}
    return NoteGraph(center, notes, links, [note.id for note in notes if note.id not in linked])
