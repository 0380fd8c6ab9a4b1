"""What happens as a session starts, gets a prompt or ends. An agent is waiting, so every wait here has a limit."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import TypeVar

from vibemem.agents.shell import qualified
from vibemem.api.memory import Memory
from vibemem.base import audit_log
from vibemem.base.errors import VibememError
from vibemem.config import Settings
from vibemem.handoff.refresh import BEHIND
from vibemem.render.frame import CLOSING
from vibemem.text.clean import one_line
from vibemem_providers.model import Json
from vibemem_providers.registry import installed
from vibemem_providers.values import as_text

Result = TypeVar("Result")

_INPUT_SECONDS = 0.5
_BRIEFING_SECONDS = 15
_BRIEFING_BYTES = 4096
_RECALL_SECONDS = 2
_MAX_INPUT_BYTES = 1 << 20
_ENTRIES_RECALLED = 10_000


def read_event() -> Json:
    """What the agent says on stdin. It may say nothing, and need not close the pipe."""
    with suppress(TimeoutError, OSError):
        return _within(_INPUT_SECONDS, _read_object)
    return {}


def reindex_behind(settings: Settings) -> "subprocess.Popen[bytes]":
    """It holds none of the agent's pipes, and outlives the agent and its terminal."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "vibemem", "reindex", "--quiet", "--db", settings.db],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )


def briefing_for(name: str, event: Json, settings: Settings) -> Json | None:
    """The agent's JSON for added context. The project's latest sessions are read first, and all others behind."""
    provider = installed().providers[name]
    start = provider.session_start(event, CLOSING)
    sessions = [f"{name}:{start.session}"] if start.session else []
    is_due = not _was_briefed(sessions, settings) if start.wants_briefing is None else start.wants_briefing
    if not is_due:
        if not start.at_prompt:
            reindex_behind(settings)
        return None
    try:
        text = _within(_BRIEFING_SECONDS, partial(_brief, settings, as_text(start.folder) or os.getcwd(), sessions))
    finally:
        reindex_behind(settings)
    audit_log.record(settings.db, name, "start hook", outcome=_outcome(sessions))
    return provider.hook_output(text) if text else None


def recall_for(name: str, event: Json, settings: Settings) -> Json | None:
    """The agent's JSON for added context, if there is a strong hit in time. It indexes nothing."""
    provider = installed().providers[name]
    prompt = provider.prompt_sent(event)
    # Without the session's id, it could be offered its own words, and the same hits at every prompt.
    if not (session := qualified(name, prompt.session)) or not as_text(prompt.text) or not settings.db.exists():
        return None
    with suppress(TimeoutError):
        folder = as_text(prompt.folder) or os.getcwd()
        if text := _within(_RECALL_SECONDS, partial(_recall, settings, name, session, folder, as_text(prompt.text))):
            return provider.prompt_output(text)
    return None


def _recall(settings: Settings, name: str, session: str, folder: str, prompt: str) -> str:
    """The audit log is the record of what each session was offered."""
    to = f"offered to {session}: "
    outcomes = (entry.outcome for entry in audit_log.recent(settings.db, _ENTRIES_RECALLED))
    offered = [id for outcome in outcomes if outcome.startswith(to) for id in outcome.removeprefix(to).split(", ")]
    with Memory(settings) as memory:
        recalled = memory.recall(prompt, folder, without=[session], offered=offered)
    if recalled.ids:
        audit_log.record(settings.db, name, "prompt hook", outcome=to + ", ".join(recalled.ids))
    return recalled.text


def _brief(settings: Settings, folder: str, without: list[str]) -> str:
    caveat = f"\n{BEHIND}"
    with Memory(settings) as memory:
        with suppress(VibememError):  # what is stored can be read even if indexing fails
            if memory.reindex_if_quick(folder, without=without):
                caveat = ""
        text = memory.brief(folder, without=without, budget=_BRIEFING_BYTES - len(caveat)).text
    return text and text + caveat


def _was_briefed(sessions: list[str], settings: Settings) -> bool:
    return any(entry.outcome == _outcome(sessions) for entry in audit_log.recent(settings.db, _ENTRIES_RECALLED))


def _outcome(sessions: list[str]) -> str:
    return one_line(" ".join(["briefing for", *sessions]), 200)


def _read_object() -> Json:
    # Not through sys.stdin: Python cannot exit cleanly while a thread holds that buffer's lock.
    data = b""
    while not os.isatty(0) and len(data) < _MAX_INPUT_BYTES and (more := os.read(0, _MAX_INPUT_BYTES)):
        data += more
        with suppress(ValueError, RecursionError):
            event = json.loads(data)
            return event if isinstance(event, dict) else {}
    return {}


def _within(seconds: float, work: Callable[[], Result]) -> Result:
    """Raises TimeoutError, and leaves the work to end with the process."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(seconds)
