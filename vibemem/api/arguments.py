"""Checking the numbers that a caller gives."""

from vibemem.base.errors import InvalidInputError

MAX_WINDOW = 50


def check_range(name: str, value: int, least: int, most: int | None = None) -> None:
    if value < least or (most is not None and value > most):
        allowed = f"{least} or more" if most is None else f"from {least} to {most}"
        raise InvalidInputError(f"The {name} must be {allowed}, not {value}.")


def check_page(limit: int, offset: int) -> None:
    check_range("limit", limit, 1)
    check_range("offset", offset, 0)
