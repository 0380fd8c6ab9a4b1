"""How a session left things, read from its start and its end."""

import re
from heapq import merge

from vibemem.base.session import Session
from vibemem.handoff import sql
from vibemem.handoff.results import Handoff
from vibemem.history import plans, turns
from vibemem.history.calls import ToolCall, tool_calls
from vibemem.history.commits import commits_of
from vibemem.history.failures import failures
from vibemem.history.results import Quote
from vibemem.history.runs import Run, places_written, runs_in
from vibemem.history.sql import TAKEN_BACK
from vibemem.store import sessions
from vibemem.store.database import Database

_LAST_MESSAGES = 1500
_SUBAGENTS = 8
_LAST_MESSAGES_OF_SUBAGENT = 150
_LEAVING = re.compile(r"(?i)[/:]?(?:exit|quit|q)")
_NOT_AN_ANSWER = re.compile(
    r"API Error|Prompt is too long|.{0,30}\blimit reached|You've hit your\b|No response requested"
)


def hand_off(db: Database, key: int, session: Session) -> Handoff:
    """A revived session in which nothing has been said yet stands where its original does, if that is the user's."""
    passed = set()
    while session.revived_from and session.message_count == 1 and key not in passed:
        passed.add(key)
        earlier = sessions.active_key(db, session.revived_from) or key
        if not (original := sessions.by_key(db, [earlier])[earlier]).foreign:
            key, session = earlier, original
    start = max(0, session.message_count - _LAST_MESSAGES)
    calls = tool_calls(db, key, start, session.message_count, skip=TAKEN_BACK)
    opening = turns.said(db, key, "user", 4, first=True, skip=TAKEN_BACK)
    goal = _goal(db, key, opening) or turns.task_of(db, key)
    last_prompt = next(iter(turns.said(db, key, "user", 1, skip=TAKEN_BACK)), None)
    answers = turns.said(db, key, "assistant", 5, skip=TAKEN_BACK)
    work = [calls, *_delegated(db, session)]
    runs = list(map(runs_in, work))
    all_calls = list(merge(*work, key=lambda call: call.time))
    commits = merge(*map(commits_of, runs), key=lambda made: made[0].call.time)
    return Handoff(
        **vars(session),
        goal=goal,
        last_prompt=None if last_prompt == goal else last_prompt,
        last_answer=next((answer for answer in answers if not _NOT_AN_ANSWER.match(answer.text)), None),
        open_items=plans.open_items(calls),
        files_written=list(dict.fromkeys(path for call in reversed(all_calls) for path in places_written(Run(call)))),
        failed_commands=failures(merge(*runs, key=lambda run: run.call.time), key),
        commits=list(dict.fromkeys(commit for _, commit in commits))[::-1],
        cut_off=None if session.prompts_only else _cut_off(db, key, start, last_prompt, answers),
        read_from=start,
        structured=all(call.is_structured for call in calls),
    )


def _goal(db: Database, key: int, prompts: list[Quote]) -> Quote | None:
    """The first prompt that is more than a greeting, or that set the agent to work, as `/changelog` does."""
    for prompt, following in zip(prompts, [*prompts[1:], None], strict=False):
        if not turns.is_terse(prompt) or len(prompt.text.split()) > 2:
            return prompt
        if following and sql.has_calls(db, key, prompt.index, following.index):
            return prompt
    return prompts[0] if prompts else None


def _delegated(db: Database, session: Session) -> list[list[ToolCall]]:
    """What its latest sub-agents did last."""
    return [
        tool_calls(db, key, count - _LAST_MESSAGES_OF_SUBAGENT, count, skip=TAKEN_BACK)
        for key, count in sql.latest_subagents(db, session.session, _SUBAGENTS)
    ]


def _cut_off(db: Database, key: int, start: int, last_prompt: Quote | None, answers: list[Quote]) -> str | None:
    match sql.last_kind(db, key, start):
        case "user" if not (last_prompt and _LEAVING.fullmatch(last_prompt.text)):
            return "the last prompt got no answer"
        case "tool_call" | "thinking":
            return "it stopped in the middle of its work"
        case "assistant" if answers and _NOT_AN_ANSWER.match(answers[0].text):
            return "it ended on an error or a usage limit"
    return None
