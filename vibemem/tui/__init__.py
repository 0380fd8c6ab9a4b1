"""The search UI. It knows the memory only through `Memory`, and calls that only on a `JobThread`."""
