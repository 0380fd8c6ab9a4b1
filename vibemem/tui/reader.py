"""A whole session on the whole screen."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.reactive import reactive
from textual.screen import Screen
from textual.widgets import Static

from vibemem import Memory, Message, NotFoundError, Session
from vibemem.base.session import DOCUMENT
from vibemem.render.labels import is_conversation, speaker
from vibemem.render.reading import as_read
from vibemem.text.phrases import counted
from vibemem.tui import keys
from vibemem.tui.dialogs.picker import Choice, Picker
from vibemem.tui.keys import GROUPS, MOVES, bind
from vibemem.tui.panes.session import SessionPane
from vibemem.tui.panes.transcript.view import TranscriptView
from vibemem.tui.widgets.drawing import clickable, fitted, joined, phrase
from vibemem.tui.widgets.hints import Hints
from vibemem.tui.widgets.lines import LinesWidget
from vibemem.tui.widgets.textbox import TextBox

_PROMPT = "you"
_LONGEST_GIST = 500


class Family(NamedTuple):
    session: Session
    parent: Session | None
    subagents: list[Session]


class Links(LinesWidget):
    family: reactive[Family | None] = reactive(None, layout=True, bindings=True)

    def draw(self, width: int) -> list[Text]:
        if not self.family or not (self.family.parent or self.family.subagents):
            return []
        _, parent, subagents = self.family
        links = []
        if parent:
            links.append(self._link("↰ parent: ", parent.title, "parent", width // 2 if subagents else width))
        if subagents:
            label = f"↳ {counted(len(subagents), 'sub-agent')}: "
            links.append(self._link(label, ", ".join(each.title for each in subagents[:9]), "subagents", width))
        return [fitted(joined(links), width)]

    def _link(self, label: str, titles: str, action: str, width: int) -> Text:
        styles, key = self.theme_styles, keys.label(keys.keys_of(action, self.app.keymap)[0])
        link = Text.assemble((f"{key} ", styles.primary), (label, styles.muted), phrase(titles, styles.secondary))
        return clickable(fitted(link, width), action)


class ReaderPane(SessionPane, can_focus=True):
    BINDINGS = bind(*GROUPS["Reader"], **MOVES)

    def __init__(self, session: Session, index: int, words: str) -> None:
        super().__init__(TranscriptView())
        self._opening = session, index, words
        self._links = Links()
        self._box = TextBox(placeholder="Find in this session")
        self._outcome = Static(id="outcome")
        self._find_bar = Horizontal(Static("/", id="prompt"), self._box, self._outcome, id="find")
        self._find_bar.display = False
        self._jobs, self._outlining = self.app.job_thread(self), self.app.job_thread(self)
        self._outline: tuple[Session, list[Choice[int]]] | None = None

    def compose(self) -> ComposeResult:
        yield from (self._links, self.heading, self.view, self._find_bar)

    def on_mount(self) -> None:
        self.view.open(*self._opening)
        self.app.writes.run(lambda memory: memory.visited(self._opening[0].reference))
        self._read_family()
        self.app.memory_changed.subscribe(self, lambda _: self._read_family())

    def on_unmount(self) -> None:
        self.app.release(self._jobs, self._outlining)

    def on_input_changed(self) -> None:
        if self._find_bar.display:
            self.view.find(self._box.value, jump=True)

    def on_transcript_view_changed(self) -> None:
        if self._find_bar.display:
            self._outcome.update("no match" if self.view.words.strip() and not self.view.matches else "")

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter" and self._find_bar.display:
            event.stop()
            self._close_find()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("parent", "subagents"):
            return bool(getattr(self._links.family, action, None))
        if action in ("fold", "find"):
            return not self._find_bar.display
        return super().check_action(action, parameters)

    def action_back(self) -> None:
        if self._find_bar.display:
            self._close_find()
        else:
            self.app.pop_screen()

    def action_find(self) -> None:
        self._box.clear()
        self._find_bar.display = True
        self.screen.set_focus(self._box)

    def action_fold(self) -> None:
        self.view.fold()

    def action_move(self, messages: int) -> None:
        self.view.step(messages)

    def action_page(self, pages: int) -> None:
        self.view.page(pages)

    def action_first(self) -> None:
        self.view.go_to(0)

    def action_last(self) -> None:
        self.view.go_to(self.session.message_count, to_end=True)

    def action_next_prompt(self) -> None:
        self._with_outline(lambda outline: self._go_to_prompt(outline, +1))

    def action_previous_prompt(self) -> None:
        self._with_outline(lambda outline: self._go_to_prompt(outline, -1))

    def action_outline(self) -> None:
        def offer(outline: list[Choice[int]]) -> None:
            passed = sum(choice.value <= self.view.cursor for choice in outline)
            self.app.ask(Picker("Outline", outline, passed - 1), self.view.go_to)

        self._with_outline(offer)

    def action_parent(self) -> None:
        if self._links.family and self._links.family.parent:
            self._visit(self._links.family.parent)

    def action_subagents(self) -> None:
        subagents = self._links.family.subagents if self._links.family else []
        if len(subagents) == 1:
            self._visit(subagents[0])
        else:
            choices = [Choice(each.title, each, counted(each.message_count, "message")) for each in subagents]
            self.app.ask(Picker("Sub-agents", choices), self._visit)

    def action_delete(self) -> None:
        super().action_delete()
        self.app.pop_screen()

    def _with_outline(self, then: Callable[[list[Choice[int]]], None]) -> None:
        def read(memory: Memory) -> list[Choice[int]]:
            if not self._outline or self._outline[0] != session:
                self._outline = session, _outline(memory, session)
            return self._outline[1]

        session = self.session
        self._outlining.run(read, then)

    def _go_to_prompt(self, outline: list[Choice[int]], step: int) -> None:
        prompts = (choice.value for choice in outline[::step] if choice.group == _PROMPT)
        if (index := next((index for index in prompts if (index - self.view.cursor) * step > 0), None)) is None:
            self.notify(f"There is no {'later' if step > 0 else 'earlier'} prompt.")
        else:
            self.view.go_to(index)

    def _close_find(self) -> None:
        self.screen.set_focus(self)
        self._find_bar.display = False

    def _visit(self, session: Session) -> None:
        self.app.push_screen(Reader(session, 0, self.view.words))

    def _read_family(self) -> None:
        id = self.session.reference
        self._jobs.replace(lambda memory: _family(memory, id), self._show_family)

    def _show_family(self, family: Family | None) -> None:
        self._links.family = family
        if family:
            self.view.update(family.session)


class Reader(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = "ReaderPane"
    DEFAULT_CSS = """
    Reader {
        align-horizontal: center;
        ReaderPane { max-width: 132; }
        Links { padding: 0 1 0 2; }
        #find { height: 1; padding: 0 1; background: $panel; }
        #outcome { width: 8; color: $text-warning; }
    }
    """

    def __init__(self, session: Session, index: int, words: str) -> None:
        super().__init__()
        self._opening = session, index, words

    def compose(self) -> ComposeResult:
        yield ReaderPane(*self._opening)
        yield Hints()


def _outline(memory: Memory, session: Session) -> list[Choice[int]]:
    def choice(message: Message) -> Choice[int]:
        text = as_read(message, message.text[:_LONGEST_GIST], session)
        if message.kind == "user" or session.provider == DOCUMENT:
            return Choice(text, message.index, f"[{message.index}]", _PROMPT)
        name = "" if is_conversation(message) else speaker(message, session)
        return Choice(f"└ {name} {text}", message.index, group=" ")

    return list(map(choice, memory.show(session.reference, outline=True).messages))


def _family(memory: Memory, id: str) -> Family | None:
    if (session := _still_there(memory, id)) is None:
        return None
    parent = session.parent and replace(session, session=session.parent).reference
    return Family(session, _still_there(memory, parent), memory.subagents(id))


def _still_there(memory: Memory, id: str | None) -> Session | None:
    try:
        return memory.session(id) if id else None
    except NotFoundError:
        return None
