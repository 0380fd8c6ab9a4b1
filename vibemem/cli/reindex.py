"""vibemem reindex"""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress

import click

from vibemem.agents.roots import where_it_looks
from vibemem.cli import output
from vibemem.cli.app import App, fail_if_unread
from vibemem.cli.listing import list_sessions
from vibemem.cli.options import command, json_option, yes_option
from vibemem.ingest.report import IndexReport
from vibemem.text.phrases import counted, counted_each


@command()
@click.option("--full", is_flag=True, help="Read every transcript again. Sessions whose transcripts are gone stay.")
@click.option("--prune", is_flag=True, help="Then remove the sessions whose transcripts are gone, after asking.")
@click.option("--dry-run", is_flag=True, help="With --prune: list what would be removed, and remove nothing.")
@yes_option
@click.option("--watch", is_flag=True, help="Go on, and index each new message as it is written.")
@click.option("--quiet", "-q", is_flag=True, help="Print nothing but errors that stop the run.")
@json_option
def reindex(
    app: App, full: bool, prune: bool, dry_run: bool, yes: bool, watch: bool, quiet: bool, as_json: bool
) -> None:
    """Bring the index up to date.

    Searching does this by itself. To have it done unattended: vibemem schedule install
    """
    if dry_run and not prune:
        raise click.UsageError("--dry-run goes with --prune. Indexing alone never removes anything.")
    with _until_told_to_end() if watch else nullcontext():
        with output.progress_bar(quiet) as progress:
            report = app.memory.reindex(full=full, progress=progress)
        if not quiet:
            output.problems(report.problems)
        pruning = _prune(app, report, dry_run, yes, quiet, as_json) if prune else {}
        if as_json:
            output.print_json({**vars(report), **pruning})
        elif not quiet:
            output.echo(_in_words(report))
        if not quiet:
            _advise(app, report)
        if watch:
            _watch(app, report, quiet, as_json)
        else:
            fail_if_unread(report)


def _in_words(report: IndexReport) -> str:
    others = {"unchanged": report.skipped, "left out": report.excluded, "removed": report.removed}
    parts = [f"{number:,} {what}" for what, number in others.items() if number]
    errors = [counted(report.errors, "error")] if report.errors else []
    documents = [f"{counted(report.documents, 'document')} updated"] if report.documents else []
    return ", ".join([f"Indexed {counted(report.indexed, 'session')}", *parts, *documents, *errors]) + "."


def _prune(app: App, report: IndexReport, dry_run: bool, yes: bool, quiet: bool, as_json: bool) -> dict[str, list[str]]:
    """Counts into `report`, and returns what the JSON has besides."""
    orphans, spared = app.memory.prunable(), app.memory.spared_by_prune()
    ids, count = [session.session for session in orphans], counted(len(orphans), "session")
    for sentence in () if quiet else spared:
        output.tell(sentence)
    if orphans and (dry_run or not (quiet and yes)):
        output.tell("The transcripts of these sessions are gone, so the memory may hold the only copy:")
        with redirect_stdout(sys.stderr) if as_json else nullcontext():
            list_sessions(app, orphans)
    if dry_run:
        (output.tell if as_json else output.echo)(f"Would remove {count}.")
    elif orphans and app.consent(f"Remove {count} from this machine for good?", yes):
        report.removed = len(app.memory.prune(*ids))  # no more than were shown
    return {"prunable": ids, "spared": spared}


def _advise(app: App, report: IndexReport) -> None:
    if not (report.indexed or report.skipped or report.excluded or report.removed or app.settings.documents):
        output.tell(f"No transcripts were found. {where_it_looks(app.settings)}")
    if not app.settings.exclude:
        return
    covered = app.memory.preview_delete(purge=True, covered_by_exclude=True)
    if stored := counted_each({"stored session": len(covered.sessions), "note": len(covered.notes)}):
        purge = app.command_line("delete", "--purge", "--covered-by-exclude")
        output.tell(f"An `exclude` rule covers {stored}. To erase what is already stored: {purge}")


def _watch(app: App, first: IndexReport, quiet: bool, as_json: bool) -> None:
    def on_report(report: IndexReport) -> None:
        if not quiet:
            output.problems([problem for problem in report.problems if problem not in first.problems])
        if report.has_news and as_json:
            output.print_json(report)
        elif report.has_news and not quiet:
            output.echo(f"{output.styled(time.strftime('%H:%M:%S'), dim=True)}  {_in_words(report)}")

    if not quiet:
        output.tell("Watching for new messages. Ctrl-C stops.")
    app.memory.watch(threading.Event(), on_report=on_report, on_notice=output.warn)


@contextmanager
def _until_told_to_end() -> Iterator[None]:
    """Ctrl-C and SIGTERM are how a watch is meant to end, so neither is a failure."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        signal.signal(signal.SIGTERM, before)
