"""Translating the rows of the second generation, so that a turn reads the same in whichever tables it stands."""

import re

from vibemem_providers.model import Json
from vibemem_providers.opencode.turn import Turn
from vibemem_providers.turns import joined, tagged, text_of
from vibemem_providers.values import as_object, as_objects, as_text

_NO_TEXT = ("system", "skill", "idle", "model-switched", "agent-switched")
_LOST_ATTACHMENT = re.compile(r"(?:\A|\n\n)\[Attachment unavailable after migration: .*\](?=\n\n|\Z)")
_PASTED_FILE = re.compile(r'(?:\A|\n\n)<file name="[^"\n]*">\n')
_SUBAGENT_OPENING = "You are a subagent spawned by another session.\n"


def turn_of(name: str, kind: str, row: Json) -> Turn:
    message = {
        "role": "user" if kind == "user" else "assistant",
        "summary": kind == "compaction",
        "modelID": as_object(row.get("model")).get("id"),
        "path": {"cwd": as_object(row.get("location")).get("directory")},
        **{key: row.get(key) for key in ("time", "tokens", "error")},
    }
    return Turn(name, message, [(f"{name}.{number}", part) for number, part in enumerate(_parts(kind, row))])


def _parts(kind: str, row: Json) -> list[Json]:
    match kind:
        case "user":
            files = [file | {"type": "file"} for file in as_objects(row.get("files"))]
            return [{"type": "text", "text": _typed(as_text(row.get("text")))}, *files]
        case "assistant" if isinstance(row.get("content"), list):
            return [_tool(item) if item.get("type") == "tool" else item for item in as_objects(row["content"])]
        case "compaction":
            return [{"type": "text", "text": row.get("summary")}] if row.get("status") == "completed" else []
        case "shell":
            return [_typed_command(row)]
        case "synthetic":
            return _end_of_background_command(row)
    return [] if kind in (*_NO_TEXT, "location-switched") else [{"type": f"message:{kind}"}]


def _typed(prompt: str) -> str:
    """Less what the migration, `run --file` and the start of a sub-agent add."""
    if "[Attachment unavailable" in prompt:
        prompt = _LOST_ATTACHMENT.sub("", prompt).removeprefix("\n\n")
    if prompt.endswith("</file>") and (pasted := _PASTED_FILE.search(prompt)):
        prompt = prompt[: pasted.start()]
    return prompt.removeprefix(_SUBAGENT_OPENING)


def _tool(item: Json) -> Json:
    state = as_object(item.get("state"))
    content, error = as_objects(state.get("content")), as_object(state.get("error"))
    translated = {
        "output": joined(text_of(content), as_text(error.get("message"))),
        "error": error.get("message"),
        "errorType": error.get("type"),
        "attachments": [block | {"url": block.get("uri")} for block in content if block.get("type") == "file"],
        "time": {"end": as_object(item.get("time")).get("completed")},
    }
    return {"type": "tool", "tool": item.get("name"), "state": state | translated}


def _typed_command(row: Json) -> Json:
    status = row.get("status")
    state = {
        "status": "running" if status == "running" else "completed",
        "input": {"command": row.get("command")},
        "output": as_object(row.get("output")).get("output"),
        "errorType": "aborted" if status == "killed" else None,
        "metadata": {"exit": row.get("exit"), "timeout": status == "timeout"},
        "time": {"end": as_object(row.get("time")).get("completed")},
    }
    return {"type": "tool", "tool": "shell", "state": state}


def _end_of_background_command(row: Json) -> list[Json]:
    """Of all that is injected, only this is recorded nowhere else."""
    metadata, text = as_object(row.get("metadata")), as_text(row.get("text"))
    if metadata.get("source") != "shell":
        return []
    output = tagged(re.sub(r"(?s)\A.*?<shell .*?\">\n", "<shell>", text, count=1), "shell") or text
    return [{"type": "shell-ended", "state": {"status": "completed", "output": output, "metadata": metadata}}]
