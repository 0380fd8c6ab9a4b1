"""The command palette: whatever can be done at this moment, with the key that does it."""

from collections.abc import Callable
from functools import partial

from vibemem.tui import keys
from vibemem.tui.base_app import BaseApp
from vibemem.tui.dialogs.picker import Choice, Picker

_LEFT_OUT = {*keys.MOVES, "command_palette", "copy"}


def offer_commands(app: BaseApp) -> None:
    commands: list[Choice[Callable[[], object]]] = [
        Choice(keys.ACTIONS[id].description, run, keys.label(key) if key else "")
        for id, key, run in keys.available(app.screen)
        if id not in _LEFT_OUT
    ]
    _offer(app, "Commands", commands)


def offer_themes(app: BaseApp) -> None:
    themes: list[Choice[Callable[[], object]]] = [
        Choice(
            name, partial(setattr, app, "theme", name), "dark" if theme.dark else "light", in_force=name == app.theme
        )
        for name, theme in sorted(app.available_themes.items(), key=lambda pair: not pair[0].startswith("vibemem"))
    ]
    _offer(app, "Theme", themes)


def _offer(app: BaseApp, title: str, choices: list[Choice[Callable[[], object]]]) -> None:
    def chosen(run: Callable[[], object] | None) -> None:
        if run:
            app.call_later(run)

    app.push_screen(Picker(title, choices), chosen)
