"""Every action and its keys. The bindings, the footer, the help screen and the palette all come from this table.

A letter works only where no text box has the cursor, as in the reader, so most actions have a chord as well.
"""

import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from textual.binding import Binding, BindingType
from textual.keys import Keys, format_key, key_to_character
from textual.screen import Screen

_UNBOUND = "unbound:"  # Textual can remap only a binding that has a key
_SHORT_NAMES = {"escape": "esc", "enter": "enter", "pageup": "pgup", "pagedown": "pgdn", "underscore": "/"}

TABS = ("active", "notes", "review", "map", "excluded", "overview")
NOTE_TABS = ("notes", "review")


class Action(NamedTuple):
    keys: str
    description: str
    hint: str = ""
    """Its word in the footer, which has only the common keys."""


# heading in the help screen: {id, which is also the name of the `action_` method: action}
GROUPS: dict[str, dict[str, Action]] = {
    "Search": {
        "read": Action("enter", "Read the session at the hit", "read"),
        "filter": Action("ctrl+f", "Filter: agent, project, date, tag and more"),
        "this_project": Action("ctrl+g", "This project only, or all"),
        "team": Action("ctrl+b", "Search your team, or your own memory"),
        "sort": Action("f2", "Sort by best match or newest"),
        "clear": Action("escape", "Clear the query, then the filters"),
        "open_notes": Action("f9", "Open the notes that match"),
        "more_context": Action("shift+right", "Show more context"),
        "less_context": Action("shift+left", "Show less context"),
        "context_down": Action("shift+down,ctrl+down", "Scroll the context down"),
        "context_up": Action("shift+up,ctrl+up", "Scroll the context up"),
    },
    "Session": {
        "resume": Action("r,ctrl+r", "Resume in its agent", "resume"),
        "resume_in": Action("R,alt+r", "Go on in another agent…"),
        "diff": Action("d,alt+d", "Show what it changed", "diff"),
        "view_file": Action("v,alt+v", "Show a file as it was left…"),
        "next_match": Action("n,tab,ctrl+n", "Next match", "match"),
        "previous_match": Action("N,shift+tab", "Previous match"),
        "copy": Action("y,ctrl+y", "Copy…", "copy"),
        "copy_message": Action("", "Copy the message"),
        "copy_id": Action("", "Copy the session's id"),
        "copy_command": Action("", "Copy the resume command"),
        "copy_code": Action("c,alt+c", "Copy a command or code block"),
        "star": Action("asterisk,alt+s", "Star it, or take the star away"),
        "tag": Action("t,alt+t", "Tag…"),
        "rename": Action("e,alt+e", "Rename…"),
        "delete": Action("x,ctrl+x", "Delete"),
        "unfold_all": Action("o,ctrl+o", "Unfold or fold tools and thinking"),
        "related": Action("l,ctrl+l", "List related sessions"),
        "save": Action("s,ctrl+s", "Save as Markdown"),
        "share": Action("S,alt+h", "Save for sharing"),
        "export_session": Action("E,alt+x", "Export this session"),
        "remember": Action("m,f3", "Save the message as a note"),
    },
    "Reader": {
        "back": Action("escape,q", "Close it", "back"),
        "find": Action("slash,ctrl+f", "Find in this session", "find"),
        "fold": Action("enter,space", "Unfold or fold this message", "fold"),
        "next_prompt": Action("right_square_bracket,J", "Next prompt", "prompt"),
        "previous_prompt": Action("left_square_bracket,K", "Previous prompt"),
        "outline": Action("O", "Outline: prompts and how turns ended", "outline"),
        "subagents": Action("a", "Go to a sub-agent"),
        "parent": Action("p", "Go to the parent session"),
        "first": Action("g,home", "Go to the start"),
        "last": Action("G,end", "Go to the end"),
    },
    "Diff, file or report": {
        "next_section": Action("right_square_bracket,J", "Next file or project", "next"),
        "previous_section": Action("left_square_bracket,K", "Previous file or project"),
        "whole_file": Action("enter", "Show the whole of this file", "whole file"),
        "save_text": Action("s,ctrl+s", "Save it to a file", "save"),
        "copy_text": Action("y,ctrl+y", "Copy all of it", "copy"),
    },
    "Notes": {
        "add_note": Action("ctrl+n", "Write a note", "new"),
        "edit_note": Action("enter,f2", "Edit the note", "edit"),
        "history": Action("ctrl+r", "Show its revisions", "history"),
        "revert": Action("enter", "Go back to the selected revision"),
        "pin": Action("ctrl+s", "Pin or unpin it"),
        "archive": Action("ctrl+l", "Archive it"),
        "activate": Action("ctrl+o", "Approve, unarchive or restore it", "activate"),
        "delete_note": Action("ctrl+x", "Delete the note", "delete"),
        "copy_note": Action("ctrl+y", "Copy its text"),
        "filter_notes": Action("ctrl+f", "Filter: kind, state"),
    },
    "Editor": {
        "store": Action("ctrl+s", "Save what is written"),
        "next_kind": Action("f2", "Make it the next kind of note"),
        "toggle_global": Action("ctrl+g", "Make it global, or the project's"),
    },
    "Review": {
        "accept": Action("a", "Accept"),
        "reword": Action("e", "Edit, then accept"),
        "dismiss": Action("d", "Dismiss for good"),
        "keep_first": Action("1", "Keep the first of the two"),
        "keep_second": Action("2", "Keep the second of the two"),
        "keep_both": Action("b", "Keep both"),
        "see_evidence": Action("enter", "Go to the first of the evidence", "evidence"),
        "dream": Action("r,ctrl+r", "Dream: look for things to tidy", "dream"),
    },
    "Map": {
        "enter_row": Action("enter", "Fold, or go to the file's sessions", "open"),
        "expand": Action("right", "Unfold the folder"),
        "collapse": Action("left", "Fold the folder, or go up to it"),
        "choose_project": Action("ctrl+g", "Map another project", "project"),
        "recover_file": Action("ctrl+o", "Show the file as the agents left it", "text"),
    },
    "Overview": {
        "usage_by": Action("ctrl+g", "Group usage by day, project, model…", "group"),
        "period": Action("ctrl+f", "Choose the period of usage and report", "period"),
        "report": Action("ctrl+r", "Write a stand-up report", "report"),
    },
    "Links": {
        "next_link": Action("tab", "Next link or citation", "links"),
        "previous_link": Action("shift+tab", "Previous link or citation"),
        "follow": Action("enter", "Follow it", "follow"),
        "step_back": Action("escape", "Go back a step"),
    },
    "Excluded": {
        "restore": Action("enter,ctrl+r", "Restore the session", "restore"),
        "purge": Action("ctrl+x", "Purge: erase its text for good", "purge"),
    },
    "Move": {
        "down": Action("down,j", "Down"),
        "up": Action("up,k", "Up"),
        "page_down": Action("pagedown", "A page down"),
        "page_up": Action("pageup", "A page up"),
    },
    "Anywhere": {
        "undo": Action("ctrl+z", "Undo the last delete", "undo"),
        "next_tab": Action("ctrl+t,f8", "Next tab", "tabs"),
        "previous_tab": Action("f7", "Previous tab"),
        "leave_tab": Action("escape", "Go back to the search"),
        **{f"tab_{tab}": Action("", f"Go to {tab.title()}") for tab in TABS},
        "import": Action("f5", "Import from a file"),
        "export": Action("f6", "Export to a file"),
        "toggle_theme": Action("f4", "Switch between light and dark"),
        "change_theme": Action("", "Choose a theme…"),
        "command_palette": Action("ctrl+p", "List all that can be done here", "more"),
        "help": Action("question_mark,f1,ctrl+underscore", "Show the keys", "help"),
        "quit": Action("ctrl+c,ctrl+q", "Quit"),
    },
}
ACTIONS = {id: action for group in GROUPS.values() for id, action in group.items()}
ABOUT_NOTES = {
    *(id for heading in ("Notes", "Editor", "Review") for id in GROUPS[heading]),
    *(f"tab_{tab}" for tab in NOTE_TABS),
    "open_notes",
    "remember",
}
MOVES = {"down": "move(1)", "up": "move(-1)", "page_down": "page(1)", "page_up": "page(-1)"}


