"""The tabs. Each is a widget that owns its behaviour, and is mounted when it is first opened."""
