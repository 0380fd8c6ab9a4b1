"""The parts of the Map tab."""
