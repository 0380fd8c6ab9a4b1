"""The parts of the Review tab."""
