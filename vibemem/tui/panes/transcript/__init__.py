"""Showing a session: only the messages near the view are read and drawn, and never on the UI thread."""
