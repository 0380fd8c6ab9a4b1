"""Handing an agent a new transcript. Nothing that is there is touched."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from vibemem.agents.roots import this_machine
from vibemem.base import programs
from vibemem.base.errors import ResumeError
from vibemem.base.files import SCRATCH_PREFIX, write_new
from vibemem.store.locks import exclusive
from vibemem.text.clean import one_line
from vibemem_providers.model import Provider, Source
from vibemem_providers.native import Conversation, NativeTranscript

_PATIENCE_SECONDS = 120


def draft(provider: Provider, conversation: Conversation) -> NativeTranscript | None:
    """None if the agent takes no transcript."""
    if not provider.takes_transcripts:
        return None
    version = _run(provider.version_command, conversation.folder) if provider.version_command else ""
    return provider.native_transcript(conversation._replace(version=version), this_machine())


def deliver(db: Path, provider: Provider, transcript: NativeTranscript, folder: str) -> str:
    """Returns the path that the agent will read it from."""
    paths = [*transcript.files]
    try:
        if transcript.importer:
            return _import(provider, transcript, folder)
        remove_drafts(db, provider)
        with exclusive(db, "resume", wait=True):
            _write_all(transcript.files)
    except OSError as error:
        where = tempfile.gettempdir() if transcript.importer else os.path.dirname(paths[-1])
        remedy = "Check its permissions and the free space."
        raise ResumeError(f"The new transcript could not be written in {where}: {error.strerror}. {remedy}") from error
    return paths[-1]


def remove_drafts(db: Path, provider: Provider) -> None:
    """Those of a run that was killed, which it may have been after its transcript was in place."""
    with exclusive(db, "resume", wait=True):
        for root in provider.roots(this_machine())[:1]:
            for scratch in list(Path(root).rglob(f"{SCRATCH_PREFIX}*")):
                shutil.rmtree(scratch, ignore_errors=True)


def _write_all(files: Mapping[str, bytes]) -> None:
    with ExitStack() as undo:
        for path, content in files.items():
            write_new(Path(path), content)
            undo.callback(os.unlink, path)
        undo.pop_all()


def _import(provider: Provider, transcript: NativeTranscript, folder: str) -> str:
    with tempfile.TemporaryDirectory(prefix="vibemem-") as scratch:
        files = {os.path.join(scratch, name): content for name, content in transcript.files.items()}
        _write_all(files)
        said = _run((*transcript.importer, *files), folder)
    # An importer may report success and have taken nothing.
    for source in provider.discover([*filter(os.path.exists, provider.roots(this_machine()))], {}):
        if isinstance(source, Source) and source.key == transcript.session:
            return source.paths[-1]
    raise ResumeError(f"{provider.label} did not take the session in. It said: {one_line(said, 300) or 'nothing'}")


def _run(command: Sequence[str], folder: str) -> str:
    if not (program := programs.find(command[0])):
        raise ResumeError(f"`{command[0]}` is not on the PATH, and is needed to take the session in. Install it.")
    try:
        done = subprocess.run(
            programs.for_subprocess(program, command[1:]),
            cwd=folder,
            env=os.environ | {"PWD": folder},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_PATIENCE_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ResumeError(f"`{command[0]}` could not be run: {error}") from error
    if done.returncode:
        raise ResumeError(f"`{' '.join(command[:2])}` failed: {one_line((done.stderr or done.stdout)[-400:])}")
    return done.stdout
