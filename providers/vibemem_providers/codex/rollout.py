"""Turning the records of a Codex thread's rollouts into messages."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from vibemem_providers.codex import content, tools
from vibemem_providers.codex.dialogue import Place, Side, Speech
from vibemem_providers.codex.file_names import ids_in
from vibemem_providers.codex.names import name_of
from vibemem_providers.codex.record_types import SILENT_EVENTS, SILENT_ITEMS, SILENT_RECORDS, SILENT_RESPONSE_ITEMS
from vibemem_providers.codex.runs import RUNS, user_shell_run
from vibemem_providers.codex.thread import Thread, branch_in
from vibemem_providers.codex.tool_use import ToolUse
from vibemem_providers.model import Event, Image, Json, Message, Problem, SessionInfo, Source
from vibemem_providers.records import type_name
from vibemem_providers.tally import TallyingParser, read_tallied, state_of
from vibemem_providers.tools import images_in
from vibemem_providers.turns import headline, id_in, lineage_of, text_of
from vibemem_providers.values import as_count, as_object, as_objects, as_text, as_time, checksum

_ANSWERED_CALLS = frozenset({"function_call", "custom_tool_call", "local_shell_call"})
_CALLS = _ANSWERED_CALLS | {"web_search_call", "tool_search_call", "image_generation_call"}
_OUTPUTS = frozenset({"function_call_output", "custom_tool_call_output"})


def read_thread(source: Source, checkpoint: Json | None) -> Iterator[Event]:
    return read_tallied(source.paths, checkpoint, partial(_Rollouts, source))


class _Rollouts(TallyingParser):
    def __init__(self, source: Source, state: Json | None) -> None:
        self._thread = Thread(**state["thread"]) if state else Thread(source.key)
        self._speech = Speech(**state["speech"]) if state else Speech()
        self._tools = ToolUse(**state["tools"]) if state else ToolUse()
        self._name = name_of(source.root, source.key) if source.hints else None
        self._file_tags = {path: _file_tag(path) for path in source.paths}
        self._path, self._line, self._setting = "", 0, ("", "")

    def state(self) -> Json:
        return {"thread": state_of(self._thread), "speech": state_of(self._speech), "tools": state_of(self._tools)}

    def tally(self) -> list[SessionInfo]:
        return [SessionInfo(self._thread.session, name=self._name)]

    def parse(self, record: Json, path: str, line: int) -> Iterable[Event]:
        self._path, self._line = path, line
        if "payload" not in record:
            return self._bare(record)
        kind, payload, thread = record.get("type"), record["payload"], self._thread
        if kind == "session_meta":
            return self._header(payload, as_time(record.get("timestamp")))
        if thread.own_from_ordinal and record.get("ordinal", thread.own_from_ordinal) < thread.own_from_ordinal:
            return ()
        if thread.copying:
            thread.notice_end_of_copy(as_object(payload), as_time(record.get("timestamp")))
        if kind == "response_item":
            return self._response_item(payload, record)
        if kind == "event_msg":
            return self._event(payload, record)
        if kind == "turn_context":
            return self._turn_context(payload)
        if kind == "token_usage_record":
            place = self._place(record)
            return thread.response(payload, place.position, place.time)
        if kind == "realtime_item":
            return self._voice(payload, record)
        if kind == "compacted":
            summary = content.summary_text(as_text(payload.get("message")))
            return [self._speech.summarize(self._place(record), summary)] if summary else ()
        if kind == "inter_agent_communication":
            return self._mail(payload, record, "event")
        return () if kind in SILENT_RECORDS else self._unknown(kind)

    def _place(self, record: Json) -> Place:
        position, time = f"{self._file_tags[self._path]}{self._line}", as_time(record.get("timestamp"))
        return Place(self._thread.session, position, time, as_count(record.get("ordinal")))

    def _unknown(self, kind: object, prefix: str = "") -> list[Problem]:
        return [Problem("unknown", self._path, prefix + type_name(kind), self._line)]

    def _bare(self, record: Json) -> Iterable[Event]:
        """The earliest rollouts have no envelope: a header, then response items between state markers."""
        if "type" in record:
            return self._response_item(record, record, prefix="")
        if "record_type" in record:
            return ()
        return self._header(record, None) if "id" in record else self._unknown(None)

    def _header(self, meta: Json, written: int | None) -> Sequence[Event]:
        thread = self._thread
        if not thread.introduced:
            return [thread.introduce(meta, written)]
        other = as_text(meta.get("id"))
        if other == thread.session:
            base = as_object(meta.get("history_base"))
            abandoned = self._speech.turns_since(as_count(base.get("end_ordinal_exclusive"))) if base else 0
            return [*self._speech.take_back(other, abandoned), SessionInfo(other, branch=branch_in(meta))]
        if not thread.forked and not self._speech.turns:
            thread.forked = thread.copying = True  # the first forks only show it by copying the header too
            return [SessionInfo(thread.session, copied_from=other or None)]
        return ()

    def _turn_context(self, context: Json) -> Iterator[SessionInfo]:
        cwd, model = setting = as_text(context.get("cwd")), as_text(context.get("model"))
        yield from self._locate(cwd)
        if setting != self._setting:
            self._setting = setting
            yield SessionInfo(self._thread.session, model=model or None, folder=cwd or None)

    def _locate(self, cwd: str | None) -> Iterator[SessionInfo]:
        if cwd and not self._thread.cwd_checksum:
            self._thread.cwd_checksum = checksum(cwd)
            yield SessionInfo(self._thread.session, cwd=cwd)

    def _response_item(self, item: Json, record: Json, prefix: str = "response_item/") -> Iterable[Event]:
        kind = item.get("type")
        if kind in _CALLS:
            return self._call(item, self._place(record))
        if kind in _OUTPUTS:
            return self._tools.output(self._place(record), as_text(item.get("call_id")), item.get("output"))
        if kind == "reasoning":
            parts = as_objects(item.get("summary")) + as_objects(item.get("content"))
            return self._thoughts([part.get("text") for part in parts], record, "response") if parts else ()
        if kind == "message":
            if item.get("role") == "assistant":
                return self._reply(text_of(item["content"]), record, "response")
            if (role := item.get("role")) == "user":
                return self._user_item(item, record)
            return () if role in ("developer", "system") else self._unknown(role, "role ")
        if kind == "agent_message":
            return self._mail(item, record, "response")
        return () if kind in SILENT_RESPONSE_ITEMS else self._unknown(kind, prefix)

    def _event(self, event: Json, record: Json) -> Iterable[Event]:
        kind = event.get("type")
        if kind == "token_count":
            return self._thread.running_total(as_object(event.get("info")), as_time(record.get("timestamp")))
        if kind == "item_completed":
            return self._item(event["item"], record)
        if kind == "agent_message":
            return self._reply(text_of(event["message"]), record, "event")
        if kind == "user_message":
            typed = event.get("kind") in (None, "plain")
            return self._prompt(content.prompt_shown(text_of(event["message"])), record, "event") if typed else ()
        if kind in ("agent_reasoning", "agent_reasoning_raw_content"):
            return self._thoughts([event.get("text")], record, "event")
        if kind in RUNS:
            return self._run(event, record, "event")
        if kind == "turn_aborted":
            return self._tools.abort(self._place(record))
        if kind == "thread_goal_updated":
            return self._goal(as_text(as_object(event.get("goal")).get("objective")), record)
        if kind == "thread_rolled_back":
            return self._speech.take_back(self._thread.session, as_count(event.get("num_turns")))
        if kind == "thread_name_updated":
            title = None if self._thread.copying else as_text(event.get("thread_name"))
            return [SessionInfo(self._thread.session, title=title or None)]
        return () if kind in SILENT_EVENTS else self._unknown(kind, "event_msg/")

    def _item(self, item: Json, record: Json) -> Iterable[Event]:
        kind = item.get("type")
        if kind in RUNS:
            return self._run(item, record, "item")
        if kind == "UserMessage":
            return self._prompt(content.prompt_shown(text_of(item["content"])), record, "item")
        if kind in ("AgentMessage", "Plan"):
            return self._reply(text_of(item.get("text") or item.get("content")), record, "item")
        if kind == "Reasoning":
            return self._thoughts([*(item.get("summary_text") or ()), *(item.get("raw_content") or ())], record, "item")
        return () if kind in SILENT_ITEMS else self._unknown(kind, "item_completed/")

    def _user_item(self, item: Json, record: Json) -> Iterable[Event]:
        text = text_of(item["content"]).lstrip()
        if text.startswith("<user_shell_command>"):
            return self._tools.user_shell(self._place(record), "response", *user_shell_run(text))
        images, place, viewing = images_in(item["content"]), self._place(record), self._thread.viewing
        if images and viewing and not text:
            return [
                Message(
                    place.session,
                    place.id(viewing),
                    "tool_result",
                    "",
                    place.time,
                    call=viewing,
                    outcome="ok",
                    images=images,
                )
            ]
        located = self._locate(content.working_directory(text))
        return [*located, *self._prompt(content.prompt_sent(item), record, "response", images)]

    def _prompt(self, text: str, record: Json, side: Side, images: tuple[Image, ...] = ()) -> Sequence[Event]:
        thread = self._thread
        if text.startswith("<realtime_delegation>"):
            text = "" if thread.has_voice else content.spoken(text)
        is_task = thread.subagent and not thread.copying
        said = self._speech.say(self._place(record), side, "tool_call" if is_task else "user", text, images)
        if not said or thread.tasked or thread.copying:
            return said
        thread.tasked = True
        return [SessionInfo(thread.session, title=headline(text) if is_task else content.title_of_plan(text)), *said]

    def _goal(self, objective: str, record: Json) -> Sequence[Event]:
        """It is told again whenever its progress changes. The model can set one too."""
        known, self._thread.goal_checksum = self._thread.goal_checksum, checksum(objective)
        is_typed = known != self._thread.goal_checksum and not self._tools.is_setting_goal()
        return self._prompt(objective, record, "goal") if is_typed else ()

    def _voice(self, item: Json, record: Json) -> list[Message]:
        self._thread.has_voice = True
        speech, place = as_object(as_object(item.get("channels")).get("voice_transcript")) or item, self._place(record)
        if (role := speech.get("role")) not in ("user", "assistant"):
            return []
        text = as_text(speech.get("text")).strip()
        return [Message(place.session, id_in(item.get("id")) or place.id(text), role, text, place.time)]

    def _mail(self, mail: Json, record: Json, side: Side) -> Sequence[Event]:
        """Agents are named by path. Mail from above is a task, and any other is a report."""
        text = content.mail_text(mail.get("content"))
        from_above = as_text(mail.get("recipient")).startswith(f"{as_text(mail.get('author'))}/")
        if from_above and self._thread.subagent:
            return self._prompt(text, record, side)
        return self._speech.say(self._place(record), side, "tool_result", text)

    def _reply(self, text: str, record: Json, side: Side) -> list[Message]:
        place, self._thread.viewing = self._place(record), ""
        return [said for part in content.reply_parts(text) for said in self._speech.say(place, side, "assistant", part)]

    def _thoughts(self, parts: list[object], record: Json, side: Side) -> list[Message]:
        place = self._place(record)
        return [said for part in parts for said in self._speech.say(place, side, "thinking", as_text(part))]

    def _call(self, item: Json, place: Place) -> Iterator[Event]:
        thread, call_id = self._thread, as_text(item.get("call_id"))
        self._speech.pass_to(prompting=False)
        if not thread.has_lineage and call_id:
            thread.has_lineage = True
            yield SessionInfo(thread.session, lineage=lineage_of(call_id))
        if item.get("name") == "exec" and "input" in item:
            yield from self._tools.run_script(place, call_id, as_text(item["input"]), thread.paginated)
        else:
            call = tools.call_in(item, thread.cwd_checksum)
            thread.viewing = call_id if call.tool == "view_image" else thread.viewing
            yield self._tools.call(place, call_id, call, has_output=item["type"] in _ANSWERED_CALLS)

    def _run(self, event: Json, record: Json, side: Side) -> list[Message]:
        call, output = RUNS[event["type"]](event)
        if event.get("source") == "user_shell":
            return self._tools.user_shell(self._place(record), side, call, output)
        return self._tools.event(self._place(record), as_text(event.get("call_id") or event.get("id")), call, output)


def _file_tag(path: str) -> str:
    """Sets the line numbers of a file that follows a rewind apart from those of the thread's other files."""
    _, rollout = ids_in(os.path.basename(path))
    return f"{rollout[-6:]}." if rollout else ""
