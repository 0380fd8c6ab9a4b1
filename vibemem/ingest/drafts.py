"""From an adapter's events to the store's terms.

Any field may have any type. Found out here, a wrong one costs that event and not those that are stored with it.
"""

import base64
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

from vibemem.store import flags, requests
from vibemem.store.addresses import KIND_BITS
from vibemem.store.environments import Environment
from vibemem.store.requests import RequestRow
from vibemem.store.rows import Draft, Touches, short_hash
from vibemem.text.clean import clean
from vibemem.text.phrases import size
from vibemem_providers.calls import Edit, Task, WholeFile
from vibemem_providers.model import Image, Json, Message, Request
from vibemem_providers.tools import below
from vibemem_providers.values import PLAUSIBLE_TIMES, as_count, describe_call

_EXIT_STATUSES = range(-(1 << 32), 1 << 32)


def says_nothing(message: Message) -> bool:
    is_blank = not message.text or message.text.isspace()
    return is_blank and not (message.tool or message.failed or message.outcome or message.images)


def draft(message: Message, environment: Environment, keeps_images: bool) -> Draft:
    id, kind, text, tool = message.id, message.kind, message.text, message.tool or None
    if kind not in KIND_BITS:
        raise TypeError(kind)
    require_text(id, text, tool or "", message.folder or "")
    if message.input and not text:
        text = describe_call(message.input)
    if message.images:
        text = "\n".join(filter(None, (text, *map(_image_line, message.images))))
    if message.folder:
        environment = environment._replace(folder=message.folder)
    call = short_hash(message.call) if message.call else None
    status = message.exit_status if type(message.exit_status) is int and message.exit_status in _EXIT_STATUSES else None
    structure = status, _details(message), environment, tuple(_decoded(message.images)) if keeps_images else ()
    return Draft(id, kind, text, _time(message.time), tool, call, _flags(message), _touches(message), *structure)


def request_row(request: Request, environment: Environment) -> RequestRow | None:
    """None if it used no token."""
    require_text(request.id, request.model or "")
    counts = request.input, request.output, request.cache_read, request.cache_write, request.cache_write_1h
    if not any(tokens := [as_count(count) for count in counts]):
        return None
    if request.model:
        environment = environment._replace(model=request.model)
    return RequestRow._make((requests.id_of(request.id), _time(request.time), *tokens, environment))


def require_text(*values: object) -> None:
    for value in values:
        if not isinstance(value, str):
            raise TypeError(value)


def _time(time: int | None) -> int | None:
    return time if type(time) is int and time in PLAUSIBLE_TIMES else None


def _flags(message: Message) -> int:
    outcome = message.outcome or ("failed" if message.failed else None)
    bits = flags.OF_OUTCOME[outcome] if outcome else 0
    return bits | flags.PREVIEW * bool(message.preview) | flags.POLL * bool(message.polls)


def _touches(message: Message) -> Touches:
    written = list(message.writes)
    if message.kind == "tool_call":  # its result would only repeat them
        edited = [path for edit in message.edits for path in (edit.path, edit.moved_to) if path]
        written += [below(message.folder, path) for path in edited] if message.folder else edited
    touches = (*((True, path) for path in written if path), *((False, path) for path in message.reads if path))
    require_text(*(path for _, path in touches))
    return touches


def _details(message: Message) -> Json | None:
    if message.kind not in ("tool_call", "tool_result"):
        return None
    found = {
        "input": message.input,
        "command": message.command,
        "edits": list(map(_given_fields, message.edits)) or None,
        "whole_file": message.whole_file and _whole_file(message.whole_file, message.text),
        "plan": None if message.plan is None else list(map(_given_fields, message.plan)),
        "task": message.task and _given_fields(message.task),
    }
    return {key: value for key, value in found.items() if value is not None} or None


def _whole_file(whole: WholeFile, text: str) -> dict[str, Any] | None:
    """None if the file cannot be had from the text once that is cleaned."""
    if clean(text) is not text:
        lines = text.split("\n")
        lines = lines[whole.head : len(lines) - whole.foot]
        ended = lines if whole.final_newline else lines[:-1]
        plain = text.replace("\r\n", "\n")
        if clean(plain) != plain or not ended or not all(line.endswith("\r") for line in ended):
            return None
        whole = replace(whole, crlf=True)
    return _given_fields(whole)


def _given_fields(record: Edit | Task | WholeFile) -> dict[str, Any]:
    return {each.name: value for each in fields(record) if (value := getattr(record, each.name)) != each.default}


def _decoded(images: Iterable[Image]) -> Iterator[bytes]:
    for image in images:
        with suppress(ValueError):  # its line still tells of it
            yield base64.b64decode(image.base64)


def _image_line(image: Image) -> str:
    extent = f", {size(len(image.base64.rstrip('=')) * 3 // 4)}" if image.base64 else ""
    return f"[image: {image.media_type.removeprefix('image/')[:40] or 'unknown type'}{extent}]"
