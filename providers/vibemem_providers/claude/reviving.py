"""A new transcript for Claude Code."""

import os
from uuid import uuid4

from vibemem_providers.claude.memory import key_of
from vibemem_providers.model import Json
from vibemem_providers.native import Conversation, NativeTranscript, json_lines

_LONGEST_KEY = 200  # Claude Code adds a hash to a longer one, but finds a session under any


def transcript(conversation: Conversation, root: str) -> NativeTranscript:
    session, previous = str(uuid4()), None
    records: list[Json] = []
    for said in conversation.messages:
        content = said.text if said.role == "user" else [{"type": "text", "text": said.text}]
        records.append(
            {
                "type": said.role,
                "parentUuid": previous,  # without the chain, only the last message reaches the model
                "uuid": (previous := str(uuid4())),
                "sessionId": session,
                "cwd": conversation.folder,
                "timestamp": said.timestamp,
                "message": {"role": said.role, "content": content},
            }
        )
    records.append({"type": "custom-title", "customTitle": conversation.title, "sessionId": session})
    path = os.path.join(root, "projects", key_of(conversation.folder)[:_LONGEST_KEY], f"{session}.jsonl")
    return NativeTranscript(session, {path: json_lines(records)})
