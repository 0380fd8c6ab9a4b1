"""Retention in words, for the command, `doctor` and the scheduled run."""

from vibemem.base.errors import StoreError
from vibemem.base.times import local_time
from vibemem.deletion.reports import Retention
from vibemem.text.phrases import counted

HELD_BACK = "That is most of what is stored, so it waits until you run `vibemem retention` and agree."


def actions(found: Retention, verbs: tuple[str, str, str]) -> str:
    """As in "deletes 3 sessions, purges 1 session". Empty if there are none."""
    counts = zip(verbs, (len(found.deleted), len(found.purged), len(found.returned)), strict=True)
    return ", ".join(f"{verb} {counted(count, 'session')}" for verb, count in counts if count)


def outlook(found: Retention) -> list[str]:
    """Sentences on what comes after this run."""
    sentences = []
    if waiting := [days for id, days in found.days_left.items() if id not in found.purged]:
        until = (
            f"for at least {counted(min(waiting), 'more day')}"
            if min(waiting)
            else "until the next purge, which is within a week"
        )
        sentences.append(f"{counted(len(waiting), 'session')} can be restored {until}.")
    if found.next_session:
        sentences.append(f"The next to grow too old is {found.next_session}, on {local_time(found.next_time)}.")
    if found.spared:
        sentences.append(f"Spared: {', '.join(f'{count:,} {reason}' for reason, count in found.spared.items())}.")
    return sentences


def of_scheduled_run(done: Retention) -> str:
    """Raises StoreError if it needs the user."""
    if done.sweeping:
        raise StoreError(f"Sessions have grown older than {done.period}. {HELD_BACK}")
    return actions(done, ("deleted", "purged", "brought back"))
