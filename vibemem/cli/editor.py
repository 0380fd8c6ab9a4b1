"""Changing a text in the person's own editor."""

import os
import shlex
import sys

import click

from vibemem.base import programs
from vibemem.base.errors import InvalidInputError


def edited(text: str, remedy: str, require_save: bool = True) -> str:
    """Empty if a save is required and there was none. `remedy` names the way that needs no editor."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if editor and sys.platform == "win32":
        editor = _for_click(editor)
    try:
        return (click.edit(text + "\n", editor, extension=".md", require_save=require_save) or "").rstrip()
    except click.ClickException as error:
        raise InvalidInputError(f"{error.message}. Set $EDITOR, or {remedy}.") from None


def _for_click(editor: str) -> str:
    """Click splits the line as sh does, which drops backslashes. Windows does not find `code.cmd` by `code`."""
    line = editor.replace("\\", "/")
    program, *arguments = [line] if os.path.isfile(line) else shlex.split(line)
    return shlex.join([programs.find(program) or program, *arguments])
