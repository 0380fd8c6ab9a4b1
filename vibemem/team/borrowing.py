"""Putting what was read from the server into an archive in memory, where the usual code can work on it.

A member can write anything into their own rows. So all of it is checked, cleaned and redacted as an import is.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

from vibemem.config import Settings
from vibemem.store import flags, hosts, marking, marks
from vibemem.store.addresses import KIND_BITS, ORDINAL_SHIFT, TOOL_BIT
from vibemem.store.change import Change, changing
from vibemem.store.copies import CopyWriter
from vibemem.store.facts import PROMPTS_ONLY, Facts
from vibemem.store.marks import Mark
from vibemem.store.rows import Draft, make_rows
from vibemem.store.scratch import put_excerpt, scratch_archive
from vibemem.sync import checks
from vibemem.sync.format import CopyHeader, Turn
from vibemem.team.sql import reading
from vibemem.team.sql.reading import Shared
from vibemem.team.sql.searching import Place
from vibemem.team.sql.server import Server
from vibemem.text.clean import one_line
from vibemem.text.scrub import Scrubber

NOT_SHARED = "[not shared]"

_MOST_TAGS = 50


class Borrowed:
    def __init__(self, settings: Settings) -> None:
        self.db = scratch_archive()
        self.keys: dict[int, int] = {}
        """The key here of each session, by its key on the server."""
        self.ids: dict[str, Shared] = {}
        """By the id here, which is its own unless another member has shared the same session."""
        self._scrubber = Scrubber(settings.redact_patterns, settings.redact_personal)

    def take_whole(self, server: Server, sessions: Iterable[Shared]) -> None:
        with changing(self.db) as change:
            for session in sessions:
                if (copy := self._begin(change, session)) is None:
                    continue
                for page in reading.turns(server, session.key):
                    copy.put(change, make_rows(self._scrubber, list(map(_draft, page))))

    def take_excerpts(self, server: Server, sessions: Iterable[Shared], places: Collection[Place]) -> None:
        """Only these passages. Those of one message become one text."""
        drafts: dict[int, dict[int, tuple[int, Draft]]] = defaultdict(dict)
        for session, index, claimed, kind, time, tool, text in reading.passages(server, places):
            own, address = drafts[session], _address(claimed, kind)
            text = f"{own[address][1].text}\n{text}" if address in own else text or NOT_SHARED
            own[address] = index, Draft(str(index), kind, text, checks.moment(time), tool, None, 0, ())
        with changing(self.db) as change:
            for session in sessions:
                if (own := drafts[session.key]) and (copy := self._begin(change, session._replace(copied_from=None))):
                    rows = make_rows(self._scrubber, [draft for _, draft in own.values()])
                    placed = ((index, address) for address, (index, _) in own.items())
                    put_excerpt(change, copy, dict(zip(placed, rows, strict=True)), session.messages or 1, session.talk)

    def title(self, session: Shared) -> str:
        """An excerpt may lack the first prompt, which stands in where there is none."""
        return self._scrubber.field(session.title)

    def _begin(self, change: Change, session: Shared) -> CopyWriter | None:
        """None if it is malformed, which must keep no other session from being read."""
        db, id = self.db, session.id + f" {session.key}" * (session.id in self.ids)
        known = {name: getattr(session, name) for name in vars(Facts()).keys() & set(Shared._fields) - {"title"}}
        facts = Facts(**known, title=session.title if session.is_titled else None)
        facts.fidelity = PROMPTS_ONLY if session.prompts_only else None
        host = f"host-{session.key}"
        try:
            header = CopyHeader(id, host, 0, host, 0, 0, facts).checked()
        except checks.MalformedError:
            return None
        hosts.take_label(db, host, one_line(self._scrubber.field(session.host or ""), 64) or "unknown", 0, own=True)
        copy = CopyWriter.create(change, id, host, host, 0)
        copy.set_facts(change, header.facts.scrubbed(self._scrubber))
        tags = [(marks.TAG, one_line(str(tag), 100)) for tag in session.tags[:_MOST_TAGS]]
        given = [(marks.STAR, "")] * session.starred + tags
        marked = [Mark(f"{id} {number}", id, kind, 0, host, True, value) for number, (kind, value) in enumerate(given)]
        marking.take(change, self._scrubber, marked)
        self.keys[session.key], self.ids[id] = copy.session, session
        db.members[copy.session] = one_line(session.member)
        return copy


def _draft(turn: Turn) -> Draft:
    """A text that stayed home counts as a preview, so that nothing is concluded from what it does not say."""
    return (turn._replace(body=NOT_SHARED, flags=turn.flags | flags.PREVIEW) if turn.body is None else turn).draft()


def _address(address: int, kind: str) -> int:
    """Within a session, and true to the kind, whatever the row says."""
    return (address & TOOL_BIT - 1) >> ORDINAL_SHIFT << ORDINAL_SHIFT | KIND_BITS[kind]
