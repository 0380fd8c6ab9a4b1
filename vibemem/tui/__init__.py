"""The search UI. It knows the memory only through `Memory`, and calls that only on a `JobThread`.

To add a tab, name it in `TABS` in keys.py, write a `TabBody` or `SplitTab` in tabs/, and list it in main_screen.py.
It reads with `self.jobs.replace(work, done)`, writes with `self.app.change(work, notice)`, and goes elsewhere by
posting one of messages.py. Add its actions to `GROUPS` in keys.py and to docs/tui.md, and bind them with `keys.bind`.
"""
