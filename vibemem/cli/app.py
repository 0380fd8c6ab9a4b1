"""What every command shares: the settings, the open memory and the common options."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import click

from vibemem.cli import output
from vibemem.errors import BusyError, DamagedError, NotFoundError, StoreError

if TYPE_CHECKING:
    from vibemem.api import Memory
    from vibemem.config import Settings

Result = TypeVar("Result")
Decorated = TypeVar("Decorated", bound=Callable[..., Any])


class App:
    """Nothing is loaded until a command asks for it."""

    def __init__(self) -> None:
        self.db: str | None = None
        self.demo = False
        self._cleanup = ExitStack()

    @cached_property
    def settings(self) -> "Settings":
        if self.demo:
            if self.db:
                raise click.UsageError("Give either --demo or --db.")
            from pathlib import Path
            from tempfile import TemporaryDirectory

            from vibemem.demo import build

            return build(Path(self._cleanup.enter_context(TemporaryDirectory(prefix="vibemem-demo-"))))
        from vibemem import config

        settings = config.load(self.db)
        for name in settings.unknown:
            output.warn(f"`{name}` in {config.config_file()} is not a setting. `vibemem config` lists them.")
        return settings

    @cached_property
    def memory(self) -> "Memory":
        from vibemem.api import Memory

        return self._cleanup.enter_context(Memory(self.settings))

    def catch_up(self) -> None:
        """Index what is new, unless another process is writing."""
        memory = self.memory
        with _tolerating_failure():
            with output.progress_bar() as progress:
                report = memory.reindex(wait=False, progress=progress)
            output.problems([problem for problem in report.problems if problem.kind != "empty"])

    def catch_up_if_quick(self) -> None:
        memory = self.memory
        with _tolerating_failure():
            if not memory.reindex_if_quick():
                output.warn("The latest sessions may be missing. `vibemem reindex` catches up.")

    def read(self, reader: Callable[["Memory"], Result]) -> Result:
        """Read a session by its id, catching up only if that is not indexed yet."""
        try:
            return reader(self.memory)
        except NotFoundError:
            self.catch_up()
            return reader(self.memory)

    def folder(self) -> str:
        """The demo's projects are on no disk, so there the latest one stands in for the current folder."""
        if self.demo:
            return self.memory.sessions(limit=1)[0].project_path or "."
        try:
            here = os.getcwd()
        except FileNotFoundError:  # a worktree that was removed under the agent
            return os.environ.get("PWD") or os.path.expanduser("~")
        # Cursor's editor starts its servers in the home folder, and names the open folders.
        workspace = os.environ.get("WORKSPACE_FOLDER_PATHS", "").partition(",")[0]
        return workspace if here in (os.path.expanduser("~"), "/") and os.path.isdir(workspace) else here

    @property
    def flags(self) -> list[str]:
        """What makes another command reach the same memory."""
        return ["--demo"] if self.demo else ["--db", self.db] if self.db else []

    def command_line(self, *words: str) -> str:
        """A command that the person can paste."""
        import shlex

        return shlex.join(["vibemem", *self.flags, *words])

    def aimed(self, advice: str) -> str:
        """With `flags` in each command that it names."""
        if not self.flags:
            return advice
        from vibemem.render.hints import with_flags

        return with_flags(advice, self.flags)

    def consent(self, question: str, yes: bool) -> bool:
        """Ask, unless `--yes` was given. With no terminal that is an error."""
        if yes:
            return True
        if not sys.stdin.isatty():
            raise click.ClickException("This needs your consent and there is no terminal to ask on. Add --yes.")
        return click.confirm(question, err=True)

    def require_consent(self, question: str, yes: bool) -> None:
        if not self.consent(question, yes):
            raise click.ClickException("Nothing was changed.")

    def close(self) -> None:
        self._cleanup.close()


@contextmanager
def _tolerating_failure() -> Iterator[None]:
    """What is stored can be read even if indexing fails."""
    try:
        yield
    except (BusyError, DamagedError):
        raise
    except StoreError as error:
        output.warn(f"The index was not brought up to date. {error}")


def fail_if_unfinished(unfinished: list[str]) -> None:
    if unfinished:
        raise click.ClickException(
            "The erasing is not finished. Once the cause is gone, run `vibemem doctor --repair`."
        )


def _set_db(ctx: click.Context, param: click.Parameter, value: str | None) -> None:
    if value:
        ctx.ensure_object(App).db = value


db_option = click.option(
    "--db", type=click.Path(), metavar="FILE", expose_value=False, callback=_set_db, help="Use this database."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask for consent.")
project_option = click.option("--project", metavar="NAME|PATH", help="A project's name or folder, if not this one.")
refresh_option = click.option("--no-refresh", is_flag=True, help="Do not index what is new first.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")


def limit_option(default: int) -> Callable[[Decorated], Decorated]:
    return click.option(
        "--limit", "-n", default=default, show_default=True, type=click.IntRange(1), metavar="N", help="How many."
    )


def command(
    name: str | None = None, group: click.Group | None = None, **attributes: Any
) -> Callable[[Callable[..., Any]], click.Command]:
    """Declare a command that takes the App as its first argument, and `--db` after its name as well as before."""

    def declare(function: Callable[..., Any]) -> click.Command:
        declared = (group.command if group else click.command)(name, **attributes)(click.pass_obj(function))
        return db_option(declared)

    return declare


def filter_options(function: Decorated) -> Decorated:
    """The options that arrive as the keywords of `Filters`."""
    for name, metavar, text in reversed(
        (
            ("provider", "AGENT", "claude, codex, gemini, cursor, opencode or copilot."),
            ("project", "NAME|PATH", "A project's name, or its folder; . is this one."),
            ("host", "NAME", "The machine that first indexed the session."),
            ("branch", "NAME", "A git branch."),
            ("kind", "KIND", "user, assistant, thinking, tool_call, tool_result or summary."),
            ("file", "PATH", "A file that the session read or wrote."),
            ("since", "DATE", "From 2026-03-01, 3d, 2w or yesterday on."),
            ("until", "DATE", "Up to and including this date."),
        )
    ):
        repeats = metavar != "DATE"
        option = click.option(
            f"--{name}", metavar=metavar, multiple=repeats, help=text, shell_complete=_complete_filter
        )
        function = option(function)
    return function


def session_argument(name: str = "session", **attributes: Any) -> Callable[[Decorated], Decorated]:
    return click.argument(name, shell_complete=_complete_session, **attributes)


def _complete_session(ctx: click.Context, param: click.Parameter, typed: str) -> list[Any]:
    from click.shell_completion import CompletionItem

    return [
        CompletionItem(id, help=session.title)
        for session in for_completion(ctx, lambda memory: memory.sessions(limit=500))
        if (id := session.session.partition(":")[2]).startswith(typed) or (id := session.session).startswith(typed)
    ]


def _complete_filter(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    if (name := param.name or "") in ("file", "since", "until"):
        return []
    return [
        value for value in for_completion(ctx, lambda memory: memory.filter_values(name)) if value.startswith(typed)
    ]


def for_completion(ctx: click.Context, read: Callable[["Memory"], list[Any]]) -> list[Any]:
    """Nothing, if the memory cannot be read: an error would land in the line that is being typed."""
    import vibemem

    try:
        with vibemem.open(ctx.ensure_object(App).db) as memory:
            return read(memory)
    except vibemem.VibememError:
        return []
