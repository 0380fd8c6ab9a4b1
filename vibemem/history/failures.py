"""The commands that failed in a session, and what became of them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from vibemem.history.jobs import Job, concludes, job_of, may_cover
from vibemem.history.outputs import error_in
from vibemem.history.results import FailedCommand
from vibemem.history.runs import Run
from vibemem.shell.programs import does_work
from vibemem.text.clean import one_line

_MOST_CULPRITS = 20  # of a longer chain, the record says too little


class _Failure(NamedTuple):
    report: FailedCommand
    unsettled: set[Job]
    output: str


def failures(runs: Iterable[Run], session: int) -> list[FailedCommand]:
    """Each of the session's once: the open ones first, and of those the latest. Others' runs may settle them."""
    found: dict[frozenset[Job], _Failure] = {}
    for run in runs:
        _follow_up([failure for failure in found.values() if failure.unsettled], run)
        if run.call.session == session and 0 < len(run.culprits) <= _MOST_CULPRITS:
            jobs = frozenset(map(job_of, run.culprits))
            sources = dict.fromkeys(culprit.source for culprit in run.culprits)
            command = one_line("one of: " * (len(sources) > 1) + "; ".join(sources), 300)
            count = found[jobs].report.count + 1 if jobs in found else 1
            found[jobs] = _Failure(FailedCommand(command, count, run.call.index, "", False), set(jobs), run.output)
    reports = (replace(failure.report, error=error_in(failure.output)) for failure in found.values())
    return sorted(reports, key=lambda report: (report.passed_later, report.since is not None, -report.index))


def _follow_up(open_failures: list[_Failure], run: Run) -> None:
    for command in filter(does_work, run.commands if open_failures else ()):
        job = job_of(command)
        for report, unsettled, output in open_failures:
            covered = {it for it in unsettled if job.covers(it) or (concludes(job, it) and "CONFLICT" in output)}
            if not covered and not any(may_cover(job, failed) for failed in unsettled):
                continue
            if run.passed(command):
                unsettled -= covered
                report.passed_later = not unsettled
                report.since = f"then `{one_line(command.source, 60)}` succeeded" if unsettled else None
            elif command in run.culprits:
                report.since = None
            elif covered and run.call.outcome != "denied":
                report.since = report.since or "tried again, outcome unknown"
