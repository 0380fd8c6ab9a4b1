"""vibemem note list, search, show and history"""

from typing import Any

import click

from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.notes import printing
from vibemem.cli.notes.common import all_option, note_argument, notes_of, selecting_options
from vibemem.cli.options import command, json_option, limit_option


@command("list")
@all_option
@selecting_options
@click.option("--limit", "-n", type=click.IntRange(1), metavar="N", help="How many. 50 by default, and all in JSON.")
@json_option
def list_notes(app: App, limit: int | None, as_json: bool, **filters: Any) -> None:
    """List this project's notes and the global ones.

    For example: vibemem note list --state candidate --all
    """
    notes = notes_of(app)
    limit = limit or (None if as_json else 50)
    found = notes.list(limit=limit and limit + 1, **filters)
    shown, more = found[:limit], len(found) > len(found[:limit])
    if as_json:
        output.print_json({"notes": shown, "more": more})
    elif shown:
        printing.print_list(shown)
        if more:
            output.tell("There are more: raise --limit.")
    elif notes.list(limit=1, all_projects=True, state="any"):
        output.tell("No note here passes these filters. --all looks in every project, and --state any in every state.")
    else:
        output.tell(f"There are no notes yet. Add one: {app.command_line('note', 'add', 'Deploys go out on Tuesdays')}")


@command()
@click.argument("query", nargs=-1, required=True)
@all_option
@selecting_options
@limit_option(10)
@click.option("--strict", is_flag=True, help="Only notes that hold every word.")
@json_option
def search(app: App, query: tuple[str, ...], limit: int, strict: bool, as_json: bool, **filters: Any) -> int:
    """Search the notes, in the language that searches sessions.

    For example: vibemem note search deploy kind:decision
    """
    notes, text = notes_of(app), " ".join(query)
    hits = notes.search(text, limit=limit, strict=strict, **filters)
    for notice in (notices := notes.notices(text)):
        output.tell(notice)
    if as_json:
        output.print_json({"query": text, "notes": hits, "notices": notices})
    elif hits:
        printing.print_hits(hits)
    elif notes.search(text, limit=1, strict=strict, all_projects=True, state="any"):
        output.tell("No note here matches, but one elsewhere or in another state does. Try --all --state any.")
    else:
        output.tell("No note matches.")
    notes.recalled(hit for hit in hits if hit.match != "some")
    return 0 if hits else 1


@command()
@note_argument
@json_option
def show(app: App, note: str, as_json: bool) -> None:
    """Print a note, with its evidence and its links."""
    notes = notes_of(app)
    found = notes.get(note)
    links = notes.links(found.id)
    if as_json:
        slugs = {name: [each.slug for each in getattr(links, name)] for name in ("links", "backlinks")}
        output.print_json({**vars(found), **slugs, "missing_links": links.missing})
    else:
        printing.print_note(found, links)
        if found.clashes:
            history, resolve = (app.command_line("note", name, found.slug) for name in ("history", "resolve"))
            output.tell(f"It was changed in two places. Compare with `{history}`, and choose with `{resolve} [REV]`.")
    notes.recalled([found])


@command()
@note_argument
@json_option
def history(app: App, note: str, as_json: bool) -> None:
    """Show a note's revisions, and what each one changed."""
    revisions = notes_of(app).history(note)
    if as_json:
        output.print_json({"revisions": revisions})
    else:
        printing.print_history(revisions)
