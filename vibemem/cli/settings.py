"""vibemem config and completion"""

import os
from typing import Any

import click
import orjson
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from vibemem import config
from vibemem.agents.roots import find_roots, not_found, notable_roots, origin_of
from vibemem.cli import output
from vibemem.cli.app import App
from vibemem.cli.options import command, json_option


@command("config")
@click.option("--all", "every_root", is_flag=True, help="Also list the usual places that do not exist here.")
@json_option
def show_config(app: App, every_root: bool, as_json: bool) -> None:
    """Show each setting and where it came from."""
    settings, file = app.settings, config.config_file()
    values = {
        name: {"value": getattr(settings, config.field_of(name)), "origin": settings.origins.get(name, "default")}
        for name in config.OPTIONS
        if name != "roots"
    }
    shown = find_roots(settings) if every_root or as_json else notable_roots(settings)
    roots: list[dict[str, Any]] = [
        {"provider": name, "path": path, "exists": os.path.exists(path), "origin": origin_of(settings, name, path)}
        for name, paths in shown.items()
        for path in paths
    ]
    if as_json:
        output.print_json({"file": file, "settings": values, "roots": roots})
        return
    output.echo(output.styled(f"Config file: {file}" + ("" if file.exists() else " (there is none yet)") + "\n"))
    rows = [
        (name, orjson.dumps(entry["value"], default=str).decode(), entry["origin"]) for name, entry in values.items()
    ]
    rows += [
        (f"roots.{root['provider']}", root["path"] + ("" if root["exists"] else " (missing)"), root["origin"])
        for root in roots
    ]
    output.table([name, output.styled(value), output.styled(origin, dim=True)] for name, value, origin in rows)
    if not every_root and (absent := [name for name, paths in shown.items() if not paths]):
        output.echo(f"\n{not_found(absent)}")


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that completes commands, ids and filters.

    For example, in ~/.bashrc: eval "$(vibemem completion bash)"
    """
    completer = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    output.echo(completer(ctx.find_root().command, {}, "vibemem", "_VIBEMEM_COMPLETE").source())
