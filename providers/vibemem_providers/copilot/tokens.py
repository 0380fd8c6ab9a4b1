"""A session's requests.

Current versions record each. Earlier ones put its output on a reply and write totals as they exit, so there a run
ends with one request for each model, which has whatever the replies left out.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from vibemem_providers.model import Json, Request
from vibemem_providers.values import as_count, as_object, as_text, checksum

_COUNTS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
_OUTPUT, _REQUESTS = 1, len(_COUNTS)  # places in a model's totals


@dataclass
class Tokens:
    """All of it goes in the checkpoint. Models are named by checksums."""

    has_records: bool = False
    totals: dict[str, list[int]] = field(default_factory=dict)
    """As the last exit wrote them."""
    resumed: bool = False
    replies: int = 0
    output: dict[str, int] = field(default_factory=dict)
    """Since then: the replies, and the tokens that they recorded."""
    latest: str = ""

    def of_record(self, usage: Json, blank: Request) -> Request:
        self.has_records = True
        receipt = as_object(usage.get("accounting"))
        if receipt.get("sourceSessionId") and "sequence" in receipt:  # a fork's copy has them too
            blank = blank._replace(id=f"{receipt['sourceSessionId']} {receipt['sequence']}")
        return _request(blank, as_text(usage.get("model")), _counts(usage))

    def of_reply(self, reply: Json, blank: Request) -> Iterator[Request]:
        if self.has_records:
            return
        output, model = as_count(reply.get("outputTokens")), checksum(as_text(reply.get("model")))
        mark = checksum(f"{reply.get('apiCallId') or blank.id} {output}")
        if mark == self.latest and reply.get("chunkIndex") != 0:  # another chunk of the same response
            return
        self.latest, self.replies = mark, self.replies + 1
        if output:
            self.output[model] = self.output.get(model, 0) + output
            yield blank._replace(id=as_text(reply.get("messageId")) or blank.id, output=output)

    def resume(self) -> None:
        """A run that was killed is in no totals."""
        self.resumed, self.replies, self.output = True, 0, {}

    def of_exit(self, metrics: Json, blank: Request) -> Iterator[Request]:
        if self.has_records or not metrics:
            return
        totals = {checksum(model): _totals(as_object(each)) for model, each in metrics.items()}
        earlier = self.totals if self._carries_on(totals) else {}
        unnamed = sum(count for model, count in self.output.items() if model not in totals)
        for model in metrics:
            key = checksum(model)
            counts = [now - before for now, before in zip(totals[key], earlier.get(key, _totals({})), strict=True)]
            left = max(counts[_OUTPUT] - self.output.get(key, 0), 0)
            counts[_OUTPUT], unnamed = max(left - unnamed, 0), max(unnamed - left, 0)
            yield _request(blank._replace(id=f"{blank.id} {key}"), model, counts[:_REQUESTS])
        self.totals, self.resumed, self.replies, self.output = totals, False, 0, {}

    def _carries_on(self, totals: dict[str, list[int]]) -> bool:
        """Some versions count afresh after a resume. Totals never fall, and grow by about what the replies show."""
        for model, counts in self.totals.items():
            if any(now < before for now, before in zip(totals.get(model, _totals({})), counts, strict=True)):
                return False
        place, seen = (_OUTPUT, sum(self.output.values())) if self.output else (_REQUESTS, self.replies)
        now, before = (sum(counts[place] for counts in each.values()) for each in (totals, self.totals))
        return not self.resumed or abs(now - before - seen) <= abs(now - seen)


def _counts(usage: Any) -> list[int]:
    return [as_count(as_object(usage).get(name)) for name in _COUNTS]


def _totals(metrics: Json) -> list[int]:
    return [*_counts(metrics.get("usage")), as_count(as_object(metrics.get("requests")).get("count"))]


def _request(blank: Request, model: str, counts: list[int]) -> Request:
    sent, output, read, written = counts
    fresh = max(sent - read - written, 0)
    return blank._replace(model=model or None, input=fresh, output=output, cache_read=read, cache_write=written)
