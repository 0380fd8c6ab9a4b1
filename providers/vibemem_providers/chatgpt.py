"""ChatGPT's data export."""

import re
from collections.abc import Iterator

from vibemem_providers.chats import ChatService, read_tree
from vibemem_providers.messages import MessageMaker
from vibemem_providers.model import Event, Image, Json, Message, Problem, SessionInfo
from vibemem_providers.records import short_id, type_name
from vibemem_providers.turns import joined
from vibemem_providers.values import as_object, as_objects, as_text, as_time

_NOT_SAID = ("user_editable_context", "model_editable_context", "reasoning_recap")
_CITATION = "\ue200(?:file)?cite\ue202[^\ue200\ue201]*\ue201|【[\\d:]+†[^【】\n]*】"
_WIDGET_MARKS = dict.fromkeys(range(0xE200, 0xE207), " ")


class ChatGpt(ChatService):
    name = "chatgpt"
    label = "ChatGPT"
    chat_url = "https://chatgpt.com/c/{}"

    def read_exported(self, chat: Json) -> Iterator[Event] | None:
        session = as_text(chat.get("conversation_id") or chat.get("id"))
        return _Chat(session, chat).events() if session and isinstance(chat.get("mapping"), dict) else None


class _Chat:
    def __init__(self, session: str, chat: Json) -> None:
        self.talk, self.chat = MessageMaker(session), chat
        self.nodes = {id: as_object(node) for id, node in chat["mapping"].items()}
        self.call: str | None = None

    def events(self) -> Iterator[Event]:
        chat, nodes = self.chat, self.nodes
        started, updated = as_time(chat.get("create_time")), as_time(chat.get("update_time"))
        yield SessionInfo(self.talk.session, title=as_text(chat.get("title")), started=started, updated=updated)
        if (leaf := as_text(chat.get("current_node"))) not in nodes:
            times = {id: as_time(as_object(node.get("message")).get("create_time")) or 0 for id, node in nodes.items()}
            leaf = max(reversed(times), key=times.__getitem__, default="")
        yield from read_tree({id: as_text(node.get("parent")) for id, node in nodes.items()}, leaf, self._node)

    def _node(self, node: str) -> Iterator[Event]:
        if not (message := self.nodes[node].get("message")):
            return
        talk, id, role = self.talk, short_id(node), message["author"]["role"]
        content, about = as_object(message.get("content")), as_object(message.get("metadata"))
        form, recipient = content.get("content_type"), message.get("recipient") or "all"
        is_hidden = about.get("is_visually_hidden_from_conversation") and role != "tool" and recipient == "all"
        if role == "system" or form in _NOT_SAID or is_hidden:
            return
        talk.time = as_time(message.get("create_time"))
        text, images = _text(content), _images(content)
        if not (text or images or content.keys() & {"parts", "text", "result", "thoughts"}):
            yield Problem("unknown", "", type_name(form))
        if role == "assistant" and (model := as_text(about.get("model_slug"))):
            yield SessionInfo(talk.session, model=model)
        if role == "tool":
            result = Message(talk.session, id, "tool_result", text, talk.time, call=self.call, images=images)
            status = as_text(as_object(about.get("aggregate_result")).get("status") or about.get("status"))
            has_failed = form == "system_error" or status.startswith("failed")
            result.outcome = "failed" if has_failed else "ok" if status in ("finished", "success") else "unknown"
            yield from [result] if text or images else []
        elif role == "user":
            self.call = None
            yield from talk.say("user", text, images, id)
        elif role != "assistant":
            yield Problem("unknown", "", type_name(role))
        elif recipient != "all":
            self.call = id
            yield talk.call(recipient, text, id)
        else:
            text = re.sub(_CITATION, "", text).translate(_WIDGET_MARKS)
            yield from talk.say("thinking" if form == "thoughts" else "assistant", text, images, id)


def _text(content: Json) -> str:
    """Whatever its type: they come and go, and keep their words in the same few fields."""
    parts = content["parts"] if isinstance(content.get("parts"), list) else []
    thoughts = as_objects(content.get("thoughts"))
    return joined(
        *(as_text(content.get(field)) for field in ("title", "url", "text", "result", "summary")),
        *(as_text(part.get("text") if isinstance(part, dict) else part) for part in parts),
        *(as_text(thought.get(field)) for thought in thoughts for field in ("summary", "content")),
    )


def _images(content: Json) -> tuple[Image, ...]:
    parts = as_objects(content.get("parts"))
    return tuple(Image("") for part in parts if part.get("content_type") == "image_asset_pointer")
