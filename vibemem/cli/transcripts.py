"""A transcript for the terminal."""

import sys
from collections.abc import Callable, Iterator
from textwrap import wrap

import click

from vibemem.base.session import Session
from vibemem.base.times import local_time
from vibemem.base.transcript import Message, Transcript
from vibemem.cli import output
from vibemem.render.labels import is_conversation, session_facts, speaker
from vibemem.text.clean import clean
from vibemem.text.phrases import counted

_COLOURS = {"user": "cyan", "assistant": "green", "summary": "magenta"}
_FOLDED_LINES = 8
_FOLDED_CHARACTERS = 800


def print_transcript(transcript: Transcript, folds: Callable[[Message], bool]) -> None:
    """`folds` says of which messages only the start is shown. The centre is always whole."""
    session = transcript.session
    facts = session_facts(session)
    width = max(len(name) for name, _ in facts)
    lines = [output.styled(session.title, bold=True)]
    lines += [f"{output.styled(name.ljust(width), dim=True)}  {clean(value)}" for name, value in facts]
    for message in transcript.messages:
        text = clean(message.text).strip("\n")
        if folds(message) and not message.is_center:
            text = _folded(text)
        is_wrapped = sys.stdout.isatty() and message.kind not in ("tool_call", "tool_result")
        # Indented, so that no stored line can pass for a heading. Styled line by line, as a pager needs it.
        body = (f"  {line}".rstrip() for line in (_wrapped(text) if is_wrapped else text.split("\n")))
        is_dim = not is_conversation(message) and not message.is_center
        lines += ["", _heading(message, session), *(click.style(line, dim=is_dim) for line in body)]
    output.page(lines)


def _heading(message: Message, session: Session) -> str:
    colour = "red" if message.failed else _COLOURS.get(message.kind, "yellow")
    marker = "▶ " if message.is_center else ""
    name = output.styled(f"{marker}[{message.index}] {speaker(message, session)}", fg=colour, bold=True)
    return f"{name}  {output.styled(local_time(message.time), dim=True)}"


def _wrapped(text: str) -> Iterator[str]:
    """Between words. Code and tables keep their lines, to be copied."""
    width, is_code = output.width() - 2, False
    for line in text.split("\n"):
        is_code ^= line.lstrip().startswith(("```", "~~~"))
        if is_code or len(line) <= width or line.startswith(("|", "    ", "\t")):
            yield line
        else:
            yield from wrap(line, width, break_long_words=False, break_on_hyphens=False)


def _folded(text: str) -> str:
    start = "\n".join(text[:_FOLDED_CHARACTERS].split("\n")[:_FOLDED_LINES])
    rest = text[len(start) :]
    return f"{start}\n… {counted(rest.count(chr(10)) or 1, 'more line')}" if rest else text
