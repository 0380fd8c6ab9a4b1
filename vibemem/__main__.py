"""The `vibemem` program."""

import gc
import sys

from vibemem.cli import main, output


def run() -> None:
    gc.set_threshold(50_000, 2, 2)  # what a command makes mostly stays in use, so it seldom pays to look for cycles
    try:
        status = main()
    except Exception as error:  # or Python would exit with 1, which says that a search found nothing
        if sys.flags.dev_mode:
            raise
        advice = "This is a fault in vibemem. To report it, run the command again with PYTHONDEVMODE=1."
        output.warn(f"{type(error).__name__}: {error}. {advice}", label="error")
        status = 2
    gc.freeze()  # or Python's last collection, of all that was imported, takes a fifth of a short command's time
    sys.exit(status)


if __name__ == "__main__":
    run()
