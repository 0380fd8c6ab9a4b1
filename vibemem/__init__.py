"""One private, lasting, searchable memory for all of your coding agents. Start with `vibemem.open`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

__all__ = [
    "AgentsBlock",
    "Author",
    "Brief",
    "BusyError",
    "CancelledError",
    "Checkup",
    "ConfigError",
    "DamagedError",
    "DeletePreview",
    "DeleteReport",
    "DreamReport",
    "Evidence",
    "Excluded",
    "ExportReport",
    "FileInTheWayError",
    "Filters",
    "Finding",
    "Handoff",
    "Hit",
    "IndexReport",
    "InvalidInputError",
    "MapNode",
    "Memory",
    "MergeReport",
    "Message",
    "NotFoundError",
    "Note",
    "NoteAttributes",
    "NoteChange",
    "NoteChanges",
    "NoteCounts",
    "NoteDeletion",
    "NoteExport",
    "NoteFilters",
    "NoteGraph",
    "NoteHit",
    "NoteImport",
    "NoteLinks",
    "NoteRevision",
    "Notes",
    "Origin",
    "Origins",
    "OutdatedError",
    "PassphraseError",
    "PlainFolderError",
    "Problem",
    "Progress",
    "ProjectMap",
    "Proposal",
    "RedactReport",
    "RestoreReport",
    "Results",
    "ResumeError",
    "Resumption",
    "SavedNote",
    "Session",
    "Stats",
    "StoreError",
    "Tally",
    "Transcript",
    "VibememError",
    "doctor",
    "open",
]

if TYPE_CHECKING:
    from vibemem.api import Memory, open
    from vibemem.api.keeping import doctor
    from vibemem.api.noting.notes import Notes
    from vibemem.api.results import Results
    from vibemem.deletion.reports import DeletePreview, DeleteReport, Excluded, RedactReport, RestoreReport
    from vibemem.dreaming.models import DreamReport, Proposal
    from vibemem.errors import (
        BusyError,
        CancelledError,
        ConfigError,
        DamagedError,
        InvalidInputError,
        NotFoundError,
        ResumeError,
        StoreError,
        VibememError,
    )
    from vibemem.filters import Filters
    from vibemem.handoff.origins import Origin, Origins
    from vibemem.handoff.results import Brief, Handoff
    from vibemem.ingest.report import IndexReport, Problem
    from vibemem.mapping.graph import NoteGraph
    from vibemem.mapping.results import MapNode, ProjectMap
    from vibemem.notes.counts import NoteCounts
    from vibemem.notes.files.agents_md import AgentsBlock
    from vibemem.notes.finding import NoteFilters
    from vibemem.notes.models import Author, Evidence, Note, NoteAttributes, OutdatedError
    from vibemem.notes.reports import (
        NoteChange,
        NoteChanges,
        NoteDeletion,
        NoteExport,
        NoteHit,
        NoteImport,
        NoteLinks,
        NoteRevision,
        SavedNote,
    )
    from vibemem.progress import Progress
    from vibemem.resume import Resumption
    from vibemem.search.hits import Hit
    from vibemem.session import Session
    from vibemem.store.stats import Stats, Tally
    from vibemem.sync.reports import ExportReport, FileInTheWayError, MergeReport, PassphraseError, PlainFolderError
    from vibemem.transcript import Message, Transcript
    from vibemem.upkeep.findings import Checkup, Finding
else:
    # Searched in this order, the lightest and most used first.
    _HOMES = (
        *("errors", "filters", "progress", "api", "api.keeping", "ingest.report", "session", "transcript"),
        *("search.hits", "api.results", "resume", "store.stats"),
        *("notes.models", "notes.reports", "notes.counts", "notes.finding", "api.noting.notes"),
        *("handoff.results", "handoff.origins", "deletion.reports", "sync.reports", "upkeep.findings"),
        *("dreaming.models", "mapping.results", "mapping.graph", "notes.files.agents_md"),
    )

    def __getattr__(name: str) -> Any:
        # Loaded on first use, so that `vibemem --help` and the parse workers do not pay for it.
        for home in _HOMES if name in __all__ else ():
            if value := vars(import_module(f"vibemem.{home}")).get(name):
                return value
        raise AttributeError(f"module 'vibemem' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
