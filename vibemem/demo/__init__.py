"""A sample history of two machines, read by the real adapters into a throwaway database."""

from pathlib import Path

from vibemem.api.memory import Memory
from vibemem.config import Settings
from vibemem.demo.notes import write_notes
from vibemem.store import hosts
from vibemem.store.opening import connect

_HISTORY = Path(__file__).parent / "history"
_HOSTS = ("workstation", "laptop")  # the last plays this machine


def build(folder: Path) -> Settings:
    """Put the sample history and its notes in a new database in `folder`. The person's own settings play no part."""
    for host in _HOSTS:
        roots = {root.name: (str(root),) for root in (_HISTORY / host).iterdir()}
        origins = dict.fromkeys(("db", "host", "roots", "default_roots"), "--demo")
        settings = Settings(folder / "demo.db", host, roots=roots, default_roots=False, origins=origins)
        db = connect(settings.db, settings.journal, before_upgrade=lambda db: None)
        hosts.forget_machine(db)
        db.close()
        with Memory(settings) as memory:
            memory.reindex()
            if host == _HOSTS[-1]:
                write_notes(memory)
    return settings
