from .api.memory import Memory, doctor, open
from .api.notes import Notes
from .api.results import Results
from .base.errors import (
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
from .base.filters import Filters
from .base.progress import Progress
from .base.session import Session
from .base.transcript import Message, Transcript
from .base.version import __version__ as __version__
from .deletion.reports import DeletePreview, DeleteReport, Excluded, RedactReport, RestoreReport
from .handoff.results import Brief, Handoff, Origin, Origins
from .health.findings import Checkup, Finding
from .ingest.report import IndexReport, Problem
from .notes.files.agents_md import AgentsBlock
from .notes.finding import NoteFilters
from .notes.models import Author, Evidence, Note, NoteAttributes, OutdatedError
from .notes.results import (
    NoteChange,
    NoteChanges,
    NoteCounts,
    NoteDeletion,
    NoteExport,
    NoteHit,
    NoteImport,
    NoteLinks,
    NoteRevision,
    SavedNote,
)
from .proposals.models import DreamReport, Proposal
from .reports.graph import NoteGraph
from .reports.results import MapNode, ProjectMap
from .reports.stats import Stats, Tally
from .resume import Resumption
from .search.hits import Hit
from .sync.reports import ExportReport, FileInTheWayError, MergeReport, PassphraseError, PlainFolderError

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
