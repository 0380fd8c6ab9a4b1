"""What will still hold a session's text once vibemem has erased its own copy. Ask before the purge."""

from vibemem.deletion import sql
from vibemem.ingest.source_files import files_of, history_files
from vibemem.notes.sql.records import citing_sessions
from vibemem.store import revivals, sources
from vibemem.store.database import Database
from vibemem.text.clean import one_line


def here(db: Database, sessions: list[str]) -> list[str]:
    notes = [
        f"A note cites it, and may repeat some of the text. To erase it: vibemem note delete --purge {note}"
        for note in citing_sessions(db, sessions)
    ]
    paths = dict.fromkeys([*files_of(db, sorted(sources.giving(db, sessions))), *history_files(db, sessions)])
    return [
        *(f"The agent's own file still holds the text: {one_line(path)}" for path in paths),
        *(
            f"A transcript that was revived from it holds some of the text: {one_line(path)}"
            for path in files_of(db, sorted(sources.giving(db, revivals.descendants(db, sessions))))
        ),
        *(
            f"A fork or the original repeats some of the text. To erase it: vibemem delete --purge {id}"
            for id in sql.relatives(db, sessions)
        ),
        *notes,
    ]


def elsewhere(db: Database, sessions: list[str]) -> list[str]:
    return [
        f"The machine {name} {'has' if wrote else 'may have'} a copy. Its next sync erases that, if it has the "
        "passphrase. From a plain folder or a file it only hides it, unless it is given --apply-purges."
        for name, wrote in sql.other_hosts(db, sessions)
    ]
