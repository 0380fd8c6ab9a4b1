"""Results go to stdout and everything else to stderr. Stored text is cleaned before it meets a terminal."""

import errno
import io
import os
import re
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

import click
import orjson

from vibemem.base.progress import OnProgress, Progress
from vibemem.ingest.report import Problem
from vibemem.text.clean import clean, one_line
from vibemem_providers.registry import installed

_PROBLEMS_SHOWN = 10
_LINES_AT_ONCE = 1000
_BAR_CELLS = 28
_BAR_DELAY_SECONDS = 0.3
# Arguments and files keep their control characters, and JSON by itself escapes only those below a space.
_CONTROLS_IN_JSON = rb"\x7f|\xc2[\x80-\x9f]|\xe2\x80[\xaa-\xae]|\xe2\x81[\xa6-\xa9]"


class ReaderGone(Exception):
    """The pipe was closed, as by `head`. Click would turn the OSError into exit status 1, which means no match."""


def tolerate_any_streams() -> None:
    """Those that were closed lead nowhere, and the others take any text. A pipe or a file carries UTF-8."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115 - while the process lives
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and stream.isatty():
            stream.reconfigure(errors="replace")
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")


def echo(text: str | bytes = "", end: str = "\n") -> None:
    """Print text that is already clean, and perhaps styled."""
    try:
        click.echo(text, nl=bool(end), color=_colour())
    except OSError as error:
        if error.errno == errno.EPIPE or (error.errno == errno.EINVAL and sys.platform == "win32"):
            raise ReaderGone from None
        raise


def page(lines: Sequence[str]) -> None:
    """As `echo`, but on a terminal through the person's pager if they do not fit."""
    size = shutil.get_terminal_size()
    rows = accumulate(1 + len(click.unstyle(line)) // size.columns for line in lines)
    has_pager = sys.platform != "win32" or os.environ.get("PAGER")  # its own, `more`, garbles UTF-8
    if has_pager and sys.stdout.isatty() and any(row >= size.lines for row in rows):
        click.echo_via_pager("\n".join(lines), color=_colour())
    else:
        for start in range(0, len(lines), _LINES_AT_ONCE):  # one emoji makes a string four times as large
            echo("\n".join(lines[start : start + _LINES_AT_ONCE]))


def tab_separated(*fields: str | None) -> None:
    echo("\t".join(" ".join(clean(field or "").split()) for field in fields))


def styled(text: str, **style: Any) -> str:
    return click.style(clean(text), **style)


def in_agents_colour(text: str, agent: str) -> str:
    provider = installed().providers.get(agent)
    return styled(text, fg=(provider and provider.colour) or "cyan")


def print_json(value: Any) -> None:
    options = orjson.OPT_UTC_Z | orjson.OPT_OMIT_MICROSECONDS | orjson.OPT_INDENT_2 * sys.stdout.isatty()
    data = orjson.dumps(value, default=lambda other: clean(str(other)), option=options)
    echo(re.sub(_CONTROLS_IN_JSON, lambda found: b"\\u%04x" % ord(found[0].decode()), data))


def tell(text: str) -> None:
    """Say something that is not a result. The commands that it names get the --db or --demo in force."""
    aside(_aimed(text))


def aside(text: str) -> None:
    """As `tell`, for text that quotes something and so must stay as it is."""
    click.echo(clean(text), err=True)


def warn(text: str, label: str = "warning") -> None:
    heading = click.style(f"{label}:", fg="red" if label == "error" else "yellow")
    click.echo(f"{heading} {clean(_aimed(text))}", err=True, color=_colour())


def _aimed(text: str) -> str:
    context = click.get_current_context(silent=True)
    return context.obj.aimed(text) if context else text


def _colour() -> bool | None:
    return False if os.environ.get("NO_COLOR") else None


def problems(found: Sequence[Problem]) -> None:
    """Name each damaged file, and each unknown record type once."""
    lines, unknown = [], {}
    for problem in found:
        place = problem.path + (f":{problem.line}" if problem.line else "")
        if problem.kind == "unknown":
            what = f"record type {problem.detail!r}" if problem.line else f"format ({problem.detail})"
            unknown[problem.provider, what] = place
        else:
            lines.append(f"{place}: {problem.detail}" + (f" ({problem.count} times)" if problem.count > 1 else ""))
    changes = [f"{place}: unknown {agent} {what} was skipped" for (agent, what), place in unknown.items()]
    for group in (lines, changes):
        for line in group[:_PROBLEMS_SHOWN]:
            warn(line)
        if len(group) > _PROBLEMS_SHOWN:
            warn(f"and {len(group) - _PROBLEMS_SHOWN} more like these; `vibemem doctor` lists them")


def table(rows: Iterable[Sequence[str]], right: Sequence[int] = (), indent: str = "") -> None:
    """Aligned columns of cells that are already clean. `right` numbers the columns to align right."""
    rows = list(rows)
    widths = [max(len(click.unstyle(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = []
        for number, (cell, width) in enumerate(zip(row, widths, strict=True)):
            gap = " " * (width - len(click.unstyle(cell)))
            cells.append(gap + cell if number in right else cell + gap)
        echo((indent + "  ".join(cells)).rstrip())


def width() -> int:
    return max(40, shutil.get_terminal_size((120, 24)).columns)


@contextmanager
def progress_bar(quiet: bool = False) -> Iterator[OnProgress | None]:
    """Draws only on a terminal, and only for a job that turns out to take a while."""
    if quiet or not sys.stderr.isatty():
        yield None
        return
    next_draw, drawn = time.monotonic() + _BAR_DELAY_SECONDS, False

    def draw(progress: Progress) -> None:
        nonlocal next_draw, drawn
        if time.monotonic() >= next_draw:
            next_draw, drawn = time.monotonic() + 0.1, True
            share = min(1, progress.done / max(1, progress.total))
            bar = ("━" * round(share * _BAR_CELLS)).ljust(_BAR_CELLS, "·")
            click.echo(f"\r{one_line(progress.label, 30)} {bar} {share:4.0%}\x1b[K", err=True, nl=False)

    try:
        yield draw
    finally:
        if drawn:
            click.echo("\r\x1b[K", err=True, nl=False)
