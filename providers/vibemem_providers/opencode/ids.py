"""The shape of OpenCode's ids, which name its files and folders too."""

ID = r"[a-z]{3}_[0-9A-Za-z]+"
