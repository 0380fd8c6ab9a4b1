"""The keywords that narrow a search or a listing."""

from collections.abc import Sequence
from datetime import datetime
from typing import TypedDict


class Filters(TypedDict, total=False):
    """Narrow a search or a listing. Several values of one filter mean any of them."""

    provider: str | Sequence[str] | None
    project: str | Sequence[str] | None
    """A project's name or git remote, or a path at or above it. `*` is all."""
    host: str | Sequence[str] | None
    branch: str | Sequence[str] | None
    kind: str | Sequence[str] | None
    file: str | Sequence[str] | None
    """The end of the path of a file that the session read or wrote, or a glob."""
    session: str | Sequence[str] | None
    """A prefix of an id, or `last`. Its sub-agents pass too."""
    model: str | Sequence[str] | None
    """One that the session used at any point. Where none has that very name, a part such as `opus` will do."""
    tag: str | Sequence[str] | None
    starred: bool | None
    """These two let in a marked session's sub-agents as well, except in a listing."""
    since: str | datetime | None
    until: str | datetime | None
    """A date or time, an age such as `3d`, or words such as `monday` or `last week`. A period is included whole."""
