"""An agent whose transcripts are the events that a test gives it, for what no one format has to carry."""

from vibemem_providers import Checkpoint, Provider, Source
from vibemem_providers.registry import installed


class Scripted(Provider):
    name = "scripted"
    label = "Scripted"

    def __init__(self, home, monkeypatch):
        self.home, self.logs = home, {}
        monkeypatch.setitem(installed().providers, self.name, self)

    def say(self, *events):
        """Append them to the transcript of the first one's session, and index it."""
        self.logs.setdefault(events[0].session, []).extend(events)
        return self.home.json("reindex")

    def messages(self, session="one", home=None):
        return (home or self.home).json("show", f"scripted:{session}")["messages"]

    def roots(self, machine):
        return [machine.home] if machine.home == str(self.home.path) else []

    def discover(self, roots, memo):
        for root in roots:
            for session, log in self.logs.items():
                yield Source(session, root, (f"{root}/{session}",), str(len(log)), len(log), 1_772_000_000)

    def read(self, source, checkpoint):
        log = self.logs[source.key]
        yield from log[checkpoint["read"] if checkpoint else 0 :]
        yield Checkpoint({"read": len(log)}, len(log))
