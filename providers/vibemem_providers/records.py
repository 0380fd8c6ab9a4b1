"""Small steps from a record to a message, for adapters whose records need not be lines of a log."""

import re
from collections.abc import Iterable
from typing import Any

from xxhash import xxh3_64_hexdigest

from vibemem_providers.decode import loads
from vibemem_providers.limits import LimitError, pass_over
from vibemem_providers.model import Event, Json, Problem


def short_id(native: str) -> str:
    """Twelve characters that stand for a long id. Unlike a checksum, they do not collide within a session."""
    return xxh3_64_hexdigest(native.encode(errors="replace"))[:12]


def load_object(data: Any) -> Json | None:
    """The JSON object in a database cell or a string field, or None if it holds anything else."""
    try:
        value = loads(data) if isinstance(data, str | bytes) else data
    except LimitError as error:
        pass_over(Problem("oversize", "", f"a value {error}"))
        return None
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def guarded(events: Iterable[Event], path: str) -> list[Event]:
    """Run the generator for one record, so that a failure costs that record alone."""
    try:
        return list(events)
    except Exception as error:  # any field of any record may have any type
        return [Problem("damaged", path, f"a record has an unexpected shape ({type(error).__name__})")]


def type_name(value: Any) -> str:
    """A record's type as it may be reported: a damaged field could hold transcript text."""
    name = str(value)
    return name if re.fullmatch(r"[\w$.:-]{1,60}", name) else "(unnamed)"
