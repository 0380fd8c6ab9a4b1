"""vibemem search"""

import sys
from itertools import groupby
from textwrap import wrap
from typing import Any

import click

from vibemem.api.results import Results
from vibemem.base.times import age
from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.notes.printing import print_hits
from vibemem.cli.options import (
    command,
    filter_options,
    json_option,
    limit_option,
    refresh_option,
    refuse_two_formats,
    team_option,
    tsv_option,
)
from vibemem.render.labels import listed_facts, marks_of, role, typist
from vibemem.search.hits import Hit
from vibemem.text.clean import one_line
from vibemem.text.phrases import counted, matching_sessions

_MATCH_LABELS = {"some": "some words", "corrected": "corrected", "meaning": "by meaning"}
_SPEAKERS = {"tool_call": "tool call", "tool_result": "tool output"}
_INDENT = "   "


class _SearchCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Let `-word` and the `-rf` of `rm -rf` through as text, where click would see short options."""
        names = {name: param for param in self.get_params(ctx) for name in param.opts if name.startswith("-")}
        options: list[str] = []
        words: list[str] = []
        rest = args[::-1]
        while rest and (arg := rest.pop()) != "--":
            if arg in names or arg.startswith("--") or (arg.startswith("-n") and arg[2:].isdigit()):
                takes_value = arg in names and not getattr(names[arg], "is_flag", False)
                options += [arg, rest.pop()] if takes_value and rest else [arg]
                if takes_value and options[-1] is arg:
                    return super().parse_args(ctx, [*words, *options])  # click names the value that is missing
            else:
                words.append(arg)
        return super().parse_args(ctx, [*options, "--", *words, *rest[::-1]])


@command(cls=_SearchCommand)
@click.argument("query", nargs=-1)
@filter_options
@limit_option(10)
@click.option("--offset", default=0, type=click.IntRange(0), metavar="N", help="Skip the first N hits.")
@click.option("--strict", is_flag=True, help="Only sessions that hold every word, as it is spelt.")
@click.option("--sort", type=click.Choice(["relevance", "recent"]), default="relevance", show_default=True)
@click.option("--like", metavar="SESSION", help="Find sessions related to this one.")
@click.option("--lexical", is_flag=True, help="Go by words alone, even if search by meaning is on.")
@click.option("--explain", is_flag=True, help="Say why each hit ranks where it does.")
@team_option
@refresh_option
@tsv_option
@json_option
def search(app: App, query: tuple[str, ...], no_refresh: bool, form: str, as_json: bool, **options: Any) -> None:
    """Find the notes and sessions that speak of something.

    QUERY is any text: a few words, an error message, a whole question, or a session's id.

    \b
      vibemem search why did the login test flake in March
      vibemem search '"connection reset" (redis OR valkey) -docker auth*'
      vibemem search migration project:shop-api since:2w
      vibemem search -- git push --force
    """
    refuse_two_formats(form, as_json)
    if not query and not any(options[name] for name in options.keys() - {"limit", "sort", "team"}):
        raise click.UsageError("Say what to look for, as in `vibemem search flaky login test`.")
    if not (no_refresh or options["team"]):
        app.catch_up()
    results = app.memory.search(" ".join(query), **options)
    if form == "tsv":
        for notice in results.notices:
            output.tell(notice)
        for hit in results.hits:
            output.tab_separated(f"{hit.reference}:{hit.index}", *listed_facts(hit), hit.snippet)
        click.get_current_context().exit(0 if results.hits else 1)
    if as_json:
        output.print_json(results)
    else:
        _print_results(app, results, options["offset"])
    if results.notes and not options["team"]:
        app.memory.notes.recalled(note for note in results.notes if note.match != "some")
    click.get_current_context().exit(0 if results.hits or results.notes else 1)


def _print_results(app: App, results: Results, offset: int) -> None:
    for notice in results.notices:
        output.tell(notice)
    if results.notes:
        output.echo(output.styled("Notes", bold=True))
        print_hits(results.notes)
    for number, hit in enumerate(results.hits, offset + 1):
        if number > offset + 1 or results.notes:
            output.echo()
        _print_hit(app, hit, number)
    if results.hits and results.total > offset + len(results.hits):
        found = matching_sessions(results.total, results.partial, results.more_may_match)
        output.tell(f"\n{len(results.hits)} of {found}. For more, raise --limit.")


def _print_hit(app: App, hit: Hit, number: int) -> None:
    label = f"  [{_MATCH_LABELS[hit.match]}]" if hit.match in _MATCH_LABELS else ""
    title = one_line(hit.title, output.width() - len(f"{number}. {label}"))
    output.echo(f"{number}. {output.styled(title, bold=True)}{output.styled(label, fg='yellow')}")
    matches = counted(hit.matches, "match", "matches") if hit.matches else None
    facts = [
        one_line(fact, 30)
        for fact in (hit.member, role(hit), hit.project, hit.host, age(hit.updated), matches, marks_of(hit))
        if fact
    ]
    agent = output.in_agents_colour(hit.provider, hit.provider)
    output.echo(_INDENT + agent + output.styled(" · " + " · ".join(facts), dim=True))
    speaker = {**_SPEAKERS, "user": typist(hit), "assistant": hit.provider}.get(hit.kind, hit.kind)
    for line in _snippet_lines(hit, f"{speaker}: "):
        output.echo(_INDENT + line)
    for reason in hit.explanation:
        output.echo(_INDENT + output.styled(f"· {reason}", fg="cyan"))
    read_on = app.read_on(hit, hit.index)
    output.echo(_INDENT + output.styled(read_on, dim=True))


def _snippet_lines(hit: Hit, heading: str) -> list[str]:
    """Wrapped before it is styled, since escape codes have no width."""
    text = heading + hit.snippet
    styles: list[dict[str, Any]] = [{"dim": True}] * len(heading) + [{"reset": False}] * len(hit.snippet)
    for start, end in hit.highlights:
        styles[len(heading) + start : len(heading) + end] = [{"fg": "red", "bold": True}] * (end - start)
    lines, place = [], 0
    width = output.width() - len(_INDENT) if sys.stdout.isatty() else len(text)  # one line suits grep
    for line in wrap(text, width, break_on_hyphens=False):
        start = text.index(line, place)
        place = start + len(line)
        runs = groupby(range(start, place), styles.__getitem__)
        lines.append("".join(output.styled("".join(text[at] for at in run), **style) for style, run in runs))
    return lines
