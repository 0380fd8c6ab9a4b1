"""The two themes, and the colours of any theme named by what they mean."""

from zlib import crc32

from rich.style import Style
from textual.color import Color
from textual.theme import Theme

from vibemem_providers.registry import installed


def _theme(name: str, dark: bool, **colours: str) -> Theme:
    # Textual would wash these out for use as text, and they were chosen to be read as they are.
    variables = {f"text-{role}": colours[role] for role in _ROLES}
    return Theme(name, dark=dark, variables=variables, **colours)  # type: ignore[arg-type]


_ROLES = ("primary", "secondary", "accent", "success", "warning", "error")

DARK = _theme(
    "vibemem-dark",
    dark=True,
    primary="#b3a1ff",
    secondary="#6cc4ee",
    accent="#ff9e72",
    success="#7fd6a4",
    warning="#f5cf6b",
    error="#ff7b8a",
    foreground="#dcdde6",
    background="#17171d",
    surface="#202029",
    panel="#2c2c38",
)
LIGHT = _theme(
    "vibemem-light",
    dark=False,
    primary="#6243cf",
    secondary="#0b6ea3",
    accent="#b8501a",
    success="#1a7a48",
    warning="#946200",
    error="#c22940",
    foreground="#25242e",
    background="#fcfbf9",
    surface="#f1efec",
    panel="#e4e1dd",
)


def _style(colour: Color | None, background: Color | None = None, bold: bool | None = None) -> Style:
    return Style(color=colour and colour.rich_color, bgcolor=background and background.rich_color, bold=bold)


class ThemeStyles:
    """Styles for text that is drawn line by line."""

    def __init__(self, theme: Theme, variables: dict[str, str]) -> None:
        back = Color.parse(variables["background"])
        fore = back + Color.parse(variables["foreground"])
        roles = {role: back + Color.parse(variables[f"text-{role}"]) for role in _ROLES}
        primary = roles["primary"]
        marker = back.blend(roles["warning"], 0.22) if theme.dark else Color.parse("#ffe58f")

        self.text, self.strong = _style(fore), _style(fore, bold=True)
        self.muted, self.faint = _style(back.blend(fore, 0.66)), _style(back.blend(fore, 0.26))
        self.primary, self.secondary, self.accent, self.success, self.warning, self.error = map(_style, roles.values())
        self.match = _style(roles["warning"] if theme.dark else fore, marker, bold=True)
        self.badge = _style(back.blend(fore, 0.8), back.blend(fore, 0.17 if theme.dark else 0.12))
        self.chip = _style(back, primary, bold=True)
        """A filter or tab that is in force."""
        self.selected = _style(None, back.blend(primary, 0.14))
        self.inset = _style(None, back.blend(fore, 0.05))
        """The background of code and tool text."""
        self.heat = [
            _style(back.blend(fore, 0.12)),
            *(_style(back.blend(primary, part)) for part in (0.4, 0.6, 0.8, 1)),
        ]
        """From no activity to the most."""

    def of_diff(self, line: str) -> Style:
        return {"+": self.success, "-": self.error, "@": self.secondary, "\\": self.muted}.get(line[:1], self.text)

    def agent(self, provider: str) -> Style:
        if (adapter := installed().providers.get(provider)) and adapter.colour:
            hues = {"yellow": self.accent, "green": self.success, "blue": self.secondary, "magenta": self.primary}
            return hues[adapter.colour]
        return (self.warning, self.text)[crc32(provider.encode()) % 2]
