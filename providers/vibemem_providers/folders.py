"""Candidates for a project folder that an agent recorded only as a hash or a slug.

Neither can be inverted, but a guess can be checked, and a transcript nearly always names files below its folder.
"""

import re
from collections.abc import Iterator

from vibemem_providers.files import open_regular

_HEAD_BYTES = 1 << 20
_MAX_PATHS = 500

# Only the first character is consumed: a folder may have spaces in it, so one match can run on over the next path.
_ABSOLUTE_PATH = re.compile(r'(?:(?<![\w/.<~-])|(?<=\\n))(?=(/[\w.][^"\\\n]{0,240}|[A-Za-z]:\\[^"\n]{1,240})).')
_POSSIBLE_END = re.compile(r"""[/\\\s'`),:;]|\.(?!\w)|$""")


def folders_named_in(text: str) -> Iterator[str]:
    """Each absolute path in plain or JSON text, and each of its ancestors, once."""
    paths = dict.fromkeys(_ABSOLUTE_PATH.findall(text.replace("\\\\", "\\")))
    seen = {""}
    for path in list(paths)[:_MAX_PATHS]:
        for end in _POSSIBLE_END.finditer(path):
            if (folder := path[: end.start()]) not in seen:
                seen.add(folder)
                yield folder


def read_head(path: str) -> str:
    """The start of a file, or nothing if it cannot be read."""
    try:
        with open_regular(path) as file:
            return file.read(_HEAD_BYTES).decode("utf-8-sig", "replace")
    except OSError:
        return ""
