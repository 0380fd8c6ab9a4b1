"""What models cost: the prices in the config, and else the list that genai-prices bundles."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, time
from importlib.metadata import version
from typing import Any, NamedTuple

import msgspec
import platformdirs
from xxhash import xxh3_64_hexdigest

from vibemem.base.files import write_bytes
from vibemem.base.times import DAY_MS, to_millis
from vibemem.base.version import __version__
from vibemem.config import TOKEN_KINDS

_RELEASE = re.compile(r"(?:[-@](?:\d{8}|(?:\d{4}-)?\d\d-\d\d|\d\d-\d{4}|00\d|latest|preview|customtools))*")


class Rates(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float


class Tariff(NamedTuple):
    tiers: list[tuple[int, Rates]]
    """Ascending, each for the requests whose whole input is over that many tokens."""
    start: int = 0
    hours: tuple[int, int] = (0, DAY_MS)
    """When in a UTC day it begins to hold, and for how long."""


def rates_for(tariffs: list[Tariff], when: int | None, size: int) -> Rates | None:
    """Those of a request with `size` tokens of input. Without its time, only a price that never changed will do."""
    if not tariffs or (when is None and len(tariffs) > 1):
        return None
    holding = (it for it in tariffs[::-1] if when and when >= it.start and (when - it.hours[0]) % DAY_MS < it.hours[1])
    return next(rates for above, rates in reversed(next(holding, tariffs[0]).tiers) if size > above)


def tariffs_of(models: Collection[str], configured: Mapping[str, Mapping[str, float]]) -> dict[str, list[Tariff]]:
    """An unknown model has none."""
    own = {name.casefold(): [Tariff([(-1, _rates(prices))])] for name, prices in configured.items()}
    listed = _cached([model for model in models if model.casefold() not in own])
    return {model: own.get(model.casefold()) or listed[model] for model in models}


def _rates(prices: Mapping[str, float]) -> Rates:
    """Cached input with no price of its own is ordinary input."""
    input = prices["input"]
    write = prices.get("cache_write", input)
    return Rates(input, prices["output"], prices.get("cache_read", input), write, prices.get("cache_write_1h", write))


def _cached(models: list[str]) -> dict[str, list[Tariff]]:
    """Loading the list takes longer than all the rest. The cache names no model, so a purge can leave it be."""
    file = platformdirs.user_cache_path("vibemem", appauthor=False) / "prices.json"
    edition = f"{__version__} {version('genai-prices')}"
    keys = {model: xxh3_64_hexdigest(f"{edition} {model}".encode()) for model in models}
    known: dict[str, list[Tariff]] = {}
    with suppress(OSError, msgspec.DecodeError):
        known = msgspec.json.decode(file.read_bytes(), type=dict[str, list[Tariff]])
    if new := {key: _listed(model) for model, key in keys.items() if key not in known}:
        known |= new
        with suppress(OSError):
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_bytes(file, msgspec.json.encode(known))
    return {model: known[key] for model, key in keys.items()}


def _listed(model: str) -> list[Tariff]:
    from genai_prices import Usage, calc_price  # noqa: PLC0415

    maker, _, name = model.lower().removesuffix("[1m]").rpartition("/")
    # The list tells the maker by how a name begins, and so misses a few of OpenAI's.
    for provider in [maker] if maker else [None, "openai"]:
        with suppress(LookupError):  # also for a model that is not sold by the token
            found = calc_price(Usage(), name, provider_id=provider).model
            # It also matches by a name's start, which would price a `-lite` or a `4-10` as its neighbour.
            spellings = (found.id.lower(), *_spellings(found.match))
            if any(name.startswith(each) and _RELEASE.fullmatch(name, len(each)) for each in spellings):
                if isinstance(found.prices, list):
                    return [_tariff(each.prices, each.constraint) for each in found.prices]
                return [_tariff(found.prices, None)]
    return []


def _spellings(clause: Any) -> Iterator[str]:
    for value in vars(clause).values():
        yield from [value.lower()] if isinstance(value, str) else (each for part in value for each in _spellings(part))


def _tariff(listed: Any, constraint: Any) -> Tariff:
    prices = {kind: price for kind in TOKEN_KINDS if (price := getattr(listed, f"{kind}_mtok")) is not None}

    def above(size: int, price: Any) -> float:
        reached = [tier.price for tier in getattr(price, "tiers", ()) if tier.start <= size]
        return float(reached[-1] if reached else getattr(price, "base", price))

    sizes = sorted({-1, *(tier.start for price in prices.values() for tier in getattr(price, "tiers", ()))})
    tiers = [(size, _rates({kind: above(size, price) for kind, price in prices.items()})) for size in sizes]
    if constraint is None:
        return Tariff(tiers)
    if hasattr(constraint, "start_date"):
        return Tariff(tiers, start=to_millis(datetime.combine(constraint.start_date, time(), UTC)))
    first, last = (
        to_millis(datetime.combine(datetime.fromtimestamp(0, UTC), each, each.tzinfo or UTC))
        for each in (constraint.start_time, constraint.end_time)
    )
    return Tariff(tiers, hours=(first, (last - first) % DAY_MS))
