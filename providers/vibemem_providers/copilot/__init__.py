"""GitHub Copilot CLI: one event log per session, below `session-state/`."""

import os
from collections.abc import Iterator, Sequence

from vibemem_providers.conflicts import original, with_its_copies
from vibemem_providers.copilot.names import FORMER_STATE, STATE, WORKSPACE, is_unread_store, session_of
from vibemem_providers.files import STORE_SUFFIXES, File, original_first, source_of, unknown_store, walk, with_copies
from vibemem_providers.integration import Hooks, Identity, McpEntry, Prompt, SessionStart, Setup
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, Source
from vibemem_providers.native import Conversation, NativeTranscript


class Copilot(Provider):
    name = "copilot"
    label = "GitHub Copilot CLI"
    version = 2
    variables = ("COPILOT_HOME",)
    resume_elsewhere = ()
    takes_transcripts = True
    identity = Identity("COPILOT_AGENT_SESSION_ID", ("COPILOT_CLI",))

    def roots(self, machine: Machine) -> list[str]:
        roots = [machine.folder("COPILOT_HOME", ".copilot")]
        if machine.windows_home:
            roots.append(os.path.join(machine.windows_home, ".copilot"))
        return roots

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        logs: dict[str, list[File]] = {}
        workspace_stamps: dict[str, str] = {}
        strays: list[File] = []
        for found in walk(roots, [STATE, FORMER_STATE], (*STORE_SUFFIXES, WORKSPACE), lambda _name, depth: depth == 1):
            if isinstance(found, Problem):
                yield found
            elif found.name == WORKSPACE:
                workspace_stamps[os.path.dirname(found.path)] = f" {found.stamp}"
            elif session := session_of(found):
                logs.setdefault(session, []).append(found)
            else:
                strays.append(found)
        yield from (unknown_store(file) for file in strays if is_unread_store(file, logs))
        for session, files in logs.items():
            own, *others = (
                source_of(session, [log], workspace_stamps.get(os.path.dirname(log.path), ""))
                for log in original_first(files)
            )
            yield with_copies(own, others)

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        from vibemem_providers.copilot.events import read_events

        return read_events(source, checkpoint)

    def resume(self, session: str, path: str) -> Launch:
        main, _, agent = session.partition("/")
        advice = "A sub-agent cannot be reopened by itself, so this opens the session that started it."
        return Launch(("copilot", f"--resume={main}"), advice if agent else None)

    def side_files(self, source: Source) -> list[str]:
        return with_its_copies(os.path.dirname(source.paths[-1]), WORKSPACE)

    def original_id(self, session: str) -> str:
        main, nested, agent = session.partition("/")
        return original(main) + nested + agent

    def native_transcript(self, conversation: Conversation, machine: Machine) -> NativeTranscript:
        from vibemem_providers.copilot.reviving import transcript

        return transcript(conversation, self.roots(machine)[0])

    def setup(self, machine: Machine) -> Setup:
        folder = machine.folder("COPILOT_HOME", ".copilot")
        mcp = McpEntry(os.path.join(folder, "mcp-config.json"), defaults={"type": "local", "tools": ["*"]})
        hooks = Hooks(
            os.path.join(folder, "hooks", "vibemem.json"),
            start="sessionStart",
            end="sessionEnd",
            command_key="powershell" if machine.platform == "win32" else "bash",
            grouped=False,
            prompt="userPromptSubmitted",
        )
        return Setup(folder, "copilot", mcp, hooks)

    def session_start(self, event: Json, mark: str) -> SessionStart:
        # It keeps no hook's text, so a resumed session has lost its briefing and wants another.
        return SessionStart(event.get("sessionId") or event.get("session_id"), event.get("cwd"))

    def hook_output(self, briefing: str) -> Json:
        return {"additionalContext": briefing}

    def prompt_sent(self, event: Json) -> Prompt:
        return super().prompt_sent({"session_id": event.get("sessionId")} | event)

    def prompt_output(self, text: str) -> Json:
        return self.hook_output(text)
