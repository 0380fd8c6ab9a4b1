"""The queries of dreaming and reviewing. What writes needs a transaction."""
