"""vibemem stats"""

from typing import Any

import click

from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.options import command, filter_options, json_option
from vibemem.notes.models import NoteCounts
from vibemem.reports.metrics import exposition
from vibemem.text.phrases import counted, size

_ROWS_SHOWN = 12


@command()
@filter_options
@json_option
@click.option("--prometheus", is_flag=True, help="Print the figures in Prometheus's text format.")
def stats(app: App, as_json: bool, prometheus: bool, **filters: Any) -> None:
    """Show totals, by agent, project, host and model.

    It counts what is indexed already. The filters choose among sessions, and notes are always those of all projects.
    """
    if as_json and prometheus:
        raise click.UsageError("Give either --json or --prometheus.")
    totals = app.memory.stats(**filters)
    if prometheus:
        output.echo(exposition(totals))
        return
    if as_json:
        output.print_json(totals)
        return
    output.echo(
        output.styled(f"{counted(totals.sessions, 'session')}, {counted(totals.messages, 'message')}", bold=True)
    )
    output.echo(output.styled(f"{size(totals.bytes)} in {totals.path}"))
    if totals.notes:
        _print_notes(totals.notes)
    if not totals.sessions:
        is_empty = not app.memory.sessions(limit=1)
        output.tell(
            "`vibemem reindex` reads your agents' transcripts." if is_empty else "No session passes these filters."
        )
        return
    output.echo(f"Tokens: {totals.input_tokens:,} in, {totals.output_tokens:,} out, {totals.cached_tokens:,} cached")
    rows = []
    groups = {"Agent": totals.providers, "Project": totals.projects, "Host": totals.hosts, "Model": totals.models}
    for heading, tallies in groups.items():
        rows += [[""] * 4, [output.styled(cell, bold=True) for cell in (heading, "Sessions", "Messages", "")]]
        for tally in tallies[:_ROWS_SHOWN]:
            path = output.styled(tally.path or "", dim=True)
            rows.append([output.styled(tally.name), f"{tally.sessions:,}", f"{tally.messages:,}", path])
        if len(tallies) > _ROWS_SHOWN:
            rows.append([output.styled(f"and {len(tallies) - _ROWS_SHOWN} more", dim=True), "", "", ""])
    output.table(rows, right=(1, 2))


def _print_notes(notes: NoteCounts) -> None:
    states = {
        f"{notes.active:,} active": notes.active,
        counted(notes.candidate, "candidate"): notes.candidate,
        f"{notes.archived:,} archived": notes.archived,
        f"{notes.deleted:,} deleted": notes.deleted,
    }
    if told := [phrase for phrase, count in states.items() if count]:
        waiting = {
            counted(notes.clashes, "clash", "clashes"): notes.clashes,
            f"{counted(notes.due, 'todo')} due": notes.due,
        }
        output.echo(" · ".join([f"Notes: {', '.join(told)}", *(phrase for phrase, count in waiting.items() if count)]))
    if notes.recalled:
        useful = f"{notes.proved_useful:,} of {counted(notes.recalled, 'recalled note')} proved useful"
        output.echo(f"Recalls: {notes.recalls:,}; {useful} ({notes.proved_useful / notes.recalled:.0%})")
