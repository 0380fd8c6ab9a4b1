"""A stand-in for `crontab`."""

_CRONTAB = """
    table = home / "table"
    if args == ["-"]:
        table.write_bytes(sys.stdin.buffer.read())
    elif table.exists():
        sys.stdout.buffer.write(table.read_bytes())
    else:
        sys.exit("no crontab for dev")
"""


def fake_crontab(home):
    """Put it on the home's PATH, and give the file behind it."""
    home.script("crontab", _CRONTAB)
    return home.path / "table"
