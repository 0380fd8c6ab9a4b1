"""What an adapter yields, for the structure that no command shows yet."""

from vibemem_providers import Machine, Message


def messages_of(home, provider):
    roots = provider.roots(Machine(str(home.path), {}, "linux"))
    events = (event for source in provider.discover(roots, {}) for event in provider.read(source, None))
    return list({(event.session, event.id): event for event in events if isinstance(event, Message)}.values())
