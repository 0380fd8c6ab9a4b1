"""What goes to the team of a session, and what stays home."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from xxhash import xxh3_64_intdigest

from vibemem.base.times import to_millis
from vibemem.store import bodies, details, sessions
from vibemem.store.database import Database
from vibemem.sync.format import Turn
from vibemem.team import words
from vibemem.team.membership import Share
from vibemem.team.sql import archive
from vibemem.text.clean import clean

_SENT_FIELDS = Turn._fields.index("requests")
_WITHOUT_TEXT = ("path", "created", "deleted", "moved_to")


class Record(NamedTuple):
    place: int
    """Its index, which is the same on the server. So a message whose text stays home keeps its row."""
    address: int
    turn: tuple[Any, ...]
    text: str | None
    """What it is found by. None too if it only repeats the session that this one was forked from."""
    tool: str | None
    time: int | None

    @property
    def digest(self) -> int:
        return xxh3_64_intdigest(ascii((self.address, self.turn, self.text is None)).encode()) - (1 << 63)

    @property
    def size(self) -> int:
        return 200 + sum(len(value) for value in self.turn if isinstance(value, str))


def session_row(db: Database, key: int) -> tuple[Any, ...]:
    """The server's columns from `parent` on."""
    it, (remote, talk, is_titled) = sessions.by_key(db, [key])[key], archive.particulars(db, key)
    moments = (moment and to_millis(moment) for moment in (it.started, it.updated))
    return (
        *(it.parent, it.title, it.cwd, it.checkout, it.project_path, remote, it.branch, it.model, it.host, it.headless),
        *(*moments, it.message_count, talk, it.input_tokens, it.output_tokens, it.cached_tokens),
        *(it.prompts_only, it.starred, list(it.tags)),
        *(archive.ever_used(db, key, "branch"), archive.ever_used(db, key, "model"), archive.touched_files(db, key)),
        words.tsvector(it.title) if is_titled else "",
    )


def records(db: Database, key: int, share: Share, copied: Sequence[tuple[int, int]]) -> Iterator[Record]:
    """`copied` has the first and the last address of each stretch that another shared session said first."""
    for index, address, turn in archive.turns(db, key):
        if (turn.kind == "thinking" and not share.thinking) or (turn.kind == "tool_result" and not share.output):
            text, sent = None, turn._replace(files_read=None, files_written=None, details=_how_edits_ended(turn))
        else:
            text, sent = turn.text, turn._replace(details=turn.details and bodies.unpack(turn.details))
        fields = sent._asdict() | {"id": clean(turn.id), "body": text}
        is_copied = any(first <= address <= last for first, last in copied)
        yield Record(
            index, address, tuple(fields.values())[:_SENT_FIELDS], None if is_copied else text, turn.tool, turn.time
        )


def _how_edits_ended(result: Turn) -> str | None:
    """Without the file's lines, which a result repeats around an edit or whole."""
    edits = ((result.details and details.unpack(result.details, result.text)) or {}).get("edits") or ()
    kept = [{name: edit[name] for name in _WITHOUT_TEXT if name in edit} for edit in edits]
    packed = details.pack({"edits": kept}, b"") if kept else None
    return bodies.unpack(packed) if packed else None
