"""The scheduled run, and the bounded log of how each one went."""

import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import orjson

from vibemem.api.memory import Memory
from vibemem.base import files, paths
from vibemem.base.errors import BusyError, StoreError, VibememError
from vibemem.config import Settings
from vibemem.deletion import wording
from vibemem.proposals.models import QUOTING
from vibemem.setup import notices
from vibemem.store.database import explained
from vibemem.store.locks import exclusive
from vibemem.store.waiting import refuse_if_stuck
from vibemem.sync.wording import summary
from vibemem.text.clean import one_line
from vibemem.text.phrases import counted

_RUNS_KEPT = 200
_LOG_LINE = orjson.OPT_UTC_Z | orjson.OPT_OMIT_MICROSECONDS | orjson.OPT_APPEND_NEWLINE
_EMBED_SECONDS = 120


@dataclass(frozen=True)
class Step:
    name: str
    ok: bool
    outcome: str
    """Counts, or the error. Never transcript text, since a purge does not reach this log."""


@dataclass(frozen=True)
class Run:
    time: datetime
    seconds: float
    ok: bool
    steps: list[Step]


def _reindex(memory: Memory, settings: Settings) -> str:
    report = memory.reindex()
    if shortfall := report.shortfall():
        raise StoreError(shortfall)
    return f"{counted(report.indexed, 'session')} indexed, {counted(report.errors, 'error')}"


def _sync(memory: Memory, settings: Settings) -> str | None:
    if not settings.sync_folder:
        return None
    report = memory.sync()
    if not report.complete:
        raise StoreError("The sync is incomplete. See `vibemem sync`.")
    sentences = [summary(report)]
    if purges := len(report.purges) + len(report.notes.purges):
        sentences.append(f"{purges:,} purged elsewhere and only hidden here.")
    if report.warnings:
        sentences.append(f"{counted(len(report.warnings), 'warning')} (see `vibemem sync`).")
    return " ".join(sentences).removesuffix(".")


def _retention(memory: Memory, settings: Settings) -> str | None:
    return wording.of_scheduled_run(memory.apply_retention(unattended=True))


def _snapshot(memory: Memory, settings: Settings) -> str | None:
    return "taken" if memory.snapshot_if_due() else None


def _embed(memory: Memory, settings: Settings) -> str | None:
    embedded = memory.embed_new(seconds=_EMBED_SECONDS)
    return f"{counted(embedded, 'text')} embedded" if embedded else None


def _team(memory: Memory, settings: Settings) -> str | None:
    if not memory.team.joined:
        return None
    report = memory.team.sync()
    return ". ".join([report.in_words(), *(warning.removesuffix(".") for warning in report.warnings)])


def _dream(memory: Memory, settings: Settings) -> str | None:
    if not (report := memory.dream_if_due()):
        return None
    added = [f"{counted(len(report.proposals), 'proposal')} to review"] * bool(report.proposals)
    return ". ".join([*added, *(it.partition(QUOTING)[0].removesuffix(".") for it in report.warnings)]) or None


def _mirror(memory: Memory, settings: Settings) -> str | None:
    return memory.notes.mirror().summary if settings.notes_enabled and memory.notes.mirror_folder else None


# In order. Each says what it did, or None if it had nothing to do.
STEPS: dict[str, Callable[[Memory, Settings], str | None]] = {
    "reindex": _reindex,
    "sync": _sync,
    "retention": _retention,
    "snapshot": _snapshot,
    "mirror": _mirror,
    "embed": _embed,
    "team": _team,
    "dream": _dream,
}


def run(settings: Settings) -> Run | None:
    """Take every step, whatever became of those before it. None if an earlier run is still at work."""
    started, clock = datetime.now(UTC), time.monotonic()
    with explained(settings.db), ExitStack() as lock:
        try:
            lock.enter_context(exclusive(settings.db, "schedule", wait=False))
        except BusyError:
            if not (steps := _blocked(settings.db)):
                return None
        else:
            steps = [step for name in STEPS if (step := _take(name, settings))]
        if settings.notify and (step := _notify(settings, steps)):
            steps.append(step)
        done = Run(started, round(time.monotonic() - clock, 1), all(step.ok for step in steps), steps)
        kept = [*history(settings.db), done][-_RUNS_KEPT:]
        paths.require_regular(log := paths.schedule_log(settings.db))
        files.write_bytes(log, b"".join(orjson.dumps(entry, option=_LOG_LINE) for entry in kept))
        return done


def history(db: Path) -> list[Run]:
    """Oldest first."""
    if not paths.schedule_log(db).is_file():
        return []
    runs = []
    with suppress(FileNotFoundError), paths.schedule_log(db).open("rb") as log:
        for line in log:
            with suppress(ValueError, TypeError, KeyError):
                entry = orjson.loads(line)
                steps = [Step(**step) for step in entry["steps"]]
                runs.append(Run(datetime.fromisoformat(entry["time"]), entry["seconds"], entry["ok"], steps))
    return runs


def _blocked(db: Path) -> list[Step]:
    """A failed step if the earlier run will never end, since no later one would then do anything."""
    try:
        refuse_if_stuck(paths.lock(db, "schedule"), "is an earlier scheduled run")
    except BusyError as error:
        return [Step("start", False, str(error))]
    return []


def _take(name: str, settings: Settings) -> Step | None:
    def work() -> str | None:
        with Memory(settings) as memory:
            return STEPS[name](memory, settings)

    return _attempt(name, work)


def _notify(settings: Settings, steps: list[Step]) -> Step | None:
    """It is not among `STEPS`, since it tells of them, and must work when the database does not."""
    return _attempt("notify", lambda: notices.announce(settings, [step.name for step in steps if not step.ok]))


def _attempt(name: str, work: Callable[[], str | None]) -> Step | None:
    try:
        outcome = work()
    except VibememError as error:
        return Step(name, False, one_line(str(error), 500))
    except Exception as error:  # a fault of ours, whose message might quote a transcript
        return Step(name, False, f"It stopped with an unexpected {type(error).__name__}. Run `vibemem doctor`.")
    return Step(name, True, outcome) if outcome else None
