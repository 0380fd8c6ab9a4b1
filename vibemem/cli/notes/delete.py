"""vibemem note delete and restore"""

import click

from vibemem.cli import output
from vibemem.cli.app import App, fail_if_unfinished
from vibemem.cli.notes.common import expect_option, note_argument, notes_of
from vibemem.cli.notes.printing import print_proposed
from vibemem.cli.options import command, json_option, yes_option
from vibemem.deletion.purge import copies_at_stake
from vibemem.text.clean import one_line


@command()
@note_argument
@click.option("--purge", is_flag=True, help="Also erase its text and history from all of vibemem's files.")
@expect_option
@yes_option
@json_option
def delete(app: App, note: str, purge: bool, expect_revision: str | None, yes: bool, as_json: bool) -> None:
    """Delete a note, here and on the machines that you sync with."""
    notes = notes_of(app)
    found = notes.get(note, deleted=purge)
    if purge:
        for sentence in copies_at_stake(app.memory.path):
            output.tell(sentence)
        app.require_consent(f"Erase {found.slug} ({one_line(found.text, 50)}) for good?", yes)
    report = notes.delete(found.id, purge=purge, expect_revision=expect_revision)
    if as_json:
        output.print_json(report)
    elif report.proposed:
        print_proposed(app, found.slug)
    elif purge:
        output.echo(output.styled(f"Erased {found.slug} ({found.id}). Files that you exported are untouched."))
    else:
        output.echo(output.styled(f"Deleted {found.slug}. Undo: {app.command_line('note', 'restore', found.id[:8])}"))
    for sentence in report.still_held + report.unfinished:
        output.warn(sentence)
    fail_if_unfinished(report.unfinished)


@command()
@click.argument("note", metavar="ID")
@json_option
def restore(app: App, note: str, as_json: bool) -> None:
    """Bring a deleted note back.

    `vibemem note list --state deleted` shows them.
    """
    restored = notes_of(app).restore(note)
    if as_json:
        output.print_json(restored)
    elif restored and restored.deleted:
        print_proposed(app, restored.slug)
    elif restored:
        output.echo(output.styled(f"Restored {restored.slug} ({restored.state})."))
    if restored is None:
        output.warn(
            f"Note {note} is no longer deleted, but this machine does not have its text. "
            "It comes back with a sync or an import from one that does."
        )
