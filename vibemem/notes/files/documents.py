"""Reading and writing the files that hold notes. A document is a text with flat properties."""

import re
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import orjson
import yaml

from vibemem.base.errors import InvalidInputError
from vibemem.text import saved

Properties: TypeAlias = dict[str, Any]

_MAX_MARKDOWN_BYTES = 1 << 20
_MAX_LINES_BYTES = 256 << 20
_MAX_DEPTH = 20  # libyaml recurses with no limit
_MAX_ALIASES = 8  # each can double what the front matter stands for
_PROPERTY = re.compile(r"^[ \t]*([\w-]+):[ \t](.*)", re.MULTILINE)
_OUR_MARK = re.compile(r"^[ \t]*revision[ \t]*:[ \t]*['\"]?[0-9a-f]{24}\b", re.MULTILINE)
_TAG_LIST = re.compile(r"^tags?:.*(?:\n[ \t]*-.*)*", re.MULTILINE | re.IGNORECASE)
_ID = re.compile(r"[0-9a-f]{16}")
_REVISION = re.compile(r"[0-9a-f]{24}")


class _TooIntricate(yaml.YAMLError):
    """Reading the front matter could take any amount of memory."""


class Document(NamedTuple):
    text: str
    properties: Properties
    warning: str | None = None

    @property
    def is_ours(self) -> bool:
        return bool(_ID.fullmatch(self.value("id")) and _REVISION.fullmatch(self.value("revision")))

    def value(self, name: str) -> str:
        return ", ".join(self.values(name))

    def values(self, name: str) -> list[str]:
        """As text, whether one was written or a list. Anything nested deeper is passed over."""
        given = self.properties.get(name)
        if given in (None, "null", "~"):
            return []
        items = given if isinstance(given, list) else [given]
        return [str(item).strip() for item in items if isinstance(item, str | int | float)]


def read_text(path: Path) -> str:
    return saved.read_text(path, _MAX_LINES_BYTES if is_lines(path) else _MAX_MARKDOWN_BYTES)


def is_lines(path: Path) -> bool:
    return path.suffix.lower() in (".jsonl", ".ndjson")


def parse_markdown(text: str) -> Document:
    if all(f"\n{mark}" in f"\n{text}" for mark in ("<<<<<<< ", "=======\n", ">>>>>>> ")) and _OUR_MARK.search(text):
        raise InvalidInputError("It has the marks of a merge conflict. Settle that first.")
    front = saved.FRONT_MATTER.match(text)
    if front is None:
        if _OUR_MARK.search(text):
            raise InvalidInputError("Its front matter must be at the top, between two lines of `---`.")
        return Document(text, {})
    body = text[front.end() :]
    try:
        properties = _load(front[1])
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        fault = error if isinstance(error, _TooIntricate) else "is not valid YAML"
        problem = f"Its front matter {fault}" + (f" at line {mark.line + 2}" if mark else "")
        if _OUR_MARK.search(front[1]):
            raise InvalidInputError(f"{problem}. Correct that.") from None
        if properties := {name.lower(): value.strip().strip("\"'") for name, value in _PROPERTY.findall(front[1])}:
            return Document(body, properties, f"{problem}, so only its plain `name: value` lines were read.")
        return Document(text, {})
    if not isinstance(properties, dict):  # two horizontal rules, with text or nothing between them
        return Document(text if front[1].strip() else body, {})
    comments = {"#": ""} if re.search(r"^[ \t]*#", front[1], re.MULTILINE) else {}
    return Document(body, {str(name).lower(): value for name, value in properties.items()} | comments)


def parse_line(line: str) -> Document:
    try:
        properties = orjson.loads(line)
    except orjson.JSONDecodeError as error:
        raise InvalidInputError(f"It is not JSON ({error.msg}). Write one object on each line.") from None
    if not isinstance(properties, dict) or not isinstance(text := properties.pop("text", None), str):
        raise InvalidInputError('It is not an object with a "text".')
    return Document(text, properties)


def as_markdown(document: Document) -> str:
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    front = yaml.dump(document.properties, Dumper=dumper, sort_keys=False, allow_unicode=True, width=1 << 16)
    return f"---\n{front}---\n\n{document.text}\n"


def as_line(document: Document) -> str:
    return orjson.dumps({**document.properties, "text": document.text}, option=orjson.OPT_APPEND_NEWLINE).decode()


def _load(front: str) -> Any:
    """Every value as text, so that `no`, `1.10` and an id of digits stay as they were typed."""
    # To YAML a #tag is a comment.
    front = _TAG_LIST.sub(lambda tags: re.sub(r"(?<=[ \[,])#(?=[^\s#])", "", tags[0]), front)
    loader, depth, aliases = getattr(yaml, "CBaseLoader", yaml.BaseLoader), 0, 0
    for event in yaml.parse(front, loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > _MAX_DEPTH or aliases > _MAX_ALIASES:
            raise _TooIntricate(f"has more than {_MAX_DEPTH} levels or {_MAX_ALIASES} YAML aliases")
    return yaml.load(front, loader)
