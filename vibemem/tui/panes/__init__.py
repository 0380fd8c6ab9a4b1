"""The parts that the tabs and the reader are made of."""
