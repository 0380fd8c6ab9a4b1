"""What an adapter is, and what it yields."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

from vibemem_providers.calls import Category, Edit, Outcome, Task, WholeFile
from vibemem_providers.integration import Colour, Identity, MemoryFiles, Prompt, PromptHistory, SessionStart, Setup
from vibemem_providers.native import Conversation, NativeTranscript

Json: TypeAlias = dict[str, Any]
Kind: TypeAlias = Literal["user", "assistant", "thinking", "tool_call", "tool_result", "summary"]


class Machine(NamedTuple):
    """What an adapter may know of this computer when it names its folders."""

    home: str
    environ: Mapping[str, str]
    platform: str
    """As `sys.platform`."""
    windows_home: str | None = None
    """Under WSL, the same person's home on the Windows side."""

    def folder(self, variable: str, default: str = "") -> str:
        """The folder that a variable names, or else `default`, which starts from the home folder."""
        return os.path.expanduser(self.environ.get(variable) or os.path.join(self.home, default))


class Source(NamedTuple):
    """The files, or the part of a database, that one session and its inline sub-agents are read from."""

    key: str
    """Unique for the provider, and the same after a file is moved or compressed."""
    root: str
    paths: tuple[str, ...]
    """In reading order. The last is the one that the agent would resume from."""
    stamp: str
    """Differs whenever reading might give something new. It is stored, so it holds no transcript text."""
    size: int
    """About how many bytes a whole read takes."""
    modified: float
    """Unix seconds."""
    hints: Json | None = None
    """Whatever else `discover` wants to tell `read`. It is not stored."""
    copies: "tuple[Source, ...]" = ()
    """Copies of its files, such as a sync program's. Each is given to `read`, and adds the turns that only it holds."""


class Image(NamedTuple):
    """A picture in a message."""

    media_type: str
    base64: str = ""
    """Empty if the transcript only mentions it."""


@dataclass(slots=True)
class Message:
    """One turn. Yielding an id again replaces that message and keeps its place.

    Text that the new one does not contain is kept as well, unless it was a preview.
    """

    session: str
    """The native id, without the provider."""
    id: str
    """Unique within the session, and the same on every read and every machine."""
    kind: Kind
    text: str
    time: int | None = None
    """Unix milliseconds."""
    tool: str | None = None
    """The tool's name, on a call."""
    call: str | None = None
    """The same on a tool call and on its result."""
    failed: bool = False
    """On a result, short for the `outcome` of that name."""
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    """Files that a call touched: absolute, or relative to the session's folder. Those of `edits` go without saying."""
    preview: bool = False
    """It stands in for a text that is gone or yet to come. It never replaces that one, nor is it kept beside it."""
    input: Json | None = None
    """On a call: its arguments as the agent gave them. With no `text`, they make the text too."""
    command: str | None = None
    """On a call: the command line that it gives a shell."""
    folder: str | None = None
    """On a call: where it runs, if it names a folder. Absolute, or relative to the session's."""
    polls: bool = False
    """On a call: it only waits for more of a running command. It and its result have that command's `call`."""
    outcome: Outcome | None = None
    exit_status: int | None = None
    """On a result. Of several with one `call`, the last counts."""
    edits: tuple[Edit, ...] = ()
    whole_file: WholeFile | None = None
    plan: tuple[Task, ...] | None = None
    """On a call: the whole to-do list from now on."""
    task: Task | None = None
    """One item to add, or by its id to change. A result may give the id of the item that its call added."""
    images: tuple[Image, ...] = ()


class Request(NamedTuple):
    """One request to a model, with its tokens. Yielding an id again replaces it."""

    session: str
    id: str
    """The same on every read, and in every fork that repeats the request, so that it is counted once."""
    time: int | None
    model: str | None = None
    """If it is not the one that `SessionInfo` last named."""
    input: int = 0
    """Neither read from the cache nor written to it."""
    output: int = 0
    """With the thinking."""
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    """The part of `cache_write` that is kept for an hour, at a higher price."""


