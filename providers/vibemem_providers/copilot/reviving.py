"""A new event log for Copilot CLI, which makes the session's other files itself."""

import os
from uuid import uuid4

from vibemem_providers.copilot.names import STATE
from vibemem_providers.model import Json
from vibemem_providers.native import Conversation, NativeTranscript, json_lines


def transcript(conversation: Conversation, root: str) -> NativeTranscript:
    session, began = str(uuid4()), conversation.messages[0].timestamp
    events: list[Json] = []

    def add(kind: str, time: str, **data: object) -> None:
        previous = events[-1]["id"] if events else None
        events.append({"type": kind, "data": data, "id": str(uuid4()), "parentId": previous, "timestamp": time})

    maker = {"version": 1, "producer": "vibemem", "copilotVersion": "0.0.0"}
    add("session.start", began, sessionId=session, startTime=began, context={"cwd": conversation.folder}, **maker)
    for prompt, reply in conversation.exchanges():
        add("user.message", prompt.timestamp, content=prompt.text)
        add("assistant.message", reply.timestamp, messageId=str(uuid4()), content=reply.text)
    return NativeTranscript(session, {os.path.join(root, STATE, session, "events.jsonl"): json_lines(events)})
