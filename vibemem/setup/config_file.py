"""One of an agent's settings files: reading it, and writing it back in the form that it had."""

import codecs
import os
import stat
from pathlib import Path

from vibemem.base import files
from vibemem.setup import jsonc, toml
from vibemem.setup.entries import Document, Entry, Syntax
from vibemem.setup.launcher import Launcher
from vibemem_providers.files import is_irregular


class ConfigFile:
    """Its content is bytes, or None for a file that is not there."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.backup = path.with_name(f"{path.name}.vibemem-backup")
        self.content = _read(path)

    def parse(self, content: bytes | None) -> Document:
        """Raises ValueError for content that the agent could not read either."""
        try:
            text = (content or b"").decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise ValueError(f"line {line} is not UTF-8") from None
        syntax: Syntax = toml if self.path.suffix == ".toml" else jsonc
        try:
            syntax.load(text)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"it is not valid {'TOML' if syntax is toml else 'JSON'} ({error})") from None
        return Document(syntax, text.replace("\r\n", "\n") if _has_crlf(content) else text)

    def edited(self, content: bytes | None, entries: list[Entry], launcher: Launcher | None) -> bytes | None:
        """With the entries put in, or with no launcher taken out."""
        document = self.parse(content)
        before = document.text
        for entry in entries:
            if launcher:
                entry.add(document, launcher)
            else:
                entry.remove(document)
        if document.text == before:
            return content
        document.get((), dict)  # nothing is written that does not parse
        text = document.text.replace("\n", "\r\n") if _has_crlf(content) else document.text
        return text.encode("utf-8-sig" if content and content.startswith(codecs.BOM_UTF8) else "utf-8")

    def backed_up(self) -> bytes | None:
        return _read(self.backup)

    @property
    def is_read_only(self) -> bool:
        """Renaming a draft over it would get past that, against its owner's wish."""
        if self.content is None:
            return False
        return not (self.path.stat().st_mode & stat.S_IWUSR and os.access(self.path, os.W_OK))

    def back_up(self) -> None:
        if self.content is not None:
            files.write_bytes(self.backup, self.content)

    def write(self, content: bytes | None) -> None:
        if content is None:
            self.path.resolve().unlink()
        else:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            files.write_bytes(self.path, content)


def _has_crlf(content: bytes | None) -> bool:
    """On every line. Mixed endings are left as they are."""
    return content is not None and 0 < content.count(b"\r\n") == content.count(b"\n")


def _read(path: Path) -> bytes | None:
    if is_irregular(path):  # reading a FIFO would never end
        raise ValueError("it is not a regular file")
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
