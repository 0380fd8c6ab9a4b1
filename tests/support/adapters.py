"""What an adapter yields, for the structure that no command shows."""

import os

from vibemem import config
from vibemem.agents.roots import find_roots
from vibemem_providers import Message, Source


def _discovered(home, provider):
    with home.active():
        roots = find_roots(config.load())[provider.name]
    return list(provider.discover([*filter(os.path.exists, roots)], {}))


def sources_of(home, provider):
    return [found for found in _discovered(home, provider) if isinstance(found, Source)]


def events_of(home, provider):
    for found in _discovered(home, provider):
        yield from provider.read(found, None) if isinstance(found, Source) else [found]


def messages_of(home, provider):
    messages = (event for event in events_of(home, provider) if isinstance(event, Message))
    return list({(message.session, message.id): message for message in messages}.values())


def outcomes_of(home, provider):
    """Of each result, with its exit status."""
    return [(it.outcome, it.exit_status) for it in messages_of(home, provider) if it.kind == "tool_result"]
