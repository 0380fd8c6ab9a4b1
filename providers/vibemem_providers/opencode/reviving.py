"""A new session for OpenCode to import. Each generation has its own command and its own form."""

import os
import re
import secrets
from contextlib import suppress

import apsw

from vibemem_providers.model import Json
from vibemem_providers.native import Conversation, NativeTranscript, Speech, json_lines
from vibemem_providers.sqlite import read_only
from vibemem_providers.values import read_side_file

_FREE = {"cost": 0, "tokens": {"input": 0, "output": 0, "reasoning": 0, "cache": {"read": 0, "write": 0}}}
_MODEL_SETTING = r'(?m)^(?:[^/\n]|/(?!/)|(?<=:)//)*?"model"\s*:\s*"([^"/]+)/([^"]+)"'
_LAST_MODEL = """SELECT data ->> 'providerID', data ->> 'modelID' FROM message
                 WHERE data ->> 'providerID' NOT NULL AND data ->> 'modelID' NOT NULL ORDER BY rowid DESC LIMIT 1"""


def transcript(conversation: Conversation, root: str, config: str) -> NativeTranscript:
    began, ended = conversation.messages[0].time, conversation.messages[-1].time
    session, model = _id("ses", ~began), _model(root, config)
    info: Json = {"id": session, "title": conversation.title, "time": {"created": began, "updated": ended}}
    version = re.search(r"(\d+)\.\d+\.\d+", conversation.version)
    if version and int(version[1]) >= 2:
        importer: tuple[str, ...] = ("opencode", "session", "import")
        info |= {"projectID": "global", "location": {"directory": conversation.folder}, **_FREE}
        messages = [_second_message(said, *model) for said in conversation.messages]
    else:
        importer = ("opencode", "import")
        info |= {"slug": session, "version": version[0] if version else "1.0.0"}
        messages = _first_messages(conversation, session, *model)
    return NativeTranscript(session, {"session.json": json_lines([{"info": info, "messages": messages}])}, importer)


def _first_messages(conversation: Conversation, session: str, provider: str, model: str) -> list[Json]:
    def message(said: Speech, **fields: object) -> Json:
        id = _id("msg", said.time)
        info = {"id": id, "sessionID": session, "role": said.role, "time": _times(said), "agent": "build", **fields}
        part = {"id": _id("prt", said.time), "sessionID": session, "messageID": id, "type": "text", "text": said.text}
        return {"info": info, "parts": [part]}

    messages, named = [], {"providerID": provider, "modelID": model}
    setting = {"mode": "build", "path": {"cwd": conversation.folder, "root": conversation.folder}, **named, **_FREE}
    for prompt, reply in conversation.exchanges():
        asked = message(prompt, model=named)
        messages += [asked, message(reply, parentID=asked["info"]["id"], finish="stop", **setting)]
    return messages


def _second_message(said: Speech, provider: str, model: str) -> Json:
    message: Json = {"id": _id("msg", said.time), "type": said.role, "time": _times(said)}
    if said.role == "user":
        return message | {"text": said.text}
    content = [{"type": "text", "text": said.text}]
    return message | {"agent": "build", "model": {"providerID": provider, "id": model}, "content": content}


def _times(said: Speech) -> Json:
    """A reply that was never completed is silently lost."""
    return {"created": said.time} | ({"completed": said.time} if said.role == "assistant" else {})


def _id(prefix: str, time: int) -> str:
    """OpenCode sorts by id, so it starts with the time as OpenCode's own do."""
    return f"{prefix}_{(time << 12) % (1 << 48):012x}{secrets.token_hex(7)}"


def _model(root: str, config: str) -> tuple[str, str]:
    """The first generation goes on with the model that the messages name, and fails if that is not set up."""
    if chosen := re.search(_MODEL_SETTING, read_side_file(config) or ""):
        return chosen[1], chosen[2]
    with suppress(apsw.Error, OSError), read_only(os.path.join(root, "opencode.db")) as database:
        for provider, model in database.execute(_LAST_MODEL).fetchall():
            return str(provider), str(model)
    return "opencode", "unknown"
