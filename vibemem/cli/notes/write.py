"""vibemem note add, edit, feedback, approve, archive, revert and resolve"""

import os
import sys
from typing import Any

import click

from vibemem.base.errors import InvalidInputError, VibememError
from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.editor import edited
from vibemem.cli.notes.common import attribute_options, expect_option, note_argument, notes_of
from vibemem.cli.notes.printing import marks, print_proposed
from vibemem.cli.options import command, json_option
from vibemem.notes.models import Verdict
from vibemem.notes.results import SavedNote
from vibemem.notes.sanitizer import MAX_CHARACTERS
from vibemem.text.saved import decoded

_MOST_BYTES_READ = 1 << 20


@command()
@click.argument("text", nargs=-1, required=True)
@attribute_options
@click.option("--supersedes", metavar="ID", help="Archive this note in favour of the new one.")
@expect_option
@json_option
def add(app: App, text: tuple[str, ...], as_json: bool, **attributes: Any) -> None:
    """Save a note for this project.

    TEXT is Markdown, and may have [[links]] to other notes; - reads it from standard input.
    For example: vibemem note add "Tokens refresh in one place" --cite src/auth.py:10-20
    """
    notes = notes_of(app)
    if attributes["messages"]:
        app.catch_up()
    _report(app, notes.add(_given(" ".join(text)), **attributes), "Saved", as_json)


@command()
@note_argument
@click.option("--text", metavar="TEXT", help="The new text; - reads it from standard input.")
@attribute_options
@click.option("--clear", metavar="PART", multiple=True, help="First empty its tags, aliases, evidence, ttl or due.")
@expect_option
@json_option
def edit(app: App, note: str, text: str | None, expect_revision: str | None, as_json: bool, **attributes: Any) -> None:
    """Change a note. With no option, open it in $EDITOR.

    For example: vibemem note edit deploy-day --text "Deploys go out on Thursdays"
    """
    notes = notes_of(app)
    if attributes["messages"]:
        app.catch_up()
    if text is not None or any(value not in (None, ()) for value in attributes.values()):
        saved = notes.edit(note, text and _given(text), expect_revision=expect_revision, **attributes)
        return _report(app, saved, "Changed", as_json)
    before = notes.get(note)
    typed = _in_editor(before.text, is_person=notes.author.kind == "person")
    try:
        saved = notes.edit(before.id, typed, expect_revision=expect_revision or before.revision)
    except VibememError:
        output.aside(f"What you wrote was not saved:\n\n{typed}")
        raise
    return _report(app, saved, "Changed", as_json)


@command()
@note_argument
@click.argument("verdict", type=click.Choice(["useful", "stale", "wrong"]))
@expect_option
@json_option
def feedback(app: App, note: str, verdict: Verdict, expect_revision: str | None, as_json: bool) -> None:
    """Say whether a note was useful, stale or wrong.

    Useful strengthens it, stale takes it out of the briefing and down in search, and wrong archives it.
    """
    done = {"useful": "Strengthened", "stale": "Demoted", "wrong": "Archived"}[verdict]
    _report(app, notes_of(app).feedback(note, verdict, expect_revision=expect_revision), done, as_json)


@command()
@note_argument
@expect_option
@json_option
def approve(app: App, note: str, expect_revision: str | None, as_json: bool) -> None:
    """Make a candidate or an archived note active."""
    _report(app, notes_of(app).approve(note, expect_revision=expect_revision), "Approved", as_json)


@command()
@note_argument
@click.option("--superseded-by", metavar="ID", help="The note that takes its place.")
@expect_option
@json_option
def archive(app: App, note: str, as_json: bool, **options: Any) -> None:
    """Keep a note, but out of the briefing and of search."""
    _report(app, notes_of(app).archive(note, **options), "Archived", as_json)


@command()
@note_argument
@click.argument("revision", metavar="[REV]", required=False)
@expect_option
@json_option
def revert(app: App, note: str, revision: str | None, expect_revision: str | None, as_json: bool) -> None:
    """Go back to the previous revision, or to REV.

    This adds a revision, so it can be undone in the same way.
    """
    _report(app, notes_of(app).revert(note, revision, expect_revision=expect_revision), "Reverted", as_json)


@command()
@note_argument
@click.argument("revision", metavar="[REV]", required=False)
@expect_option
@json_option
def resolve(app: App, note: str, revision: str | None, expect_revision: str | None, as_json: bool) -> None:
    """Settle a clash: keep the version shown, or REV.

    To combine the versions instead, edit the note's text.
    """
    _report(app, notes_of(app).resolve(note, revision, expect_revision=expect_revision), "Settled", as_json)


def _given(text: str) -> str:
    if text != "-":
        return text
    if len(data := sys.stdin.buffer.read(_MOST_BYTES_READ)) == _MOST_BYTES_READ:
        raise InvalidInputError(f"A note holds at most {MAX_CHARACTERS:,} characters. Keep what matters, or split it.")
    return decoded(data)


def _in_editor(text: str, is_person: bool) -> str:
    has_editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not is_person or not (has_editor or sys.stdin.isatty()):
        raise click.UsageError("Say what to change, with --text or another option.")
    return edited(text, "use --text", require_save=False)


def _report(app: App, note: SavedNote, done: str, as_json: bool) -> None:
    if as_json:
        output.print_json(note)
        return
    if note.outcome == "proposed":
        print_proposed(app, note.slug)
        return
    done = {"repeat": "Already noted as", "unchanged": "Nothing to change in"}.get(note.outcome, done)
    about = ", ".join([note.kind, note.project or "global", *marks(note), f"revision {note.revision[:12]}"])
    output.echo(f"{done} {output.styled(note.slug, fg='cyan')} {output.styled(f'({about})', dim=True)}")
    if note.state == "candidate" or note.withheld or (note.outcome == "repeat" and note.state == "archived"):
        output.tell(f"It is not briefed until a person runs `{app.command_line('note', 'approve', note.id[:8])}`.")
    if kind := note.proposed_kind:
        output.tell(f"It reads like another kind: {app.command_line('note', 'edit', note.slug, '--kind', kind)}")
    if note.outcome == "repeat":
        output.tell(f"Nothing was saved. To change that note: {app.command_line('note', 'edit', note.slug)}")
    elif "[redacted:" in note.text and done in ("Saved", "Changed"):
        output.tell("Something in it looked like a secret, and is redacted.")
