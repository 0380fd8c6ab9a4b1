"""A transcript as a person reads it, in every format but JSON, which keeps what was recorded."""

import re
from collections.abc import Iterable
from dataclasses import replace

from vibemem.base.session import Session
from vibemem.base.transcript import Message, Transcript

_PATH_GOES_ON = r"(?=[\w.@*\[(-])"


def readable(transcript: Transcript) -> Transcript:
    """With polls folded, paths relative to the project, and a word for an empty result. Prompts stay as typed."""
    messages = [
        replace(each, text=as_read(each, each.text, transcript.session)) for each in folded(transcript.messages)
    ]
    return replace(transcript, messages=messages)


def as_read(message: Message, text: str, session: Session) -> str:
    """`text` is the message's, or a part of it."""
    if message.kind == "tool_result" and (not message.text or message.text.isspace()):
        return "(no output)"
    return text if message.kind == "user" else with_relative_paths(text, session)


def without_output(transcript: Transcript) -> Transcript:
    """For sharing: with neither what the tools printed nor what the agent thought."""
    return replace(transcript, messages=[m for m in transcript.messages if m.kind not in ("tool_result", "thinking")])


def folded(messages: Iterable[Message]) -> list[Message]:
    """Without the calls that only wait for a command. What they got is added to its result, which ends as they did.

    Indexes are kept, so there are gaps. The centre of a context window is never folded away.
    """
    shown: list[Message] = []
    results: dict[int | None, int] = {}  # by call, the place in `shown`
    for message in messages:
        if message.call is None:
            shown.append(message)
        elif message.kind == "tool_call":
            if message.is_center or _types_something(message):
                results.pop(message.call, None)
                shown.append(message)
        elif message.is_center or (place := results.get(message.call)) is None:
            results[message.call] = len(shown)
            shown.append(message)
        else:
            first = shown[place]
            text = "\n".join(part.rstrip("\n") for part in (first.text, message.text) if part.strip())
            shown[place] = replace(message, id=first.id, index=first.index, is_center=first.is_center, text=text)
    return shown


def with_relative_paths(text: str, session: Session) -> str:
    """Relative to the top of the working tree that the session ran in."""
    parts = re.split(r"[/\\]", (session.checkout or session.project_path or "").rstrip("/\\"))
    if len(parts) < 3 or parts[-1] not in text:  # a top such as `/app` starts routes too
        return text
    top = r"(?:/|\\\\?)".join([*map(re.escape, parts), ""])
    return re.sub(rf"(?<![\w./\\~-]){top}{_PATH_GOES_ON}", "", text)


def _types_something(poll: Message) -> bool:
    """An answer to the running program, or an interrupt, has a control character. An id has none."""
    return any(isinstance(value, str) and not value.isprintable() for value in (poll.input or {}).values())
