"""Facts about a Codex thread: who started it, what it inherited, and the tokens that it has used."""

import re
from dataclasses import dataclass
from typing import Any

from vibemem_providers.conflicts import UUID
from vibemem_providers.model import Json, Request, SessionInfo
from vibemem_providers.turns import lineage_of
from vibemem_providers.values import as_count, as_object, as_text, as_time, checksum

_TOKENS = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")
_COPYING_MS = 5000
_CLOCK_DIGITS = len("0199c1a2-7b3e")  # ids of threads and turns start with the time


@dataclass(eq=False)
class Thread:
    """All of it goes into the checkpoint."""

    session: str
    introduced: bool = False
    subagent: bool = False
    forked: bool = False
    tasked: bool = False
    paginated: bool = False
    has_lineage: bool = False
    cwd_checksum: str = ""
    created: int = 0
    own_from_ordinal: int = 0
    """A sub-agent's rollout starts with its parent's history, up to here."""
    copying: bool = False
    """An older fork starts with its original's history, and does not say where that ends."""
    goal_checksum: str = ""
    has_voice: bool = False
    viewing: str = ""
    """The id of a call to `view_image`, whose picture older versions send under the person's role."""
    total: list[int] | None = None
    has_usage_records: bool = False

    def introduce(self, meta: Json, written: int | None) -> SessionInfo:
        """Take in the first header."""
        source, cwd = meta.get("source"), as_text(meta.get("cwd"))
        spawn = as_object(as_object(as_object(source).get("subagent")).get("thread_spawn"))
        parent = as_text(meta.get("parent_thread_id") or spawn.get("parent_thread_id"))
        original = as_text(meta.get("forked_from_id"))
        claimed = as_text(meta.get("id")) or self.session
        if claimed != self.session and re.fullmatch(UUID, self.session):
            # The file's name has the id. A fork that lost its own header must not write over its original.
            original = claimed
        else:
            self.session = claimed
        self.introduced, self.created, self.forked = True, written or 0, bool(original)
        self.subagent = bool(parent) or "subagent" in as_object(source)
        self.paginated = meta.get("history_mode") == "paginated"
        self.cwd_checksum = checksum(cwd) if cwd else ""
        self.own_from_ordinal = as_count(meta.get("subagent_history_start_ordinal"))
        self.copying = bool(original) and not meta.get("history_base") and not self.own_from_ordinal
        scripted = source in ("exec", "mcp") or meta.get("originator") == "codex_exec"
        started = written or as_time(meta.get("timestamp"))
        agent = as_text(meta.get("agent_path") or meta.get("agent_nickname"))
        return SessionInfo(
            self.session,
            title=agent.rpartition("/")[2] or None,
            cwd=cwd or None,
            branch=branch_in(meta),
            parent=parent or None,
            headless=scripted or (self.subagent and not parent),
            started=started,
            updated=started,
            copied_from=original if self.copying else None,
        )

    def notice_end_of_copy(self, payload: Json, written: int | None) -> None:
        """The copy is written at once, and its turns are older than the thread."""
        turn = as_text(payload.get("turn_id")) if payload.get("type") == "task_started" else ""
        if turn[:_CLOCK_DIGITS] >= self.session[:_CLOCK_DIGITS] or (written or 0) > self.created + _COPYING_MS:
            self.copying = False

    def response(self, record: Json, position: str, time: int | None) -> list[Request]:
        self.has_usage_records = True
        response = record.get("response_id")
        id = response if lineage_of(response) else f"{self.session} {position}"
        return self._request(as_text(id), time, as_text(record.get("model")) or None, _tokens_in(record.get("usage")))

    def running_total(self, info: Json, time: int | None) -> list[Request]:
        """The total is repeated, inherited by forks, and in some versions starts again after a resume."""
        if self.has_usage_records or not info.get("total_token_usage"):
            return []
        before, total = self.total, _tokens_in(info["total_token_usage"])
        self.total = total
        if before is None:
            tokens = _tokens_in(info.get("last_token_usage")) if self.forked else total
        else:
            growth = [now - then for now, then in zip(total, before, strict=True)]
            tokens = growth if min(growth) >= 0 else total
        return self._request(f"{self.session} {time} {total}", time, None, tokens)

    def _request(self, id: str, time: int | None, model: str | None, tokens: list[int]) -> list[Request]:
        if self.copying or not any(tokens):
            return []
        sent, output, read, written = tokens
        return [Request(self.session, id, time, model, max(sent - read - written, 0), output, read, written)]


def branch_in(meta: Json) -> str | None:
    return as_text(as_object(meta.get("git")).get("branch")) or None


def _tokens_in(usage: Any) -> list[int]:
    return [as_count(as_object(usage).get(name)) for name in _TOKENS]
