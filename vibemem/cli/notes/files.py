"""vibemem note export, import and mirror"""

from collections.abc import Iterable
from typing import Any

import click

from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.notes.common import notes_of, selecting_options
from vibemem.cli.notes.printing import print_diff
from vibemem.cli.options import command, dry_run_option, json_option, yes_option
from vibemem.cli.unattended import refuse_demo
from vibemem.notes.results import Skipped
from vibemem.text.clean import one_line
from vibemem.text.phrases import counted


@command()
@click.argument("target", type=click.Path(), required=False, metavar="DIR|FILE.jsonl")
@click.option("--agents-md", is_flag=True, help="Instead, keep a block of this project's notes in its AGENTS.md.")
@click.option("--force", is_flag=True, help="Overwrite files that were edited, or that vibemem did not write.")
@selecting_options
@yes_option
@json_option
def export(
    app: App, target: str | None, agents_md: bool, force: bool, yes: bool, as_json: bool, **filters: Any
) -> None:
    """Write the notes as Markdown files or as JSON Lines.

    Obsidian opens the folder, and `note import` reads it back with your edits.
    For example: vibemem note export ~/notes
    """
    if agents_md:
        if any(filters.values()):
            raise click.UsageError("--agents-md takes no filters: it writes what this project's briefing holds.")
        if force:
            raise click.UsageError("--agents-md takes no --force: it shows the change and asks, unless you add --yes.")
        return _write_block(app, target, yes, as_json)
    if target is None:
        raise click.UsageError("Name a folder or a .jsonl file, or give --agents-md.")
    report = notes_of(app).export_files(target, force=force, **filters)
    _warn_of(report.skipped, "was left as it is")
    if as_json:
        return output.print_json(report)
    for path in report.removed:
        output.tell(f"Removed {path}, whose note is deleted or has another name.")
    kept = f", {len(report.skipped):,} left alone" if report.skipped else ""
    summary = f"Wrote {counted(report.written, 'note')} to {target}; {report.unchanged:,} unchanged{kept}."
    return output.echo(output.styled(summary))


@command("import")
@click.argument("paths", nargs=-1, required=True, type=click.Path(), metavar="PATH...")
@click.option("--project", metavar="NAME|PATH", help="Put new notes in this project.")
@click.option("--global", "is_global", is_flag=True, help="Make new notes global.")
@click.option("--own", is_flag=True, help="The export is your own, from another machine: take it without approval.")
@dry_run_option
@json_option
def import_notes(app: App, paths: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Read notes from Markdown files or JSON Lines.

    It takes what `note export` wrote, an Obsidian or Logseq folder, or an agent's folder with its memory files. Notes
    from other tools start as candidates. For example: vibemem note import ~/vault
    """
    report = notes_of(app).import_files(*paths, **options)
    _warn_of(report.skipped, "was not imported")
    _warn_of(report.warnings, "was imported")
    for id in report.clashes:
        output.warn(f"A note was changed both here and in its file: {app.command_line('note', 'history', id[:8])}")
    if as_json:
        output.print_json(report)
    if report.skipped and not report.added + report.updated + report.proposed + report.unchanged + report.deleted:
        raise click.ClickException("Nothing was imported. Correct the files that are named above.")
    if not as_json:
        rest = f"{report.updated:,} updated, {report.unchanged:,} unchanged, {len(report.skipped):,} skipped"
        output.echo(f"{'Would add' if options['dry_run'] else 'Added'} {counted(report.added, 'note')}; {rest}.")
        if report.proposed and not options["dry_run"]:
            output.tell(f"{counted(report.proposed, 'change')} to your notes await you: {app.command_line('review')}")
        if report.candidates and not options["dry_run"]:
            waiting = app.command_line("note", "list", "--all", "--state", "candidate")
            output.tell(f"Candidates are not briefed until you approve them: {waiting}")


@command()
@click.argument("folder", type=click.Path(), required=False, metavar="[DIR]")
@click.option("--stop", is_flag=True, help="No longer keep it. The folder stays as it is.")
@json_option
def mirror(app: App, folder: str | None, stop: bool, as_json: bool) -> None:
    """Keep the active notes as Markdown in a local git repository.

    DIR is remembered, and the scheduled run keeps it up to date. Nothing is ever pushed.
    For example: vibemem note mirror ~/notes-mirror
    """
    refuse_demo(app)
    if (stop and folder is not None) or folder == "":
        raise click.UsageError("Name a folder, give --stop, or give neither to update the mirror.")
    notes, report = app.memory.notes, None
    earlier = notes.mirror_folder
    if stop:
        notes.stop_mirror()
    else:
        report = notes.mirror(folder)
    if earlier and earlier != notes.mirror_folder and earlier.exists():
        output.warn(f"{earlier} is no longer kept, and no purge or redaction will reach it.")
    if report:
        _warn_of(report.skipped, "was left as it is")
        for path in report.still_held:
            output.warn(f"{one_line(path)} holds text that is purged, redacted or excluded. Remove it.")
    if as_json:
        output.print_json(report or {"folder": None})
    elif report:
        outcome = "A commit was made" if report.committed else "Nothing has changed"
        output.echo(output.styled(f"{report.folder} mirrors {counted(report.notes, 'note')}. {outcome}."))
    else:
        output.echo("No mirror is kept.")


def _write_block(app: App, path: str | None, yes: bool, as_json: bool) -> None:
    block = notes_of(app).agents_block(path)
    if block.diff:
        output.aside(f"The change to {block.path}:" + (f"\n{block.diff}" if as_json else ""))
        print_diff("" if as_json else block.diff)
        app.require_consent("Write it?", yes)
        block.write()
    if block.left_out:
        output.warn(f"{counted(block.left_out, 'note')} did not fit in the block. Pin those that must be in it.")
    if as_json:
        written = bool(block.diff)
        output.print_json({"path": block.path, "written": written, "notes": block.notes, "left_out": block.left_out})
    elif block.diff:
        output.echo(output.styled(f"Wrote {counted(block.notes, 'note')} to {block.path}."))
    else:
        output.echo(
            output.styled(f"{block.path} is up to date." if block.notes else "This project has no active notes.")
        )


def _warn_of(files: Iterable[Skipped], fate: str) -> None:
    for file in files:
        output.warn(f"{one_line(file.place)} {fate}. {file.reason}")
