"""A transcript for the terminal."""

from vibemem.base.times import local_time
from vibemem.base.transcript import Message, Transcript
from vibemem.cli import output
from vibemem.render.labels import is_conversation, session_facts, speaker
from vibemem.text.clean import clean
from vibemem.text.phrases import counted

_COLOURS = {"user": "cyan", "assistant": "green", "summary": "magenta"}
_FOLDED_LINES = 8
_FOLDED_CHARACTERS = 800


def print_transcript(transcript: Transcript, fold: bool) -> None:
    session = transcript.session
    output.echo(output.styled(session.title, bold=True))
    output.table([output.styled(name, dim=True), clean(value)] for name, value in session_facts(session))
    for message in transcript.messages:
        output.echo(f"\n{_heading(message, session.provider)}")
        text = clean(message.text).strip("\n")
        if fold and not message.is_center and not is_conversation(message):
            text = _folded(text)
        # Indented, so that no stored line can pass for a heading.
        indented = "\n".join(f"  {line}".rstrip() for line in text.split("\n"))
        output.echo(output.styled(indented, dim=not is_conversation(message) and not message.is_center))


def _heading(message: Message, provider: str) -> str:
    colour = "red" if message.failed else _COLOURS.get(message.kind, "yellow")
    marker = "▶ " if message.is_center else ""
    name = output.styled(f"{marker}[{message.index}] {speaker(message, provider)}", fg=colour, bold=True)
    return f"{name}  {output.styled(local_time(message.time), dim=True)}"


def _folded(text: str) -> str:
    start = "\n".join(text[:_FOLDED_CHARACTERS].split("\n")[:_FOLDED_LINES])
    rest = text[len(start) :]
    return f"{start}\n… {counted(rest.count(chr(10)) or 1, 'more line')}" if rest else text
