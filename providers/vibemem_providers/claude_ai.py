"""claude.ai's data export."""

import re
from collections.abc import Iterator

from vibemem_providers.chats import ChatService, read_tree
from vibemem_providers.messages import MessageMaker
from vibemem_providers.model import Event, Image, Json, Kind, Message, Problem, SessionInfo
from vibemem_providers.records import short_id, type_name
from vibemem_providers.turns import joined
from vibemem_providers.values import as_object, as_objects, as_text, as_time

_NO_PARENT = "00000000-0000-4000-8000-000000000000"
_NOT_SAID = ("token_budget", "flag", "injected_prompt_block")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_INLINE_THINKING = r"(?s)<antThinking>((?:(?!<antThinking>).)*?)</antThinking>"


class ClaudeAi(ChatService):
    name = "claude-ai"
    label = "claude.ai"
    chat_url = "https://claude.ai/chat/{}"

    def read_exported(self, chat: Json) -> Iterator[Event] | None:
        return _events(chat) if as_text(chat.get("uuid")) and isinstance(chat.get("chat_messages"), list) else None


def _events(chat: Json) -> Iterator[Event]:
    talk = MessageMaker(chat["uuid"])
    started, updated = as_time(chat.get("created_at")), as_time(chat.get("updated_at"))
    title, model = as_text(chat.get("name")), as_text(chat.get("model"))
    yield SessionInfo(talk.session, title=title, model=model or None, started=started, updated=updated)
    listed = as_objects(chat["chat_messages"])
    if all(as_time(each.get("created_at")) for each in listed):  # a prompt may share its time with its reply
        listed.sort(key=lambda each: (as_time(each["created_at"]), each.get("sender") != "human"))
    messages = {as_text(each.get("uuid")) or talk.id_for(str(each)): each for each in listed}
    parents: dict[str, str | None] = {}
    latest = None
    for id, message in messages.items():
        parent = as_text(message.get("parent_message_uuid"))  # older exports name none
        parents[id], latest = parent if parent in messages or parent == _NO_PARENT else latest, id
    leaf = as_text(chat.get("current_leaf_message_uuid"))
    yield from read_tree(parents, leaf if leaf in messages else latest, lambda id: _message(talk, id, messages[id]))


def _message(talk: MessageMaker, uuid: str, message: Json) -> Iterator[Event]:
    if (sender := message.get("sender")) not in ("human", "assistant"):
        yield Problem("unknown", "", type_name(sender))
        return
    talk.time, name = as_time(message.get("created_at")), short_id(uuid)
    blocks = as_objects(message.get("content"))
    if all(block.get("type") == "text" and not block.get("text") for block in blocks):
        blocks = [{"type": "text", "text": message.get("text")}]
    files = [as_text(file.get("file_name")).lower() for file in as_objects(message.get("files"))]
    images = [Image("") for file in files if file.endswith(_PICTURES)]
    calls: list[tuple[str, str]] = []
    for number, block in enumerate(blocks):
        id, form, text = f"{name}.{number}", block.get("type"), as_text(block.get("text"))
        if form in ("text", "voice_note") and sender == "human":
            yield from talk.say("user", text, images if number == 0 else (), id)
        elif form == "text":
            for place, piece in enumerate(re.split(_INLINE_THINKING, text)):
                kind: Kind = "thinking" if place % 2 else "assistant"
                yield from talk.say(kind, piece, id=f"{id}.{place}")
        elif form == "thinking":
            yield from talk.say("thinking", as_text(block.get("thinking")), id=id)
        elif form == "tool_use":
            calls.append((as_text(block.get("id")), id))
            yield talk.call(block.get("name"), block.get("input"), id)
        elif form == "tool_result":  # where there are no ids, results come in the order of their calls
            place = next((at for at, call in enumerate(calls) if call[0] == block.get("tool_use_id")), 0)
            result = Message(talk.session, id, "tool_result", _output(block.get("content")), talk.time)
            result.call = calls.pop(place)[1] if calls else None
            result.outcome = "failed" if block.get("is_error") else "ok"
            yield result
        elif form not in _NOT_SAID:
            yield Problem("unknown", "", type_name(form))
    for number, file in enumerate(as_objects(message.get("attachments"))):
        id, text = f"{name}.file{number}", as_text(file.get("extracted_content"))
        yield talk.call("attachment", {"name": as_text(file.get("file_name")) or "pasted text"}, id)
        yield Message(talk.session, f"{id}.text", "tool_result", text, talk.time, call=id, outcome="ok")


def _output(content: object) -> str:
    items = as_objects(content) or [as_object(content)]
    return as_text(content) or joined(*(as_text(item.get(key)) for item in items for key in ("title", "url", "text")))