class Usage(NamedTuple):
    """Tokens that a session has used so far, where its requests are not recorded. `input` leaves out `cached`."""

    input: int = 0
    output: int = 0
    cached: int = 0


@dataclass(slots=True)
class SessionInfo:
    """News about a session, at any point of a read. A field left as None keeps its value.

    The folder, the branch and the model also hold for the messages that follow, in later reads too. An empty string
    ends that, as when no branch is checked out.
    """

    session: str
    name: str | None = None
    """A title that the person chose. It wins over `title`."""
    title: str | None = None
    """A title that the agent made. With neither, the first prompt serves."""
    cwd: str | None = None
    """The folder that it started in, which decides its project."""
    branch: str | None = None
    model: str | None = None
    parent: str | None = None
    """The native id of the session that started this sub-agent."""
    headless: bool | None = None
    """Run by a script, with nobody at the keyboard."""
    started: int | None = None
    updated: int | None = None
    """Unix milliseconds. Needed only where messages have no times."""
    usage: Usage | None = None
    copied_from: str | None = None
    """The native id of the session whose history this one begins by repeating."""
    lineage: tuple[str, ...] = ()
    """A few ids that every copy of this history shares and no other session has. They add up."""
    fidelity: int | None = None
    """Where an agent keeps a chat in several forms: a lower one never replaces a higher. Precedes the messages."""
    folder: str | None = None
    """Where it works from now on, once that is not `cwd`."""


class Rewind(NamedTuple):
    """The message `first`, and all that were yielded after it, were taken back. They stay searchable."""

    session: str
    first: str


class Checkpoint(NamedTuple):
    """A later read that is given `state` yields just what would follow now."""

    state: Json
    """It is stored as JSON and not redacted: ids, hashes and numbers, never transcript text."""
    done: int
    """Bytes of the source read so far."""


class Restart:
    """The first event of a read that cannot use its checkpoint and starts over."""


class Blank:
    """The source is understood and holds no conversation, as with a draft or a warm-up run."""


class Problem(NamedTuple):
    """Something that could not be read. Reading goes on."""

    kind: Literal["damaged", "oversize", "unreadable", "unknown", "empty", "missing"]
    path: str
    detail: str
    """Never transcript text. For `unknown`, just the name of the record type."""
    line: int | None = None


Event: TypeAlias = Message | Request | SessionInfo | Rewind | Checkpoint | Restart | Blank | Problem


class Launch(NamedTuple):
    """How to reopen a session. The command runs in the session's folder."""

    command: tuple[str, ...]
    """Empty if the agent cannot reopen it."""
    advice: str | None = None
    """What the person must do besides, or why there is no command."""


