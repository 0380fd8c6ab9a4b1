"""Which machines are the user's. Those that were met before there was a way to tell count as theirs."""

SQL = """
ALTER TABLE host ADD COLUMN own INTEGER NOT NULL DEFAULT 1;  -- see store/ownership.py
"""
