"""The schema, as numbered steps. A released step never changes."""

from importlib import import_module

APPLICATION_ID = 0x76696265  # "vibe"

MIGRATIONS: tuple[str, ...] = (
    "m1_sessions",
    "m2_deletion",
    "m3_exchange",
    "m4_vectors",
    "m5_notes",
    "m6_dreams",
    "m7_projects",
    "m9_approvals",
    "m8_duplicates",
)
"""Modules of this package. Every command counts them, and few need their text."""


def sql_of(step: str) -> str:
    return str(import_module(f"{__name__}.{step}").SQL)
