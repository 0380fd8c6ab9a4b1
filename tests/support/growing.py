"""Checking that logs which arrive in pieces are read as whole ones are."""

import json

from vibemem_providers import Checkpoint, Message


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
