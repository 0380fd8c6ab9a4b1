"""How a session left things, read from its start and its end."""

import re

from vibemem.base.session import Session
from vibemem.handoff import sql
from vibemem.handoff.results import Handoff
from vibemem.history import plans, shell, turns
from vibemem.history.results import Commit, Quote
from vibemem.history.sql import TAKEN_BACK
from vibemem.history.turns import ToolCall
from vibemem.projects import absolute, place_in
from vibemem.store.database import Database

_LAST_MESSAGES = 1500
_SUBAGENTS = 8
_LAST_MESSAGES_OF_SUBAGENT = 150
_NOT_AN_ANSWER = re.compile(
    r"API Error|Prompt is too long|.{0,30}\blimit reached|You've hit your\b|No response requested"
)


def hand_off(db: Database, key: int, session: Session) -> Handoff:
    start = max(0, session.message_count - _LAST_MESSAGES)
    calls = turns.tool_calls(db, key, start, session.message_count, skip=TAKEN_BACK)
    opening = turns.said(db, key, "user", 4, first=True, skip=TAKEN_BACK)
    goal = _goal(opening) or turns.task_of(db, key)
    last_prompt = next(iter(turns.said(db, key, "user", 1, skip=TAKEN_BACK)), None)
    answers = turns.said(db, key, "assistant", 5, skip=TAKEN_BACK)
    work = [(key, calls), *_delegated(db, session)]
    return Handoff(
        **vars(session),
        goal=goal,
        last_prompt=None if last_prompt == goal else last_prompt,
        last_answer=next((answer for answer in answers if not _NOT_AN_ANSWER.match(answer.text)), None),
        open_items=plans.open_items(calls),
        files_written=list(dict.fromkeys(path for part in work for path in _files_written(db, *part))),
        failed_commands=shell.failures(calls),
        commits=list(dict.fromkeys(commit for _, calls in work for commit in _commits(calls))),
        cut_off=None if session.prompts_only else _cut_off(db, key, start, answers),
        read_from=start,
    )


def _goal(prompts: list[Quote]) -> Quote | None:
    """The first prompt that is more than a greeting."""
    telling = (prompt for prompt in prompts if not turns.is_terse(prompt) or len(prompt.text.split()) > 2)
    return next(telling, prompts[0] if prompts else None)


def _delegated(db: Database, session: Session) -> list[tuple[int, list[ToolCall]]]:
    """What its latest sub-agents did last."""
    return [
        (key, turns.tool_calls(db, key, count - _LAST_MESSAGES_OF_SUBAGENT, count, skip=TAKEN_BACK))
        for key, count in sql.latest_subagents(db, session.session, _SUBAGENTS)
    ]


def _files_written(db: Database, key: int, calls: list[ToolCall]) -> list[str]:
    """By their place in the repository, where they lie in it."""
    cwd, *tops = sql.folders_of(db, key)
    paths = [absolute(path, cwd) for call in reversed(calls) for path in call.written]
    return [place_in(path, *tops) or path for path in paths]


def _commits(calls: list[ToolCall]) -> list[Commit]:
    made: list[Commit] = []
    amending = False
    for call in filter(shell.may_commit, calls):  # after a slow hook, git speaks up only in a later call
        amending = "--amend" in call.text if shell.is_shell(call) else amending
        if commits := shell.commits_made(call):
            made = [*(made[:-1] if amending and len(commits) == 1 else made), *commits]
    announced = {commit.subject for commit in made if commit.hash}
    return [commit for commit in reversed(made) if commit.hash or commit.subject not in announced]


def _cut_off(db: Database, key: int, start: int, answers: list[Quote]) -> str | None:
    match sql.last_kind(db, key, start):
        case "user":
            return "the last prompt got no answer"
        case "tool_call" | "thinking":
            return "it stopped in the middle of its work"
        case "assistant" if answers and _NOT_AN_ANSWER.match(answers[0].text):
            return "it ended on an error or a usage limit"
    return None
