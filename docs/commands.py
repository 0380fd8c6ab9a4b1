"""Write commands.md from the command line's own help: python docs/commands.py"""

from collections.abc import Iterator
from pathlib import Path

import click

from vibemem.cli import COMMANDS, cli

INTRODUCTION = """# Commands

`vibemem COMMAND --help` explains each flag. `python docs/commands.py` makes this page from that help.

Results go to stdout, progress and warnings to stderr. The exit status is 0 when done, 1 when a search found nothing
and 2 on an error. Times are local, and UTC in JSON. With no terminal nothing prompts: what needs consent takes `--yes`.
`SESSION` is any unique prefix of an id, with or without the agent's name, or `last`.

Before a command, `--db FILE` names another database and `--demo` uses a sample history. Commands that report
something take `--json`. Each line below ends with the command's other flags.
"""
EVERYWHERE = {"--db", "--json"}
GROUPS = {
    "FILTERS": "--provider --project --host --branch --kind --file --session --model --tag --since --until --starred",
    "NOTE-FILTERS": "--project --global --kind --state --tag --author --file --since --until",
}


def flags(command: click.Command) -> list[str]:
    options = [option for option in command.params if isinstance(option, click.Option) and not option.hidden]
    names = [max(option.opts, key=len) + "".join(f"/{off}" for off in option.secondary_opts) for option in options]
    for group, members in GROUPS.items():
        if set(members.split()) <= set(names):
            names = [group, *(name for name in names if name not in members.split())]
    return [name for name in names if name not in EVERYWHERE]


def entries(command: click.Command, name: str, summary: str) -> Iterator[str]:
    context = click.Context(command)
    arguments = [piece for parameter in command.params for piece in parameter.get_usage_pieces(context)]
    options = f" `{' '.join(names)}`" if (names := flags(command)) else ""
    yield f"- **`{' '.join([name, *arguments])}`** {summary}{options}"
    for word in command.list_commands(context) if isinstance(command, click.Group) else []:
        member = command.get_command(context, word)
        yield from (f"  {line}" for line in entries(member, f"{name} {word}", member.get_short_help_str(120)))


def page() -> str:
    lines = [INTRODUCTION, *(f"- `{group}` stands for `{members}`." for group, members in GROUPS.items())]
    for heading, commands in COMMANDS.items():
        lines.append(f"\n## {heading}\n")
        for name, (_, summary) in commands.items():
            lines += entries(cli.get_command(click.Context(cli), name), name, summary)
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), encoding="utf-8")
