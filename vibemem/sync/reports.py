"""What an export, an import and a sync answer with. The field names are those of the JSON output."""

from dataclasses import dataclass, field

from vibemem.base.errors import InvalidInputError


class FileInTheWayError(InvalidInputError):
    """An export would replace a file that is not an export, or one that holds what the memory lacks."""


class PassphraseError(InvalidInputError):
    """The sync folder takes a passphrase, and none or a wrong one was given."""

    def __init__(self, cause: str, remedy: str, is_new: bool = False) -> None:
        super().__init__(f"{cause} {remedy}")
        self.cause = cause
        self.is_new = is_new
        """The folder has none yet, so the one that is given will be it."""


class PlainFolderError(InvalidInputError):
    """The sync folder holds plain packs, and the user has yet to choose whether to seal it."""


@dataclass
class ExportReport:
    path: str
    sessions: int
    messages: int
    notes: int
    tombstones: int
    """Deletes and restores."""
    bytes: int
    warnings: list[str] = field(default_factory=list)
    complete: bool = True
    """False if something was left out. The warnings say what."""


@dataclass
class Merged:
    """What a merge did to sessions, or to notes."""

    added: int = 0
    updated: int = 0
    """Were here already, and a later version or another machine's arrived."""
    deleted: int = 0
    restored: int = 0
    sent: int = 0
    """Written to the sync folder."""
    excluded: int = 0
    """Left out because `exclude` covers their project."""
    purges: list[str] = field(default_factory=list)
    """Ids that were purged elsewhere. They are hidden here, but their text is still stored."""
    purged: list[str] = field(default_factory=list)
    """Ids that were erased here, on the word of a machine that has the key or because of `apply_purges`."""
    without_text: list[str] = field(default_factory=list)
    """Ids that were restored elsewhere, and whose text this machine does not have."""


@dataclass
class MergedNotes(Merged):
    clashes: list[str] = field(default_factory=list)
    """Ids of those that turn out to have been changed in two places."""
    waiting: list[str] = field(default_factory=list)
    """Ids of those in which someone else's file would speak for the user, and which wait for approval."""


@dataclass
class MergeReport(Merged):
    """Its own numbers count sessions, sub-agents included."""

    marked: int = 0
    """Got a title, a star or a tag from elsewhere, or lost one."""
    foreign: int = 0
    """Count as someone else's, because the file was not called the user's own."""
    notes: MergedNotes = field(default_factory=MergedNotes)
    warnings: list[str] = field(default_factory=list)
    dry_run: bool = False
    sent_deletes: int = 0
    """Written to the sync folder, of sessions and notes alike. So are `sent_restores`."""
    sent_restores: int = 0
    complete: bool = True
    """False if something could not be read, sent or erased. The warnings say what."""