def bind(*ids: str, **calls: str) -> list[BindingType]:
    """Bindings for a widget. An id runs the action of the same name, unless a keyword gives it another."""
    return [
        Binding(ACTIONS[id].keys or _UNBOUND + id, call, ACTIONS[id].description, priority=id == "quit", id=id)
        for id, call in ({id: id for id in ids} | calls).items()
    ]


def checked(keymap: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """What can be used of `[tui.keys]`, and a sentence about each entry that cannot."""
    usable, problems = {}, []
    for id, keys in keymap.items():
        if id not in ACTIONS:
            problems.append(f"`{id}` under [tui.keys] is not an action. The manual's tui.md lists their names.")
        elif not all(_is_key(key.strip()) for key in keys.split(",")):
            problems.append(f'`{id}` under [tui.keys] has no such key as {keys!r}. Write keys like "ctrl+e,f9".')
        else:
            usable[id] = keys
    return usable, problems


def label(key: str) -> str:
    """`^r` for ctrl+r."""
    *modifiers, name = key.split("+") if len(key) > 1 else [key]
    name = name.upper() if re.fullmatch(r"f\d+", name) else _SHORT_NAMES.get(name) or format_key(name)
    return "".join("^" if modifier == "ctrl" else f"{modifier}+" for modifier in modifiers) + name


def keys_of(id: str, keymap: Mapping[str, str]) -> list[str]:
    return [key.strip() for key in keymap.get(id, ACTIONS[id].keys).split(",") if key]


def is_typed(key: str) -> bool:
    """Whether a text box would take the key as text."""
    character = key_to_character(key)
    return character is not None and character.isprintable()


class Available(NamedTuple):
    id: str
    key: str
    """The first that works here, or nothing."""
    run: Callable[[], Awaitable[bool]]


def available(screen: Screen[Any]) -> Iterator[Available]:
    """The actions that `screen` offers at this moment, in the order of the table."""
    found: dict[str, Available] = {}
    typing = screen.focused is not None and screen.focused.check_consume_key("a", "a")
    for key, (node, binding, _, _) in screen.active_bindings.items():
        if binding.id in ACTIONS and not (binding.id in found and found[binding.id].key):
            works = not key.startswith(_UNBOUND) and not (typing and is_typed(key))
            found[binding.id] = Available(binding.id, key * works, partial(screen.app.run_action, binding.action, node))
    return (found[id] for id in ACTIONS if id in found)


def _is_key(key: str) -> bool:
    name = re.sub(r"^((ctrl|shift|alt|meta|super)\+)+", "", key)
    return len(name) == 1 or name in {known.value for known in Keys} or len(key_to_character(name) or "") == 1
