"""What is said of a merge and a passphrase, on the command line, in the search UI and in the scheduled run's log."""

from vibemem.sync.reports import Merged, MergeReport
from vibemem.text.phrases import counted, counted_each

SHORTEST_PASSPHRASE = 12
ON_SHORT_PASSPHRASES = f"Whoever gets the folder can keep guessing. Choose at least {SHORTEST_PASSPHRASE} characters."


def summary(report: MergeReport, *, roomy: bool = False) -> str:
    """Counts only, never an id or stored text. `roomy`, for a dialog, also states the main counts that are 0."""
    sessions = _counts(report, report.dry_run, "session" if roomy else None)
    sentences = [f"{sessions}." if roomy else f"Sessions: {sessions}."]
    if report.marked:
        marks = f"the title, star or tags of {counted(report.marked, 'session')}"
        sentences.append(f"{'Would update' if report.dry_run else 'Updated'} {marks}.")
    if any(vars(report.notes).values()):
        notes = _counts(report.notes, report.dry_run, "note" if roomy else None)
        sentences.append(f"{notes}." if roomy else f"Notes: {notes}.")
    if sent := counted_each({"delete": report.sent_deletes, "restore": report.sent_restores}):
        sentences.append(f"{'Would send' if report.dry_run else 'Sent'} {sent}.")
    if report.dry_run:
        sentences.append("This was a dry run, and nothing was changed.")
    return " ".join(sentences)


def on_strangers(report: MergeReport) -> str:
    return (
        f"Taken as someone else's: {counted(report.foreign, 'session')}. You can search and read them, "
        "but they are not briefed, dreamt of, shared or counted as your work."
    )


def _counts(merged: Merged, dry_run: bool, noun: str | None) -> str:
    parts = [
        (True, counted(merged.added, noun) if noun else f"{merged.added:,}", "added", "add"),
        (merged.updated or noun, f"{merged.updated:,}", "updated", "update"),
        (merged.deleted or noun, f"{merged.deleted:,}", "deleted", "delete"),
        (merged.restored or noun, f"{merged.restored:,}", "restored", "restore"),
        (merged.purged, f"{len(merged.purged):,}", "erased", "erase"),
        (merged.excluded, f"{merged.excluded:,}", "left out by `exclude`", "exclude"),
        (merged.sent, f"{merged.sent:,}", "sent", "send"),
    ]
    if dry_run:
        return "would " + ", ".join(f"{verb} {amount}" for told, amount, _, verb in parts if told)
    return ", ".join(f"{amount} {done}" for told, amount, done, _ in parts if told)
