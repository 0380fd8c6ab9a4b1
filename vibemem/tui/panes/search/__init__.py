"""The parts of the Active tab."""
