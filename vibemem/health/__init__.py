"""`doctor`: its checks, and the repair."""
