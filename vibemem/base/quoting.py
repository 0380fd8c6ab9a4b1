"""A command as one line, for the shell that will read it."""

import re
import shlex
import sys
from collections.abc import Sequence

_PLAIN = r"(?a)-{0,2}[A-Za-z][\w-]*|\w[\w:/.=-]*|\."  # reads the same in every shell
_POWERSHELL_QUOTES = "['‘’‚‛]"
_INERT = str.maketrans({'"': "'", "%": "％", "\r": " ", "\n": " "})


def shell_line(words: Sequence[str]) -> str:
    """For the person's or an agent's shell, which on Windows is taken to be PowerShell."""
    if sys.platform != "win32":
        return shlex.join(words)
    # An agent may fall back on another shell, and a plain path with forward slashes starts a program in all of them.
    program = words[0].replace("\\", "/")
    start = program if re.fullmatch(_PLAIN, program) else f"& {for_powershell(words[0])}"
    return " ".join([start, *map(for_powershell, words[1:])])


def cmd_line(words: Sequence[str]) -> str:
    """For cmd, which runs batch files."""
    return " ".join(word if re.fullmatch(_PLAIN, word) else f'"{inert(word)}"' for word in words)


def for_powershell(word: str) -> str:
    """It takes typographic quotes for plain ones."""
    return word if re.fullmatch(_PLAIN, word) else "'" + re.sub(_POWERSHELL_QUOTES, r"\g<0>\g<0>", word) + "'"


def inert(word: str) -> str:
    """With stand-ins for what no quoting keeps from cmd."""
    return word.translate(_INERT)
