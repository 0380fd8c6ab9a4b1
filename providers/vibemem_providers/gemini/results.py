"""What a tool answered, and how its call ended."""

import os
import re
from itertools import takewhile

from vibemem_providers.calls import Outcome
from vibemem_providers.gemini.parts import parts_of, text_of
from vibemem_providers.gemini.project import Project
from vibemem_providers.gemini.shell import SHELL, read_ending
from vibemem_providers.model import Json, Message
from vibemem_providers.tools import images_in
from vibemem_providers.turns import joined
from vibemem_providers.values import as_object, as_text, describe_call, read_side_file

_SHORTENED = ("Output too large.", "<tool_output_masked>")
_SIDE_FILE = re.compile(r"(?:For full output see|Full output available at): .{0,1024}[/\\]tool-outputs[/\\](.+)")
_UNTRUSTED_TAG = re.compile(r"^</?untrusted_context>$\n?", re.MULTILINE)
_INSTRUCTIONS = "\n\n--- Newly Discovered Project Context ---\n"  # a GEMINI.md near the file
_END_OF_INSTRUCTIONS = "\n--- End Project Context ---"
_REFUSED = re.compile(
    r"\[Operation Cancelled\] (?:Reason: )?User (?:denied|did not allow)|[^\n]{0,200} denied by policy"
)
_DISMISSED = ("User dismissed ask_user", "User cancelled the plan approval", "User cancelled entering Plan Mode")


def read_result(entry: Json, result: Message, path: str) -> Message | None:
    """Fill in `result`. None while the call has not ended."""
    tool, status, shown = entry.get("name"), entry.get("status"), as_text(entry.get("resultDisplay"))
    if not entry.get("result") and status not in ("error", "cancelled"):
        return None
    parts = parts_of(entry.get("result"))
    answer, attached = _own_answer(parts, entry.get("id"))
    response = as_object(answer.get("response"))
    said = response.get("error") or response.get("output") or text_of(response.get("content"))
    text = joined(as_text(said) or describe_call(said), text_of(parts))
    if text.startswith(_SHORTENED):
        whole = _side_file(text, path)
        text, result.preview = whole or text, not whole
    if text.endswith(_END_OF_INSTRUCTIONS) and _INSTRUCTIONS in text:
        text = text.rpartition(_INSTRUCTIONS)[0]
    result.text = text if tool == "read_file" else _UNTRUSTED_TAG.sub("", text).rstrip()
    result.images = images_in(answer.get("parts")) + images_in(attached)
    result.outcome = _outcome(entry, response, result.text)
    if tool == SHELL:
        read_ending(result, shown)
    # What the screen showed is whole in some runs where the result is not.
    if (result.preview and len(shown) > len(result.text)) or not (result.text or answer):
        result.text = shown
    return result


def _own_answer(parts: list[Json], call: object) -> tuple[Json, list[Json]]:
    """With the parts that follow it. Some versions give each call the results of all the calls that ran with it."""
    answers = {at: as_object(part["functionResponse"]) for at, part in enumerate(parts) if "functionResponse" in part}
    own = next((at for at, answer in answers.items() if answer.get("id") == call), min(answers, default=-1))
    return answers.get(own, {}), list(takewhile(lambda part: "functionResponse" not in part, parts[own + 1 :]))


def _outcome(entry: Json, response: Json, text: str) -> Outcome:
    status = entry.get("status")
    if status in ("error", "cancelled") or "error" in response:
        return "denied" if _REFUSED.match(text) else "cancelled" if status == "cancelled" else "failed"
    if entry.get("name") in ("ask_user", "enter_plan_mode", "exit_plan_mode"):
        return "denied" if text.startswith("Plan rejected") else "cancelled" if text.startswith(_DISMISSED) else "ok"
    return "ok"


def _side_file(notice: str, transcript: str) -> str | None:
    """Look beside the transcript rather than at the path given: the folder may have moved, and a tool may lie."""
    named = _SIDE_FILE.search(notice)
    steps = re.split(r"[/\\:]", named[1].strip()) if named else []
    if not steps or ".." in steps:
        return None
    return read_side_file(os.path.join(Project(transcript).folder, "tool-outputs", *steps))
