"""Notes in the terminal."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from itertools import pairwise
from typing import TYPE_CHECKING

import click

from vibemem.base import times
from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.notes.models import Note, NoteHit
from vibemem.text.clean import one_line

if TYPE_CHECKING:
    from vibemem.notes.results import NoteLinks, NoteRevision

_VALIDITY_COLOURS = {"valid": "green", "moved": "yellow", "stale": "red", "unverifiable": None}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_INDENT = "    "


def marks(note: Note) -> list[str]:
    """All that sets a note apart from an ordinary, active one."""
    conditions = {
        "deleted": note.deleted,
        "superseded" if note.superseded_by else note.state: note.state != "active" or note.superseded_by,
        "not approved": note.withheld,
        "change proposed": note.proposals,
        "pinned": note.pinned,
        "expired": note.expired,
        "stale": note.stale,
        "clash": note.clashes,
        f"{'overdue' if note.due and note.due < date.today() else 'due'} {note.due}": note.due,
    }
    return [mark for mark, holds in conditions.items() if holds]


def print_proposed(app: App, slug: str) -> None:
    review = app.command_line("review")
    output.echo(
        output.styled(f"Proposed. {slug} is the user's note, and stays as it is until they accept in `{review}`.")
    )


def print_list(notes: Sequence[Note]) -> None:
    rows = [
        [
            output.styled(note.slug, fg="cyan"),
            note.kind,
            output.styled(one_line(note.project or "global", 20), dim=True),
            output.styled(one_line(note.author.label, 16), dim=True),
            output.styled(times.age(note.updated), dim=True),
        ]
        for note in notes
    ]
    used = sum(max(len(click.unstyle(cell)) for cell in column) + 2 for column in zip(*rows, strict=True))
    for row, note in zip(rows, notes, strict=True):
        lead = "".join(f"[{mark}] " for mark in marks(note))
        text = one_line(note.text, max(30, output.width() - used - len(lead)))
        row.append(output.styled(lead, fg="yellow") + output.styled(text))
    output.table(rows)


def print_hits(hits: Sequence[NoteHit]) -> None:
    for hit in hits:
        remark = {"some": ["some words"], "meaning": ["by meaning"]}.get(hit.match, [])
        output.echo(_heading(hit, remark))
        edges = [0, *(edge for span in hit.highlights for edge in span), len(hit.snippet)]
        pieces = (hit.snippet[start:end] for start, end in pairwise(edges))
        styled = (output.styled(it, fg="red", bold=True) if n % 2 else output.styled(it) for n, it in enumerate(pieces))
        output.echo(_INDENT + "".join(styled))


def print_note(note: Note, links: NoteLinks | None) -> None:
    output.echo(_heading(note))
    output.echo()
    for line in note.text.splitlines():  # indented, so that no line of it can pass for one of ours
        output.echo(output.styled(f"{_INDENT}{line}".rstrip()))
    output.echo()
    facts = {
        "id": note.id,
        "revision": note.revision,
        "session": note.author.session,
        "aliases": ", ".join(note.aliases),
        "tags": ", ".join(note.tags),
        "expires": times.local_time(note.expires),
        "strength": f"{note.strength:.2f}",
        "superseded by": note.superseded_by,
        "clashes with": ", ".join(note.clashes),
        "links": links and ", ".join([*(it.slug for it in links.links), *(f"{it} (missing)" for it in links.missing)]),
        "linked from": links and ", ".join(source.slug for source in links.backlinks),
    }
    rows = [[output.styled(name, dim=True), output.styled(value)] for name, value in facts.items() if value]
    for evidence in note.evidence:
        validity = output.styled(evidence.validity, fg=_VALIDITY_COLOURS[evidence.validity])
        rows.append([output.styled("evidence", dim=True), f"{output.styled(evidence.place)}  {validity}"])
    output.table(rows)


def print_history(revisions: Sequence[NoteRevision]) -> None:
    for number, revision in enumerate(revisions):
        flags = {name: getattr(revision, name) for name in ("current", "clashing", "proposed", "redacted")}
        origin = f" from {revision.source}" if revision.source else ""
        told = f"{times.local_time(revision.time)}  {revision.action} by {revision.author.label}{origin}"
        remarks = "".join(f"  [{flag}]" for flag, holds in flags.items() if holds)
        start = "\n" if number else ""
        output.echo(f"{start}{output.styled(revision.revision[:12], fg='yellow')}  {output.styled(told + remarks)}")
        for change in revision.changes:
            output.echo(output.styled(_INDENT + change))
        print_diff(revision.diff, _INDENT)


def print_diff(diff: str, indent: str = "") -> None:
    for line in diff.splitlines()[1:]:  # the first hunk's heading says nothing
        output.echo(output.styled(indent + line, fg=_DIFF_COLOURS.get(line[:1])))


def _heading(note: Note, remarks: Sequence[str] = ()) -> str:
    about = " · ".join([note.kind, note.project or "global", note.author.label, times.age(note.updated), *remarks])
    flags = "".join(f"  [{mark}]" for mark in marks(note))
    return f"{output.styled(note.slug, fg='cyan', bold=True)}  {output.styled(about, dim=True)}" + output.styled(
        flags, fg="yellow"
    )
