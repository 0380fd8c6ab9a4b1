"""Reading one source into bounded batches that are ready to store. All that can be done in parallel is here."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import astuple
from typing import NamedTuple

from vibemem import projects
from vibemem.ingest import drafts
from vibemem.ingest.lookback import Lookback, ReadTooLittleError
from vibemem.ingest.own_calls import OwnCalls
from vibemem.ingest.report import Problem
from vibemem.ingest.restored import LABEL, Restored
from vibemem.ingest.scan import adapter, dump_state, reported
from vibemem.store.environments import Environment
from vibemem.store.facts import Facts
from vibemem.store.ids import session_id
from vibemem.store.requests import RequestRow
from vibemem.store.rows import Draft, Row
from vibemem.store.sources import IMPORTED
from vibemem.text import limits
from vibemem.text.clean import one_line, storable
from vibemem.text.scrub import Scrubber
from vibemem_providers import model
from vibemem_providers.decode import loads
from vibemem_providers.history import is_history, read_history
from vibemem_providers.limits import passed_over
from vibemem_providers.merging import read_with_copies
from vibemem_providers.values import as_count, as_time

_BATCH_BYTES = 4 << 20
_DRAFTED_BYTES = 1 << 20  # rows are quicker to make many at a time
_ROW_BYTES = 500  # what a row weighs in memory besides its text
_MAX_PROBLEMS = 20
_CUT = "a message is over 16 MiB, so its middle was left out"


class Job(NamedTuple):
    number: int
    provider: str
    source: model.Source
    checkpoint: bytes | None
    keeps_images: bool


class Part:
    """News of one session."""

    def __init__(self, session: str, environment: Environment) -> None:
        self.session, self.facts = session, Facts()
        self.rows: list[Row] = []
        self.requests: dict[int, RequestRow] = {}
        self.environment = environment
        """After `rows`. Like theirs, it has only what this read was told."""
        self.rewind: str | None = None
        """Applies after `rows`."""


class Batch:
    """As much of one source as travels to the writer at once."""

    def __init__(self, job: int) -> None:
        self.job = job
        self.parts: list[Part] = []
        self.problems: dict[tuple[str, str], Problem] = {}
        self.checkpoint: bytes | None = None
        self.size = self.done = 0
        self.restart = self.blank = self.last = self.failed = False

    def note(self, provider: str, problem: model.Problem) -> None:
        entry = reported(provider, problem)
        if len(self.problems) >= _MAX_PROBLEMS and (entry.kind, entry.detail) not in self.problems:
            entry.detail = "others"
        if (first := self.problems.setdefault((entry.kind, entry.detail), entry)) is not entry:
            first.count += 1

    def fail(self, job: Job, reason: str) -> "Batch":
        self.note(job.provider, model.Problem("unreadable", job.source.paths[-1], reason))
        self.failed = self.last = True
        return self


def read_batches(job: Job, scrubber: Scrubber, restart: bool = False) -> Iterator[Batch]:
    """The last batch says so, and whether the read broke off."""
    saved = loads(job.checkpoint) if job.checkpoint else {"adapter": None, "own_calls": []}
    own_calls = OwnCalls(saved["own_calls"], adapter(job.provider).tool_search)
    lookback = Lookback(scrubber, saved.get("lookback", ()) if job.checkpoint else None)
    builder = _Builder(job, scrubber, own_calls, Restored(*saved.get("restored", ())), lookback)
    builder.batch.restart = restart
    try:
        try:
            for event in _events(job, saved["adapter"]):
                # Held back until more follows, so that a small source is one batch.
                if builder.batch.checkpoint or builder.batch.size > _BATCH_BYTES:
                    yield builder.take()
                builder.add(event)
        finally:
            builder.make_rows()
    except ReadTooLittleError:
        yield from read_batches(job._replace(checkpoint=None), scrubber, restart=True)
        return
    except Exception as error:  # whatever is wrong with a file costs that file alone
        reason = getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"
        builder.batch.fail(job, scrubber.field(reason))
    builder.batch.last = True
    yield builder.take()


def _events(job: Job, checkpoint: model.Json | None) -> Iterator[model.Event]:
    provider = adapter(job.provider)
    with passed_over() as problems:
        if provider.prompt_history and is_history(job.source):
            yield from read_history(provider.prompt_history, job.source, checkpoint)
        elif job.source.hints and IMPORTED in job.source.hints:
            yield from job.source.hints[IMPORTED]
        else:
            yield from read_with_copies(provider, job.source, checkpoint)
    for problem in dict.fromkeys(problems):
        yield problem._replace(path=problem.path or job.source.paths[-1])


class _Builder:
    def __init__(
        self, job: Job, scrubber: Scrubber, own_calls: OwnCalls, restored: Restored, lookback: Lookback
    ) -> None:
        self.job = job
        self.scrubber = scrubber
        self.own_calls = own_calls
        self.restored = restored
        self.lookback = lookback
        self.batch = Batch(job.number)
        self.open_parts: dict[str, Part] = {}
        self.environments: defaultdict[str, Environment] = defaultdict(Environment)
        self.drafts: list[Draft] = []
        self.drafted_for: list[tuple[str, Part]] = []
        self.drafted_bytes = 0

    def take(self) -> Batch:
        """Nothing is left in draft whenever a batch is due: its size and its checkpoint both follow `make_rows`."""
        batch, self.batch, self.open_parts = self.batch, Batch(self.job.number), {}
        for part in batch.parts:
            part.facts = part.facts.scrubbed(self.scrubber)
            part.environment = part.environment.scrubbed(self.scrubber)
        return batch

    def add(self, event: model.Event) -> None:
        if isinstance(event, model.Checkpoint):  # it must not get ahead of the rows, which may yet fail
            self.make_rows()
        try:
            match event:
                case model.Message():
                    self._add_message(event)
                case model.Request():
                    self._add_request(event)
                case model.SessionInfo():
                    self._add_info(event)
                case model.Rewind():
                    self._part(event.session).rewind = storable(self.restored.first_taken_back(event.first))
                    del self.open_parts[event.session]
                case model.Checkpoint():
                    ours = {"own_calls": self.own_calls.calls, "restored": astuple(self.restored)}
                    ours["lookback"] = self.lookback.state
                    self.batch.checkpoint = dump_state({"adapter": event.state, **ours})
                    self.batch.done = event.done
                case model.Restart():
                    self.batch.restart, self.restored = True, Restored()
                    self.lookback = Lookback(self.scrubber, None)
                case model.Blank():
                    self.batch.blank = True
                case model.Problem():
                    self._add_problem(event)
        except (TypeError, AttributeError, KeyError, ValueError) as error:
            detail = f"a record has an unexpected shape ({type(error).__name__})"
            self.batch.note(self.job.provider, model.Problem("damaged", self.job.source.paths[-1], detail))
        if self.drafted_bytes > _DRAFTED_BYTES:
            self.make_rows()

    def _add_problem(self, problem: model.Problem) -> None:
        if first := self.batch.problems.get((problem.kind, problem.detail)):
            first.count += 1  # a bad file may have millions of the same
        else:
            self.batch.note(self.job.provider, problem._replace(detail=self.scrubber.field(problem.detail)))

    def _add_message(self, message: model.Message) -> None:
        if opening := self.restored.opened_by(message):
            link, message = opening
            self._add_info(model.SessionInfo(message.session, lineage=(link.mark(message.session),)))
        elif self.restored.include(message) or self.own_calls.include(message):
            self.batch.blank = True
            return
        message = self.own_calls.without_answer(message)
        if drafts.says_nothing(message):
            return
        draft = drafts.draft(message, self.environments[message.session], self.job.keeps_images)
        if limits.MESSAGE.is_passed_by(draft.text):
            self._add_problem(model.Problem("oversize", self.job.source.paths[-1], _CUT))
        part = self._part(message.session)
        self.drafts.append(draft)
        self.drafted_for.append((message.session, part))
        self.drafted_bytes += draft.size + _ROW_BYTES
        if time := draft.time:
            facts = part.facts
            facts.started = min(time, facts.started or time)
            facts.updated = max(time, facts.updated or time)

    def _add_request(self, request: model.Request) -> None:
        if row := drafts.request_row(request, self.environments[request.session]):
            self._part(request.session).requests[row.id] = row.scrubbed(self.scrubber)

    def _add_info(self, info: model.SessionInfo) -> None:
        facts, part = self._facts(info), self._part(info.session)
        part.facts = part.facts.merged(facts)
        news = Environment(info.branch, (info.cwd or None) if info.folder is None else info.folder, info.model)
        part.environment = self.environments[info.session] = news.over(self.environments[info.session])

    def make_rows(self) -> None:
        drafted, parts = self.drafts, self.drafted_for
        self.drafts, self.drafted_for, self.drafted_bytes = [], [], 0
        mended, new = self.lookback.rows([session for session, _ in parts], drafted)
        for session, _, row in mended:
            self._part(session).rows.append(row)
        for (_, part), (_, _, row) in zip(parts, new, strict=True):
            part.rows.append(row)
            self.batch.size += sum(map(len, (row.words, row.body, row.details or b"", *row.images))) + _ROW_BYTES

    def _part(self, session: str) -> Part:
        if session not in self.open_parts:
            self.open_parts[session] = Part(self._qualified(session), self.environments[session])
            self.batch.parts.append(self.open_parts[session])
        return self.open_parts[session]

    def _qualified(self, native_id: str) -> str:
        return session_id(self.job.provider, native_id)

    def _facts(self, info: model.SessionInfo) -> Facts:
        texts = info.name, info.title, info.cwd, info.folder, info.branch, info.model
        drafts.require_text(*(text for text in texts if text is not None))
        times = [time for time in map(as_time, (info.started, info.updated)) if time]
        facts = Facts(
            name=_own(info.name),
            title=_own(info.title),
            cwd=info.cwd or None,
            branch=info.branch or None,
            model=info.model or None,
            parent=self._qualified(info.parent) if info.parent and info.parent != info.session else None,
            headless=None if info.headless is None else bool(info.headless),
            started=min(times, default=None),
            updated=max(times, default=None),
            copied_from=self._qualified(info.copied_from) if info.copied_from else None,
            lineage="\n".join(one_line(mark)[:200] for mark in info.lineage if mark) or None,
            fidelity=None if info.fidelity is None else as_count(info.fidelity),
        )
        if info.cwd:
            facts.checkout, facts.project_path, facts.remote = projects.locate(info.cwd)
        if info.usage:
            facts.input_tokens, facts.output_tokens, facts.cached_tokens = map(as_count, info.usage)
        return facts


def _own(title: str | None) -> str | None:
    """A revived session is given its original's title, which a search should find there alone."""
    return title if title and not title.startswith(LABEL) else None
