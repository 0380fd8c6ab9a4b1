"""The two themes, and the colours of any theme named by what they mean."""

from dataclasses import dataclass
from zlib import crc32

from rich.style import Style
from textual.color import Color
from textual.theme import Theme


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


@dataclass(frozen=True)
class ThemeStyles:
    """Styles for text that is drawn line by line."""

    text: Style
    strong: Style
    muted: Style
    faint: Style
    primary: Style
    secondary: Style
    accent: Style
    success: Style
    warning: Style
    error: Style
    match: Style
    badge: Style
    chip: Style
    """A filter or tab that is in force."""
    selected: Style
    inset: Style
    """The background of code and tool text."""
    heat: tuple[Style, ...]
    """From no activity to the most."""

    @classmethod
    def of(cls, theme: Theme, variables: dict[str, str]) -> "ThemeStyles":
        background = Color.parse(variables["background"])
        foreground = background + Color.parse(variables["foreground"])
        roles = {role: background + Color.parse(variables[f"text-{role}"]) for role in _ROLES}
        primary = roles["primary"]

        def style(colour: Color | None, behind: Color | None = None, bold: bool | None = None) -> Style:
            return Style(color=colour and colour.rich_color, bgcolor=behind and behind.rich_color, bold=bold)

        marker = background.blend(roles["warning"], 0.22) if theme.dark else Color.parse("#ffe58f")
        return cls(
            text=style(foreground),
            strong=style(foreground, bold=True),
            muted=style(background.blend(foreground, 0.66)),
            faint=style(background.blend(foreground, 0.26)),
            match=style(roles["warning"] if theme.dark else foreground, marker, bold=True),
            badge=style(background.blend(foreground, 0.8), background.blend(foreground, 0.17 if theme.dark else 0.12)),
            chip=style(background, primary, bold=True),
            selected=style(None, background.blend(primary, 0.14)),
            inset=style(None, background.blend(foreground, 0.05)),
            heat=(
                style(background.blend(foreground, 0.12)),
                *(style(background.blend(primary, share)) for share in (0.4, 0.6, 0.8, 1)),
            ),
            **{role: style(colour) for role, colour in roles.items()},
        )

    def agent(self, provider: str) -> Style:
        known = {"claude": self.accent, "codex": self.success, "gemini": self.secondary, "cursor": self.primary}
        return known.get(provider) or (self.warning, self.text)[crc32(provider.encode()) % 2]
