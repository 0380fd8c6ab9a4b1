"""Running the checks. Each is a function that yields findings; to add one, list it here."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

from vibemem.backup.integrity import damage_to_data
from vibemem.backup.snapshots import take_before_upgrade
from vibemem.base import paths
from vibemem.base.errors import DamagedError, VibememError
from vibemem.base.progress import OnProgress
from vibemem.config import Settings
from vibemem.health.checks import REPAIR, documents, freshness, machine, retention, storage, sync, transcripts
from vibemem.health.findings import Checkup, Finding
from vibemem.health.ownership import refuse_unless_ours
from vibemem.health.repair import repair
from vibemem.store.database import Database, explained
from vibemem.store.opening import connect

_OF_THE_DATABASE: tuple[Callable[[Database, Settings], Iterable[Finding]], ...] = (
    storage.size,
    storage.index,
    storage.completeness,
    storage.deletions,
    storage.exclusions,
    retention.retention,
    freshness.last_index,
    freshness.last_sync,
    sync.sealing,
    transcripts.roots,
    transcripts.problems,
    documents.folders,
)
_OF_THE_MACHINE: tuple[Callable[[Settings], Iterable[Finding]], ...] = (
    freshness.expiry,
    freshness.snapshots,
    machine.location,
    machine.special_files,
    machine.permissions,
    machine.settings,
)


def examine(settings: Settings, repair_first: bool, progress: OnProgress | None) -> Checkup:
    repairs, findings = repair(settings, progress) if repair_first else ([], [])
    findings += _run("database", settings, _database(settings))
    for check in _OF_THE_MACHINE:
        findings += _run(check.__name__, settings, check(settings))
    return Checkup(all(finding.status != "error" for finding in findings), str(settings.db), findings, repairs)


def _database(settings: Settings) -> Iterator[Finding]:
    path = settings.db
    if paths.snapshots(path) and not (path.exists() and path.stat().st_size):
        yield Finding("database", "error", f"{path} is missing or empty, but there are snapshots of it.", REPAIR)
        return
    refuse_unless_ours(path)
    try:
        db = connect(path, settings.journal, take_before_upgrade)
    except DamagedError as error:
        yield Finding("database", "error", f"{path} cannot be opened.", REPAIR, [str(error.__cause__ or error)])
        return
    with closing(db):
        if faults := damage_to_data(db):
            yield Finding("database", "error", f"{path} is damaged.", REPAIR, faults)
            return
        for check in _OF_THE_DATABASE:
            yield from _run(check.__name__, settings, check(db, settings))


def _run(name: str, settings: Settings, check: Iterable[Finding]) -> list[Finding]:
    """A check that fails is a finding, and the others still run."""
    findings: list[Finding] = []
    try:
        with explained(settings.db):
            findings += check
    except VibememError as error:
        findings.append(Finding(name, "error", str(error)))
    return findings
