"""Reopening a session: from its own transcript, or from a new one that is made of the archive."""
