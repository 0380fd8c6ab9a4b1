"""Snapshots, and getting back what a damaged or outdated database lacks."""
