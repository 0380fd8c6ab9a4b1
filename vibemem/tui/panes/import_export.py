"""Import and export: ask for the file, show the progress, and sum up."""

from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path

from vibemem import Filters, Memory
from vibemem.base.progress import OnProgress
from vibemem.sync.wording import on_strangers, summary
from vibemem.text.phrases import counted, size
from vibemem.tui.base_app import BaseApp
from vibemem.tui.dialogs.job import JobDialog
from vibemem.tui.dialogs.path import PathDialog
from vibemem.tui.panes.search.status import in_words

_IF_OWN = "If the file is your own, say so with `vibemem import FILE --own`."


def ask_to_import(app: BaseApp) -> None:
    about = "An export, another machine's database, or a chat service's zip."
    _ask(app, PathDialog("Import", about=about), _import)


def ask_to_export(app: BaseApp, filters: Filters, name: str = "", about: str = "") -> None:
    passing = f"The sessions that pass the filters: {in_words(filters)}." if filters else "Every session, in one file."
    dialog = PathDialog("Export", name or f"memory-{date.today()}.vibemem", writing=True, about=about or passing)
    _ask(app, dialog, partial(_export, filters))


def _ask(app: BaseApp, dialog: PathDialog, work: Callable[[Path, Memory, OnProgress], list[str]]) -> None:
    app.ask(dialog, lambda path: app.push_screen(JobDialog(dialog.heading, partial(work, path))))


def _export(filters: Filters, path: Path, memory: Memory, progress: OnProgress) -> list[str]:
    report = memory.export(path, overwrite=True, progress=progress, **filters)  # the dialog has asked
    contents = f"{counted(report.sessions, 'session')} with {counted(report.messages, 'message')}"
    return [f"Exported {contents} ({size(report.bytes)}).", report.path, *report.warnings]


def _import(path: Path, memory: Memory, progress: OnProgress) -> list[str]:
    report = memory.import_file(path, progress=progress)
    asides = {
        "Purged elsewhere, and only hidden here: {}. They can be purged in the Excluded tab.": len(report.purges),
        "Restored elsewhere, but this machine does not have the text: {}.": len(report.without_text),
    }
    waiting = f"Waiting for your approval in the Review tab: {counted(len(report.notes.waiting), 'note')}."
    return [
        summary(report, roomy=True),
        *(sentence.format(counted(number, "session")) for sentence, number in asides.items() if number),
        *([on_strangers(report), _IF_OWN] if report.foreign else []),
        *([waiting] if report.notes.waiting else []),
        *report.warnings,
    ]
