"""Claude Code: one log per session, and one per sub-agent, below `projects/`."""

import os
from collections.abc import Iterator, Sequence

from vibemem_providers.claude import cowork
from vibemem_providers.claude.history import ClaudeHistory
from vibemem_providers.claude.memory import ClaudeMemory
from vibemem_providers.claude.names import AGENT_ID, stem_of
from vibemem_providers.conflicts import is_named, original, with_its_copies
from vibemem_providers.decode import load_file
from vibemem_providers.files import File, path_stamp, sources_by_key, walk
from vibemem_providers.integration import Hooks, Identity, McpEntry, OwnMemory, Prompt, SessionStart, Setup
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, Source
from vibemem_providers.native import Conversation, NativeTranscript

_DEFAULT_EXPIRY_DAYS = 30


class Claude(Provider):
    name = "claude"
    label = "Claude Code"
    version = 2
    variables = ("CLAUDE_CONFIG_DIR",)
    expiry_setting = "`cleanupPeriodDays` in settings.json"
    resume_elsewhere = ()
    colour = "yellow"
    tool_search = "ToolSearch"
    takes_transcripts = True
    identity = Identity("CLAUDE_CODE_SESSION_ID", ("CLAUDECODE",), outer=1, keeps_servers=True)
    worktrees = ".claude/worktrees"
    instruction_file = "CLAUDE.md"
    memory_files = ClaudeMemory()
    prompt_history = ClaudeHistory()

    def roots(self, machine: Machine) -> list[str]:
        if moved := machine.environ.get("CLAUDE_CONFIG_DIR"):
            roots = [moved]
        else:
            # A few 1.0 releases kept their files in the XDG folder.
            config = machine.folder("XDG_CONFIG_HOME", ".config")
            roots = [os.path.join(machine.home, ".claude"), os.path.join(config, "claude")]
        if machine.windows_home:
            roots.append(os.path.join(machine.windows_home, ".claude"))
        return [*roots, *cowork.roots(machine)]

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        tasks = [root for root in roots if root.endswith(cowork.FOLDER)]
        private = {folder: root for root in tasks for folder in cowork.private_folders(root)}
        folders = [*(root for root in roots if root not in tasks), *private]
        found = walk(folders, ["projects"], (".jsonl",), _may_hold_transcripts)
        for source in sources_by_key(found, _key_of):
            if isinstance(source, Source) and source.root in private:
                stamp = f"{source.stamp} {path_stamp(cowork.record_of(source.paths[-1]) or '')}"
                yield source._replace(root=private[source.root], stamp=stamp)
            else:
                yield source

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        from vibemem_providers.claude.transcript import read_transcript

        events, record = read_transcript(source, checkpoint), cowork.record_of(source.paths[-1])
        return cowork.as_task(events, source.key, record) if record else events

    def resume(self, session: str, path: str) -> Launch:
        if cowork.record_of(path):
            return Launch((), "This is a Cowork task. Reopen it in Claude Desktop.")
        main, _, agent = session.partition("/")
        advice = "A sub-agent cannot be reopened by itself, so this opens the session that started it."
        return Launch(("claude", "--resume", main), advice if agent else None)

    def side_files(self, source: Source) -> list[str]:
        if "/" in source.key:
            return with_its_copies(os.path.dirname(source.paths[-1]), f"{source.key.rpartition('/')[2]}.meta.json")
        sessions = with_its_copies(os.path.dirname(source.paths[-1]), source.key)
        results = [path for folder in sessions for path in with_its_copies(folder, "tool-results")]
        record = cowork.record_of(source.paths[-1])
        return [*results, record, os.path.join(record.removesuffix(".json"), "audit.jsonl")] if record else results

    def original_id(self, session: str) -> str:
        main, nested, agent = session.partition("/")
        return original(main) + nested + original(agent, AGENT_ID)

    def expiry_days(self, root: str) -> int | None:
        if root.endswith(cowork.FOLDER):
            return None
        days = load_file(os.path.join(root, "settings.json")).get("cleanupPeriodDays")
        return days if type(days) is int and days >= 0 else _DEFAULT_EXPIRY_DAYS

    def native_transcript(self, conversation: Conversation, machine: Machine) -> NativeTranscript:
        from vibemem_providers.claude.reviving import transcript

        return transcript(conversation, self.roots(machine)[0])

    def setup(self, machine: Machine) -> Setup:
        folder = machine.folder("CLAUDE_CONFIG_DIR", ".claude")
        mcp = McpEntry(os.path.join(machine.folder("CLAUDE_CONFIG_DIR"), ".claude.json"), defaults={"type": "stdio"})
        file = os.path.join(folder, "settings.json")
        hooks = Hooks(file, shell_key="shell", prompt="UserPromptSubmit")
        return Setup(folder, "claude", mcp, hooks, OwnMemory(file, ("autoMemoryEnabled",)))

    def session_start(self, event: Json, mark: str) -> SessionStart:
        start = super().session_start(event, mark)
        # Cursor runs Claude Code's hooks as well as its own.
        return start._replace(wants_briefing=False) if "cursor_version" in event else start

    def prompt_sent(self, event: Json) -> Prompt:
        prompt = super().prompt_sent(event)
        is_notice = str(prompt.text).startswith("<task-notification>")  # of work that ran in the background
        return prompt._replace(text=None) if is_notice or "cursor_version" in event else prompt


def _may_hold_transcripts(name: str, depth: int) -> bool:
    return is_named(name, "subagents") if depth == 3 else name != "model-calls"


def _key_of(file: File) -> str | None:
    """`SESSION`, `SESSION/agent-ID`, or `PROJECT/agent-ID` for a sub-agent that lies beside the sessions."""
    stem, below_root = stem_of(file.name), file.path[len(file.root) :].lstrip(os.sep)
    if not stem.startswith("agent-"):
        return stem if below_root.count(os.sep) <= 2 else None
    _projects, *folders, _name = below_root.split(os.sep)
    return f"{original(folders[:2][-1]) if folders else ''}/{stem}"
