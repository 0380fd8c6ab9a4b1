"""A new log for Gemini CLI."""

import os
from uuid import uuid4

from vibemem_providers.gemini.project import MARKER, folder_for, hash_of
from vibemem_providers.model import Json
from vibemem_providers.native import Conversation, NativeTranscript, json_lines


def transcript(conversation: Conversation, root: str) -> NativeTranscript:
    session, began = str(uuid4()), conversation.messages[0].timestamp
    header = {
        "sessionId": session,
        "projectHash": hash_of(conversation.folder),
        "startTime": began,
        "lastUpdated": conversation.messages[-1].timestamp,
        "kind": "main",
        "summary": conversation.title,
    }
    records: list[Json] = [header]
    for said in conversation.messages:
        kind, content = ("user", [{"text": said.text}]) if said.role == "user" else ("gemini", said.text)
        records.append({"id": str(uuid4()), "timestamp": said.timestamp, "type": kind, "content": content})
    project = folder_for(conversation.folder, root)
    marker = os.path.join(project, MARKER)  # by it, Gemini CLI adopts a folder that it did not make
    files = {} if os.path.exists(marker) else {marker: os.fsencode(conversation.folder)}
    name = f"session-{began[:16].replace(':', '-')}-{session[:8]}.jsonl"
    return NativeTranscript(session, files | {os.path.join(project, "chats", name): json_lines(records)})
