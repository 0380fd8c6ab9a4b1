"""A note in a few words."""

import re

from rich.style import Style
from rich.text import Text

from vibemem.notes.models import Note
from vibemem.notes.reports import NoteHit
from vibemem.tui.theme import Inks
from vibemem.tui.widgets.drawing import excerpt, fitted, joined, phrase

_MARKUP = re.compile(r"^(?:#+|[-*]) |\*\*|`+|\[\[(?:[^\[\]|]*\|)?|\]\]", re.MULTILINE)


def kind_ink(kind: str, inks: Inks) -> Style:
    colours = {
        "decision": inks.primary,
        "failure": inks.accent,
        "architecture": inks.secondary,
        "preference": inks.success,
        "todo": inks.warning,
    }
    return colours.get(kind, inks.text)


def plain(markdown: str, style: Style) -> Text:
    """On one line, and without the commonest of its markup."""
    return phrase(_MARKUP.sub("", markdown[:1000]), style)


def gist(note: Note, style: Style, width: int, inks: Inks) -> Text:
    """How it starts, or else where it matches."""
    if isinstance(note, NoteHit):
        highlights = [(_unmarked(note.snippet, start), _unmarked(note.snippet, end)) for start, end in note.highlights]
        return excerpt(_MARKUP.sub("", note.snippet), highlights, style, width, inks)
    return fitted(plain(note.text, style), width)


def flags(note: Note, inks: Inks) -> Text:
    """Whatever sets it apart from an ordinary active note."""
    raised = {
        "deleted": note.deleted and inks.error,
        "clash": bool(note.clashes) and inks.error,
        "stale": note.stale and inks.error,
        "candidate": note.state == "candidate" and inks.warning,
        "not approved": note.withheld and inks.warning,
        "change proposed": bool(note.proposals) and inks.warning,
        "archived": note.state == "archived" and inks.warning,
        "expired": note.expired and inks.warning,
        "pinned": note.pinned and inks.primary,
    }
    return joined((Text(word, ink) for word, ink in raised.items() if isinstance(ink, Style)), " ")


def origin(note: Note, inks: Inks) -> Text:
    """Its kind, its scope, and its author unless that is a person."""
    author = None if note.author.kind == "person" else phrase(note.author.label, inks.agent(note.author.label))
    scope = fitted(phrase(note.project or "global", inks.muted), 24)
    by = author and Text.assemble(("by ", inks.muted), author)
    return joined([Text(note.kind, kind_ink(note.kind, inks)), scope, by], " ")


def _unmarked(text: str, position: int) -> int:
    """Where `position` is once the markup is gone."""
    return position - sum(max(0, min(position, mark.end()) - mark.start()) for mark in _MARKUP.finditer(text))
