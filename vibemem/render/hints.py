"""Advice names commands as `vibemem show`. Pasted without the same --db or --demo, they would reach another memory."""

import re
from collections.abc import Sequence

from vibemem.base.quoting import shell_line

_COMMAND = re.compile(r"(?:(?<=`)|(?<=: ))vibemem(?= ([a-z]+))")
_NOT_IN_THE_DEMO = ("install", "uninstall", "schedule", "sync")


def with_flags(advice: str, flags: Sequence[str]) -> str:
    """A command is known by the backtick or the colon before it. One that has its flags already is left alone."""

    def program(command: re.Match[str]) -> str:
        refused = "--demo" in flags and command[1] in _NOT_IN_THE_DEMO
        return shell_line(["vibemem", *(() if refused else flags)])

    return _COMMAND.sub(program, advice)
