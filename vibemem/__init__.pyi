# ruff: noqa: I001 - `A as A` is how a stub exports a name, and isort would give each a statement of its own
from .api.files import Files as Files
from .api.marks import Marks as Marks
from .api.memory import Memory as Memory, doctor as doctor, open as open
from .api.notes import Notes as Notes
from .api.results import Results as Results
from .api.team import Team as Team
from .base.errors import (
    BusyError as BusyError,
    CancelledError as CancelledError,
    ConfigError as ConfigError,
    DamagedError as DamagedError,
    IncompleteError as IncompleteError,
    InvalidInputError as InvalidInputError,
    NoFolderError as NoFolderError,
    NotFoundError as NotFoundError,
    ResumeError as ResumeError,
    RevivalNeededError as RevivalNeededError,
    StoreError as StoreError,
    TeamError as TeamError,
    VibememError as VibememError,
)
from .base.filters import Filters as Filters
from .base.progress import Progress as Progress
from .base.session import Session as Session
from .base.transcript import Image as Image, Message as Message, Transcript as Transcript
from .base.version import __version__ as __version__
from .deletion.reports import (
    DeletePreview as DeletePreview,
    DeleteReport as DeleteReport,
    Excluded as Excluded,
    RedactReport as RedactReport,
    RestoreReport as RestoreReport,
    Retention as Retention,
)
from .handoff.results import Brief as Brief, Handoff as Handoff, Origin as Origin, Origins as Origins, Recall as Recall
from .health.findings import Checkup as Checkup, Finding as Finding
from .history.results import Diff as Diff, FileDiff as FileDiff, FileText as FileText
from .ingest.report import IndexReport as IndexReport, Problem as Problem
from .notes.files.agents_md import AgentsBlock as AgentsBlock
from .notes.finding import NoteFilters as NoteFilters
from .notes.models import (
    Author as Author,
    Evidence as Evidence,
    Note as Note,
    NoteAttributes as NoteAttributes,
    NoteCounts as NoteCounts,
    NoteHit as NoteHit,
    OutdatedError as OutdatedError,
)
from .notes.results import (
    NoteChange as NoteChange,
    NoteChanges as NoteChanges,
    NoteDeletion as NoteDeletion,
    NoteExport as NoteExport,
    NoteImport as NoteImport,
    NoteLinks as NoteLinks,
    NoteMirror as NoteMirror,
    NoteRevision as NoteRevision,
    SavedNote as SavedNote,
)
from .proposals.models import DreamReport as DreamReport, Proposal as Proposal
from .reports.graph import NoteGraph as NoteGraph
from .reports.results import MapNode as MapNode, ProjectMap as ProjectMap
from .reports.stats import Stats as Stats, Tally as Tally
from .reports.usage import Usage as Usage, UsageRow as UsageRow
from .reports.work import Report as Report
from .resume.resumption import Resumption as Resumption
from .search.hits import Hit as Hit
from .sync.reports import (
    ExportReport as ExportReport,
    FileInTheWayError as FileInTheWayError,
    MergeReport as MergeReport,
    PassphraseError as PassphraseError,
    PlainFolderError as PlainFolderError,
)
from .team.reports import (
    Insight as Insight,
    SharePreview as SharePreview,
    TeamStatus as TeamStatus,
    TeamStore as TeamStore,
    TeamSyncReport as TeamSyncReport,
)
