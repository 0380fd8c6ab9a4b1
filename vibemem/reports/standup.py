"""A report as a note to read or paste."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date

from vibemem.base.times import local_time
from vibemem.history.results import Quote
from vibemem.history.turns import is_terse
from vibemem.projects import is_rooted
from vibemem.render.markdown import escaped
from vibemem.reports.grouping import UNKNOWN
from vibemem.reports.work import Day, Report
from vibemem.text.clean import one_line

_PROMPTS_SHOWN = 3
_FILES_SHOWN = 12
_LINE_LENGTH = 160
_ITEM = 3


def as_text(report: Report) -> str:
    lines = ("\n" * (level < _ITEM) + "  " * (level - 1) + one_line(text) for level, text in _outline(report))
    return "\n".join(lines).lstrip()


def as_markdown(report: Report) -> str:
    lines = (
        f"- {escaped(text)}" if level == _ITEM else f"\n{'#' * (level + 1)} {escaped(text)}" + "\n" * (level == 2)
        for level, text in _outline(report)
    )
    return "\n".join(lines).lstrip()


def _outline(report: Report) -> Iterator[tuple[int, str]]:
    """Each line, with its level. An item starts with a word of ours, so that no stored text can open a block."""
    since, until = local_time(report.since).removesuffix(" 00:00"), local_time(report.until).removesuffix(" 23:59")
    yield 0, "Work" + (since and f" since {since}") + (until and f" until {until}")
    names = [project.name for project in report.projects]
    for project in report.projects:
        yield 1, project.name if names.count(project.name) == 1 else f"{project.name} ({project.path})"
        for day in project.days:
            when = None if day.day == UNKNOWN else date.fromisoformat(day.day)
            yield 2, f"{when:%a} {when.day} {when:%b %Y}" if when else "Undated"
            yield from ((_ITEM, line) for line in [*_lines(day)] or ["Earlier work went on."])
        if project.open:
            yield 2, "Open"
        for item in project.open:
            yield _ITEM, f"{'To do' if item.kind == 'todo' else 'Failing'}: {one_line(item.text, _LINE_LENGTH)}"


def _lines(day: Day) -> Iterator[str]:
    asked = defaultdict(list)
    for each in day.prompts:
        asked[each.session].append(Quote(each.index, each.text))
    for prompts in asked.values():
        shown = [prompt for prompt in prompts if not is_terse(prompt)][:_PROMPTS_SHOWN] or prompts[:1]
        for prompt in shown:
            more = _more(len(prompts) - len(shown)) if prompt is shown[-1] else ""
            yield f"Asked: {one_line(prompt.text, _LINE_LENGTH)}{more}"
    for commit in day.commits:
        yield f"Commit: {(commit.hash or '')[:7]} {one_line(commit.subject, _LINE_LENGTH)}"
    if files := sorted(day.files, key=is_rooted):  # those outside the project are mostly scratch
        yield f"Files: {', '.join(files[:_FILES_SHOWN])}{_more(len(files) - _FILES_SHOWN)}"


def _more(count: int) -> str:
    return f" (and {count:,} more)" if count > 0 else ""
