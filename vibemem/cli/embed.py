"""vibemem embed"""

import click

from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.options import command, json_option, refresh_option
from vibemem.text.phrases import counted


@command()
@click.option("--off", is_flag=True, help="Turn it off again, and delete the vectors.")
@click.option("--quiet", "-q", is_flag=True, help="Print nothing but errors.")
@refresh_option
@json_option
def embed(app: App, off: bool, quiet: bool, no_refresh: bool, as_json: bool) -> None:
    """Turn on search by meaning.

    This downloads a small model once (24 MB, from Hugging Face) and runs it on this machine: no text leaves it.
    If `semantic.model` in the config names an endpoint, redacted text and queries are sent there instead.
    The newest sessions come first, and you can stop it and run it again. The scheduled run and the watcher keep it up.
    """
    embedded = 0
    if off:
        app.memory.stop_embedding()
    else:
        if not no_refresh:
            app.catch_up_fully()
        with output.progress_bar(quiet) as progress:
            embedded = app.memory.embed(progress=progress)
    model = app.settings.semantic_model
    if as_json:
        output.print_json({"enabled": not off, "model": model, "embedded": embedded})
    elif not quiet:
        is_on = f"Search by meaning is on, with {model}. Embedded {counted(embedded, 'new text')}."
        output.echo(output.styled("Search by meaning is off." if off else is_on, reset=False))