class Provider(ABC):
    """All that vibemem knows of one agent. It never writes, locks or prints."""

    name: ClassVar[str]
    """The prefix of session ids: lower-case letters, digits and `-`."""
    label: ClassVar[str]
    """The agent's name as people write it."""
    name_is_a_word: ClassVar[bool] = False
    """Its name also means something else, so a sentence that starts with it is not taken to address the agent."""
    version: ClassVar[int] = 1
    """Raise it after a parser fix, and every source is read again."""
    variables: ClassVar[tuple[str, ...]] = ()
    """The environment variables that move its roots."""
    expiry_setting: ClassVar[str] = "its settings"
    """Where a person changes `expiry_days`."""
    resume_elsewhere: ClassVar[tuple[str, ...] | None] = None
    """What to add to the `resume` command to reopen a session in another folder. None if the agent cannot."""
    takes_transcripts: ClassVar[bool] = False
    """It has a `native_transcript`, so a session is revived in it turn by turn and not from a briefing."""
    version_command: ClassVar[tuple[str, ...]] = ()
    """What to run before `native_transcript`, if that depends on the agent's version."""
    colour: ClassVar[Colour | None] = None
    tool_search: ClassVar[str | None] = None
    """The tool with which it looks up other tools. A look-up of vibemem's is not stored."""
    identity: ClassVar[Identity] = Identity()
    worktrees: ClassVar[str | None] = None
    """The folder of a repository in which it makes git worktrees, with `/` between the steps."""
    project_file: ClassVar[str | None] = None
    """The name of a transcript that it keeps at the top of each project. Those in known projects are roots too."""
    instruction_file: ClassVar[str | None] = None
    """The name of a file that it obeys wherever it finds one. No note is exported under it."""
    chat_url: ClassVar[str | None] = None
    """For a chat service: where a browser opens a chat, with `{}` for its id."""
    memory_files: ClassVar[MemoryFiles | None] = None
    prompt_history: ClassVar[PromptHistory | None] = None

    @abstractmethod
    def roots(self, machine: Machine) -> list[str]:
        """The folders where this agent would keep transcripts, whether they exist or not."""

    @abstractmethod
    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        """List every source under `roots`, each once. It runs before every search, so it should only `stat`.

        `memo` is kept between runs, to spare opening a database that has not changed. Like a
        checkpoint, it holds no transcript text. Sources under the path of a `Problem` count as
        out of reach rather than gone.
        """

    @abstractmethod
    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        """Yield what follows `checkpoint`. An adapter that never yields one is always read whole."""

    def read_exported(self, chat: Json) -> Iterator[Event] | None:
        """The one session in an entry of a data export that `import` is given. None if it is not this service's."""
        return None

    def resume(self, session: str, path: str) -> Launch:
        """How to reopen the session with this native id, last read from `path`."""
        return Launch((), f"{self.label} has no command that reopens a session.")

    def native_transcript(self, conversation: Conversation, machine: Machine) -> NativeTranscript | None:
        """What makes `conversation` a new session that `resume` can open. None if the agent cannot take it."""
        return None

    def start(self, prompt: str, machine: Machine) -> Launch:
        """How to begin a session with this prompt. It serves an agent that has no `native_transcript`."""
        return Launch((), f"vibemem cannot start {self.label} with a prompt.")

    def category(self, tool: str, input: Json) -> Category:
        """Of a call that is stored. What a shell command reaches is for vibemem to work out."""
        from vibemem_providers.categories import category_of  # noqa: PLC0415 - only a dream asks

        return category_of(tool)

    def side_files(self, source: Source) -> list[str]:
        """Other files or folders that may hold the source's text, for a purge to name those that exist."""
        return []

    def original_id(self, session: str) -> str:
        """The native id that this one stands for, if it was made from the name of a copy of a transcript."""
        return session

    def expiry_days(self, root: str) -> int | None:
        """After how many days the agent, as it is set up, deletes the transcripts under `root`."""
        return None

    def setup(self, machine: Machine) -> Setup | None:
        """Where `install` registers vibemem. None if the agent has no settings that it could edit."""
        return None

    def session_start(self, event: Json, mark: str) -> SessionStart:
        """Read the JSON that the start hook is given. `mark` is text that every briefing holds."""
        goes_on = event.get("source") in ("resume", "fork")  # its history still holds the briefing
        return SessionStart(event.get("session_id"), event.get("cwd"), wants_briefing=not goes_on)

    def hook_output(self, briefing: str) -> Json:
        """What the start hook prints to have the briefing put before the model."""
        return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": briefing}}

    def prompt_sent(self, event: Json) -> Prompt:
        """Read the JSON that the prompt hook is given."""
        return Prompt(event.get("session_id"), event.get("cwd"), event.get("prompt"))

    def prompt_output(self, text: str) -> Json:
        """What the prompt hook prints to have this text put before the model."""
        return {"hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": text}}

    def calling_session(self, meta: Mapping[str, Any]) -> str | None:
        """The native id in an MCP request's `_meta`, if the request is this agent's and has one."""
        return None
