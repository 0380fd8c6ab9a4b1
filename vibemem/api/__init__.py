"""The Python API, which the CLI, the TUI and the MCP server all use. Each part is a thin door to the core."""

import os

from vibemem import config
from vibemem.api.briefing import Briefing
from vibemem.api.dreaming import Dreaming
from vibemem.api.exchanging import Exchanging
from vibemem.api.indexing import Indexing
from vibemem.api.keeping import Keeping
from vibemem.api.mapping import Mapping
from vibemem.api.reading import Reading
from vibemem.api.searching import Searching


class Memory(Indexing, Reading, Searching, Keeping, Exchanging, Briefing, Dreaming, Mapping):
    """An open memory. Use it from one thread at a time; any number may be open at once."""


def open(path: str | os.PathLike[str] | None = None) -> Memory:
    """Open the database at `path`, or the one that the settings name, creating it if need be.

    with vibemem.open() as memory:
        memory.reindex()
        for hit in memory.search("jwt refresh", limit=5).hits:
            print(hit.session, hit.index, hit.snippet)
    """
    return Memory(config.load(path))
