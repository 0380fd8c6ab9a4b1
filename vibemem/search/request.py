"""What is asked of a search."""

from typing import Literal, NamedTuple, TypeAlias

from vibemem.base.filters import Filters

Sort: TypeAlias = Literal["relevance", "recent"]


class Request(NamedTuple):
    query: str
    filters: Filters
    limit: int = 10
    offset: int = 0
    strict: bool = False
    typing: bool = False
    """The last word may be unfinished, so it counts as a prefix."""
    sort: Sort = "relevance"
    explain: bool = False
    lexical: bool = False
    like: str | None = None
    """Find sessions related to this one."""
    without: tuple[str, ...] = ()
    """Ids of sessions to leave out, with their sub-agents."""
    within: str | None = None
    """A folder, to whose project the search is confined."""
