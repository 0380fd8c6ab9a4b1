"""Numbers as people say them."""


def matching_sessions(total: int, partial: int, more_may_match: bool) -> str:
    """As in `4 sessions and 308 partial matches`, so that the second number is never taken for the first."""
    whole = [counted(total - partial, "session")] if total > partial or not partial else []
    in_part = [counted(partial, "partial match", "partial matches")] if partial else []
    return ("at least " if more_may_match else "") + " and ".join(whole + in_part)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def counted_each(numbers: dict[str, int]) -> str:
    """As in "2 sessions and 1 note". A noun of which there are none is left out."""
    return " and ".join(counted(number, noun) for noun, number in numbers.items() if number)


def size(count: float) -> str:
    for unit in ("B", "kB", "MB"):
        if count < 1000:
            return f"{count:.0f} {unit}"
        count /= 1000
    return f"{count:.1f} GB"


def rounded(count: float) -> str:
    """As in 950, 12.3k and 4.5M."""
    for unit in ("", "k", "M"):
        if count < 999.95:
            return f"{count:.{bool(unit):d}f}{unit}"
        count /= 1000
    return f"{count:,.1f}B"


def dollars(amount: float) -> str:
    """A small amount is not shown as nothing."""
    return "<$0.01" if 0 < amount < 0.01 else f"${amount:,.2f}"
