"""What sessions did: their tool calls, the files that they wrote and the commits that they made."""
