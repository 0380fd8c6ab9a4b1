"""Keeping the notes true. A dream only proposes, and a person decides."""
