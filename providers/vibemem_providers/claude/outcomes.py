"""How a call of Claude Code's ended, and what the person typed in answer to it."""

import re

from vibemem_providers.calls import Outcome
from vibemem_providers.model import Json
from vibemem_providers.tools import Ending, ending_of, typed_answer
from vibemem_providers.turns import joined
from vibemem_providers.values import as_object, as_text

_EXIT = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\b")
_CANCELLED = re.compile(
    r"(?:Exit code \d+\n)?\[Request interrupted by user|Interrupted by user|The user doesn't want to take this action"
    r"|Sibling tool call errored|Cancelled: |Streaming fallback"
)
_DENIED = re.compile(
    r"The user doesn't want to|User rejected|The agent proposed a plan that was rejected|Permission (?:to|for) "
    r"|Claude requested permissions|Blocked: |(?:Hook )?PreToolUse:|\w+ operation blocked by hook"
    r"|.{0,300}(?:requires? approval|was blocked\. For security)"
)
_IN_BACKGROUND = re.compile(
    r"Command (?:running in|was manually|did not complete|exceeded)[^\n]{0,200}?\bID: ([\w-]{1,64})"
    r"|Async agent launched[^\n]*(?:\nagentId: ([\w-]{1,64}))?"
)
_STOPPED = re.compile(r'\{"message":"Successfully (?:stopped task|killed shell): ([\w-]+)')
_STATUS = re.compile(r"<status>(\w+)</status>\s*(?:<exit_code>(-?\d{1,10})<)?")
_EXIT_IN_SUMMARY = re.compile(r"exit code (-?\d{1,10})\)?</summary>")
_STATUSES: dict[str, Outcome] = {"completed": "ok", "failed": "failed", "killed": "cancelled", "stopped": "cancelled"}

_REASON = re.compile(r"(?:the user said|provided the following reason for the rejection):\s")
_ADVICE = "\n\nNote: The user's next message may contain"
_ANSWER = re.compile(r'(?s)"="(.*?)"(?=, "|\. You can now| selected preview:| user notes:|\.?$)')
_NOTES = re.compile(r'(?s) user notes: (.*?)(?=, "[^\n]*?"=|\. You can now|$)')


def ending(text: str, is_error: bool, record: Json) -> Ending:
    details = as_object(record.get("toolUseResult"))
    if details.get("interrupted") is True:
        return Ending("cancelled")
    if not is_error:
        # Some statuses, such as that of a `grep` without a match, are interpreted and not recorded.
        return Ending("ok", 0 if "stdout" in details and not details.get("returnCodeInterpretation") else None)
    status = int(exited[1]) if (exited := _EXIT.match(text)) else None
    if denial := record.get("toolDenialKind"):
        was_stopped = record.get("toolCallEnded") or denial in ("interrupted", "cancelled")
        return Ending("cancelled" if was_stopped else "denied", status)
    if _CANCELLED.match(text):
        return Ending("cancelled", status)
    return Ending("denied" if status is None and _DENIED.match(text) else "failed", status)


def task_started(text: str) -> str | None:
    """The id of the task that the call goes on as, in the background. Empty if it is not told."""
    return (found[1] or found[2] or "") if (found := _IN_BACKGROUND.match(text)) else None


def task_stopped(text: str) -> str:
    return found[1] if (found := _STOPPED.match(text)) else ""


def task_ending(report: str) -> Ending:
    """From a notification, or the answer to a poll."""
    if not (found := _STATUS.search(report)):
        return Ending("unknown")
    outcome = _STATUSES.get(found[1], "unknown")
    status = found[2] or ((summary := _EXIT_IN_SUMMARY.search(report.partition("<result>")[0])) and summary[1])
    return ending_of(int(status)) if status and outcome in ("ok", "failed") else Ending(outcome)


def split_refusal(text: str) -> tuple[str, str]:
    """Claude Code's wording, and the person's reason."""
    found = _REASON.search(text, 0, 400)
    if not found or text.startswith("The user wants to clarify these questions", found.end()):
        return text, ""
    return text[: found.end()].rstrip(), text[found.end() :].partition(_ADVICE)[0].strip()


def answers_typed(text: str, details: Json, offered: list[str]) -> str:
    answers = (
        map(as_text, as_object(details.get("answers")).values()) if "answers" in details else _ANSWER.findall(text)
    )
    return joined(*[typed_answer(answer, offered) for answer in answers], *_NOTES.findall(text))
