"""What to set up by hand on a system that has no cron."""


def instructions(minutes: int, command: list[str]) -> str:
    """Commands to paste."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%"})
    # The colon turns off the expansion of $.
    start = ":" + " ".join(f'"{word.translate(escapes)}"' for word in command)
    return f"""\
mkdir -p ~/.config/systemd/user
cat > ~/.config/systemd/user/vibemem.service <<'END'
[Service]
Type=oneshot
ExecStart={start}
END
cat > ~/.config/systemd/user/vibemem.timer <<'END'
[Timer]
OnActiveSec=1min
OnUnitInactiveSec={minutes}min

[Install]
WantedBy=timers.target
END
systemctl --user enable --now vibemem.timer"""
