"""vibemem show"""

import re

import click

from vibemem.api.memory import Memory
from vibemem.base.transcript import Transcript
from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.options import command, json_option, refuse_two_formats, session_argument
from vibemem.cli.transcripts import print_transcript
from vibemem.render.labels import is_conversation
from vibemem.render.reading import readable, without_output


def _as_slice(ctx: click.Context, param: click.Parameter, typed: str) -> slice:
    if not (ends := re.fullmatch(r"\s*(-?\d{1,9})?\s*:\s*(-?\d{1,9})?\s*", typed)):
        raise click.BadParameter("Give two indexes, as in 10:20, or one, as in 10: or -5: for the last five.")
    return slice(*(int(end) if end else None for end in ends.groups()))


@command()
@session_argument()
@click.option("--outline", is_flag=True, help="Only the prompts, and how each turn ended.")
@click.option("--kind", multiple=True, metavar="KIND", help="Only these, such as user, assistant or tool_call.")
@click.option("--range", "span", default=":", metavar="A:B", callback=_as_slice, help="From index A to just before B.")
@click.option("--format", "form", type=click.Choice(["text", "md", "html"]), default="text", show_default=True)
@click.option("--fold", is_flag=True, help="In text, show only the start of long tool text and thinking.")
@click.option(
    "--anonymize", is_flag=True, help="Hide home folders, user and host names and e-mail addresses, and drop pictures."
)
@click.option("--share", is_flag=True, help="As --anonymize, and leave out tool output and thinking.")
@json_option
def show(
    app: App,
    session: str,
    outline: bool,
    kind: tuple[str, ...],
    span: slice,
    form: str,
    fold: bool,
    anonymize: bool,
    share: bool,
    as_json: bool,
) -> None:
    """Print a session or part of it, as text, Markdown or one HTML page.

    \b
      vibemem show last --outline
      vibemem show 8a1a837e --share --format html > session.html
    """
    refuse_two_formats(form, as_json)
    if fold and (as_json or form != "text"):
        raise click.UsageError("--fold goes with the text format only.")
    if as_json and (anonymize or share):
        raise click.UsageError("JSON keeps what was recorded. To share a session, use --format md or html.")

    def read(memory: Memory) -> Transcript:
        start, stop, _ = span.indices(memory.session(session).message_count)
        return memory.show(session, start=start, stop=stop, kind=kind, outline=outline)

    transcript = app.read(read)
    id, count = transcript.session.reference, transcript.session.message_count
    app.count_as_read(id)
    if as_json:
        output.print_json(transcript)
    else:
        transcript = readable(without_output(transcript) if share else transcript)
        if anonymize := anonymize or share:
            from vibemem.render.anonymous import Anonymizer  # noqa: PLC0415 - its patterns are slow to compile

            transcript = Anonymizer(app.memory.show(id)).transcript(transcript)
        if form == "text":
            print_transcript(transcript, lambda message: outline or (fold and not is_conversation(message)))
        else:
            from vibemem.render import html, markdown  # noqa: PLC0415 - markdown-it is slow to import

            pictures = app.memory.images(id) if form == "html" and not anonymize else []
            page = html.render(transcript, pictures) if form == "html" else markdown.render(transcript)
            output.echo(page.encode(), end="")
    if not transcript.messages:
        output.tell(f"No message is among those asked for. The session has 0 to {count - 1}.")
        click.get_current_context().exit(1)
