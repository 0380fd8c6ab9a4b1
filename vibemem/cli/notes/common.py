"""What the note commands share."""

from collections.abc import Callable
from typing import Any

import click

from vibemem.api.notes import Notes
from vibemem.cli.app import App
from vibemem.cli.options import Decorated, for_completion

_KINDS = "decision, fact, failure, architecture, preference or todo."


def notes_of(app: App) -> Notes:
    notes = app.memory.notes
    notes.require_enabled()
    return notes


def _all_of(*options: Callable[[Any], Any]) -> Callable[[Decorated], Decorated]:
    def declare(function: Decorated) -> Decorated:
        for option in reversed(options):
            function = option(function)
        return function

    return declare


def complete_note(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    notes = for_completion(ctx, lambda memory: memory.notes.list(limit=500))
    return [note.slug for note in notes if note.slug.startswith(typed)]


note_argument = click.argument("note", metavar="ID", shell_complete=complete_note)
expect_option = click.option("--expect-revision", metavar="REV", help="Refuse if the note is at another revision.")

attribute_options = _all_of(
    click.option("--kind", "-k", metavar="KIND", help=_KINDS),
    click.option("--global", "is_global", is_flag=True, default=None, help="For every project."),
    click.option("--project", metavar="NAME|PATH", help="For this project rather than the current one."),
    click.option(
        "--cite", metavar="PLACE", multiple=True, help="Code that shows it: src/app.py:10-20 or src/app.py#login."
    ),
    click.option("--from", "messages", metavar="SESSION:INDEX", multiple=True, help="The message that it came from."),
    click.option("--tag", "-t", "tags", metavar="TAG", multiple=True, help="Add a tag."),
    click.option("--ttl", metavar="TIME", help="Expire after 30min, 12h, 30d, 2w, 6mo or 1y, or never."),
    click.option("--due", metavar="DATE", help="For a todo: 2026-03-01, tomorrow or 2w."),
    click.option("--pin/--unpin", "pinned", default=None, help="A pinned note leads the briefing and never fades."),
    click.option("--slug", metavar="NAME", help="Its name. By default, its first words."),
    click.option("--alias", "aliases", metavar="NAME", multiple=True, help="Add another name."),
)

selecting_options = _all_of(
    click.option("--project", metavar="NAME|PATH", multiple=True, help="This project's notes, and global ones."),
    click.option("--global", "only_global", is_flag=True, help="Only global notes."),
    click.option("--kind", "-k", metavar="KIND", multiple=True, help=_KINDS),
    click.option(
        "--state", metavar="STATE", multiple=True, help="active, candidate, archived, expired, clash, deleted or any."
    ),
    click.option("--tag", "-t", metavar="TAG", multiple=True, help="Notes with this tag."),
    click.option("--author", metavar="NAME", multiple=True, help="person, agent, import, or an agent's name."),
    click.option("--file", metavar="PATH", multiple=True, help="Notes that cite this file or folder."),
    click.option("--since", metavar="DATE", help="Changed since 2026-03-01, 3d, 2w or yesterday."),
    click.option("--until", metavar="DATE", help="Written by this date."),
)
all_option = click.option("--all", "-a", "all_projects", is_flag=True, help="The notes of every project.")
