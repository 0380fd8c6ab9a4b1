"""Codex: one or more rollout files per thread, which may be archived or compressed."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from vibemem_providers.calls import Category
from vibemem_providers.codex.file_names import ids_in
from vibemem_providers.codex.history import CodexHistory
from vibemem_providers.codex.names import name_checksums, thread_key
from vibemem_providers.files import File, original_first, source_of, walk, with_copies
from vibemem_providers.integration import Hooks, Identity, McpEntry, MemoryFiles, OwnMemory, Remembered, Setup
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, Source
from vibemem_providers.native import Conversation, NativeTranscript
from vibemem_providers.values import as_object, as_text

_ARCHIVE = "archived_sessions"
_MEMORY_FOLDERS = ("memories", "memories_v2")
_HANDBOOK, _SUMMARY = "MEMORY.md", "memory_summary.md"  # the rest is what these two were made from


class CodexMemory(MemoryFiles):
    def folders_in(self, folder: Path) -> list[Path] | None:
        places = [folder, *(folder / name for name in _MEMORY_FOLDERS)]
        files = [place / name for place in places for name in (_HANDBOOK, _SUMMARY)]
        found = [file for file in files if self.project_key(file) and file.exists()]
        return found if found or folder.name == ".codex" else None

    def project_key(self, path: Path) -> str | None:
        folder = path.parent
        if folder.name not in _MEMORY_FOLDERS or path.name not in (_HANDBOOK, _SUMMARY):
            return None
        is_its = (
            folder.parent.name == ".codex" or (folder / _SUMMARY).exists() or folder.with_name("config.toml").exists()
        )
        return folder.name if is_its else None

    def project_folder(self, path: Path, known: Iterable[str]) -> str | None:
        return None

    def split(self, path: Path, text: str) -> list[Remembered]:
        from vibemem_providers.codex.memory import notes_in

        return notes_in(text)


class Codex(Provider):
    name = "codex"
    label = "Codex"
    version = 2
    variables = ("CODEX_HOME",)
    resume_elsewhere = ("--cd", ".")
    colour = "green"
    memory_files = CodexMemory()
    prompt_history = CodexHistory()
    takes_transcripts = True
    identity = Identity("CODEX_THREAD_ID", ("CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_CI"))

    def roots(self, machine: Machine) -> list[str]:
        roots = [machine.folder("CODEX_HOME", ".codex")]
        if machine.windows_home:
            roots.append(os.path.join(machine.windows_home, ".codex"))
        return roots

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        threads: dict[str, dict[str, list[File]]] = {}
        for found in walk(roots, ["sessions", _ARCHIVE], (".jsonl", ".zst")):
            if isinstance(found, Problem):
                yield found
            elif ".jsonl" in found.name:
                thread, rollout = ids_in(found.name)
                threads.setdefault(thread, {}).setdefault(rollout, []).append(found)
        names = {}
        for root in roots:
            names[root], problem = name_checksums(root, memo)
            if problem:
                yield problem
        for thread, rollouts in threads.items():
            files, copies = [], []
            for rollout in sorted(rollouts):  # their ids sort by age, which the local times in the names need not
                own, *others = original_first(rollouts[rollout])
                files.append(own)
                copies += others
            name = names[files[-1].root].get(thread_key(thread))
            source = source_of(thread, files, f" {name}", {"named": True}) if name else source_of(thread, files)
            yield with_copies(source, (source_of(thread, [file]) for file in copies)) if copies else source

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        from vibemem_providers.codex.rollout import read_thread

        return read_thread(source, checkpoint)

    def category(self, tool: str, input: Json) -> Category:
        from vibemem_providers.codex.scripts import read_script

        tools = read_script(as_text(input.get("input"))).tools if tool == "exec" else [tool]
        categories = [Provider.category(self, each, input) for each in tools]
        return next((each for each in categories if each != "local"), "local")

    def resume(self, session: str, path: str) -> Launch:
        from vibemem_providers.folders import read_head

        if read_head(path).startswith('{"id"'):  # later headers stand in an envelope
            return Launch((), "Codex can no longer open a rollout as old as this one.")
        archived = os.path.basename(os.path.dirname(path)) == _ARCHIVE
        advice = f"This session is archived. Run `codex unarchive {session}` first."
        return Launch(("codex", "resume", session), advice if archived else None)

    def native_transcript(self, conversation: Conversation, machine: Machine) -> NativeTranscript:
        from vibemem_providers.codex.reviving import transcript

        return transcript(conversation, self.roots(machine)[0])

    def setup(self, machine: Machine) -> Setup:
        folder = machine.folder("CODEX_HOME", ".codex")
        advice = "Codex runs a new or changed hook only once you trust it: start `codex` and review its hooks."
        hooks = Hooks(os.path.join(folder, "hooks.json"), advice=advice, prompt="UserPromptSubmit")
        file = os.path.join(folder, "config.toml")
        memory = OwnMemory(file, ("features", "memories"), former_switch=("features", "memory_tool"))
        return Setup(folder, "codex", McpEntry(file, "mcp_servers"), hooks, memory)

    def calling_session(self, meta: Mapping[str, Any]) -> str | None:
        turn = as_object(meta.get("x-codex-turn-metadata"))
        return as_text(meta.get("threadId") or turn.get("thread_id") or turn.get("session_id")) or None
