"""The bits of `message.flags`."""

from vibemem_providers.calls import Outcome

FAILED = 1
REWOUND = 2
PREVIEW = 4  # the whole text was in a side file that is gone
DROPPED = 8  # the transcript no longer holds it
POLL = 16  # a call that waits for more of an earlier one

OUTCOME_MASK = 0b1110_0000
_OUTCOMES: dict[int, Outcome] = {32: "ok", 64: "failed", 96: "cancelled", 128: "denied", 160: "unknown"}
OF_OUTCOME = {outcome: bits | FAILED * (outcome == "failed") for bits, outcome in _OUTCOMES.items()}

KNOWN = FAILED | REWOUND | PREVIEW | DROPPED | POLL | OUTCOME_MASK


def outcome(bits: int) -> Outcome:
    """Of a result. `FAILED` alone does not tell, since it used to be set on a cancelled call too."""
    return _OUTCOMES.get(bits & OUTCOME_MASK, "unknown")


def is_running(bits: int) -> bool:
    """Whether a result says that more is to come."""
    return bits & OUTCOME_MASK == OF_OUTCOME["unknown"]
