"""Claude Code's own slash commands."""

# Their arguments are settings, which would make poor prompts and worse titles.
SETTING_COMMANDS = (
    r"/(?:add-dir|agents|branch|clear|color|config|copy|effort|export|fast|hooks|ide|login|mcp|model|output-style"
    r"|permissions|plugins?|rename|resume|sandbox|theme)"
)
