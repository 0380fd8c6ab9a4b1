"""XML in a message's text: the calls and thinking of a model, and the tags around what a person typed."""

import re
from collections.abc import Callable, Iterator

from vibemem_providers.model import Json
from vibemem_providers.turns import joined

TYPED = re.compile(r"<(task|feedback|answer|user_message|user_input|user_command)(?: [^<>\n]*)?>")
_TOOLS = (
    "access_mcp_resource|act_mode_respond|apply_diff|apply_patch|ask_followup_question|attempt_completion"
    "|browser_action|codebase_search|condense|delete_file|edit_file|execute_command|fetch_instructions|generate_image"
    "|insert_content|list_code_definition_names|list_files|load_mcp_documentation|new_rule|new_task|plan_mode_respond"
    "|read_file|replace_in_file|report_bug|run_slash_command|search_and_replace|search_files|summarize_task"
    "|switch_mode|update_todo_list|use_mcp_tool|use_skill|use_subagents|web_fetch|web_search|write_to_file"
)
_OPENING = re.compile(rf"<(thinking)>|<({_TOOLS})>(?=\s*<)")
_PARAMETER = re.compile(r"<(\w+)>")
_INTERRUPTED = re.compile(r"\[Response interrupted by [^\]]*\]\s*$")
_VERBATIM = ("content", "diff")


def typed(text: str) -> tuple[str, str]:
    """What the first such tag encloses, and the rest. Files that were mentioned follow it, and may hold the tag too."""
    if not (opening := TYPED.search(text)):
        return "", text
    closing = f"</{opening[1]}>"
    if f"\n{closing}" in text:
        inside, end = _until(f"\n{closing}", text, opening.end(), text.find)
    else:
        inside, end = _until(closing, text, opening.end(), text.rfind)
    return inside, joined(text[: opening.start()].strip(), text[end:].strip())


def pieces(text: str, has_calls: bool) -> Iterator[tuple[str, str | Json]]:
    """Each with its tag: none for plain text, `thinking`, or a tool's name, which comes with the arguments."""
    text, position = _INTERRUPTED.sub("", text), 0
    while has_calls and (opening := _OPENING.search(text, position)):
        yield "", text[position : opening.start()]
        tag = opening[1] or opening[2]
        inside, position = _until(f"</{tag}>", text, opening.end(), text.find)
        yield tag, inside if opening[1] else _arguments(inside)
    yield "", text[position:]


def _arguments(text: str) -> Json:
    arguments, position = {}, 0
    while opening := _PARAMETER.search(text, position):
        name = opening[1]
        # A file may hold the closing tag itself.
        value, position = _until(f"</{name}>", text, opening.end(), text.rfind if name in _VERBATIM else text.find)
        arguments[name] = value.removeprefix("\n") if name in _VERBATIM else value.strip()
    return arguments


def _until(closing: str, text: str, start: int, find: Callable[[str, int], int]) -> tuple[str, int]:
    """What lies before the tag, and where the text goes on. A reply may be cut short of it."""
    end = find(closing, start)
    return (text[start:], len(text)) if end < 0 else (text[start:end], end + len(closing))
