"""Reading a checkout's files, to see what became of cited code."""

import os
from collections.abc import Collection, Iterator
from functools import cache, cached_property
from itertools import islice

from vibemem.base.paths import is_link

_MAX_FILE_BYTES = 8 << 20
_FILES_LISTED = 20_000
_FILES_READ = 5_000
_NOT_SOURCE = ("node_modules", "venv", "target", "build", "dist", "__pycache__")


class ProjectFiles:
    """Paths are from the top of the checkout. Each file is read once, so make one for each call."""

    def __init__(self, checkout: str) -> None:
        self.checkout = checkout
        self.text = cache(self._text)
        """None if it cannot be read."""

    @cached_property
    def listed(self) -> list[str]:
        return list(islice(self._walk(), _FILES_LISTED))

    def exists(self, path: str) -> bool:
        return os.path.lexists(os.path.join(self.checkout, path))

    def lines(self, path: str) -> list[str] | None:
        """Stripped, since neither line endings nor a new indentation make a note untrue."""
        if not (text := self.text(path)):
            return None if text is None else []
        return [line.strip() for line in text.removesuffix("\n").split("\n")]

    def near(self, path: str, suffixes: Collection[str]) -> tuple[list[str], bool]:
        """The other files with these suffixes, nearest first, and whether those are all."""
        others = [other for other in self.listed if other != path and suffix_of(other) in suffixes]
        others.sort(key=lambda other: -len(os.path.commonprefix([path, other])))  # noqa: RUF071 - like names count too
        return others[:_FILES_READ], len(others) <= _FILES_READ and len(self.listed) < _FILES_LISTED

    def inside(self, path: str) -> str | None:
        """The whole path with its links followed, unless that leaves the project."""
        real = "" if "\0" in path else os.path.realpath(os.path.join(self.checkout, path))
        return real if (real + os.sep).startswith(self._top) else None

    @cached_property
    def _top(self) -> str:
        return os.path.join(os.path.realpath(self.checkout), "")

    def _text(self, path: str) -> str | None:
        try:
            if not (real := self.inside(path)) or not os.path.isfile(real) or os.path.getsize(real) > _MAX_FILE_BYTES:
                return None
            with open(real, encoding="utf-8-sig", errors="replace") as file:
                return file.read()
        except OSError:
            return None

    def _walk(self) -> Iterator[str]:
        for folder, folders, files in os.walk(self.checkout):
            wanted = (name for name in folders if not name.startswith(".") and name not in _NOT_SOURCE)
            folders[:] = sorted(name for name in wanted if not is_link(os.path.join(folder, name)))
            start = folder[len(self.checkout) :].replace(os.sep, "/")
            yield from (f"{start}/{name}".lstrip("/") for name in sorted(files))


def suffix_of(path: str) -> str:
    return os.path.splitext(path)[1].lower()
