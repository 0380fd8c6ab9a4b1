"""Text files as people's editors save them."""

import json
import re
from pathlib import Path

from vibemem.base.errors import InvalidInputError

FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.DOTALL | re.MULTILINE)


def read_text(path: Path, most_bytes: int) -> str:
    try:
        if not path.is_file() or path.stat().st_size > most_bytes:
            raise InvalidInputError(f"It is not an ordinary file of at most {most_bytes >> 20} MiB.")
        return decoded(path.read_bytes())
    except OSError as error:
        raise InvalidInputError(f"It cannot be read: {error.strerror}.") from None


def decoded(data: bytes) -> str:
    """Whatever its line endings, if it is UTF-8 or says that it is UTF-16 or UTF-32."""
    try:
        text = data.decode(encoding := json.detect_encoding(data))
    except UnicodeError:
        raise InvalidInputError("It is not UTF-8 text. Save it as UTF-8.") from None
    if "\0" in text or encoding.endswith(("-le", "-be")):  # those are only guessed, from a NUL byte
        raise InvalidInputError("It has NUL bytes, so it is not plain text. Save it as UTF-8.")
    return re.sub(r"(?<!\r)\r*\n|\r", "\n", text.lstrip("\ufeff")).rstrip("\x1a")
