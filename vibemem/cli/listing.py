"""A table of sessions in the terminal."""

import click

from vibemem.base.session import Session
from vibemem.base.times import age
from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.render.labels import marks_of
from vibemem.text.clean import one_line


def list_sessions(app: App, found: list[Session]) -> None:
    rows = [
        [
            output.in_agents_colour(app.memory.short_id(session.session), session.provider),
            output.styled(age(session.updated), dim=True),
            output.styled(one_line(session.project or "", 20)),
            output.styled(one_line(session.host, 14), dim=True),
        ]
        for session in found
    ]
    used = sum(max(len(click.unstyle(cell)) for cell in column) + 2 for column in zip(*rows, strict=True))
    for row, session in zip(rows, found, strict=True):
        title = ("↳ " if session.parent else "[prompts only] " if session.prompts_only else "") + session.title
        marks = one_line(marks_of(session), 40)
        title = one_line(title, max(24, output.width() - used - len(marks) - bool(marks)))
        row.append(output.styled(title, bold=not session.parent) + (marks and output.styled(f" {marks}", fg="yellow")))
    output.table(rows)
