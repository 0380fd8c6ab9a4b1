"""Checking that logs which arrive in pieces are indexed as whole ones are."""

import json
import random

from vibemem_providers import Checkpoint, Message


def assert_pieces_equal_whole(machine, fixture, seed, from_line=0):
    """Each log in turn is cut at random bytes, with a reindex after every cut, and then completed.

    The lines before `from_line` are there from the start.
    """
    whole, rng = machine("whole"), random.Random(seed)
    whole.install(fixture)
    expected = whole.everything()
    assert expected
    for number, original in enumerate(sorted(whole.path.rglob("*.jsonl"))):
        home = machine(f"pieces-{number}")
        home.env["VIBEMEM_HOST"] = "whole"
        home.install(fixture)
        log, data = home.path / original.relative_to(whole.path), original.read_bytes()
        lines = data.splitlines(keepends=True)
        cuts = sorted(rng.randint(sum(map(len, lines[:from_line])), len(data)) for _ in range(2 * len(lines)))
        log.write_bytes(b"")
        with home.open() as memory:
            for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True):
                with log.open("ab") as file:
                    file.write(data[start:end])
                assert memory.reindex().problems == []
        assert home.everything() == expected


def read_by_line(provider, root, path):
    """What an adapter yields for a log, after a check that it yields the same while the log grows."""

    def read(checkpoint):
        [source] = provider.discover([str(root)], {})
        events = list(provider.read(source, checkpoint))
        *_, last = (event for event in events if isinstance(event, Checkpoint))
        return [event for event in events if isinstance(event, Message)], json.loads(json.dumps(last.state))

    (whole, _), lines = read(None), path.read_bytes().splitlines(keepends=True)
    in_steps, checkpoint = [], None
    for count in range(1, len(lines) + 1):
        path.write_bytes(b"".join(lines[:count]))
        messages, checkpoint = read(checkpoint)
        in_steps += messages
    assert in_steps == whole
    return whole
