"""What Claude Code keeps about a session outside its transcript."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from vibemem_providers.claude.names import stem_of
from vibemem_providers.conflicts import split_at
from vibemem_providers.decode import load_file, loads
from vibemem_providers.files import open_regular, path_stamp
from vibemem_providers.model import Json
from vibemem_providers.turns import tagged
from vibemem_providers.values import as_object, as_text, read_side_file

_SAVED_OUTPUT = r"(?m)[\\/]([\w-]+)[\\/]tool-results[\\/]([\w-][\w.-]*)\s*$"
_FIRST_VERSION_WITHOUT_SUMMARIES = [2, 1, 50]
_HEAD_LINE_BYTES = 1 << 16


def full_output(notice: str, record: Json, transcript: str) -> tuple[str, bool]:
    """The output that a `<persisted-output>` notice stands for, and whether only a preview is left of it."""
    details = as_object(record.get("toolUseResult"))
    if saved := re.search(_SAVED_OUTPUT, as_text(details.get("persistedOutputPath")) or notice):
        # The recorded path may be another machine's, and in a fork it names the original session.
        project, own = _locate(transcript)
        for session in (saved[1], own):
            if (text := read_side_file(os.path.join(project, session, "tool-results", saved[2]))) is not None:
                return text, False
    return max(as_text(details.get("stdout")), tagged(notice, "persisted-output").strip(), key=len), True


def _locate(transcript: str) -> tuple[str, str]:
    """The project's folder, and the name of the main session's folder in it."""
    session_folder, nested = split_at(transcript, "subagents")
    return os.path.split(session_folder if nested else transcript.removesuffix(".jsonl"))


def _as_first_named(transcript: str) -> str:
    """The path less its extension. A conflict copy has no side files but its original's."""
    folder, name = os.path.split(transcript)
    return os.path.join(folder, stem_of(name))


def agent_description(transcript: str) -> str | None:
    return as_text(load_file(_as_first_named(transcript) + ".meta.json").get("description")) or None


def title_origin(transcript: str, title: str) -> str:
    """Where a custom title came from: `user`, `auto`, or `carried` over from the session before `/clear`."""
    saved = load_file(os.path.join(_as_first_named(transcript), "custom-title.json"))
    return as_text(saved.get("by")) if saved.get("customTitle") == title else "user"


def titles_by_leaf(transcript: str, version: str) -> Mapping[str, str]:
    """Early versions wrote a session's title atop a later file, under the uuid of the session's last record."""
    if [int(number) for number in re.findall(r"\d{1,9}", version)] >= _FIRST_VERSION_WITHOUT_SUMMARIES:
        return {}
    project, _ = _locate(transcript)
    return _titles_in(project, path_stamp(project))


@lru_cache(maxsize=64)
def _titles_in(project: str, _stamp: str) -> Mapping[str, str]:
    try:
        names = sorted(name for name in os.listdir(project) if name.endswith(".jsonl"))
    except OSError:
        return {}
    sessions = (os.path.join(project, name) for name in names if not name.startswith("agent-"))
    return {leaf: title for path in sessions for leaf, title in _leading_titles(path)}


def _leading_titles(path: str) -> Iterator[tuple[str, str]]:
    try:
        with open_regular(path) as file:
            while line := file.readline(_HEAD_LINE_BYTES):
                record = as_object(loads(line))
                if "uuid" in record or "message" in record:
                    return
                if record.get("type") == "summary" and (leaf := as_text(record.get("leafUuid"))):
                    yield leaf, as_text(record.get("summary"))
    except (OSError, ValueError):
        return  # the file's own read reports it
