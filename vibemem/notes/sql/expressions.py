"""Expressions on the table `note`, for the SQL of this package and of those above it."""

from vibemem.base import times

LIVING = "NOT deleted AND twin_of IS NULL"
LEADS = "(pinned OR kind = 'preference')"

_HALF_LIFE_DAYS = {"todo": 14, "failure": 60, "fact": 90, "decision": 180, "architecture": 365}


def strength(now: str | None = None) -> str:
    """With `?` for `now` the text never changes, so a statement that is run often is prepared once."""
    half_life = " ".join(f"WHEN '{kind}' THEN {days * times.DAY_MS}.0" for kind, days in _HALF_LIFE_DAYS.items())
    fading = f"iif({LEADS}, 1, pow(0.5, max(0, {now or times.now()} - used) / CASE kind {half_life} END))"
    return f"{fading} * (1 + 0.25 * min(useful, 4)) * iif(doubted, 0.25, 1)"
