"""Gemini CLI: `tmp/<project>/chats/` holds logs of changes (`.jsonl`) and, from older versions, snapshots (`.json`)."""

import os
from collections.abc import Iterator, Sequence
from glob import glob

from vibemem_providers.conflicts import is_named, original
from vibemem_providers.files import STORE_SUFFIXES, File, original_first, source_of, unknown_store, walk, with_copies
from vibemem_providers.gemini.names import stem_of
from vibemem_providers.gemini.settings import retention_days
from vibemem_providers.integration import RECALLED, Hooks, Identity, McpEntry, SessionStart, Setup
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, Source
from vibemem_providers.native import Conversation, NativeTranscript
from vibemem_providers.values import as_text

_TIMED_NAME = len("session-2026-01-31T23-59")


class Gemini(Provider):
    name = "gemini"
    label = "Gemini CLI"
    version = 2
    variables = ("GEMINI_CLI_HOME",)
    expiry_setting = "`general.sessionRetention` in settings.json"
    colour = "blue"
    takes_transcripts = True
    identity = Identity("GEMINI_SESSION_ID", ("GEMINI_CLI",))
    worktrees = ".gemini/worktrees"
    instruction_file = "GEMINI.md"

    def roots(self, machine: Machine) -> list[str]:
        homes = [machine.environ.get("GEMINI_CLI_HOME"), machine.home]
        if machine.platform == "darwin":
            homes.append(os.path.join(machine.home, ".cache"))  # where a sandboxed run may write
        homes.append(machine.windows_home)
        return [os.path.join(home, ".gemini") for home in dict.fromkeys(homes) if home]

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        sessions: dict[str, dict[str, list[File]]] = {}
        for file in walk(roots, ("tmp",), STORE_SUFFIXES, _may_hold_transcripts):
            if isinstance(file, Problem):
                yield file
            elif folders := _folders_of(file):
                if key := _key_of(file, folders):
                    sessions.setdefault(key, {}).setdefault(stem_of(file.name), []).append(file)
                else:
                    yield unknown_store(file)
        for key, parts in sessions.items():
            versions = [_logs_first(parts[stem]) for stem in sorted(parts, key=_age)]
            source = source_of(key, sorted((own for own, *_ in versions), key=_is_log))
            yield with_copies(source, (source_of(key, [file]) for _, *others in versions for file in others))

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        from vibemem_providers.gemini.session import read_session

        return read_session(source, checkpoint)

    def resume(self, session: str, path: str) -> Launch:
        if "/" in session or not stem_of(path).startswith("session-"):
            return Launch((), "Gemini CLI cannot reopen a sub-agent. Resume the session that started it.")
        return Launch(("gemini", "--resume", session))

    def side_files(self, source: Source) -> list[str]:
        return [path.removesuffix("l") for path in source.paths]  # the snapshot that a log was made from

    def expiry_days(self, root: str) -> int | None:
        return None if _is_only_antigravitys(root) else retention_days(root)

    def native_transcript(self, conversation: Conversation, machine: Machine) -> NativeTranscript:
        from vibemem_providers.gemini.reviving import transcript

        return transcript(conversation, self.roots(machine)[0])

    def setup(self, machine: Machine) -> Setup:
        folder = os.path.join(machine.folder("GEMINI_CLI_HOME"), ".gemini")
        file = os.path.join(folder, "settings.json")
        if _is_only_antigravitys(folder):
            folder = os.path.join(folder, "tmp")
        hooks = Hooks(file, start="BeforeAgent", former_start="SessionStart", prompt="BeforeAgent")
        return Setup(folder, "gemini", McpEntry(file), hooks)

    def session_start(self, event: Json, mark: str) -> SessionStart:
        from vibemem_providers.gemini.briefing import is_due

        start = SessionStart(event.get("session_id"), event.get("cwd"), at_prompt="prompt" in event)
        # Under `-p`, what a SessionStart hook prints becomes the start of the prompt, and is run as part of it.
        if event.get("hook_event_name") == "SessionStart" or "source" in event:
            return start._replace(wants_briefing=False)
        if os.path.isfile(transcript := as_text(event.get("transcript_path"))):
            return start._replace(wants_briefing=is_due(transcript, mark))
        return start._replace(wants_briefing=None) if start.at_prompt else start

    def hook_output(self, briefing: str) -> Json:
        # It writes each < as &lt;, so a stored &lt; could pass for the end of the briefing's frame.
        text = briefing.replace("&lt;", "&amp;lt;")
        return {"hookSpecificOutput": {"hookEventName": "BeforeAgent", "additionalContext": text}}

    def prompt_output(self, text: str) -> Json:
        return self.hook_output(f"{RECALLED}\n{text}")


def _is_only_antigravitys(root: str) -> bool:
    """That keeps its folders in Gemini CLI's, which makes `tmp` whenever it runs."""
    return not os.path.isdir(os.path.join(root, "tmp")) and bool(glob("antigravity*", root_dir=root))


def _may_hold_transcripts(name: str, depth: int) -> bool:
    return depth != 2 or is_named(name, "chats")


def _folders_of(file: File) -> list[str]:
    """`chats` and those below it. What lies beside it repeats the chats."""
    return file.path[len(file.root) :].lstrip(os.sep).split(os.sep)[2:-1]


def _key_of(file: File, folders: list[str]) -> str | None:
    """What the files of one session have in common, or None for a file of another kind."""
    if not file.name.endswith((".json", ".jsonl")):
        return None
    stem = stem_of(file.name)
    if len(folders) > 1:
        return f"{original(folders[-1])}/{stem}"
    # The name ends in the first eight characters of the id. Sessions that share those share a source.
    return stem[-8:] if stem.startswith("session-") else None


def _is_log(file: File) -> bool:
    return file.name.endswith(".jsonl")


def _logs_first(files: list[File]) -> list[File]:
    """The files of one name, less the snapshot that a log was made from and repeats."""
    names = {file.path for file in files}
    files = original_first([file for file in files if f"{file.path}l" not in names])
    return sorted(files, key=_is_log, reverse=True)


def _age(stem: str) -> tuple[str, int, str]:
    # A second file in the same minute has a counter after the time.
    return stem[:_TIMED_NAME], len(stem), stem
