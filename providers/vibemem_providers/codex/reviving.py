"""A new rollout for Codex."""

import os
import secrets
import tomllib
from contextlib import suppress
from datetime import datetime
from uuid import UUID

from vibemem_providers.model import Json
from vibemem_providers.native import Conversation, NativeTranscript, json_lines
from vibemem_providers.values import as_object, as_text, read_side_file


def transcript(conversation: Conversation, root: str) -> NativeTranscript:
    first = conversation.messages[0]
    session = _thread_id(first.time)
    meta = {
        "id": session,
        "timestamp": first.timestamp,
        "cwd": conversation.folder,
        "originator": "vibemem",
        "cli_version": "0.0.0",
        "source": "cli",
        "model_provider": _model_provider(root),
    }
    records: list[Json] = [{"timestamp": first.timestamp, "type": "session_meta", "payload": meta}]
    for said in conversation.messages:
        block, event = ("input_text", "user_message") if said.role == "user" else ("output_text", "agent_message")
        for_model = {"type": "message", "role": said.role, "content": [{"type": block, "text": said.text}]}
        records += [
            {"timestamp": said.timestamp, "type": "response_item", "payload": for_model},
            {"timestamp": said.timestamp, "type": "event_msg", "payload": {"type": event, "message": said.text}},
        ]
    began = datetime.fromtimestamp(first.time / 1000)
    folder = os.path.join(root, "sessions", *f"{began:%Y %m %d}".split())
    path = os.path.join(folder, f"rollout-{began:%Y-%m-%dT%H-%M-%S}-{session}.jsonl")
    return NativeTranscript(session, {path: json_lines(records)})


def _thread_id(time: int) -> str:
    """A UUID of version 7, since threads sort by their ids."""
    return str(UUID(int=time << 80 | 7 << 76 | secrets.randbits(12) << 64 | 2 << 62 | secrets.randbits(62)))


def _model_provider(root: str) -> str:
    """Codex refuses a thread that names none, or one that is not configured."""
    config: Json = {}
    with suppress(tomllib.TOMLDecodeError):
        config = tomllib.loads((read_side_file(os.path.join(root, "config.toml")) or "").removeprefix("\ufeff"))
    profile = as_object(as_object(config.get("profiles")).get(as_text(config.get("profile"))))
    return as_text(profile.get("model_provider") or config.get("model_provider")) or "openai"
