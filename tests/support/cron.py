"""A stand-in for `crontab`."""


def fake_crontab(home):
    """Put it on the home's PATH, and give the file behind it."""
    home.program(
        "crontab",
        """case $1 in
             -l) cat "$HOME/table" 2>/dev/null || { echo "no crontab for dev" >&2; exit 1; } ;;
             -) cat > "$HOME/table" ;;
           esac""",
    )
    return home.path / "table"
