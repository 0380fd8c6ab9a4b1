"""JSON as agents really write it: mostly valid, sometimes not."""

import json
import os
from contextlib import suppress
from typing import Any

import orjson

from vibemem_providers.files import NotRegularError, open_regular, unreadable
from vibemem_providers.limits import MAX_DEPTH, MAX_VALUES, LimitError, check_size, pass_over
from vibemem_providers.model import Json, Problem
from vibemem_providers.structure import check_width, most_values

_LENIENT = json.JSONDecoder(strict=False)
_MAX_FALSE_STARTS = 500  # each one costs a pass over the line
_MAX_SALVAGE_BYTES = 1 << 30  # of all those passes together


def loads(data: bytes | str) -> Any:
    """Parse JSON, allowing a BOM, bad UTF-8, lone surrogates and NaN. Raises ValueError, or LimitError."""
    if len(data) > MAX_VALUES:
        check_width(data.encode(errors="replace") if isinstance(data, str) else data)
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError as error:
        is_too_deep = "depth" in error.msg or "recursion" in error.msg
    if not is_too_deep:
        with suppress(RecursionError):
            return _LENIENT.decode(data.removeprefix("\ufeff") if isinstance(data, str) else _as_text(data))
    raise LimitError(f"nested over {MAX_DEPTH:,} deep was skipped")


def load_file(path: str) -> Json:
    """The object in a side file, or an empty one if it is missing, damaged or passed over."""
    try:
        with open_regular(path) as file:
            check_size(os.fstat(file.fileno()).st_size)
            value = loads(file.read())
        return value if isinstance(value, dict) else {}
    except NotRegularError as error:
        pass_over(unreadable(path, error))
    except LimitError as error:
        pass_over(Problem("oversize", path, f"a file {error}"))
    except (OSError, ValueError):
        pass
    return {}


def salvage(line: bytes) -> list[Json]:
    """The whole records in a damaged line: those that it starts with, and those that run to its end."""
    if most_values(line) > MAX_VALUES:  # there is no telling what is inside a string
        return []
    text = _as_text(line).replace("\0", "").strip()
    leading, position = _run_of_objects(text, 0)
    for _ in range(min(_MAX_FALSE_STARTS, _MAX_SALVAGE_BYTES // len(line))):
        start = text.find('{"', position + 1)
        if start < 0:
            break
        trailing, end = _run_of_objects(text, start)
        if end == len(text):
            return leading + trailing
        position = max(start, end - 1)
    return leading


def _run_of_objects(text: str, position: int) -> tuple[list[Json], int]:
    objects = []
    while text.startswith("{", position):
        try:
            value, position = _LENIENT.raw_decode(text, position)
        except (ValueError, RecursionError):
            break
        objects.append(value)
        while text[position : position + 1].isspace():
            position += 1
    return objects, position


def _as_text(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace")
