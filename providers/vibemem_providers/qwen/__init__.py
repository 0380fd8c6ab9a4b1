"""Qwen Code: `projects/<project>/` holds a log for each session in `chats/`, and for each sub-agent in `subagents/`."""

import os
from collections.abc import Iterator, Sequence

from vibemem_providers.conflicts import is_named, original, unmarked
from vibemem_providers.files import File, sources_by_key, walk
from vibemem_providers.integration import RECALLED, Hooks, Identity, McpEntry, Prompt, SessionStart, Setup
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, Source


class Qwen(Provider):
    name = "qwen"
    label = "Qwen Code"
    variables = ("QWEN_HOME", "QWEN_RUNTIME_DIR")
    identity = Identity("QWEN_CODE_SESSION_ID", ("QWEN_CODE",))
    tool_search = "tool_search"
    worktrees = ".qwen/worktrees"
    instruction_file = "QWEN.md"

    def roots(self, machine: Machine) -> list[str]:
        roots = [machine.folder("QWEN_HOME", ".qwen"), machine.environ.get("QWEN_RUNTIME_DIR")]
        roots.append(machine.windows_home and os.path.join(machine.windows_home, ".qwen"))
        return [root for root in roots if root]

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        return sources_by_key(walk(roots, ["projects"], (".jsonl",), _may_hold_logs), _session_of)

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        from vibemem_providers.qwen.parser import read_log

        return read_log(source, checkpoint)

    def resume(self, session: str, path: str) -> Launch:
        return Launch(("qwen", "--resume", session))

    def side_files(self, source: Source) -> list[str]:
        return [f"{source.paths[-1].removesuffix('.jsonl')}.meta.json"]

    def start(self, prompt: str, machine: Machine) -> Launch:
        return Launch(("qwen", "--prompt-interactive", prompt))

    def setup(self, machine: Machine) -> Setup:
        folder = machine.folder("QWEN_HOME", ".qwen")
        file = os.path.join(folder, "settings.json")
        return Setup(folder, "qwen", McpEntry(file), Hooks(file, shell_key="shell", prompt="UserPromptSubmit"))

    def session_start(self, event: Json, mark: str) -> SessionStart:
        # A hook's text joins the system prompt, which is not kept, so a resumed session wants its briefing again.
        return SessionStart(event.get("session_id"), event.get("cwd"))

    def prompt_sent(self, event: Json) -> Prompt:
        # Its `prompt` also holds what it has added to the person's words.
        return super().prompt_sent(event | {"prompt": event.get("submitted_prompt") or event.get("prompt")})

    def prompt_output(self, text: str) -> Json:
        # It writes each < as &lt;, so a stored &lt; could pass for the end of the frame.
        return super().prompt_output(f"{RECALLED}\n{text.replace('&lt;', '&amp;lt;')}")


def _may_hold_logs(name: str, depth: int) -> bool:
    return depth in (1, 3) or (depth == 2 and (is_named(name, "chats") or is_named(name, "subagents")))


def _session_of(file: File) -> str | None:
    *folders, name = file.path[len(file.root) :].removesuffix(".jsonl").split(os.sep)[3:]
    if len(folders) == 2 and is_named(folders[0], "subagents"):
        return f"{original(folders[1])}/{unmarked(name).removeprefix('agent-')}"
    return original(name) if folders and "." not in unmarked(name) else None  # `<id>.<kind>.jsonl` is bookkeeping
