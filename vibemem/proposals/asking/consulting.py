"""Sending the prompts of one dream, and storing what holds of each answer as soon as it comes."""

import time
from collections.abc import Callable

from vibemem.base import audit_log, times
from vibemem.base.errors import ConfigError
from vibemem.base.progress import OnProgress, Progress
from vibemem.config import Settings, config_file
from vibemem.notes.sanitizer import Sanitizer
from vibemem.proposals.asking import command, prompts
from vibemem.proposals.asking.answers import Suggestion, suggestions_in
from vibemem.proposals.asking.choosing import Chooser
from vibemem.proposals.asking.command import NoAnswer, NotStarted
from vibemem.proposals.asking.prompts import Prompt
from vibemem.proposals.asking.validating import OUTDATED, Validator
from vibemem.proposals.models import QUOTING
from vibemem.proposals.sql import asked, queue
from vibemem.proposals.sql.erasure import erasures
from vibemem.render.sections import size
from vibemem.store.database import Database
from vibemem.store.locks import exclusive
from vibemem.text.clean import one_line
from vibemem.text.phrases import counted

_FAILURES_IN_A_ROW = 3
_ASKING_SECONDS = 600  # then no further prompt is sent, since the scheduled run indexes nothing meanwhile


def rehearse(db: Database, settings: Settings) -> list[str]:
    """The prompts that a dream would send now."""
    return [prompt.text for prompt in iter(_chooser(db, settings).next, None)]


class Consultation:
    def __init__(self, db: Database, follow_rules: Callable[[], Settings]) -> None:
        self._db, self._follow_rules = db, follow_rules
        self._validator = Validator(db)
        self._failures: dict[str, str] = {}
        self._unanswered: set[str] = set()
        """Subjects to be asked about again, however a later part of them fares."""
        self.new: set[str] = set()
        """The marks of what it stored."""
        self.bytes_sent = 0

    @property
    def warnings(self) -> list[str]:
        failures = [message + (said and QUOTING + said) for message, said in self._failures.items()]
        dropped = (+self._validator.dropped).items()
        return failures + [f"Dropped {count:,} of the model's proposals, for {why}." for why, count in dropped]

    def run(self, progress: OnProgress) -> None:
        db, settings = self._db, self._follow_rules()
        if not settings.model_command:
            raise ConfigError(f"No model is set. Name one as `model.command` in {config_file()}.")
        with exclusive(db.path, "model", wait=False):
            with db.transaction():
                db.set_meta("dreamt_model", times.now())  # first, so that a failing command too is tried once a day
            chooser, failures, deadline = _chooser(db, settings), 0, time.monotonic() + _ASKING_SECONDS
            while failures < _FAILURES_IN_A_ROW and time.monotonic() < deadline:
                self._follow_rules()
                erased = erasures(db)
                if not (prompt := chooser.next()):
                    break
                progress(Progress("Asking the model", self.bytes_sent, settings.model_budget))
                failures = 0 if self._ask(settings, prompt, erased) else failures + 1
        audit_log.record(db.path, "vibemem", "ask the model", outcome=f"{counted(self.bytes_sent, 'byte')} sent")

    def _ask(self, settings: Settings, prompt: Prompt, erased: int) -> bool:
        try:
            output = command.ask(
                settings.model_command, prompt.text, settings.model_timeout, lambda: self._db.cancelled
            )
            suggestions = suggestions_in(output, prompt.text)
        except NoAnswer as error:
            self.bytes_sent += 0 if isinstance(error, NotStarted) else size(prompt.text)
            last_line = Sanitizer(self._follow_rules()).text(error.said).rpartition("\n")[2]
            self._failures.setdefault(str(error), one_line(last_line, 200))
            self._unanswered |= prompt.progress.keys()
            return False
        self.bytes_sent += size(prompt.text)
        self._store(prompt, suggestions, erased)
        return True

    def _store(self, prompt: Prompt, suggestions: list[Suggestion | None], erased: int) -> None:
        db, sanitizer = self._db, Sanitizer(self._follow_rules())
        with db.transaction():
            if erasures(db) != erased or not asked.are_visible(db, prompt.sources):
                self._validator.dropped[OUTDATED] += len(suggestions)
                self._unanswered |= prompt.progress.keys()
                return
            findings = self._validator.findings(prompt, suggestions, sanitizer)
            self.new |= queue.store(db, findings, complete=[])
            outdated = [finding.marks[0] for finding in findings if not queue.standing(db, finding.marks[0])]
            self._validator.dropped[OUTDATED] += len(outdated)
            asked.store(db, {subject: it for subject, it in prompt.progress.items() if subject not in self._unanswered})
            queue.drop(db, outdated)


def _chooser(db: Database, settings: Settings) -> Chooser:
    if settings.model_budget < prompts.MAX_BYTES:
        raise ConfigError(f"`model.budget` is less than one prompt. Make it at least {prompts.MAX_BYTES} bytes.")
    return Chooser(db, settings.model_budget)
