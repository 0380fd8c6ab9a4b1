"""How long Gemini CLI keeps its sessions."""

import math
import os
import re

from vibemem_providers.records import load_object
from vibemem_providers.values import as_object, as_text, read_side_file

_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_DAYS = {"h": 1 / 24, "d": 1, "w": 7, "m": 30}


def retention_days(root: str) -> int | None:
    path = os.path.join(root, "settings.json")
    written = read_side_file(path) if os.path.exists(path) else None  # a conflict copy is not in force
    text = _STRING_OR_COMMENT.sub(r"\1", written or "")
    retention = as_object(as_object(as_object(load_object(text)).get("general")).get("sessionRetention"))
    age = re.fullmatch(r"(\d{1,6})([hdwm])", as_text(retention.get("maxAge", "30d")))
    if retention.get("enabled") is False or not age:  # a period that it cannot read turns the sweep off
        return None
    return math.ceil(int(age[1]) * _DAYS[age[2]])
