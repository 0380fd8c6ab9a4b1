"""What Codex's tools answered the model, and how they ended."""

import re
from typing import Any, NamedTuple

from vibemem_providers.calls import Edit
from vibemem_providers.codex.content import decoded
from vibemem_providers.model import Image
from vibemem_providers.tools import Ending, ending_of, images_in, typed_answer
from vibemem_providers.turns import joined, text_of
from vibemem_providers.values import as_object, as_objects, as_text

_ENVELOPES = ("Chunk ID: ", "Command: ", "Exit code: ", "Wall time", "Script ")
_EXIT = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (-?\d{1,10})$")
_RUNNING = re.compile(r"(?m)^(Process|Script) running with (?:session|cell) ID (\w{1,40})")
_PACKED = re.compile(r'\{"(?:output|content)":|\{\s*"chunk_id":|\[\{"(?:type|text)":')
_CUT_CHUNK = re.compile(
    r'Warning: truncated output.*\n.*\n+\{\s*"chunk_id":[^{}]{0,100}?"(exit_code|session_id)": ?(-?\d{1,10})'
)
_PRINTED_EXIT = re.compile(r"(?i)exit(?:[_ ]?code)?[=: ]+(-?\d{1,10})(?:\n|$)")
_CANCELLED = re.compile(r"aborted(?: by user|$)|Script terminated|Wall time: .*\naborted by user|user cancelled MCP")
_DENIED = re.compile(
    r"(?:exec command|patch) rejected|(?:user )?rejected (?:by|MCP)|This action was rejected|failed in sandbox"
    r"|(?s:exec_command failed.*?(?:Rejected\(|Sandbox\(?Denied))"
    r"|failed to parse function arguments|unsupported (?:custom tool )?call"  # Codex itself refused, so nothing ran
)
_FAILED = re.compile(
    r"(?:apply_patch verification|exec_command|write_stdin|collab \w+|resources/\w+) failed|execution error"
    r"|tool call error|Script failed"
)


class Output(NamedTuple):
    text: str
    ending: Ending | None = None
    """None if the output does not say."""
    images: tuple[Image, ...] = ()
    edits: tuple[Edit, ...] = ()
    reads: tuple[str, ...] = ()
    process: str = ""
    cell: str = ""
    """The id under which a command, or a script, is still running."""


def output_in(output: Any) -> Output:
    """The output in a response item, without the timings and chunk ids around it."""
    failure = None
    if isinstance(output, dict):
        output, failure = output.get("content"), Ending("failed") if output.get("success") is False else None
    text, images = text_of(output), images_in(output)
    if text.startswith(_ENVELOPES) and 0 <= text.find("Wall time") < (end := _end_of_header(text)):
        header, body = text[:end], text[end + len("\nOutput:") :].lstrip("\n")
        found = _with_header(header, body)
    else:
        found = Output(text, refusal) if (refusal := _refusal(text)) else unpacked(text)
    return found._replace(ending=found.ending or failure, images=images or found.images)


def _end_of_header(text: str) -> int:
    return text.find("\nOutput:", max(text.find("Wall time"), 0))


def _with_header(header: str, body: str) -> Output:
    if running := _RUNNING.search(header):
        process, cell = (running[2], "") if running[1] == "Process" else ("", running[2])
        return Output(body, Ending("unknown"), process=process, cell=cell)
    if ending := exit_in(header):
        return Output(body, ending)
    if stopped := _refusal(header):
        return Output(body, _refusal(body.rpartition("Script error:\n")[2]) or stopped)
    return unpacked(body)


def exit_in(header: str) -> Ending | None:
    return ending_of(int(found[-1])) if (found := _EXIT.findall(header)) else None


def _refusal(text: str) -> Ending | None:
    if _CANCELLED.match(text):
        return Ending("cancelled")
    return Ending("denied") if _DENIED.match(text) else Ending("failed") if _FAILED.match(text) else None


def unpacked(text: str) -> Output:
    if cut := _CUT_CHUNK.match(text):
        return _chunk(text, {cut[1]: int(cut[2])})
    fields = as_object(value := decoded(text) if _PACKED.match(text) else None)
    if isinstance(fields.get("output"), str) and ("metadata" in fields or "chunk_id" in fields):
        return _chunk(fields["output"], as_object(fields.get("metadata", fields)))
    blocks = as_objects(fields.get("content", value))
    if blocks and all(block.get("type") in ("text", "image") for block in blocks):
        return Output(text_of(blocks), Ending("failed") if fields.get("isError") else None, images_in(blocks))
    return Output(text)


def _chunk(text: str, facts: dict[str, Any]) -> Output:
    if type(status := facts.get("exit_code")) is int:
        return Output(text, ending_of(status))
    return Output(text, Ending("unknown"), process=str(facts.get("session_id") or "")[:40])


def printed(output: Any) -> list[str]:
    """Each text that a script printed."""
    return [as_text(block["text"]) for block in as_objects(output)[1:] if "text" in block]


def printed_exit(texts: list[str]) -> Ending | None:
    """For a script that prints its command's status, in the way of `exit=1`."""
    found = [match[1] for text in texts if (match := _PRINTED_EXIT.match(text))]
    return ending_of(int(found[0])) if len(found) == 1 else None


def answers_typed(text: str, offered: list[str]) -> str:
    """What the person wrote in answer to `request_user_input`."""
    questions = as_object(as_object(decoded(text)).get("answers")).values()
    answers = [as_text(answer) for question in questions for answer in as_object(question).get("answers") or ()]
    typed = [typed_answer(answer, offered) for answer in answers if answer != "None of the above"]
    return joined(*[answer.removeprefix("user_note: ") for answer in typed])
