"""A message's content is a string, a part, or a list of either."""

from typing import Any

from vibemem_providers.model import Json
from vibemem_providers.values import as_object, as_text


def parts_of(content: Any) -> list[Json]:
    items = content if isinstance(content, list) else [content]
    return [{"text": item} if isinstance(item, str) else as_object(item) for item in items]


def text_of(content: Any) -> str:
    return "".join(as_text(part.get("text")) for part in parts_of(content) if not part.get("thought"))
