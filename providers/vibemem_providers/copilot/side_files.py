"""What Copilot keeps about a session outside its event log."""

import os
import re

from vibemem_providers.copilot.names import WORKSPACE
from vibemem_providers.decode import loads
from vibemem_providers.values import as_text, read_side_file

_FIELD = re.compile(r"^(\w+):(.*(?:\n(?:[ \t].*)?$)*)", re.MULTILINE)
_TOO_LARGE = "Output too large to read at once"
_SAVED_OUTPUT = re.compile(r"Saved to: ((?:/(?!/)|[A-Za-z]:\\).{0,1024}[\\/]\d+-copilot-tool-output-[\w-]+\.txt)")
_PREVIEW_HEADING = re.compile(r"^Preview \(first \d+ chars\):\n", re.MULTILINE)
_SHELL_FOOTER = re.compile(r"<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,10})>")


def workspace_of(log: str) -> dict[str, str]:
    """The fields of `workspace.yaml`, each on one line. It is a flat map, which needs no YAML library."""
    text = read_side_file(os.path.join(os.path.dirname(log), WORKSPACE)) or ""
    return {name: _scalar(value) for name, value in _FIELD.findall(text.replace("\r\n", "\n"))}


def _scalar(written: str) -> str:
    first, *rest = [line.strip() for line in written.splitlines() or [""]]
    if re.fullmatch(r"[|>][\d+-]*", first):
        return " ".join(filter(None, rest))
    value = " ".join(filter(None, [first, *rest]))
    if value.startswith("'"):
        return value[1:-1].replace("''", "'")
    if value.startswith('"'):
        try:
            return as_text(loads(value))
        except ValueError:
            return value[1:-1]
    return "" if value in ("null", "~") else value


def without_footer(output: str) -> tuple[str, int | None]:
    """A command's output without the line that Copilot adds, and the exit status in that line."""
    body, _, last = output.rpartition("\n")
    footer = _SHELL_FOOTER.fullmatch(last)
    return (body, int(footer[1])) if footer else (output, None)


def full_output(output: str) -> tuple[str, bool]:
    """A large output from its temporary file while that lasts, and whether only a preview is left of it."""
    if not output.startswith(_TOO_LARGE):
        return output, False
    saved = _SAVED_OUTPUT.search(output.partition("\n")[0])
    if saved and (text := read_side_file(saved[1])) is not None:
        return text, False
    return _PREVIEW_HEADING.split(output, maxsplit=1)[-1], True
