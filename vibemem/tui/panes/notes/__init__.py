"""The parts of the Notes tab, and what the other tabs show of notes."""
