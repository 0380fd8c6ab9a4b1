"""Summing up: totals, tokens and their cost, what was worked on, and maps of files and of notes."""
