"""Why a file or a folder is as it is: the sessions that wrote it, and the notes that cite it."""

from collections.abc import Iterator
from typing import NamedTuple

from rich.text import Text

from vibemem import MapNode, Memory, Origin, Origins, ProjectMap
from vibemem.base.times import age
from vibemem.text.phrases import counted
from vibemem.tui.messages import OpenMessage
from vibemem.tui.panes.notes.note_page import links_to
from vibemem.tui.theme import ThemeStyles
from vibemem.tui.widgets.drawing import fitted, joined, phrase, quote_line, spread, wrapped
from vibemem.tui.widgets.page import Link, Part, section

_MOST = 30


class Why(NamedTuple):
    node: MapNode
    origins: Origins
    notices: list[str]


def fetch(memory: Memory, map: ProjectMap, node: MapNode) -> Why:
    origins = memory.why(f"./{node.path}", folder=map.path, limit=_MOST)  # bare, a file named HEAD would be a commit
    return Why(node, origins, [] if node.path else map.notices)


def render(why: Why, width: int, styles: ThemeStyles) -> Iterator[Part]:
    node, origins = why.node, why.origins
    calls = f"{counted(node.writes, 'write')}, {counted(node.reads, 'read')}" * bool(node.sessions)
    yield spread(phrase(node.path or node.name, styles.strong), Text(calls, styles.muted), width)
    for notice in why.notices:
        yield from wrapped(phrase(notice, styles.warning), width)
    if unlisted := set(node.stale_notes) - {note.slug for note in origins.notes}:
        yield from wrapped(phrase(f"Stale: {', '.join(sorted(unlisted))}", styles.error), width)
    if not origins.sessions:
        yield from wrapped(Text(_unwritten(node), styles.muted), width)
    latest = f", of which the latest {len(origins.sessions)}" * (origins.total > len(origins.sessions))
    heading = f"Written by {counted(origins.total, 'session')}{latest}"
    yield from section("Notes", links_to(styles, origins.notes, width), styles)
    yield from section(heading, [_origin(styles, each, width) for each in origins.sessions], styles)


def _unwritten(node: MapNode) -> str:
    if node.sessions:
        return f"{counted(node.sessions, 'session')} read it, and none wrote it."
    return "No session is known to have read or written it."


def _origin(styles: ThemeStyles, origin: Origin, width: int) -> Link:
    agent = phrase(origin.provider, styles.agent(origin.provider))
    title = spread(phrase(origin.title, styles.secondary), joined([agent, Text(age(origin.time), styles.muted)]), width)
    asked = fitted(quote_line(phrase(origin.prompt or origin.summary, styles.muted), styles), width)
    return Link([title, asked], OpenMessage(origin.session, origin.index))
