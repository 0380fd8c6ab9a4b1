"""Claude Code's list of all that was typed. A line has a placeholder for each paste, and long ones lie in files."""

import os
import re

from vibemem_providers.claude.commands import SETTING_COMMANDS
from vibemem_providers.integration import PromptHistory, Typed
from vibemem_providers.model import Json
from vibemem_providers.values import as_object, as_text, read_side_file

_PLACEHOLDER = re.compile(r"\[(?:Pasted|\.\.\.Truncated) text #(\d+)(?: \+\d+ lines)?(?:\.\.\.)?\]")
_COMMAND = re.compile(r"(?s)(/[\w:-]+)(?:\s+(.*))?")


class ClaudeHistory(PromptHistory):
    session_field, time_field, text_field = "sessionId", "timestamp", "display"
    shell_tool = "Bash"

    def typed(self, line: Json, root: str) -> Typed:
        text, folder = line["display"].strip(), as_text(line.get("project")) or None
        # With no argument, nothing tells a command that asks the model from one that works the program.
        if (command := _COMMAND.fullmatch(text)) and (not command[2] or re.fullmatch(SETTING_COMMANDS, command[1])):
            return Typed("", folder, name=command[2] if command[1] == "/rename" else None)
        pastes = as_object(line.get("pastedContents"))
        found = {number: _content(as_object(pastes.get(number)), root) for number in _PLACEHOLDER.findall(text)}
        text = _PLACEHOLDER.sub(lambda placeholder: found[placeholder[1]] or placeholder[0], text)
        return Typed(text, folder, is_cut=not all(found.values()))

    def side_files(self, line: Json, root: str) -> list[str]:
        pastes = as_object(line.get("pastedContents")).values()
        return [path for paste in pastes if (path := _file_of(as_object(paste), root))]


def _content(paste: Json, root: str) -> str | None:
    path = _file_of(paste, root)
    return as_text(paste.get("content")) or (path and read_side_file(path))


def _file_of(paste: Json, root: str) -> str | None:
    name = as_text(paste.get("contentHash"))
    return os.path.join(root, "paste-cache", f"{name}.txt") if name.isalnum() else None
