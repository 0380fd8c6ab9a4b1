"""Kiro's tools, which its forms of session share."""

import re
from collections.abc import Iterable
from typing import Any

from vibemem_providers.model import Message
from vibemem_providers.steps import Step
from vibemem_providers.tools import Ending, ending_of
from vibemem_providers.turns import joined, text_of
from vibemem_providers.values import as_object, as_objects, as_text, describe_call

ACTIONS = {
    **dict.fromkeys(("shell", "execute_bash", "execute_cmd", "execute_pwsh"), "run command working_dir"),
    **dict.fromkeys(("read", "fs_read"), "read path"),
    **dict.fromkeys(("write", "fs_write"), "change path"),
    "write create": "write path content",
    "write strReplace": "replace path oldStr newStr replaceAll",
    "fs_write create": "write path file_text",
    "fs_write str_replace": "replace path old_str new_str",
}


def call_of(step: Step, tool: Any, given: Any, id: Any) -> Message:
    call = step.call(tool, given, id)
    if call.tool in ("read", "fs_read"):
        operations = as_objects(as_object(call.input).get("operations"))
        call.reads += tuple(
            path for each in operations if each.get("mode") == "Line" and (path := as_text(each.get("path")))
        )
    return call


def result_of(step: Step, id: Any, parts: Iterable[Any], status: Any) -> Message:
    """Each part is text or JSON. A command that fails is a success to Kiro."""
    texts, ending = [], Ending("ok" if as_text(status).lower() == "success" else "failed")
    for part in parts:
        fields = as_object(part)
        if "exit_status" in fields:
            texts += [as_text(fields.get("stdout")), as_text(fields.get("stderr"))]
            number = re.fullmatch(r"(?:exit (?:status|code): )?(-?\d{1,9})", str(fields["exit_status"]))
            ending = ending_of(int(number[1])) if number else Ending("failed")
        else:
            texts.append(as_text(part) or text_of(fields.get("content")) or describe_call(part))
    text = joined(*texts)
    return step.result(id, text, Ending("cancelled") if text == "Tool use was cancelled by the user" else ending)
